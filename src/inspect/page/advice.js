// "What to fix": the stages that hold the chosen frame back, and in how many of the other frames they do too.

// A stage is worth a word when it alone keeps the frame from using this many cores, and is long enough to feel.
const CORES_WANTED = 20;
const SHORTEST_WORTH_FIXING = 50e3;
const COSTLY_SYNC_SHARE = 0.2;

// Returns a title and a text, or a falsy value if the stage is fine.
// A coarse frame overstates the path of the library's own work, so that path is no ground for advice.
function adviseOn(stage, { work, coarse }, schedule) {
  const system = schedule.byId.get(stage.key);
  const limits = stage.path >= SHORTEST_WORTH_FIXING && stage.path * CORES_WANTED >= work;
  const limit = `That alone caps the frame's speed-up at ${rounded(Math.max(1, work / stage.path))}×.`;
  if (stage.sync) {
    const costly = stage.work >= SHORTEST_WORTH_FIXING && stage.work >= COSTLY_SYNC_SHARE * work;
    return ((limits && !coarse) || costly) && [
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
  if (coarse && !system.serial && system.kind === "each") {
    return null;
  }
  const remedy =
    system.kind === "exclusive" ? "Move what it can do with commands into an ordinary system."
    : system.serial ? "Use reduce, collect or commands for what it shares, or move the heavy part out."
    : system.kind === "run" ? "Move its loops into cvy_parallel_for."
    : "The time goes into planning its batches and publishing what it sends or collects.";
  const reason = system.serial ? ` (${system.serial})` : "";
  return [`Serial stage: ${stage.name}`, `It runs for ${time(stage.path)} on one worker${reason}. ${limit} ${remedy}`];
}

function drawAdvice({ frames, frame }, schedule) {
  const item = (title, text, kind) => html("li", { class: kind }, html("b", {}, title), text);
  const advice = [...frame.stages].sort((a, b) => b.path - a.path).map((stage) => {
    const words = adviseOn(stage, frame, schedule);
    // One interrupted frame can make any stage look bad.
    const isFlagged = (other) =>
      stagesOf(other).has(stage.key) && adviseOn(stagesOf(other).get(stage.key), other, schedule);
    return words && item(words[0], [
      words[1],
      quiet(` It stands out in ${count(frames.filter(isFlagged).length)} of ${counted(frames.length, "frame")}.`),
    ]);
  }).filter(Boolean);
  const [heaviest] = [...frame.stages].sort((a, b) => b.work - a.work);
  const fine = ["No serial stage, coarse system or sync point holds this frame back.",
    heaviest && ` The most work is in “${heaviest.name}”: ${time(heaviest.work)}.`];
  return panel("advice", `What to fix in ${frameName(frame)}`,
    html("ul", {}, advice.length ? advice : item("Nothing stands out", fine, "fine")));
}
