// A component or a resource with its values, which a live page may edit and watch.

// The first value shown of each long component, by its owner and name, with the offsets of the pages before it.
const valuePages = new Map();

const valueText = (value) => (Array.isArray(value) ? `[${value.map(valueText).join(", ")}]` : String(value));

// A box that commits on Enter or on leaving, and gives up on Escape. `commit` returns a promise.
function textEditor(label, value, commit, attributes = {}) {
  const finish = async (box, isKept) => {
    if (box.isBeingEdited && isKept && !box.isCommitting) {
      box.isCommitting = true;
      await commit(box.value);
      box.isCommitting = false;
    }
    box.isBeingEdited = false;
    draw();
  };
  return html("input", {
    type: "text", "aria-label": label, autocomplete: "off", spellcheck: "false", ...attributes,
    value,
    onfocus: ({ target }) => target.select(),
    oninput: ({ target }) => (target.isBeingEdited = true),
    onchange: ({ target }) => finish(target, true),
    onblur: ({ target }) => finish(target, true),
    onkeydown: ({ key, target }) => {
      if (key === "Enter" || key === "Escape") {
        finish(target, key === "Enter");
      }
    },
  });
}

function drawReference({ value, alive, name, isLeftOut }) {
  return value === null ? quiet("null")
    : !alive ? quiet(`${value} (dead)`)
    : isLeftOut ? quiet(`${value} (not in this report)`)
    : entityLink({ id: value, name });
}

function drawValue(entity, component, field) {
  const { kind, value, path, options } = field;
  if (!canEdit() || !component.editable) {
    return kind === "entity" ? drawReference(field) : html("span", { class: "value" }, valueText(value));
  }
  const label = `${component.name}.${path}`;
  const set = (typed) => edit("set", { entity, component: component.name, path, value: typed });
  if (kind === "bool") {
    return checkbox(label, value, set);
  }
  if (options) {
    const choices = options.includes(value) ? options : [String(value), ...options];
    return html("select", { "aria-label": label, value, onchange: committing((list) => set(list.value)) },
      choices.map((choice) => html("option", { key: choice, value: choice }, choice)));
  }
  const editor = textEditor(label, valueText(value), set, { class: kind === "entity" ? "short" : null });
  return [editor, kind === "entity" && value !== null && drawReference(field)];
}

// Returns the values to show of a component that may have more than one page of them, and its pager.
function pageOfValues(entity, component) {
  const name = `values ${entity} ${component.name}`;
  if (!component.more || !isLive) {
    return [component.fields, component.more && note("The rest is left out.")];
  }
  const offsets = valuePages.get(name) ?? [0];
  const parameters = { component: component.name, offset: offsets.at(-1), ...(entity && { id: entity }) };
  const answer = offsets.length > 1 && ask(name, entity ? "entity" : "resources", parameters);
  const page = (answer?.components ?? answer?.resources)?.[0] ?? component;
  const turn = (to) => () => {
    valuePages.set(name, to);
    draw();
  };
  const next = offsets.at(-1) + page.fields.length;
  return [page.fields, html(
    "div", { class: "pager" },
    button("‹", turn(offsets.slice(0, -1)), { label: "Earlier values", enabled: offsets.length > 1 }),
    quiet(`values from ${count(offsets.at(-1) + 1)}`),
    button("›", turn([...offsets, next]), { label: "Later values", enabled: page.more }),
  )];
}

// `entity` is undefined for a resource.
function drawComponent(entity, component) {
  const { name, enabled, items } = component;
  const [fields, pager] = pageOfValues(entity, component);
  const isEditable = canEdit() && component.editable && entity;
  const change = (op, members) => edit(op, { entity, component: name, ...members });
  const remove = () => change("remove").then(() => document.getElementById("inspector")?.focus());
  return html(
    "div", { key: `${entity} ${name}`, class: `component ${enabled ? "" : "off"}`, role: "group", "aria-label": name },
    html(
      "div", { class: "heading" },
      canEdit() && entity && component.switchable &&
        checkbox(`${name} is on`, enabled, (on) => change("enable", { on })),
      html("h3", {}, name),
      Number.isInteger(items) && quiet(counted(items, "item")),
      !enabled && chip("switched off", "marked"), component.local && chip("local"),
      isLive && !fields.length && !component.bound && drawWatchButton(entity, name),
      isEditable && button("×", remove, { label: `Remove ${name}`, class: "plain last" }),
    ),
    fields.map((field) => html(
      "div", { key: field.path, class: "field" },
      html("span", { class: "path" }, field.path),
      html("span", { class: "held" }, drawValue(entity, component, field)),
      isLive && drawWatchButton(entity, name, field),
    )),
    component.bytes && html("p", { class: "note value" }, `bytes ${component.bytes}`),
    component.bound && note("It is bound to an object of the host program."),
    isLive && component.kind !== "tag" && !component.bound && !fields.length && items !== 0 &&
      note(`${counted(component.size, "byte")}; the type declares no fields.`),
    pager,
  );
}

function drawResources() {
  const answer = ask("resources", "resources");
  return [panel(
    "resources", "Resources",
    answer?.resources?.length
      ? html("div", { class: "cards" }, answer.resources.map((resource) => drawComponent(undefined, resource)))
      : note(answer ? answer.error ?? "The world has no resources." : "Loading…"),
  ), isLive && drawWatches()];
}
