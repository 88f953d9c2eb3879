// The schedule as the views need it: each stage's one name and colour, and what each system waits for.
// A stage is a system or a sync point. Its key is the system's id, or "sync " and the id of the system before.

const SYNC_COLOUR = "#6b7484";
const GOLDEN_ANGLE = 137.508;

const isSyncKey = (key) => key.startsWith("sync ");
const isIdle = (system) => !system.enabled || (system.kind === "each" && !system.entities);

// Gives each sync point its key, drops one that directly follows another, and notes the sync points around systems.
function nameSyncPoints(schedule) {
  let key = "sync 0";
  for (const group of schedule.program) {
    group.operations = group.operations.filter(({ kind }, i, all) => kind !== "sync" || all[i - 1]?.kind !== "sync");
    for (const operation of group.operations) {
      if (operation.kind === "sync") {
        // The time of the sync point that opens a later group is counted where it ends the group before.
        operation.isRepeated = !operation.key;
        key = operation.key ||= key;
      }
      for (const [, , id] of operation.nodes?.filter((node) => node[2]) ?? []) {
        schedule.byId.get(id).follows = key;
      }
    }
  }
}

// A join does no work, so a system that waits for one is said to wait for the systems behind it.
function linkSegment(schedule, { nodes, edges }) {
  const byIndex = new Map(nodes.map(([index, head, id]) =>
    [index, { head, system: schedule.byId.get(id), sources: [] }]));
  const chains = new Map();
  for (const node of byIndex.values()) {
    addTo(chains, node.head, node.system);
    Object.assign(node.system ?? {}, { chain: chains.get(node.head) });
  }
  edges.forEach(([from, to, cause]) => byIndex.get(to).sources.push({ from: byIndex.get(from), cause }));
  for (const node of [...byIndex.values()].filter(({ system }) => system)) {
    const [sources, seen] = [[...node.sources], new Set()];
    for (const { from, cause } of sources) {
      if (from.system) {
        const wait = { from: from.system, to: node.system, cause, isFused: from.head === node.head };
        node.system.waits.push(wait);
        from.system.holds.push(wait);
      } else if (!seen.has(from)) {
        seen.add(from);
        sources.push(...from.sources.map((source) => ({ from: source.from, cause })));
      }
    }
  }
}

function indexSchedule(schedule) {
  schedule.byId = new Map(schedule.systems.map((system) => [system.id, system]));
  schedule.systemCount = 0;
  for (const system of schedule.systems) {
    const parent = schedule.byId.get(system.parent);
    Object.assign(system, { groups: parent ? [...parent.groups, parent] : [], waits: [], holds: [], chain: [] });
    if (system.kind !== "group") {
      // The golden angle never comes back to a hue, and three lightnesses part those that come close.
      const place = schedule.systemCount++;
      system.colour = `oklch(${[0.56, 0.47, 0.63][place % 3]} 0.14 ${((255 + place * GOLDEN_ANGLE) % 360).toFixed(1)})`;
    }
  }
  nameSyncPoints(schedule);
  schedule.program.flatMap((group) => group.operations).filter(({ nodes }) => nodes)
    .forEach((segment) => linkSegment(schedule, segment));
}

// Undefined until the server has given one.
function askForSchedule() {
  const schedule = ask("schedule", "schedule", {}, { period: SCHEDULE_PERIOD });
  if (schedule?.systems && !schedule.byId) {
    indexSchedule(schedule);
  }
  return schedule?.byId && schedule;
}

// The name that the profiler gives the stage too.
function stageName(key, schedule) {
  const system = schedule.byId.get(key.replace("sync ", ""));
  return !isSyncKey(key) ? system.name : system ? `sync after ${system.name}` : "sync at the start";
}

const colourOf = (key, schedule) => schedule.byId.get(key)?.colour ?? SYNC_COLOUR;
const swatch = (key, schedule) => html("i", { class: "swatch", style: `background:${colourOf(key, schedule)}` });

function systemLink(id, schedule, changes = {}) {
  const system = schedule.byId.get(id);
  return link({ system: id, ...changes }, { class: "system", focus: "system" },
    system.colour && swatch(id, schedule), system.name);
}
