// The selected entity: its place in the hierarchy, its components, and the entities that refer to it.

const RELATIVES_SHOWN = 20;

// The entity whose Destroy button was pressed once, and now asks to be pressed again.
let doomed;

function drawDestroyButton({ id, children }) {
  const press = () => {
    doomed = doomed === id ? null : id;
    return doomed ? draw() : edit("destroy", { entity: id }).then(() => document.getElementById("inspector")?.focus());
  };
  const onblur = () => {
    doomed = null;
    drawSoon();
  };
  const question = children ? "Destroy it and its descendants?" : "Really destroy?";
  return button(doomed === id ? question : "Destroy", press, { id: "destroy", class: "danger", onblur });
}

function drawAddComponent({ id, components }) {
  const types = ask("types", "types", {}, { period: RESTING_PERIOD })?.types ?? [];
  const absent = types.filter((type) =>
    type.editable && type.name !== "cvy_name" && !components.some(({ name }) => name === type.name));
  const add = () => edit("add", { entity: id, component: document.getElementById("addition").value });
  return html(
    "div", { key: "add", class: "tools" },
    html("select", { id: "addition", "aria-label": "Component to add" },
      absent.map(({ name }) => html("option", { key: name, value: name }, name))),
    button("Add", add, { enabled: absent.length > 0 }),
  );
}

function drawRelatives(id, title, slot, parameters) {
  const page = askForPage(slot, parameters, RELATIVES_SHOWN);
  return html(
    "div", { id, class: "relatives" },
    html("h3", {}, title, " ", page.total !== undefined && quiet(count(page.total))),
    html("ul", {}, page.entities.map((entity) => html(
      "li", { key: entity.id }, entityLink(entity), " ", entity.via?.map((field) => chip(field))))),
    page.footer,
  );
}

function drawEntity(entity) {
  const { id, ancestors } = entity;
  const rename = (name) => edit("name", { entity: id, name: name || null });
  // The heading and the lists of relatives show what these two hold.
  const components = entity.components.filter(({ name }) => name !== "cvy_links" && name !== "cvy_name");
  return [
    ancestors.length && html("nav", { class: "ancestors", "aria-label": "Ancestors" },
      ancestors.map((above) => [entityLink(above), quiet(" / ")]),
      button("unfold in the tree", () => reveal(entity), { class: "plain" })),
    html(
      "div", { key: id, class: "tools" },
      html("h2", {}, entityLabel(entity)), entityMarks(entity),
      canEdit() && [
        textEditor("Name", entity.name ?? "", rename, { placeholder: "no name", class: "last" }),
        drawDestroyButton(entity),
      ],
    ),
    html("div", { key: "components", class: "cards" }, components.map((component) => drawComponent(id, component))),
    canEdit() && drawAddComponent(entity),
    entity.children && drawRelatives("children", "Children", `family ${id}`, { parent: id }),
    drawRelatives("referrers", "Referred to by", `referrers ${id}`, { refers: id }),
  ];
}

function drawInspector() {
  const entity = place.entity && ask("entity", "entity", { id: place.entity });
  return html(
    "section", { id: "inspector", class: "panel", tabindex: -1, "aria-label": "Selected entity" },
    !place.entity ? note("Select an entity to see its components.")
    : entity?.components ? drawEntity(entity)
    : note(entity?.error ?? "Loading…"),
  );
}

function drawEntities() {
  return html("div", { key: "entities", class: "split entities" },
    drawEntityList(), drawInspector(), isLive && drawWatches());
}
