// Draws the schedule's graph, which graph_layout.js has laid out. Each system in it is a link that selects it.

const MOST_DRAWN = 1000; // systems and joins in one root group

function drawBox(box) {
  const { x, width, height, sync } = box;
  const y = box.y - height / 2;
  const kind = `node ${sync ? "sync" : ""} ${box.critical ? "critical" : ""}`;
  const textAt = x + (sync ? 8 : 20);
  const rows = box.rows.map(({ system, idle, name, title, remark }, i) => {
    const top = y + i * ROW;
    const onclick = isNarrow() ? () => focusWhenDrawn("system") : null;
    const selects = system && {
      href: addressWith({ system: system.id }), onclick, "aria-label": title,
      "aria-current": system.id === place.system || null,
    };
    return svg(
      system ? "a" : "g", { opacity: idle ? 0.55 : 1, ...selects },
      svg("title", {}, title),
      svg("rect", { class: "face", x: x + 2, y: top + 2, width: width - 4, height: ROW - 4, rx: 3 }),
      i && svg("line", { class: "rule", x1: x + 6, x2: x + width - 6, y1: top, y2: top }),
      system && svg("rect", { x: x + 7, y: top + 8, width: 8, height: 8, rx: 2, fill: system.colour }),
      svg("text", { x: textAt, y: top + (remark ? 16 : 23) }, name),
      svg("text", { class: "quiet", x: textAt, y: top + 30 }, remark),
    );
  });
  return svg("g", { key: box.keys[0] }, svg("rect", { class: kind, x, y, width, height, rx: sync ? 12 : 5 }), rows);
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

function drawLoop({ name, pace, first, last, depth }, columns, height) {
  const [from, to] = [columns[first][0], columns[last][0]];
  const [x, y] = [from.x - 8 + 2 * depth, -height / 2 + 14 * depth];
  return [
    svg("rect", { class: "loop", x, y, width: to.x + to.width + 8 - x, height: -2 * y, rx: 8 }),
    svg("text", { class: "quiet", x: x + 6, y: y + 13 }, `${shortened(name, 170)}: ${pace}`),
  ];
}

// The graph wraps like text: a line ends where the arrows behind its last column have straightened.
function drawLines({ columns, arrows, loops }, room) {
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

function drawGroup({ group, operations }, frame, schedule, room) {
  const { name } = schedule.byId.get(group);
  const size = operations.reduce((sum, operation) => sum + (operation.nodes?.length ?? 0), 0);
  if (!size || size > MOST_DRAWN) {
    return size && note(`${name} is too large to draw here. cvy_view_dot has it.`);
  }
  const graph = layerGroup(operations, frame, schedule);
  placeColumns(graph.columns, frame, schedule);
  return [html("h3", {}, name), drawLines(graph, room)];
}

function drawGraph({ frame }, schedule) {
  // What the style sheets leave of the window for the graph, beside the selected system or above it.
  const room = document.documentElement.clientWidth - (isNarrow() ? 44 : 410);
  return html(
    "div", { key: "graph", class: "split systems" },
    panel("graph", null,
      note(frame && [html("i", { class: "key" }), "critical path · "],
        "an arrow names its cause, and implied ones are left out · systems in one box are fused"),
      html("div", { class: "scroll" }, schedule.program.map((group) => drawGroup(group, frame, schedule, room)))),
    drawSelectedSystem(frame, schedule),
  );
}
