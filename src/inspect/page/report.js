// Draws the report from the JSON that report_page.c puts in the page. Names reach the document only as text nodes
// and attribute values, never as markup.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const systems = new Map(data.systems.map((system) => [system.id, system]));
for (const frame of data.frames) {
  frame.byKey = new Map(frame.stages.map((stage) => [stage.key, stage]));
}

// Elements and words

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child) {
      node.append(child);
    }
  }
  return node;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function show(id, ...children) {
  const node = document.getElementById(id);
  node.replaceChildren();
  fill(node, {}, children);
}

const count = (value) => value.toLocaleString("en");
const counted = (value, one, many = one + "s") => `${count(value)} ${value === 1 ? one : many}`;
const percent = (part, whole) => `${whole ? Math.round((100 * part) / whole) : 0}%`;
const rounded = (value) => String(Number(value.toPrecision(3)));

function scaled(value, base, units) {
  const power = value < base ? 0 : Math.min(Math.floor(Math.log(value) / Math.log(base)), units.length - 1);
  return `${rounded(value / base ** power)} ${units[power]}`;
}

const time = (nanoseconds) => scaled(nanoseconds, 1000, ["ns", "µs", "ms", "s"]);
const bytes = (size) => scaled(size, 1024, ["B", "KiB", "MiB", "GiB"]);
const chip = (text, kind = "") => html("span", { class: `chip ${kind}` }, text);
const quiet = (text) => html("span", { class: "quiet" }, text);
const number = (text, kind = "") => html("td", { class: `number ${kind}` }, text);
const heading = (text, kind = "") => html("th", { class: kind }, text);

function meter(part, whole, kind = "") {
  const bar = html("i", { style: `width:${whole ? (100 * part) / whole : 0}%` });
  return html("td", { class: kind }, html("div", { class: "meter" }, bar));
}

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "12px system-ui, sans-serif";
const widthOf = (text) => ruler.measureText(text).width;

function shortened(text, width) {
  const characters = [...text].slice(0, Math.max(0, width / 3));
  let result = characters.join("") === text ? text : characters.join("") + "…";
  while (widthOf(result) > width && characters.pop()) {
    result = characters.join("") + "…";
  }
  return result;
}

const PALETTE = ["#3b74d9", "#1b8f7a", "#c9731a", "#8457c9", "#c2477f", "#5b8c1f", "#1f88ad", "#96683f"];
const colours = new Map(
  data.systems.filter((system) => system.kind !== "group").map((system, i) => [system.id, PALETTE[i % 8]]),
);
const colourOf = (key) => colours.get(key) ?? "#6b7484";

const isIdle = (system) => !system.enabled || (system.kind === "each" && !system.entities);

function medianBy(items, measure) {
  return [...items].sort((a, b) => measure(a) - measure(b))[items.length >> 1];
}

// Advice

// A stage is worth a word when it alone keeps the frame from using this many cores, and is long enough to feel.
const CORES_WANTED = 20;
const SHORTEST_WORTH_FIXING = 50e3;
const COSTLY_SYNC_SHARE = 0.2;

function adviseOn(stage, work) {
  const system = systems.get(stage.key);
  const limits = stage.path >= SHORTEST_WORTH_FIXING && stage.path * CORES_WANTED >= work;
  const limit = `That alone caps the frame's speed-up at ${rounded(Math.max(1, work / stage.path))}×.`;
  if (stage.sync) {
    const costly = stage.work >= SHORTEST_WORTH_FIXING && stage.work >= COSTLY_SYNC_SHARE * work;
    return (limits || costly) && [
      `Expensive sync point: ${stage.name}`,
      `It spends ${time(stage.work)}, ${percent(stage.work, work)} of the frame's work, on ` +
        `${counted(stage.commands, "command")}. Switch an enableable component instead of adding and ` +
        "removing one, and spawn or change many entities with one command.",
    ];
  }
  if (!limits || !system) {
    return null;
  }
  if (!system.serial && stage.pieces && (2 * stage.work) / stage.pieces >= stage.path) {
    return [
      `Too few batches: ${stage.name}`,
      `Its ${time(stage.work)} of work comes in ${counted(stage.pieces, "batch", "batches")} of ` +
        `${time(stage.work / stage.pieces)}. ${limit} Give it a smaller grain.`,
    ];
  }
  const remedy =
    system.kind === "exclusive" ? "Move what it can do with commands into an ordinary system."
    : system.serial ? "Use reduce, collect or commands for what it shares, or move the heavy part out."
    : system.kind === "run" ? "Move its loops into cvy_parallel_for."
    : "The time goes into planning its batches and publishing what it sends or collects.";
  const reason = system.serial ? ` (${system.serial})` : "";
  return [`Serial stage: ${stage.name}`, `It runs for ${time(stage.path)} on one worker${reason}. ${limit} ${remedy}`];
}

