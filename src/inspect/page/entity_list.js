// The list of entities: a tree by hierarchy, or the results of a search. Both come a page at a time.

const PAGE_ROWS = 100;
const SEARCH_DELAY = 200; // milliseconds after a key, so that the server does not search for each letter

// The page that each list other than the outermost shows, by its slot's name.
const pageOffsets = new Map();
let searchTimer;
let rowToReveal; // the id of an entity whose row is scrolled to as soon as it is drawn

const openEntities = () => new Set(place.open?.split(" "));
const entityLabel = ({ id, name }) => [name && html("b", {}, name), name && " ", html("span", { class: "id" }, id)];

function entityLink(entity) {
  return link({ tab: "entities", entity: entity.id }, { class: "entity", focus: "inspector" }, entityLabel(entity));
}

function entityMarks({ prefab, disabled }) {
  return [prefab && chip("prefab", "marked"), disabled && chip("disabled", "marked")];
}

function setOpen(id, isOpen) {
  const open = openEntities();
  open[isOpen ? "add" : "delete"](id);
  goTo({ open: [...open].join(" ") });
}

const rowOf = (id) => document.querySelector(`#rows [data-id="${id}"]`);

// The results of a search are flat, unless it names one entity, whose subtree can then be unfolded.
const isTreeShown = () => /^(#[\d.]+)?$/.test(place.search?.trim() ?? "");

// Unfolds an entity's ancestors. If their root is not on this page of the tree, the list shows that root alone.
function reveal({ id, ancestors }) {
  const ids = ancestors.map((above) => above.id);
  rowToReveal = id;
  goTo({
    open: [...new Set([...openEntities(), ...ids])].join(" "),
    ...(!(isTreeShown() && rowOf(ids[0])) && { search: ids[0], offset: null }),
  });
}

function scrollToRevealedRow() {
  const row = rowToReveal && rowOf(rowToReveal);
  if (row) {
    rowToReveal = null;
    row.scrollIntoView({ block: "nearest" });
  }
}

// Asks for one page of a list, and gives it with its pager. A list that has shrunk can be paged back.
function askForPage(name, parameters, limit = PAGE_ROWS) {
  const isOutermost = name === "list";
  const offset = Math.max(0, (isOutermost ? parseInt(place.offset) : pageOffsets.get(name)) || 0);
  const page = ask(name, "entities", { ...parameters, offset, limit });
  if (!page?.entities) {
    return { entities: [], footer: note(page?.error ?? "Loading…") };
  }
  const last = Math.max(0, Math.ceil(page.total / limit) - 1) * limit;
  const turn = (text, label, to) => button(text, () => {
    pageOffsets.set(name, to);
    goTo(isOutermost ? { offset: to || null } : {});
    if (isOutermost) {
      document.getElementById("rows").scrollTop = 0;
    }
  }, { label, enabled: to !== offset });
  const shown = page.entities.length ? `${count(page.offset + 1)}–${count(page.offset + page.entities.length)}` : "0";
  const pager = (last > 0 || offset > 0) && html(
    "div", { class: "pager" },
    turn("«", "First page", 0), turn("‹", "Previous page", clamp(offset - limit, 0, last)),
    quiet(`${shown} of ${count(page.total)}`),
    turn("›", "Next page", Math.min(offset + limit, last)), turn("»", "Last page", last),
  );
  return { ...page, footer: [pager, page.leftOut && note(`${count(page.leftOut)} more are not in this report.`)] };
}

// The arrow keys walk the tree, as in a file manager.
function walkRows(event) {
  const rows = [...document.querySelectorAll("#rows [role=treeitem]")];
  const at = rows.indexOf(event.target);
  if (at < 0) {
    return;
  }
  const [id, expanded] = [event.target.dataset.id, event.target.getAttribute("aria-expanded")];
  const level = (row) => Number(row.getAttribute("aria-level"));
  const action = {
    ArrowDown: () => rows[at + 1]?.focus(),
    ArrowUp: () => (rows[at - 1] ?? document.getElementById("search")).focus(),
    Home: () => rows[0].focus(),
    End: () => rows.at(-1).focus(),
    ArrowRight: () => (expanded === "false" ? setOpen(id, true) : expanded && rows[at + 1]?.focus()),
    ArrowLeft: () => (expanded === "true" ? setOpen(id, false)
      : rows.slice(0, at).findLast((row) => level(row) < level(rows[at]))?.focus()),
  }[event.key];
  if (action && !event.altKey) {
    event.preventDefault();
    action();
  }
}

// Only the first row is a stop for the Tab key.
function drawRows({ entities }, level, open) {
  return entities.map((entity, i) => {
    const { id } = entity;
    const folds = Boolean(open && entity.children);
    const isOpen = folds && open.has(id);
    const toggle = (event) => {
      event.preventDefault();
      event.stopPropagation();
      setOpen(id, !isOpen);
    };
    const row = link(
      { entity: id },
      {
        key: id, role: "treeitem", class: "row", "data-id": id, style: `--level:${level - 1}`,
        tabindex: level === 1 && i === 0 ? 0 : -1, focus: isNarrow() && "inspector",
        "aria-level": level, "aria-selected": id === place.entity, "aria-expanded": folds ? isOpen : null,
      },
      html("span", { class: "fold", "aria-hidden": true, onclick: folds ? toggle : null }),
      html("span", { class: "label" }, entityLabel(entity)), entityMarks(entity),
      folds && chip(count(entity.children)),
      html("span", { class: "types" }, entity.components.filter((name) => !name.startsWith("cvy_")).join(" · ")),
    );
    const children = isOpen && askForPage(`children ${id}`, { parent: id });
    return [row, children && [
      drawRows(children, level + 1, open),
      html("div", { key: id, class: "below", style: `--level:${level}` }, children.footer),
    ]];
  });
}

function drawSearchBox() {
  const commit = (box) => {
    clearTimeout(searchTimer);
    box.isBeingEdited = false;
    goTo({ search: box.value, offset: null });
  };
  return html("input", {
    id: "search", type: "search", value: place.search, "aria-label": "Search entities", autocomplete: "off",
    placeholder: "#12, name, component, or x > 3", spellcheck: "false",
    oninput: ({ target }) => {
      target.isBeingEdited = true;
      clearTimeout(searchTimer);
      searchTimer = setTimeout(commit, isLive ? SEARCH_DELAY : 0, target);
      draw();
    },
    onkeydown: (event) => {
      if (event.key === "Enter") {
        commit(event.target);
      } else if (event.key === "ArrowDown") {
        event.preventDefault();
        document.querySelector("#rows [role=treeitem]")?.focus();
      }
    },
  });
}

function drawEntityList() {
  const search = place.search?.trim();
  const page = askForPage("list", search ? { q: search } : {});
  const isSample = !isLive && report.entities.length < report.entityCount;
  const found = search && page.total !== undefined && counted(page.total, "match", "matches");
  return panel(
    "entities", null,
    drawSearchBox(),
    html("p", { id: "entities-caption", class: "note", role: "status" }, found, found && isSample && " · ",
      isSample && shownOf(report.entities.length, report.entityCount, "entity", "entities")),
    html("div", { id: "rows", role: "tree", "aria-label": "Entities", onkeydown: walkRows },
      drawRows(page, 1, isTreeShown() ? openEntities() : null)),
    !search && page.total === 0 && note("The world has no entities."),
    page.footer,
  );
}
