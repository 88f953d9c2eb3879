// One frame in time: its figures, a lane for each worker, and a lane for each stage, so that the smallest has a name.
// Everything is placed in percent, so a resize needs no measuring.

const NARROWEST_VIEW = 100; // nanoseconds
const ZOOM_STEP = 2;
const SAVE_DELAY = 150; // milliseconds after a gesture's last event, as browsers limit how often an address changes

const pointers = new Map(); // the x of each pointer that is down on the lanes
let zoomTimer;

// The times at the left and right edges.
function viewOf(frame) {
  const [from, to] = (place.zoom ?? "").split(" ").map(Number);
  const whole = frame.duration || 1;
  return from >= 0 && from < to && to <= whole ? [from, to] : [0, whole];
}

// Zooming holds a live page on its frame.
function setView(frame, from, span) {
  const whole = frame.duration || 1;
  const length = Math.round(clamp(span, Math.min(NARROWEST_VIEW, whole), whole));
  const start = Math.round(clamp(from, 0, whole - length));
  Object.assign(place, { frame: String(frame.number), zoom: length < whole ? `${start} ${start + length}` : "" });
  drawSoon();
  clearTimeout(zoomTimer);
  zoomTimer = setTimeout(goTo, SAVE_DELAY, {});
}

// `anchor` is the part of the width, from 0 to 1, that stays where it is. `shift` is in widths.
function moveView(frame, { factor = 1, anchor = 0.5, shift = 0 }) {
  const [from, to] = viewOf(frame);
  const span = Math.max(NARROWEST_VIEW, (to - from) / factor);
  setView(frame, from + (to - from) * (anchor + shift) - span * anchor, span);
}

function zoomToStage(frame, index) {
  const own = frame.intervals.filter(([, stage]) => stage === index);
  const from = Math.min(...own.map(([, , begin]) => begin));
  const span = Math.max(...own.map(([, , begin, length]) => begin + length)) - from;
  setView(frame, from - span / 10, span * 1.2);
}

// The wheel zooms, a drag pans, and two fingers do both.
function gesturesOn(frame) {
  const track = () => document.querySelector("#lanes .track").getBoundingClientRect();
  const anchorAt = (x) => clamp((x - track().left) / track().width, 0, 1);
  const release = (event) => pointers.delete(event.pointerId);
  return {
    onwheel: (event) => {
      // Over the lanes of stages, which may be many, a plain wheel scrolls the page.
      const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
      if (isSideways || event.ctrlKey || event.target.closest("#workers .track")) {
        event.preventDefault();
        const pixels = (isSideways ? event.deltaX : event.deltaY) * (event.deltaMode ? 30 : 1);
        moveView(frame, isSideways ? { shift: pixels / track().width }
          : { factor: ZOOM_STEP ** (-pixels / 200), anchor: anchorAt(event.clientX) });
      }
    },
    onpointerdown: (event) => {
      if (event.target.closest(".track") && event.button === 0) {
        event.currentTarget.setPointerCapture(event.pointerId);
        pointers.set(event.pointerId, event.clientX);
      }
    },
    onpointermove: ({ pointerId, clientX }) => {
      const before = pointers.get(pointerId);
      const other = [...pointers].find(([id]) => id !== pointerId)?.[1];
      if (before !== undefined && before !== clientX) {
        pointers.set(pointerId, clientX);
        const gap = (x) => Math.max(20, Math.abs(x - other));
        moveView(frame, other === undefined ? { shift: (before - clientX) / track().width }
          : { factor: gap(clientX) / gap(before), anchor: anchorAt(other) });
      }
    },
    onpointerup: release,
    onpointercancel: release,
    onkeydown: (event) => {
      const move = {
        "+": { factor: ZOOM_STEP }, "=": { factor: ZOOM_STEP }, "-": { factor: 1 / ZOOM_STEP }, 0: { factor: 1e-12 },
        ArrowLeft: { shift: -0.2 }, ArrowRight: { shift: 0.2 },
      }[event.key];
      if (move && !event.ctrlKey && !event.metaKey && !event.altKey) {
        event.preventDefault();
        moveView(frame, move);
      }
    },
  };
}