// Each stage is judged by its median frame, so that one interrupted frame raises no alarm.
function drawAdvice() {
  const item = ([title, text], kind = "") => html("li", { class: kind }, html("b", {}, title), text);
  if (!data.frames.length) {
    show("advice", item(["No frames were recorded", "Call cvy_profile_start and step the world to get times."]));
    return;
  }
  const runs = new Map();
  for (const stage of data.frames.flatMap((frame) => frame.stages)) {
    (runs.get(stage.key) ?? runs.set(stage.key, []).get(stage.key)).push(stage);
  }
  const work = medianBy(data.frames, (frame) => frame.work).work;
  const stages = [...runs.values()].map((run) => medianBy(run, (stage) => stage.path));
  const advice = stages.sort((a, b) => b.path - a.path).map((stage) => adviseOn(stage, work)).filter(Boolean);
  const heaviest = stages.sort((a, b) => b.work - a.work)[0];
  const summary = heaviest ? ` The most work is in “${heaviest.name}”: ${time(heaviest.work)} a frame.` : "";
  const fine = ["Nothing stands out", `No serial stage, coarse system or sync point holds the frame back.${summary}`];
  show("advice", advice.length ? advice.map((words) => item(words)) : item(fine, "fine"));
}

// One frame

function drawFigures(frame) {
  const figure = (label, value, note) => html("div", { class: "figure" }, label, html("b", {}, value), quiet(note));
  const speedUp = rounded(frame.path ? frame.work / frame.path : 1);
  show(
    "figures",
    figure("Frame", time(frame.duration), `on ${counted(frame.workers, "worker")}`),
    figure("Work", time(frame.work), "summed over workers"),
    figure("Critical path", time(frame.path), `allows a speed-up of ${speedUp}×`),
    figure("Idle", percent(frame.idle, frame.idle + frame.work), `${time(frame.idle)} · ${counted(frame.steals, "steal")}`),
    figure("Commands applied", count(frame.applied), `${count(frame.skipped)} skipped`),
  );
}

function drawFrames(chosen) {
  const longest = Math.max(...data.frames.map((frame) => frame.duration));
  show("frames", data.frames.map((frame) => {
    const button = html("button", {
      title: `frame ${frame.number}: ${time(frame.duration)}`,
      style: `--height:${Math.max(4, (100 * frame.duration) / longest)}%`,
      "aria-pressed": frame === chosen,
    });
    button.onclick = () => choose(frame);
    return button;
  }));
  const omitted = data.frameCount - data.frames.length;
  show(
    "frame-caption",
    `frame ${chosen.number} · click a bar for another of the last ${count(data.frames.length)}`,
    omitted && ` · ${count(omitted)} earlier left out`,
    chosen.resolution && ` · intervals under ${time(chosen.resolution)} are merged`,
    chosen.incomplete && " · memory ran out while it was recorded",
  );
}

