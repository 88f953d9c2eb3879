// Lays the graph of one root group out in columns. A box is a system, a fused chain, a join or a sync point.

const ROW = 38;
const BEND = 24; // the width in which an arrow changes height

// A box's `behind` holds the `bit` of each box that it waits for, directly or not.
const liesBehind = (earlier, box) => (box.behind & earlier.bit) !== 0n;

// Drops the edges that a longer way implies. They come in order of their ends, and the latest start is tried
// first, as only a later box can lie behind an earlier one.
function withoutImplied(edges) {
  return edges.sort((a, b) => a.to.id - b.to.id || b.from.id - a.from.id).filter(({ from, to }) => {
    const implied = liesBehind(from, to);
    to.behind |= from.behind | from.bit;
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
      const edge = edges.find(({ from, to }) => to === box && (from === start || liesBehind(start, from)));
      box = edge && Object.assign(edge.from, { critical: true, next: box });
    }
  });
}

// The boxes of a segment, and the edges between them. An arrow into a chain names all of its causes.
function boxSegment({ nodes, edges }) {
  const [boxes, boxOf, arrows] = [new Map(), new Map(), new Map()];
  for (const [index, head, key] of nodes) {
    if (!boxes.has(head)) {
      boxes.set(head, { id: head, keys: [], bit: 1n << BigInt(boxes.size), behind: 0n });
    }
    boxes.get(head).keys.push(key);
    boxOf.set(index, boxes.get(head));
  }
  for (const [from, to, cause] of edges.filter(([from, to]) => boxOf.get(from) !== boxOf.get(to))) {
    addTo(arrows, `${boxOf.get(from).id} ${boxOf.get(to).id}`, { from: boxOf.get(from), to: boxOf.get(to), cause });
  }
  const joined = (same) => ({ ...same[0], cause: [...new Set(same.map(({ cause }) => cause))].join(", ") });
  return { boxes: [...boxes.values()], edges: withoutImplied([...arrows.values()].map(joined)) };
}

// The boxes and arrows of one root group. Every sync point is a column of its own.
function layerGroup(operations, frame, schedule) {
  const [columns, arrows, loops, open] = [[], [], [], []];
  const put = (box) => ((columns[box.column] ??= []).push(box), box);
  let ends = [];
  for (const operation of operations) {
    if (operation.kind === "loop") {
      const { name } = schedule.byId.get(operation.group);
      open.push({ name, pace: operation.pace, first: columns.length, depth: open.length });
      continue;
    }
    if (operation.kind === "repeat") {
      loops.push({ ...open.pop(), last: columns.length - 1 });
      continue;
    }
    const { boxes, edges } = operation.nodes ? boxSegment(operation)
      : { boxes: [{ keys: [operation.key], sync: true, isRepeated: operation.isRepeated }], edges: [] };
    for (const box of boxes) {
      box.column = columns.length;
      box.critical = !box.isRepeated && box.keys.some((key) => stagesOf(frame).get(key)?.critical);
    }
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
  return { columns, arrows, loops: loops.filter((loop) => loop.first <= loop.last) };
}

// One row of a box. A join has no key.
function describeRow(key, box, frame, schedule) {
  const [system, stage] = [schedule.byId.get(key), !box.isRepeated && stagesOf(frame).get(key)];
  const title = key ? stageName(key, schedule) : "join";
  const idle = system && isIdle(system) && !stage?.pieces;
  const remark = idle ? (system.enabled ? "no entities" : "switched off")
    : [stage && time(stage.work), system?.serial && "one worker"].filter(Boolean).join(" · ") ||
      (system?.kind === "each" ? counted(system.entities, "entity", "entities") : system?.kind);
  return { system, idle, remark, title, name: shortened(title, 170) };
}

// Gives each box a place, with y measured from the group's centre line.
function placeColumns(columns, frame, schedule) {
  let x = 10;
  for (const column of columns) {
    for (const box of column) {
      box.rows = box.keys.map((key) => describeRow(key, box, frame, schedule));
      box.height = box.rows.length * ROW || 4;
      box.pull = box.sources?.reduce((sum, source) => sum + source.y / box.sources.length, 0) ?? 0;
    }
    const texts = column.flatMap((box) => box.rows.flatMap((row) => [row.name, row.remark ?? ""]));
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