function drawTicks(from, to) {
  const least = (to - from) / clamp(innerWidth / 150, 2, 10);
  const magnitude = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].map((factor) => factor * magnitude).find((size) => size >= least);
  const ticks = [];
  // A tick at the very end would have no room for its label.
  for (let at = Math.ceil(from / step) * step; at < to - step / 3; at += step) {
    ticks.push(html("span", { style: `left:${(100 * (at - from)) / (to - from)}%` }, at ? time(at, 9) : "0"));
  }
  return ticks;
}

function drawLanes(frame, schedule) {
  const [from, to] = viewOf(frame);
  const [byWorker, byStage] = [new Map(), new Map()];
  for (const [worker, index, begin, length] of frame.intervals) {
    const { key, name } = frame.stages[index];
    const [left, right] = [begin, begin + length].map((at) => clamp((100 * (at - from)) / (to - from), 0, 100));
    const attributes = begin <= to && begin + length >= from && {
      style: `left:${left}%;width:${right - left}%;background:${colourOf(key, schedule)}`,
      title: `${name}: ${time(length)} on worker ${worker}, from ${time(begin)}`,
    };
    const hasRoom = ((right - left) / 100) * innerWidth > 50;
    addTo(byWorker, worker, attributes && html("i", attributes, hasRoom && html("span", {}, name)));
    addTo(byStage, index, attributes && html("i", attributes));
  }
  const lane = (key, label, bars, total) => html("div", { key, class: "lane" },
    label, html("div", { class: "track" }, bars), html("span", { class: "number quiet" }, total));
  const workers = Array.from({ length: Math.max(frame.workers, ...[...byWorker.keys()].map((worker) => worker + 1)) });
  return html(
    "div",
    { id: "lanes", tabindex: 0, role: "group", "aria-label": "Timeline: + and - zoom, the arrow keys pan",
      ...gesturesOn(frame) },
    html("div", { id: "workers" },
      html("div", { class: "lane" }, html("span", {}), html("div", { class: "track ticks" }, drawTicks(from, to))),
      workers.map((_, worker) => lane(worker, quiet(`worker ${worker}`), byWorker.get(worker)))),
    html("div", { id: "stages" }, frame.stages.map(({ key, name, work }, index) => byStage.has(index) && lane(
      key,
      button([swatch(key, schedule), name], () => zoomToStage(frame, index),
        { class: "plain", label: `Zoom to ${name}` }),
      byStage.get(index), time(work)))),
  );
}

function drawFigures(frame) {
  const figure = (label, value, remark) => html("div", { class: "panel" }, label, html("b", {}, value), quiet(remark));
  return html(
    "div", { id: "figures" },
    figure("Frame", time(frame.duration), `on ${counted(frame.workers, "worker")}`),
    figure("Work", time(frame.work), "summed over workers"),
    figure("Critical path", time(frame.path),
      `allows a speed-up of ${frame.coarse ? "at least " : ""}${rounded(frame.path ? frame.work / frame.path : 1)}×`),
    figure("Idle", percent(frame.idle, frame.idle + frame.work),
      `${time(frame.idle)} · ${counted(frame.steals, "steal")}`),
    figure("Commands applied", count(frame.applied), `${count(frame.skipped)} skipped`),
  );
}

function drawTimeline(recording, schedule) {
  const { frame } = recording;
  if (!frame) {
    return null;
  }
  const [from, to] = viewOf(frame);
  const zoom = (text, label, factor, enabled) => button(text, () => moveView(frame, { factor }), { label, enabled });
  const isZoomed = to - from < frame.duration;
  const absence = !isLive ? "This frame's timeline was left out to keep the page small. cvy_view_trace has it."
    : frame.intervals === null ? "The profiler no longer keeps this frame's timeline." : "Loading…";
  return [
    drawFigures(frame),
    panel(
      "timeline", null,
      html("div", { class: "tools" }, html("h2", {}, "Timeline"),
        html("span", { id: "shown", class: "quiet" }, `${time(to - from)} shown`,
          frame.resolution && ` · intervals under ${time(frame.resolution)} are merged`),
        html("span", { class: "quiet wide" }, "· scroll on the workers to zoom, drag to pan, click a stage to fit it"),
        html("span", { class: "last tools" }, zoom("+", "Zoom in", ZOOM_STEP, to - from > NARROWEST_VIEW),
          zoom("−", "Zoom out", 1 / ZOOM_STEP, isZoomed), zoom("Fit", "Fit the whole frame", 1e-12, isZoomed))),
      frame.intervals ? drawLanes(frame, schedule) : note(absence),
    ),
    drawAdvice(recording, schedule),
  ];
}