function drawTimeline(frame) {
  if (!frame.intervals) {
    show("timeline", quiet("This frame's timeline was left out to keep the page small. cvy_view_trace has it."));
    return;
  }
  const [left, pitch, width] = [66, 26, Math.max(600, document.getElementById("timeline").clientWidth)];
  const lanes = Math.max(frame.workers, ...frame.intervals.map(([lane]) => lane + 1));
  const xOf = (at) => left + (at / (frame.duration || 1)) * (width - left);
  const parts = [];
  for (let lane = 0; lane < lanes; lane++) {
    parts.push(
      svg("text", { class: "quiet", y: lane * pitch + 15 }, `worker ${lane}`),
      svg("rect", { class: "lane", x: left, y: lane * pitch, width: width - left, height: 22 }),
    );
  }
  const magnitude = 10 ** Math.floor(Math.log10(frame.duration / 2 || 1));
  const tick = magnitude * (frame.duration / magnitude > 10 ? 2 : frame.duration / magnitude > 5 ? 1 : 0.5);
  for (let at = 0; xOf(at) < width - 50; at += tick) {
    const [x, y] = [xOf(at), lanes * pitch];
    parts.push(
      svg("line", { class: "rule", x1: x, x2: x, y1: y - 4, y2: y + 12 }),
      svg("text", { class: "quiet", x: x + 4, y: y + 11 }, at ? time(at) : "0"),
    );
  }
  for (const [lane, index, begin, duration] of frame.intervals) {
    const { key, name } = frame.stages[index];
    const [x, y, length] = [xOf(begin), lane * pitch, Math.max(0.5, xOf(duration) - left)];
    parts.push(
      svg("rect", { x, y, width: length, height: 22, fill: colourOf(key) }, svg("title", {}, `${name}: ${time(duration)}`)),
      length > 34 && svg("text", { class: "inside", x: x + 4, y: y + 15 }, shortened(name, length - 4)),
    );
  }
  show("timeline", svg("svg", { viewBox: `0 0 ${width} ${lanes * pitch + 14}` }, parts));
}

// The graph

const ROW = 38;
const MOST_DRAWN = 400;
const BEND = 24; // the width in which an arrow changes height

// Drops the edges that a longer way implies. They come in order of their ends, and the latest start is tried
// first, as only a later box can lie behind an earlier one.
function withoutImplied(edges) {
  return edges.sort((a, b) => a.to.id - b.to.id || b.from.id - a.from.id).filter(({ from, to }) => {
    const implied = to.behind?.has(from);
    to.behind = new Set([...(to.behind ?? []), ...(from.behind ?? []), from]);
    return !implied;
  });
}

// Links the critical boxes, through any between them that took no time.
function markPath(boxes, edges) {
  const timed = boxes.filter((box) => box.critical);
  timed.forEach((end, i) => {
    const start = timed[i - 1];
    end.opens = !start;
    for (let box = end; start && box && box !== start; ) {
      const edge = edges.find(({ from, to }) => to === box && (from === start || from.behind?.has(start)));
      box = edge && Object.assign(edge.from, { critical: true, next: box });
    }
  });
}

// The boxes and arrows of one root group. Every sync point is a column of its own.
function layerGroup(operations, frame) {
  const [columns, arrows, loops, open] = [[], [], [], []];
  const put = (box) => ((columns[box.column] ??= []).push(box), box);
  let ends = [];
  for (const operation of operations) {
    if (operation.kind === "loop") {
      open.push({ name: systems.get(operation.group).name, first: columns.length, depth: open.length });
      continue;
    }
    if (operation.kind === "repeat") {
      loops.push({ ...open.pop(), last: columns.length - 1 });
      continue;
    }
    const sync = operation.kind === "sync";
    const boxes = (sync ? [[0, [operation.key]]] : operation.nodes).map(([id, keys]) => ({
      id,
      keys,
      sync,
      column: columns.length,
      critical: keys.some((key) => frame?.byKey.get(key)?.critical),
    }));
    const byId = new Map(boxes.map((box) => [box.id, box]));
    const edges = withoutImplied(
      (operation.edges ?? []).map(([from, to, cause]) => ({ from: byId.get(from), to: byId.get(to), cause })),
    );
    for (const { from, to } of edges) {
      to.column = Math.max(to.column, from.column + 1);
      from.leads = to.follows = true;
    }
    for (const to of boxes.map(put).filter((box) => !box.follows)) {
      arrows.push(...ends.map((from) => ({ from, to })));
    }
    arrows.push(...edges);
    markPath(boxes, edges);
    ends = boxes.filter((box) => !box.leads);
  }
  // An arrow that skips columns gets a gap in each, so that it never runs behind a box.
  for (const arrow of arrows) {
    const { from, to } = arrow;
    arrow.critical = from.sync ? to.opens && !to.sync : to.sync ? from.critical && !from.next : from.next === to;
    arrow.stops = [from];
    for (let column = from.column + 1; column <= to.column; column++) {
      const stop = column === to.column ? to : put({ keys: [], column });
      (stop.sources ??= []).push(arrow.stops.at(-1));
      arrow.stops.push(stop);
    }
    to.lead = Math.max(to.lead ?? 0, widthOf(shortened(arrow.cause ?? "", 130)));
  }
  return { columns, arrows, loops };
}

