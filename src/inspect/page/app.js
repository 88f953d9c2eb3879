// The page as a whole: its header and tabs. Each change of the address or of the data describes the page anew, and
// dom.js patches the document to match.
//
// tools/embed joins this folder's scripts into one module, in the order of their names. So they share their top-level
// names, and none may use another's until the document has loaded.

// A view of frames is given the recording and the schedule, and has the strip of frames above it.
function withFrames(drawView) {
  return () => {
    const [recording, schedule] = [askForFrames(), askForSchedule()];
    const absence = slots.get("schedule")?.answer?.error ?? "Loading…";
    return [drawFrameChooser(recording), schedule ? drawView(recording, schedule) : note(absence)];
  };
}

const TABS = new Map([
  ["entities", { title: "Entities", draw: drawEntities }],
  ["resources", { title: "Resources", draw: drawResources }],
  ["systems", { title: "Systems", draw: withFrames(drawSystems) }],
  ["graph", { title: "Graph", draw: withFrames(drawGraph) }],
  ["timeline", { title: "Timeline", draw: withFrames(drawTimeline) }],
  ["tables", { title: "Tables", draw: drawTables }],
]);

let wantedFocus = null;
let isDrawPending = false;
let isDrawing = false;

// At this width the panels of a view lie one under the other, as in the style sheets.
const isNarrow = () => matchMedia("(max-width: 800px)").matches;

function currentTab() {
  return TABS.has(place.tab) ? place.tab : isLive ? "entities" : report.frames.length ? "timeline" : "systems";
}

function drawHeader(name) {
  const entities = isLive ? live.status?.entities : report.entityCount;
  return html(
    "header", {},
    html("div", { class: "title" }, html("h1", { id: "title", title: name }, name),
      entities !== undefined && quiet(counted(entities, "entity", "entities")),
      !isLive ? chip("report") : live.status && !canEdit() && chip("read-only")),
    live.status && drawTransport(live.status),
    html("nav", { id: "tabs", "aria-label": "Views" }, [...TABS].map(([tab, { title }]) =>
      link({ tab }, { "aria-current": tab === currentTab() ? "page" : null }, title))),
  );
}

function drawAlert() {
  const dismiss = () => {
    live.refusal = null;
    draw();
  };
  return (live.lost || live.refusal) && html("div", { id: "alert", role: "alert" }, live.lost ?? live.refusal,
    !live.lost && button("×", dismiss, { label: "Dismiss", class: "plain last" }));
}

function draw() {
  // Removing a focused box fires its handlers, which draw.
  if (isDrawing) {
    drawSoon();
    return;
  }
  const name = (isLive ? live.status?.name : report.name) ?? "Covey";
  const page = document.getElementById("page");
  document.title = `${name} · Covey ${isLive ? "explorer" : "report"}`;
  if (isLive) {
    keepProfiling();
  }
  const view = (!isLive || live.status) && TABS.get(currentTab()).draw();
  const parts = [drawHeader(name), html("main", {}, view), drawAlert()].filter(Boolean);
  isDrawing = true;
  patchChildren(page, parts);
  isDrawing = false;
  scrollToRevealedRow();
  const isWaiting = settleSlots();
  page.setAttribute("aria-busy", isWaiting || Boolean(document.getElementById("search")?.isBeingEdited));
}

function drawSoon() {
  if (!isDrawPending) {
    isDrawPending = true;
    requestAnimationFrame(() => {
      isDrawPending = false;
      draw();
    });
  }
}

// Moves the focus to an element once the link that was just followed has been drawn.
function focusWhenDrawn(id) {
  wantedFocus = id;
  document.getElementById(id)?.focus({ preventScroll: true });
}

function followAddress() {
  readAddress();
  draw();
  const target = wantedFocus && document.getElementById(wantedFocus);
  wantedFocus = null;
  if (target) {
    target.focus({ preventScroll: true });
    target.scrollIntoView({ block: isNarrow() ? "start" : "nearest" });
  }
}

document.addEventListener("DOMContentLoaded", () => {
  addEventListener("hashchange", followAddress);
  addEventListener("resize", drawSoon);
  followAddress();
  if (isLive) {
    pollForever();
  }
});
