// The table of systems with their times in the chosen frame, and the selected system with what it waits for.

const termChip = (term) => chip(term, /^(write|reduce|send|collect|accumulate|rank)/.test(term) ? "writes" : "");

// A sync point counts towards the groups of the system that it follows, under which the table shows it.
function groupTotals(frame, schedule) {
  const totals = new Map();
  for (const stage of frame?.stages ?? []) {
    for (const { id } of schedule.byId.get(stage.key.replace("sync ", ""))?.groups ?? []) {
      const total = totals.get(id) ?? { work: 0, critical: 0 };
      totals.set(id, { work: total.work + stage.work, critical: total.critical + stage.critical });
    }
  }
  return totals;
}

function systemMarks(system) {
  return [
    !system.enabled && chip("switched off", "marked"),
    system.local && chip("local"),
    system.serial && chip("one worker", "marked"),
    system.chain.length > 1 && chip("fused"),
  ];
}

function drawSystemSwitch({ name, enabled }) {
  return canEdit() && checkbox(`${name} is on`, enabled, (on) => edit("system", { system: name, on }));
}

function drawSystemTable(frame, schedule) {
  const [stages, totals] = [stagesOf(frame), groupTotals(frame, schedule)];
  const timeCells = (stage) => frame && [
    numberCell(stage && time(stage.work), "work"), meterCell(stage?.work ?? 0, frame.work),
    numberCell(stage?.critical && time(stage.critical), "wide"),
    numberCell(stage?.pieces && count(stage.pieces), "wide"),
  ];
  const nameCell = (depth, ...text) => html("th", { class: "name", scope: "row", style: `--level:${depth}` }, text);
  const syncRow = (stage, depth) => stage && html(
    "tr", { key: stage.key, class: "sync" },
    nameCell(depth, swatch(stage.key, schedule), stage.name, " ", chip(counted(stage.commands, "command"))),
    timeCells(stage), numberCell(""),
  );
  const parents = new Set(schedule.systems.map((system) => system.parent));
  const rows = schedule.systems.filter(({ id, groups }) => groups.length || parents.has(id)).map((system) => {
    const { id, kind, groups } = system;
    const row = html(
      "tr", { key: id, class: `${kind} ${isIdle(system) ? "off" : ""} ${id === place.system ? "selected" : ""}` },
      nameCell(groups.length, drawSystemSwitch(system),
        link({ system: id }, { focus: isNarrow() && "system", "aria-current": id === place.system || null },
          system.colour && swatch(id, schedule), system.name), " ", systemMarks(system)),
      timeCells(stages.get(id) ?? totals.get(id)),
      numberCell((kind === "each" || system.entities) && count(system.entities)),
    );
    return [row, syncRow(stages.get(`sync ${id}`), groups.length)];
  });
  const headings = [
    heading("System"),
    frame && [heading("Work", "number"), heading("Share", "wide"), heading("On critical path", "number wide"),
      heading("Batches", "number wide")],
    heading("Entities", "number"),
  ];
  return html("table", {}, html("thead", {}, html("tr", {}, headings)),
    html("tbody", {}, syncRow(stages.get("sync 0"), 0), rows));
}

function drawConflicts({ conflicts, moreConflicts }) {
  const pairs = counted(conflicts.length, "pair") + (moreConflicts ? " shown, more left out" : "");
  return conflicts.length && html(
    "details", { id: "conflicts" },
    html("summary", {}, `Conflicting systems ordered only by their creation: ${pairs}`),
    html("ul", {}, conflicts.map(([first, second, type]) => html("li", {}, `${first} → ${second} `, chip(type)))),
  );
}

// Says why one system waits for another, with the terms by which each of them uses the type that they share.
function explainWait({ from, to, cause, isFused }) {
  if (cause === "constraint" || cause === "both pinned") {
    return cause === "constraint" ? "A constraint orders them: before, after, first or last."
      : "Both are pinned to the stepping thread.";
  }
  const type = cause.replace(/^(resource|events|list) /, "");
  const uses = ({ name, terms }) => {
    const own = terms.filter((term) => `${term} `.includes(` ${type} `) || term.includes(` ${type}.`));
    return own.length && html("div", {}, `${name}: `, own.map(termChip));
  };
  return [uses(from), uses(to), isFused && "It needs only the same rows, so they run chunk by chunk."];
}

function drawWaits(id, title, waits, end, schedule, ...otherwise) {
  return html("div", { id, class: "relatives" }, html("h3", {}, title), !waits.length ? note(otherwise) : html(
    "ul", {}, waits.map((wait) => html(
      "li", {}, systemLink(wait[end].id, schedule), " ", chip(wait.cause), wait.isFused && chip("fused"),
      html("div", { class: "note" }, explainWait(wait))))));
}

function drawSystemDetails(system, frame, schedule) {
  const stage = stagesOf(frame).get(system.id) ?? groupTotals(frame, schedule).get(system.id);
  const list = (systems) => html("ul", {}, systems.map(({ id }) => html("li", { key: id }, systemLink(id, schedule))));
  const start = system.follows && `“${stageName(system.follows, schedule)}”`;
  // A chain starts as one, so each member also waits for what the others need from outside it.
  const others = system.chain.filter((member) => member !== system);
  const shared = others.flatMap((member) => member.waits.filter((wait) => !wait.isFused));
  return [
    html("nav", { class: "ancestors", "aria-label": "Groups" },
      system.groups.map(({ id }) => [systemLink(id, schedule), quiet(" / ")])),
    html("div", { class: "tools" }, html("h2", {}, system.colour && swatch(system.id, schedule), system.name),
      chip(system.kind), systemMarks(system)),
    stage && note(`${time(stage.work)} of work in ${frameName(frame)}, ${time(stage.critical)} on the critical path.`),
    system.serial && note(`It runs on one worker: ${system.serial}.`),
    html("p", {}, system.terms.map(termChip)),
    system.kind === "group" ? list(schedule.systems.filter(({ parent }) => parent === system.id)) : [
      drawWaits("waits", "Waits for", system.waits, "from", schedule,
        system.kind === "exclusive" ? "Every system before it, as it is exclusive."
        : start ? `No system of its own. It can start after ${start}.` : "Nothing, as it does not run."),
      others.length && html("div", { id: "chain", class: "relatives" }, html("h3", {}, "Fused with"), list(others)),
      shared.length && drawWaits("chain-waits", "Through those, also waits for", shared, "from", schedule),
      drawWaits("holds", "Holds back", system.holds, "to", schedule, "No system before the next sync point."),
    ],
  ];
}

function drawSelectedSystem(frame, schedule) {
  const system = schedule.byId.get(place.system);
  return html("section", { id: "system", class: "panel", tabindex: -1, "aria-label": "Selected system" },
    system ? drawSystemDetails(system, frame, schedule) : note("Select a system to see what it waits for, and why."));
}

function drawSystems({ frame }, schedule) {
  return html(
    "div", { key: "systems", class: "split systems" },
    panel("systems", null, schedule.systemCount ? drawSystemTable(frame, schedule) : note("The world has no systems."),
      drawConflicts(schedule)),
    drawSelectedSystem(frame, schedule),
  );
}