function describeBox(key, sync, frame) {
  const [system, stage] = [systems.get(key), frame?.byKey.get(key)];
  const notes = [stage && time(stage.work), system?.serial && "one worker"].filter(Boolean);
  const note = notes.join(" · ") || (system?.kind === "each" ? counted(system.entities, "entity", "entities") : system?.kind.replace("group", "join"));
  const idle = system && isIdle(system) && !stage?.pieces;
  return { key, idle, note: idle ? (system.enabled ? "no entities" : "switched off") : note, name: sync ? "sync" : shortened(system.name, 170), title: stage?.name ?? system?.name };
}

// Gives each box a place, with y measured from the group's centre line.
function placeColumns(columns, frame) {
  let x = 10;
  for (const column of columns) {
    for (const box of column) {
      box.rows = box.keys.map((key) => describeBox(key, box.sync, frame));
      box.height = box.rows.length * ROW || 4;
      box.pull = box.sources?.reduce((sum, source) => sum + source.y / box.sources.length, 0) ?? 0;
    }
    const texts = column.flatMap((box) => box.rows.flatMap((row) => [row.name, row.note ?? ""]));
    const width = Math.max(...texts.map(widthOf), 0) + (column[0].sync ? 16 : 30);
    const height = column.reduce((sum, box) => sum + box.height + 14, -14);
    x += column === columns[0] ? 0 : BEND + 14 + Math.max(...column.map((box) => box.lead ?? 0));
    let y = -height / 2;
    for (const box of column.sort((a, b) => a.pull - b.pull)) {
      Object.assign(box, { x, width, y: y + box.height / 2 });
      y += box.height + 14;
    }
    x += width;
  }
}

function drawBox(box) {
  const { x, width, height, sync } = box;
  const y = box.y - height / 2;
  const kind = `node ${sync ? "sync" : ""} ${box.critical ? "critical" : ""}`;
  const textAt = x + (sync ? 8 : 20);
  return [
    svg("rect", { class: kind, x, y, width, height, rx: sync ? 12 : 5 }),
    box.rows.map((row, i) => {
      const top = y + i * ROW;
      return svg(
        "g", { opacity: row.idle ? 0.55 : 1 },
        svg("title", {}, row.title ?? "sync point"),
        i && svg("line", { class: "rule", x1: x + 6, x2: x + width - 6, y1: top, y2: top }),
        !sync && svg("rect", { x: x + 7, y: top + 8, width: 8, height: 8, rx: 2, fill: colourOf(row.key) }),
        svg("text", { x: textAt, y: top + (row.note ? 16 : 23) }, row.name),
        svg("text", { class: "quiet", x: textAt, y: top + 30 }, row.note),
      );
    }),
  ];
}

function drawArrow({ stops, to, cause, critical }) {
  const kind = critical ? "critical" : "";
  const before = stops.at(-2);
  const sources = [...to.sources].sort((a, b) => a.y - b.y);
  const spread = cause ? Math.min(14, to.height / sources.length) : 0;
  const y = to.y + (sources.indexOf(before) - (sources.length - 1) / 2) * spread;
  let d = `M${stops[0].x + stops[0].width} ${stops[0].y}`;
  stops.slice(1).forEach((stop, i) => {
    const [start, level] = [stops[i].x + stops[i].width, stop === to ? y : stop.y];
    d += `C${start + 13} ${stops[i].y} ${start + 11} ${level} ${start + BEND} ${level}`;
    d += `H${stop === to ? to.x - 6 : stop.x + stop.width}`;
  });
  const label = { class: "quiet cause", x: to.x - 10, y: y - 4, "text-anchor": "end" };
  return [
    svg("path", { class: `edge ${kind}`, d }),
    svg("path", { class: `head ${kind}`, d: `M${to.x} ${y}l-7 -3.5v7z` }),
    cause && svg("text", label, shortened(cause, 130), svg("title", {}, cause)),
  ];
}

