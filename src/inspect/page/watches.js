// The watched fields of a live world: each change, with its frame, both values and who made it.

const MOST_CHANGES_SHOWN = 256; // of one watch, as the server keeps
const LONGEST_WHOLE_LIST = 4; // of a longer list, a change shows only the values that differ
const MOST_DIFFERENCES_SHOWN = 8;

// How a change was made, in words to follow the name of who made it, or to stand alone.
const WAYS = {
  command: "by command", job: "in a job", sum: "by a sum", rank: "by a rank", rule: "by its rule",
  group: "by emptying it",
  host: "the host program", explorer: "the explorer", restore: "a restore", unknown: "an undeclared write",
};

// Asks only for the changes that the page does not have yet.
async function loadWatches(get) {
  const known = slots.get("watches")?.answer?.watches ?? [];
  const after = Math.max(0, ...known.map(({ changes }) => changes.at(-1)?.number ?? 0));
  const { watches } = await get(`watches?after=${after}`);
  for (const watch of watches) {
    const earlier = known.find(({ id }) => id === watch.id)?.changes ?? [];
    watch.changes = [...earlier, ...watch.changes].slice(-MOST_CHANGES_SHOWN);
  }
  return { watches };
}

const askForWatches = () => ask("watches", "watches", {}, { load: loadWatches })?.watches ?? [];

// With no field, it watches the whole component.
function drawWatchButton(entity, component, { field = null, path } = {}) {
  const watch = askForWatches().find((w) =>
    (w.entity ?? undefined) === entity && w.component === component && w.field === field);
  const toggle = () => (watch ? post("unwatch", { id: watch.id }) : post("watch", { entity, component, field }));
  return button("watch", toggle,
    { class: "plain watch", label: `Watch ${component}${field ? `.${path}` : ""}`, "aria-pressed": Boolean(watch) });
}

function drawAuthor({ by, how, call }, schedule) {
  const system = how !== "rule" && schedule?.systems.find(({ name }) => name === by);
  return [system ? systemLink(system.id, schedule, { tab: "systems" }) : by, " ",
    html("span", { class: "quiet", title: call }, WAYS[how], how === "host" && call && `: ${call}`)];
}

// Returns what to show of the old value, and of the new one.
function drawSides({ event, field, old, new: fresh, cut }) {
  const side = (value) => (value === null ? quiet("null")
    : /^#\d+\.\d+$/.test(value) ? entityLink({ id: value }) : valueText(value));
  if (event !== "written") {
    return [(old !== null || field) && side(old), [chip(event, "marked"), " ", fresh !== null && side(fresh)]];
  }
  if (cut && valueText(old) === valueText(fresh)) {
    return [null, quiet("changed beyond the first 1 KiB")];
  }
  const length = Array.isArray(old) && Array.isArray(fresh) ? Math.max(old.length, fresh.length) : 0;
  if (length <= LONGEST_WHOLE_LIST) {
    return [side(old), side(fresh)];
  }
  const places = [...Array(length).keys()].filter((i) => !Object.is(old[i], fresh[i]));
  const rest = places.splice(MOST_DIFFERENCES_SHOWN).length;
  return [old, fresh].map((list) => [
    places.map((i) => html("div", {}, quiet(`[${i}] `), i < list.length ? side(list[i]) : quiet("none"))),
    rest && quiet(`${count(rest)} more`),
  ]);
}

function drawChange(change, watch, schedule) {
  const { first, last } = live.status.rewind;
  const isKept = first !== null && change.frame >= first && change.frame <= last;
  const rewind = () => post("time", { seek: change.frame });
  const label = `Go back to frame ${change.frame}`;
  return html(
    "tr", { key: change.number },
    numberCell(isKept ? button(count(change.frame), rewind, { class: "plain", label }) : count(change.frame)),
    drawSides(change).map((side) =>
      html("td", { class: "value" }, !watch.field && change.field && html("div", {}, quiet(change.field)), side)),
    html("td", {}, drawAuthor(change, schedule)),
  );
}

function drawWatch(watch, schedule) {
  const { id, changes } = watch;
  const name = watch.field ? `${watch.component}.${watch.field}` : watch.component;
  const stop = () => post("unwatch", { id }).then(() => document.getElementById("inspector")?.focus());
  return html(
    "div", { key: id, class: "component", role: "group", "aria-label": `Changes of ${name}` },
    html("div", { class: "heading" }, html("h3", {}, name),
      watch.entity ? entityLink({ id: watch.entity }) : quiet("resource"),
      button("×", stop, { label: `Stop watching ${name}`, class: "plain last" })),
    html("label", { class: "note" },
      checkbox("Pause on change", watch.pause, (pause) => post("watch", { id, pause })), " Pause on change ",
      live.status.pausedBy === id && chip("paused the world", "marked")),
    !changes.length ? note("It has not changed yet.") : html(
      "div", { class: "changes" },
      html("table", {},
        html("thead", {}, html("tr", {}, heading("Frame", "number"), heading("Old"), heading("New"), heading("By"))),
        html("tbody", {}, [...changes].reverse().map((change) => drawChange(change, watch, schedule)))),
    ),
  );
}

function drawWatches() {
  const watches = askForWatches();
  return watches.length && panel("watches", "Watches", watches.map((watch) => drawWatch(watch, askForSchedule())));
}
