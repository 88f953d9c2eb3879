// The controls of a live world's time: pause, step, and scrub through the frames that the server keeps.

// The frame that the slider asks for. One seek is under way at a time, and the latest wish is the next.
let soughtFrame = null;

async function seek(frame) {
  const isSeeking = soughtFrame !== null;
  soughtFrame = frame;
  if (!isSeeking) {
    for (let sent = null; sent !== soughtFrame;) {
      sent = soughtFrame;
      await post("time", { seek: sent });
    }
    soughtFrame = null;
    draw();
  }
}

function drawRewind({ frame, rewind }) {
  const { on, first, last, problem } = rewind;
  const isKept = on && first !== null;
  return [
    html("input", {
      id: "scrub", type: "range", "aria-label": "Rewind to frame", disabled: !isKept,
      min: first ?? 0, max: Math.max(last ?? 0, frame), value: soughtFrame ?? frame,
      oninput: (event) => seek(Number(event.target.value)),
    }),
    html("label", { id: "kept", class: "quiet" },
      checkbox("Keep frames", on, (keep) => post("time", { rewind: keep })), " ",
      problem ?? (on ? `${counted(rewind.frames, "frame")} · ${bytes(rewind.bytes)} of ${bytes(rewind.limit)}`
        : `keep frames, in up to ${bytes(rewind.limit)}`)),
  ];
}

function drawTransport(status) {
  const { paused, frame, rewind } = status;
  const canGoBack = rewind.first !== null && (soughtFrame ?? frame) > rewind.first;
  return html(
    "div", { id: "transport", role: "group", "aria-label": "Time" },
    button(paused ? "Run" : "Pause", () => post("time", { paused: !paused }), { id: "pause", class: "primary" }),
    rewind.available && button("Back", () => seek((soughtFrame ?? frame) - 1), { id: "back", enabled: canGoBack }),
    button("Step", () => post("time", { step: 1 }), { id: "step" }),
    html("span", { id: "clock" }, "frame ", html("b", {}, count(frame))),
    html("span", { id: "state" }, paused && chip(status.pausedBy === null ? "paused" : "paused by a watch", "marked")),
    rewind.available && drawRewind(status),
  );
}