function drawLoop({ name, first, last, depth }, columns, height) {
  const [from, to] = [columns[first][0], columns[last][0]];
  const [x, y] = [from.x - 8 + 2 * depth, -height / 2 + 14 * depth];
  return [
    svg("rect", { class: "loop", x, y, width: to.x + to.width + 8 - x, height: -2 * y, rx: 8 }),
    svg("text", { class: "quiet", x: x + 6, y: y + 13 }, `${shortened(name, 170)}: each fixed step`),
  ];
}

// The graph wraps like text: a line ends where the arrows behind its last column have straightened.
function drawLines({ columns, arrows, loops }) {
  const room = Math.max(600, document.getElementById("graph").clientWidth);
  const endOf = (at) => columns[at][0].x + columns[at][0].width + BEND + 2;
  const margin = 12 + 32 * Math.max(0, ...loops.map((loop) => loop.depth + 1));
  const lines = [];
  arrows.sort((a, b) => !!a.critical - !!b.critical);
  for (let first = 0, last = 0; first < columns.length; first = ++last) {
    const left = first && endOf(first - 1);
    while (last + 1 < columns.length && endOf(last + 1) - left <= room) {
      last++;
    }
    const width = endOf(last) - left;
    const reach = columns.slice(first, last + 2).flat().map((box) => Math.abs(box.y) + box.height / 2);
    const height = 2 * Math.max(...reach) + margin;
    const crosses = (from, to) => from <= last && to >= first;
    lines.push(svg(
      "svg", { viewBox: `${left} ${-height / 2 - 1} ${width} ${height + 2}`, width, height: height + 2 },
      loops.filter((loop) => crosses(loop.first, loop.last)).map((loop) => drawLoop(loop, columns, height)),
      arrows.filter(({ from, to }) => crosses(from.column, to.column)).map(drawArrow),
      columns.slice(first, last + 1).flat().filter((box) => box.keys.length).map(drawBox),
    ));
  }
  return lines;
}

function drawGroup({ group, operations }, frame) {
  const name = systems.get(group).name;
  const size = operations.reduce((sum, operation) => sum + (operation.nodes?.length ?? 0), 0);
  if (!size || size > MOST_DRAWN) {
    return size && html("p", {}, quiet(`${name} is too large to draw here. cvy_view_dot has it.`));
  }
  const graph = layerGroup(operations, frame);
  placeColumns(graph.columns, frame);
  return [data.program.length > 1 && quiet(name), drawLines(graph)];
}

// Lists

function stageCells(stage, frame) {
  return [
    number(stage && time(stage.work), "timed"),
    meter(stage?.work ?? 0, frame?.work, "timed"),
    number(stage?.critical && time(stage.critical), "timed"),
    number(stage?.pieces && count(stage.pieces), "timed"),
  ];
}

function drawSystems(frame) {
  const totals = new Map();
  const lineage = (system) => (system ? [system, ...lineage(systems.get(system.parent))] : []);
  for (const stage of frame?.stages ?? []) {
    for (const { id } of lineage(systems.get(stage.key)).slice(1)) {
      const total = totals.get(id) ?? { work: 0, critical: 0 };
      totals.set(id, { work: total.work + stage.work, critical: total.critical + stage.critical });
    }
  }
  const nameCell = (depth, key, ...text) => html(
    "td", { class: "name", style: `padding-left:${8 + 16 * depth}px` },
    key && html("i", { class: "swatch", style: `background:${colourOf(key)}` }), text,
  );
  const syncRow = (stage, depth) => stage && html(
    "tr", { class: "sync" },
    nameCell(depth, stage.key, "sync point"), stageCells(stage, frame), number(""),
    html("td", {}, counted(stage.commands, "command")),
  );
  const parents = new Set(data.systems.map((system) => system.parent));
  const shown = data.systems.filter((system) => systems.has(system.parent) || parents.has(system.id));
  const rows = shown.map((system) => {
    const { id, kind } = system;
    const depth = lineage(system).length - 1;
    const row = html(
      "tr", { class: `${kind} ${isIdle(system) ? "off" : ""}` },
      nameCell(depth, kind !== "group" && id, system.name),
      stageCells(frame?.byKey.get(id) ?? totals.get(id), frame),
      number((kind === "each" || system.entities) && count(system.entities)),
      html(
        "td", {},
        !system.enabled && chip("switched off", "marked"),
        system.serial && chip(`one worker: ${system.serial}`, "marked"),
        system.terms.map((term) => chip(term, /^(write|reduce|send|collect)/.test(term) ? "writes" : "")),
      ),
    );
    return [row, syncRow(frame?.byKey.get(`sync ${id}`), depth)];
  });
  const headings = [
    heading("System"), heading("Work", "number timed"), heading("", "timed"),
    heading("On critical path", "number timed"), heading("Batches", "number timed"),
    heading("Entities", "number"), heading("Terms"),
  ];
  show("systems", html("table", {}, html("tr", {}, headings), syncRow(frame?.byKey.get("sync 0"), 0), rows));
}

