// Where the views get their data. A view calls `ask` while it is drawn. A report answers at once from the JSON in its
// page. The explorer's server answers later, and the page is then drawn again.

const report = JSON.parse(document.getElementById("data").textContent);
const isLive = !report;

const STATUS_PERIOD = 250; // milliseconds, as the next three
const REFRESH_PERIOD = 500;
const SCHEDULE_PERIOD = 2000;
const RESTING_PERIOD = 5000; // with no new revision, as the host program may change the world itself
// A costly request, such as a search of a million entities, is repeated only after so many times the host's work on it.
const REST_FACTOR = 200;
// The server may put a refresh off for seconds. A browser has six connections to it, and clicks need some of those.
const MOST_REFRESHES = 2;

const live = {
  status: null,
  lost: null, // why the server cannot be reached
  refusal: null, // why the user's last change failed
  changes: 0, // that this page has made; answers from before the last are stale
  posting: 0,
  refreshes: 0, // that wait for their answers
};

// Each place in the page that asks has a slot, which keeps its last answer until the next one comes.
const slots = new Map();

// The server may put off a request that is not urgent. `cost`, if given, counts the host's milliseconds.
async function request(path, { body, isUrgent, cost } = {}) {
  const token = new URLSearchParams(location.search).get("token") ?? "";
  const urgency = !isUrgent ? "" : path.includes("?") ? "&urgent" : "?urgent";
  const response = await fetch(`api/${path}${urgency}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${encodeURIComponent(token)}` },
    body: body && JSON.stringify(body),
    cache: "no-store",
  }).catch(() => {
    throw new Error("The program does not answer. It may have ended.");
  });
  if (cost) {
    cost.milliseconds += Number(response.headers.get("Server-Timing")?.split("dur=")[1] ?? 0);
  }
  const answer = await response.json().catch(() => ({ error: `The server answered with status ${response.status}.` }));
  if (!response.ok || answer?.error) {
    throw Object.assign(new Error(answer.error), { status: response.status });
  }
  return answer;
}

// Returns the latest answer, which is `{error}` for a failure and undefined until the first one comes. `options` has
// the least `period` between requests, and `load`, which makes the answer from requests of its own, through the
// function that it is given.
function ask(name, path, parameters = {}, options = {}) {
  if (!isLive) {
    return answerFromReport(path, parameters);
  }
  const slot = slots.get(name) ?? slots.set(name, {}).get(name);
  const query = String(new URLSearchParams(parameters));
  Object.assign(slot, { wanted: query ? `${path}?${query}` : path, isAsked: true, options });
  return slot.answer;
}

// True if the slot's answer is to another question, or from before the user's last change.
const isOutdated = (slot) => slot.answered !== slot.wanted || slot.changes !== live.changes;

function isDue(slot) {
  const late = performance.now() - slot.nextAt;
  const hasMoved = slot.revision !== live.status.revision;
  return isOutdated(slot) || (hasMoved ? late >= 0 || live.status.paused : late >= RESTING_PERIOD);
}

// What the user has just asked for is urgent, and a refresh is not. An urgent load overtakes the slot's refresh.
async function fillSlot(slot) {
  const { wanted, options: { period = REFRESH_PERIOD, load = (get) => get(wanted) } } = slot;
  const asked = { answered: wanted, changes: live.changes, revision: live.status.revision };
  const began = performance.now();
  const [isUrgent, cost] = [isOutdated(slot), { milliseconds: 0 }];
  const get = async (path) => {
    const part = await request(path, { isUrgent, cost });
    return slot.asked === asked ? part : Promise.reject(new Error("It was overtaken."));
  };
  Object.assign(slot, { asked, isUrgent });
  live.refreshes += !isUrgent;
  const answer = await load(get).catch((error) => (
    // What was shown stays while the server is out of reach.
    error.status < 500 || slot.answered !== wanted ? { error: error.message } : slot.answer));
  live.refreshes -= !isUrgent;
  if (slot.asked === asked) {
    const rest = clamp(REST_FACTOR * cost.milliseconds, period, 6 * RESTING_PERIOD);
    Object.assign(slot, asked, { answer, loading: null, nextAt: began + rest });
  }
  drawSoon();
}

// The refresh that has been due for longest goes first. A paused world puts none off.
function loadDueSlots() {
  const due = live.status && !live.lost ? [...slots.values()].filter(isDue) : [];
  for (const slot of due.sort((a, b) => (a.nextAt ?? 0) - (b.nextAt ?? 0))) {
    const mayRefresh = live.status.paused || live.refreshes < MOST_REFRESHES;
    if (isOutdated(slot) ? !(slot.loading && slot.isUrgent) : !slot.loading && mayRefresh) {
      slot.loading = fillSlot(slot);
    }
  }
}

// Called after each drawing: forgets what is no longer shown, and returns true if answers are still to come.
function settleSlots() {
  for (const [name, slot] of slots) {
    if (!slot.isAsked) {
      slots.delete(name);
    }
    slot.isAsked = false;
  }
  loadDueSlots();
  return isLive && !live.lost && (!live.status || live.posting > 0 || [...slots.values()].some(isOutdated));
}

async function loadStatus() {
  const [changes, before] = [live.changes, JSON.stringify([live.status, live.lost])];
  try {
    const status = await request("status");
    // An answer that a change has overtaken is dropped.
    Object.assign(live, changes === live.changes && { status }, { lost: null });
  } catch (error) {
    live.lost = error.message;
  }
  if (JSON.stringify([live.status, live.lost]) !== before) {
    drawSoon();
  }
}

// A page that nobody can see asks for nothing.
async function pollForever() {
  if (!document.hidden) {
    await loadStatus();
    loadDueSlots();
  }
  setTimeout(pollForever, live.lost ? SCHEDULE_PERIOD : STATUS_PERIOD);
}

// Sends a change, and returns once the page shows its effect, or the server's reason for refusing it.
async function post(path, body) {
  live.posting++;
  draw();
  live.refusal = await request(path, { body }).then(() => null, (error) => error.message);
  live.changes++;
  await loadStatus();
  while (!live.lost && [...slots.values()].some(isOutdated)) {
    loadDueSlots();
    await Promise.all([...slots.values()].filter(isOutdated).map(({ loading }) => loading));
  }
  live.posting--;
  draw();
}

const canEdit = () => Boolean(live.status?.editable);
const edit = (op, members) => post("edit", { op, ...members });
