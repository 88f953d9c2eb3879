// The live explorer, on a running skirmish, on served.c and on the manual's program. Those are the arguments.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { test } from "node:test";
import {
  assertTidy, click, hasFocus, listed, open, PHONE, press, search, select, settled, shows, showTab, TABS, tabTo,
  textOf, textsOf,
} from "./browser.js";

const [skirmish, served, manual] = process.argv.slice(2);
const HOSTILE = "</script><img src=x onerror=alert(1)>\"'&lt; @@";
const MOVING_TANK = "has:Hull and Velocity.x != 0 and Velocity.y != 0";

// Starts a program for one test. Returns its address, and `ask`, which reads its world past the page.
async function start(t, program, ...flags) {
  const child = spawn(program, flags, { stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(child, "exit");
  const stop = () => child.kill() && ended;
  t.after(stop);
  for await (const line of createInterface(child.stdout)) {
    const [, address] = /^explore at (.*)/.exec(line) ?? [];
    if (address) {
      const { origin, searchParams } = new URL(address);
      const headers = { Authorization: `Bearer ${searchParams.get("token")}` };
      const ask = async (path, body) => {
        const sent = body && { method: "POST", body: JSON.stringify(body) };
        return (await fetch(`${origin}/api/${path}`, { headers, ...sent })).json();
      };
      return { address, ask, stop };
    }
  }
  throw new Error(`${program} printed no address`);
}

// Opens skirmish paused at exactly this frame, whatever the machine's speed.
async function openAt(t, frame, viewport) {
  const server = await start(t, skirmish, "--paused", "--workers", "2");
  await server.ask("time", { step: frame });
  const page = await open(t, server.address, viewport);
  await reaches(page, frame);
  return { ...server, page };
}

const frameOf = async (page) => Number((await textOf(page, "#clock b")).replaceAll(",", ""));

async function reaches(page, frame) {
  await shows(page, "#clock b", RegExp(`^${frame.toLocaleString("en")}$`));
  await settled(page);
}

// Runs frames behind the page's back. A world that ran freely would be at another frame on a slower machine.
async function runFrames({ page, ask }, step) {
  await reaches(page, (await ask("time", { step })).frame + step);
}

const box = (page, name) => page.getByLabel(name, { exact: true });
const componentsOf = (page) => textsOf(page, "#inspector .component h3");

async function step(page) {
  const next = await frameOf(page) + 1;
  await page.click("#step");
  await reaches(page, next);
}

async function type(page, name, text) {
  await box(page, name).fill(text);
  await press(page, "Enter");
}

async function selectFirst(page, query) {
  const [id] = await search(page, query);
  await select(page, id);
  return id;
}

async function valueIn(ask, id, component, path) {
  const { components } = await ask(`entity?id=${id.slice(1)}`);
  return components.find(({ name }) => name === component).fields.find((field) => field.path === path).value;
}

test("the tree leads down the hierarchy, and a shot leads to its shooter and back", async (t) => {
  const { page } = await openAt(t, 60);
  assert.deepEqual((await textsOf(page, ".row:has(.chip.marked) b")).sort(),
    ["blue squad", "marksman", "medkit", "red squad", "soldier", "tank"]);
  await page.click('.row:has(b:text-is("red 1")) .fold');
  await shows(page, '.row[aria-level="2"]', "commander");

  const shot = await selectFirst(page, "has:Shot and shooter != null");
  await page.click('.field:has(.path:text-is("shooter")) a');
  await shows(page, "#inspector .component h3", "Health");
  await shows(page, `#referrers li:has(.id:text-is("${shot}"))`, "Shot.shooter");
  await click(page, "link", shot, "#referrers");
  assert.ok((await componentsOf(page)).includes("Shot"));
});

test("a field, a name and a resource are edited, and a wrong value is refused with its reason", async (t) => {
  const { page, ask } = await openAt(t, 60);
  const tank = await selectFirst(page, MOVING_TANK);
  await type(page, "Health.points", "4321");
  assert.equal(await valueIn(ask, tank, "Health", "points"), 4321);
  assert.deepEqual(await search(page, "points = 4321"), [tank]);
  assert.equal((await search(page, tank.slice(1)))[0], tank);

  await type(page, "Health.points", "plenty");
  assert.match(await textOf(page, "#alert"), /points/);
  assert.equal(await box(page, "Health.points").inputValue(), "4321");
  await box(page, "Health.points").fill("1");
  await press(page, "Escape", "Tab");
  assert.equal(await valueIn(ask, tank, "Health", "points"), 4321);

  await type(page, "Name", HOSTILE);
  assert.equal(await textOf(page, "#inspector h2 b"), HOSTILE);
  assert.equal(await page.locator("#alert").count(), 0);
  await showTab(page, "Resources");
  await type(page, "Casualties.fallen[1]", "77");
  const { resources } = await ask("resources");
  assert.equal(resources.find(({ name }) => name === "Casualties").fields[1].value, 77);
});

test("components are added and removed, and an entity is destroyed after a second press", async (t) => {
  const { page, ask } = await openAt(t, 60);
  const tank = await selectFirst(page, MOVING_TANK);
  await page.selectOption("#addition", "Crater");
  await click(page, "button", "Add");
  await click(page, "button", "Remove Hull");
  const components = await componentsOf(page);
  assert.ok(components.includes("Crater") && !components.includes("Hull"));

  await page.click("#destroy");
  assert.equal((await ask(`entity?id=${tank.slice(1)}`)).id, tank);
  await page.click("#destroy");
  await settled(page);
  assert.ok((await ask(`entity?id=${tank.slice(1)}`)).error);
  assert.deepEqual(await componentsOf(page), []);
});

test("skirmish runs on after it loses a component or a reference that its systems look up", async (t) => {
  const { ask } = await start(t, skirmish, "--paused", "--workers", "2");
  const run = async (step) => {
    for (let status = await ask("time", { step }); status.steps;) {
      status = await ask("status");
    }
  };
  const edit = async (type, index, change) => {
    const { entities } = await ask(`entities?q=has:${type}`);
    const entity = entities.filter(({ prefab }) => !prefab).at(index).id;
    assert.deepEqual(await ask("edit", { entity, ...change }), { ok: true });
  };
  await run(60);
  for (const [i, component] of ["Position", "Faction", "Threats"].entries()) {
    await edit("Hull", -1 - i, { op: "remove", component });
  }
  await edit("Squad", -5, { op: "remove", component: "Squad" });
  await edit("Follows", -1, { op: "set", component: "Follows", path: "leader", value: null });
  await edit("Shot", 0, { op: "set", component: "Shot", path: "target", value: null });
  await run(30);
  assert.equal((await ask("status")).frame, 90);
});

test("time pauses, steps, scrubs back within its bound, and runs on to the same values", async (t) => {
  const { page } = await openAt(t, 60);
  assert.match(await textOf(page, "#kept"), /\d+ frames · [\d.]+ \w+ of 256 MiB/);
  await selectFirst(page, MOVING_TANK);
  const position = async () =>
    `${await box(page, "Position.x").inputValue()} ${await box(page, "Position.y").inputValue()}`;
  const seen = [await position()];
  for (let i = 0; i < 2; i++) {
    await step(page);
    seen.push(await position());
  }
  assert.equal(new Set(seen).size, 3);

  await page.locator("#scrub").fill("60");
  await settled(page);
  assert.deepEqual([await frameOf(page), await position()], [60, seen[0]]);
  await press(page, "ArrowRight", "ArrowRight");
  await click(page, "button", "Back");
  assert.deepEqual([await frameOf(page), await position()], [61, seen[1]]);
  await step(page);
  assert.equal(await position(), seen[2]);

  await click(page, "button", "Run");
  await page.waitForFunction(() => document.getElementById("scrub").value > 70);
  await click(page, "button", "Pause");
  await shows(page, "#transport .chip", "paused");
});

test("a watch names the system and both values, and pauses the world", async (t) => {
  const { page } = await openAt(t, 60);
  await selectFirst(page, MOVING_TANK);
  const before = await box(page, "Position.x").inputValue();
  await click(page, "button", "Watch Position.x");
  await click(page, "checkbox", "Pause on change");
  await page.click("#pause");
  await shows(page, "#transport .chip", "paused by a watch");
  await settled(page);
  const after = await box(page, "Position.x").inputValue();
  assert.deepEqual(await textsOf(page, "#watches td"), ["60", before, after, "move "]);

  await type(page, "Position.x", "5");
  assert.deepEqual((await textsOf(page, "#watches td")).slice(1, 4), [after, "5", " the explorer"]);
  await click(page, "button", "Go back to frame 60");
  assert.equal(await box(page, "Position.x").inputValue(), before);
  await page.reload();
  await click(page, "link", "move", "#watches");
  assert.equal(await textOf(page, "#system h2"), "move");
  await showTab(page, "Entities");
  await click(page, "button", "Stop watching Position.x");
  assert.equal(await page.locator("#watches").count(), 0);
});

test("a watch names the system whose command made a change", async (t) => {
  const { page } = await openAt(t, 60);
  await selectFirst(page, "has:Shot");
  await click(page, "button", "Watch Shot.damage");
  await page.click("#pause");
  await shows(page, "#watches tr", /destroyed.*(fly by command|by its rule)/);
});

test("a tag is watched, and the watch says who took it away", async (t) => {
  const { page } = await openAt(t, 60);
  await selectFirst(page, MOVING_TANK);
  await click(page, "button", "Watch Hull");
  await click(page, "button", "Remove Hull");
  assert.deepEqual(await textsOf(page, "#watches td"), ["60", "", "removed ", " the explorer"]);
});

test("a watch of a long buffer shows the values that differ, or says that they lie beyond its reach", async (t) => {
  const { address, ask } = await start(t, served, "edit", "0", "plain");
  const page = await open(t, `${address}#entity=%231.1`);
  await click(page, "button", "Watch Route.[0].value");
  await type(page, "Route.[200].value", "-5");
  assert.deepEqual((await textsOf(page, "#watches td")).slice(1, 3), ["[200] 200", "[200] -5"]);
  await ask("edit", { op: "set", entity: "1", component: "Route", path: "[299].value", value: 0 });
  await shows(page, "#watches td", "changed beyond the first 1 KiB");
});

test("the times follow the world back to an earlier frame", async (t) => {
  const session = await openAt(t, 60);
  const { page } = session;
  await showTab(page, "Timeline");
  await runFrames(session, 10);
  await shows(page, "#frame-caption b", "frame 69");
  await page.locator("#scrub").fill("65");
  await reaches(page, 65);
  assert.equal(await textOf(page, "#frame-caption b"), "frame 64");
  await page.locator("#workers").waitFor();
});

test("the times say so when they are not those of the frame that led to the world", async (t) => {
  const session = await openAt(t, 60);
  const { page } = session;
  await showTab(page, "Timeline");
  await runFrames(session, 130);
  await shows(page, "#frame-caption b", "frame 189");
  assert.doesNotMatch(await textOf(page, "#frame-caption"), /no times/);
  await page.locator("#scrub").fill("30");
  await reaches(page, 30);
  assert.match(await textOf(page, "#frame-caption"), /^frame 70 .* no times of frame 29/);
});

test("the slider stays under the pointer when the world pauses", async (t) => {
  const { address } = await start(t, manual);
  const page = await open(t, address);
  const running = await page.locator("#scrub").boundingBox();
  await click(page, "button", "Pause");
  assert.deepEqual(await page.locator("#scrub").boundingBox(), running);
});

test("systems show live times and what they wait for, and one is switched off", async (t) => {
  const { page, ask } = await openAt(t, 60);
  const tank = await selectFirst(page, MOVING_TANK);
  await showTab(page, "Systems");
  await step(page);
  await shows(page, '#systems tr:has(a:text-is("steer")) .work', /\d [nµm]?s/);
  await click(page, "link", "pick_up", "#systems");
  assert.match(await textOf(page, "#waits"), /move Positionfused.*survey list Sighting/);

  await click(page, "checkbox", "move is on");
  await shows(page, '#systems tr:has(a:text-is("move"))', "switched off");
  const x = await valueIn(ask, tank, "Position", "x");
  await step(page);
  assert.equal(await valueIn(ask, tank, "Position", "x"), x);
});

test("the timeline follows the world, and holds a frame that is chosen", async (t) => {
  const session = await openAt(t, 60);
  const { page } = session;
  await showTab(page, "Timeline");
  await runFrames(session, 21);
  await page.locator("#strip i").nth(20).waitFor();
  await page.focus("#strip");
  await press(page, "Home", "ArrowRight");
  const held = await textOf(page, "#frame-caption b");
  await runFrames(session, 20);
  assert.equal(await textOf(page, "#frame-caption b"), held);
  assert.ok(await hasFocus(page, "#strip"));
  assert.equal(await page.locator("#strip .slowest").count(), 1);
  await click(page, "button", "Zoom to fly");
  await shows(page, "#workers span", "fly");
  await click(page, "button", "Follow");
  await shows(page, "#frame-caption b", "frame 100");
});

test("the keyboard edits a value that changes in every frame", async (t) => {
  const { page, ask } = await openAt(t, 60);
  const [tank] = await search(page, MOVING_TANK);
  await press(page, "ArrowDown", "Enter");
  await tabTo(page, '[aria-label="Position.x"]');
  const changes = async (name) => {
    const before = await box(page, name).inputValue();
    await runFrames({ page, ask }, 5);
    await page.waitForFunction(([label, old]) => document.querySelector(`[aria-label="${label}"]`).value !== old,
      [name, before]);
  };
  await changes("Position.x");
  await page.keyboard.type("12");
  await changes("Position.y");
  await page.keyboard.type(".5");
  assert.equal(await box(page, "Position.x").inputValue(), "12.5");
  await press(page, "Enter");
  assert.equal(await valueIn(ask, tank, "Position", "x"), 12.5);
});

test("every view fits a phone", async (t) => {
  const { page } = await openAt(t, 60, PHONE);
  await selectFirst(page, MOVING_TANK);
  await click(page, "button", "Watch Position.x");
  await step(page);
  for (const tab of TABS) {
    await showTab(page, tab);
    await assertTidy(page, tab);
  }
});

test("a million entities come a page at a time", async (t) => {
  const { address } = await start(t, served, "edit", "1000000", "plain");
  const page = await open(t, address);
  assert.equal((await listed(page)).length, 100);
  const turn = page.waitForResponse(/offset=1000000/);
  await click(page, "button", "Last page");
  assert.match((await turn).url(), /&urgent$/);
  assert.deepEqual(await listed(page), ["#1000000.1", "#1000001.1"]);
  await page.reload();
  await shows(page, "#entities .pager", "1,000,001–1,000,002 of 1,000,002");
  assert.deepEqual(await search(page, "#765432"), ["#765432.1"]);
});

test("a click is answered while the server puts off every refresh", async (t) => {
  const { address } = await start(t, served, "edit", "0", "plain");
  const page = await open(t, `${address}#entity=%230.1`);
  const isRefresh = ({ pathname, searchParams }) =>
    /^\/api\/(?!status|time$)/.test(pathname) && !searchParams.has("urgent");
  let putOff = 0;
  t.after(() => page.unroute(isRefresh));
  await page.route(isRefresh, () => putOff++);
  // By its tenth status, each part of the page has been due for a refresh.
  for (let i = 0; i < 10 || !putOff; i++) {
    await page.waitForResponse(/api\/status/);
  }
  assert.ok(putOff <= 2, `${putOff} refreshes hold the browser's six connections`);
  await select(page, "#1.1");
  assert.deepEqual(await componentsOf(page), ["Route"]);
});

test("an enum, a flag and a switch are set, and a long buffer is paged", async (t) => {
  const { address, ask } = await start(t, served, "edit", "0", "plain");
  const page = await open(t, `${address}#entity=%230.1`);
  await box(page, "Sentry.stance").selectOption("attack");
  await click(page, "checkbox", "Sentry.alert");
  await click(page, "checkbox", "Sentry is on");
  const sentry = (await ask("entity?id=0")).components.find(({ name }) => name === "Sentry");
  assert.deepEqual([sentry.enabled, ...sentry.fields.map(({ value }) => value)], [false, "attack", true]);
  await select(page, "#1.1");
  await click(page, "button", "Later values");
  assert.equal(await page.locator("#inspector .field input").last().inputValue(), "299");
});

test("a page that may not edit offers no edit, and shows hostile names as text", async (t) => {
  const { address } = await start(t, served, "look", "0", HOSTILE);
  const page = await open(t, `${address}#entity=%230.1`);
  assert.deepEqual(await textsOf(page, "#inspector .value"), ["idle", "false"]);
  assert.equal(await textOf(page, "#title"), HOSTILE);
  for (const tab of ["Entities", "Systems", "Graph", "Timeline"]) {
    await showTab(page, tab);
    await shows(page, "main", HOSTILE);
    assert.equal(await page.locator("main input:not(#search), main select, #destroy, img").count(), 0);
  }
});

test("the page says when its program has ended, and keeps what it showed", async (t) => {
  const { address, stop } = await start(t, served, "edit", "0", "plain");
  const page = await open(t, address);
  await stop();
  await shows(page, "#alert", "The program does not answer");
  assert.deepEqual(await listed(page), ["#0.1", "#1.1"]);
});

test("the manual's program can be paused and edited", async (t) => {
  const { address, ask } = await start(t, manual);
  const page = await open(t, address);
  await click(page, "button", "Pause");
  const tea = await selectFirst(page, "tea");
  await type(page, "Heat.degrees", "80");
  await step(page);
  assert.equal((await valueIn(ask, tea, "Heat", "degrees")).toFixed(3), "79.983");
});