function shownOf(shown, all, one, many) {
  return shown < all ? `${count(shown)} of ${count(all)} shown, ${count(all - shown)} left out` : counted(all, one, many);
}

function drawConflicts() {
  const pairs = counted(data.conflicts.length, "pair") + (data.moreConflicts ? " shown, more left out" : "");
  show("conflicts", data.conflicts.length && html(
    "details", {},
    html("summary", {}, `Conflicting systems ordered only by their creation: ${pairs}`),
    html("ul", {}, data.conflicts.map(([first, second, type]) => html("li", {}, `${first} → ${second} `, chip(type)))),
  ));
}

const typeChip = (name) => chip(name, name === "cvy_prefab" ? "marked" : "");

function drawTables() {
  show("tables-caption", `${shownOf(data.tables.length, data.tableCount, "table")} · ${bytes(data.tableBytes)}`);
  const headings = [heading("Components"), ["Rows", "Capacity", "Memory", ""].map((text) => heading(text, "number"))];
  show("tables", html("table", {}, html("tr", {}, headings), data.tables.map((table) => html(
    "tr", {},
    html("td", { style: "width:100%" }, table.types.length ? table.types.map(typeChip) : quiet("none")),
    number(count(table.rows)), number(count(table.capacity)), number(bytes(table.bytes)),
    meter(table.bytes, data.tableBytes),
  ))));
}

const MOST_LISTED = 50;

function drawEntity(entity, open) {
  const types = entity.components.map(([type]) => type).filter((type) => type !== "cvy_name" && type !== "cvy_prefab");
  return html(
    "details", open ? { open: "" } : {},
    html("summary", {}, quiet(entity.id), entity.name && html("b", {}, entity.name),
      entity.prefab && chip("prefab", "marked"), types.map(typeChip)),
    html("dl", {}, entity.components.map(([type, value]) => [html("dt", {}, type), html("dd", {}, value)])),
  );
}

function drawEntities() {
  const words = document.getElementById("search").value.toLowerCase().split(/\s+/);
  const found = data.entities.filter((entity) => {
    entity.text ??= `${entity.id} ${entity.name} ${entity.components.flat().join(" ")}`.toLowerCase();
    return words.every((word) => entity.text.includes(word));
  });
  const rest = found.length - MOST_LISTED;
  show(
    "entities",
    found.slice(0, MOST_LISTED).map((entity, i) => drawEntity(entity, i === 0)),
    rest > 0 && html("p", {}, quiet(`${count(rest)} more on this page: search to find them.`)),
    !found.length && quiet("No entity on this page matches."),
  );
}

function choose(frame) {
  if (frame) {
    drawFigures(frame);
    drawFrames(frame);
    drawTimeline(frame);
  }
  show("graph", data.program.map((group) => drawGroup(group, frame)));
  drawSystems(frame);
}

document.title = `${data.name} · Covey report`;
document.body.classList.toggle("untimed", !data.frames.length);
show("title", data.name);
show("subtitle", `${counted(data.entityCount, "entity", "entities")} · ${counted(colours.size, "system")}`);
show(
  "entities-caption",
  shownOf(data.entities.length, data.entityCount, "entity", "entities"),
  data.entities.length < data.entityCount && " · prefabs and named ones first, then rows from each table",
);
document.getElementById("search").oninput = drawEntities;
drawAdvice();
choose(medianBy(data.frames.filter((frame) => frame.intervals), (frame) => frame.duration));
drawConflicts();
drawTables();
drawEntities();
