// The profiler's frames, and the strip from which the user chooses one. A live page follows the latest frame until
// the user chooses another, and from then on holds the frames that it has.

const MOST_LIVE_FRAMES = 120;

let liveFrames = [];
let isLoadingTimelines = false;

const frameName = (frame) => `frame ${count(frame.worldFrame)}`;
const slowestOf = (frames) => frames.reduce((a, b) => (b.duration > a.duration ? b : a));
const isHolding = () => liveFrames.some((frame) => String(frame.number) === place.frame);

function stagesOf(frame) {
  return frame ? (frame.byKey ??= new Map(frame.stages.map((stage) => [stage.key, stage]))) : new Map();
}

async function loadFrames(get) {
  const since = (liveFrames.at(-1)?.number ?? -1) + 1;
  const answer = await get(`frames?since=${since}`);
  if (!isHolding()) {
    // The numbers start again when the profiler does.
    const follows = answer.recorded >= since && (answer.frames[0]?.number ?? since) === since;
    const frames = answer.recorded < since ? (await get("frames?since=0")).frames : answer.frames;
    const all = [...(follows ? liveFrames : []), ...frames];
    const chosen = all.findIndex((frame) => String(frame.number) === place.frame);
    const first = Math.max(0, all.length - MOST_LIVE_FRAMES);
    liveFrames = all.slice(chosen < 0 ? first : Math.min(first, chosen)).slice(0, MOST_LIVE_FRAMES);
  }
  return answer;
}

// Fetches the held frames' timelines, the nearest to the chosen one first, before the profiler forgets them.
async function loadTimelines() {
  isLoadingTimelines = true;
  while (isHolding() && !live.lost) {
    const distance = (frame) => Math.abs(frame.number - place.frame);
    const [frame] = liveFrames.filter(({ intervals }) => intervals === undefined)
      .sort((a, b) => distance(a) - distance(b));
    if (!frame) {
      break;
    }
    const kept = await request(`timeline?frame=${frame.number}`, { isUrgent: !distance(frame) }).catch(() => null);
    frame.intervals = kept?.duration === frame.duration ? kept.intervals : null;
    if (!distance(frame)) {
      drawSoon();
    }
  }
  isLoadingTimelines = false;
}

// Asks for no frame, which keeps the server's profiler recording while the page shows something else.
function keepProfiling() {
  ask("profiler", "frames", { standby: 1 }, { period: SCHEDULE_PERIOD });
}

// The frame that led to the world as it is, or the nearest if that one is too old or was not in the profiler's sample.
function askForFollowedFrame() {
  const { paused, frame: next } = live.status;
  const frame = liveFrames.findLast(({ worldFrame }) => !paused || worldFrame < next) ?? liveFrames[0];
  if (frame && frame.intervals === undefined) {
    const kept = ask("timeline", "timeline", { frame: frame.number });
    frame.intervals = kept?.number === frame.number ? kept.intervals : undefined;
  }
  return frame;
}

// Returns the frames, oldest first, and the chosen one. A report opens on its median frame.
function askForFrames() {
  if (isLive && !isHolding()) {
    ask("frames", "frames", {}, { load: loadFrames });
  } else if (isLive && !isLoadingTimelines) {
    loadTimelines();
  }
  const frames = isLive ? liveFrames : report.frames;
  const drawn = frames.filter(({ intervals }) => intervals).sort((a, b) => a.duration - b.duration);
  const usual = isLive ? askForFollowedFrame() : drawn[drawn.length >> 1];
  return { frames, frame: frames.find(({ number }) => String(number) === place.frame) ?? usual };
}

const chooseFrame = (frame) => goTo({ frame: frame.number, zoom: null });

// The strip is one slider, so that the keyboard passes it in one step and never loses its place in it.
function drawStrip(frames, chosen) {
  const [slowest, at] = [slowestOf(frames), frames.indexOf(chosen)];
  const onkeydown = (event) => {
    const to = {
      ArrowLeft: at - 1, ArrowDown: at - 1, ArrowRight: at + 1, ArrowUp: at + 1,
      PageDown: at - 10, PageUp: at + 10, Home: 0, End: Infinity,
    }[event.key];
    if (to !== undefined && !event.altKey) {
      event.preventDefault();
      chooseFrame(frames[clamp(to, 0, frames.length - 1)]);
    }
  };
  return html(
    "div",
    {
      id: "strip", role: "slider", tabindex: 0, onkeydown, "aria-label": "Frame", "aria-valuemin": frames[0].number,
      "aria-valuemax": frames.at(-1).number, "aria-valuenow": chosen.number,
      "aria-valuetext": `${frameName(chosen)}: ${time(chosen.duration)}`,
    },
    frames.map((frame) => html("i", {
      class: `${frame === chosen ? "chosen" : ""} ${frame === slowest ? "slowest" : ""}`,
      title: `${frameName(frame)}: ${time(frame.duration)}${frame === slowest ? ", the slowest" : ""}`,
      style: `--height:${Math.max(4, (100 * frame.duration) / (slowest.duration || 1))}%`,
      onclick: () => chooseFrame(frame),
    })),
  );
}

function drawFrameChooser({ frames, frame }) {
  if (!frame) {
    return panel("frames", null, note(isLive ? "No frames were recorded yet. Run or step the world to get times."
      : "No frames were recorded. Call cvy_profile_start and step the world to get times."));
  }
  const [slowest, at] = [slowestOf(frames), frames.indexOf(frame)];
  const go = (text, to, attributes) => button(text, () => chooseFrame(to), { enabled: Boolean(to), ...attributes });
  const omitted = isLive ? 0 : report.frameCount - frames.length;
  const followed = isLive && live.status.paused && !isHolding() ? live.status.frame - 1 : frame.worldFrame;
  return panel(
    "frames", null,
    html(
      "div", { class: "tools" },
      go("‹", frames[at - 1], { label: "Previous frame" }), go("›", frames[at + 1], { label: "Next frame" }),
      html("span", { id: "frame-caption" }, html("b", {}, frameName(frame)), ` ${time(frame.duration)}`,
        quiet(` · of the last ${count(frames.length)}`, omitted && `, ${count(omitted)} earlier left out`,
          followed >= 0 && followed !== frame.worldFrame && ` · the page has no times of frame ${count(followed)}`,
          frame.incomplete && " · memory ran out while it was recorded")),
      go([html("i", { class: "key" }), `Slowest: ${time(slowest.duration)}`], slowest,
        { id: "slowest", class: "last" }),
      isLive && button("Follow", () => (isHolding() ? goTo({ frame: null, zoom: null }) : chooseFrame(frame)),
        { id: "follow", "aria-pressed": !isHolding() }),
    ),
    drawStrip(frames, frame),
  );
}
