// The static report, on the worlds that worlds.c and ../inspect/awkward.c write. Their programs are the arguments.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import {
  assertTidy, click, DESKTOP, hasFocus, listed, open, PHONE, press, search, select, settled, shows, showTab, TABS,
  tabTo, textOf, textsOf,
} from "./browser.js";

const folder = mkdtempSync(join(tmpdir(), "covey-page-"));
after(() => rmSync(folder, { recursive: true }));
const [worlds, awkward] = process.argv.slice(2);
execFileSync(worlds, [folder]);

const HOSTILE = "</script><img src=x onerror=alert(1)>\"'&lt; @@ #a=b %s";
const SLOWEST = 7;
const addressOf = (world, fragment = "") => `${pathToFileURL(join(folder, `${world}.html`))}#${fragment}`;

// Replaces a report's measured times, so that no test depends on the machine. The stages then run one after another.
function fixTimes(world, workOf, coarse = 0) {
  const path = join(folder, `${world}.html`);
  const [, head, json, tail] = /^(.*?type="application\/json">)(.*?)(<\/script>.*)$/s.exec(readFileSync(path, "utf8"));
  const data = JSON.parse(json);
  for (const frame of data.frames) {
    Object.assign(frame, { intervals: [], work: 0, coarse });
    frame.stages.forEach((stage, i) => {
      const work = workOf(stage.name, frame.number);
      Object.assign(stage, { work, path: work, critical: work });
      frame.intervals.push([0, i, frame.work, work]);
      frame.work += work;
    });
    frame.path = frame.duration = frame.work;
  }
  writeFileSync(path, head + JSON.stringify(data).replaceAll("<", "\\u003c") + tail);
}

fixTimes("game", (name, frame) => (name === "survey" && frame === SLOWEST ? 3e6 : name === "draw" ? 40e3 : 1e3));

const caption = (page) => textOf(page, "#frame-caption b");
const barOf = (page, stage) => page.locator(`#workers i[title^="${stage}:"]`).boundingBox();

test("the tree shows the hierarchy, with prefabs marked", async (t) => {
  const page = await open(t, addressOf("game", "tab=entities"));
  assert.deepEqual((await listed(page)).slice(0, 4), ["#0.1", "#1.1", "#2.1", "#5.1"]);
  assert.deepEqual(await textsOf(page, ".row:has(.chip.marked) b"), ["mould"]);
  await page.click('[data-id="#2.1"] .fold');
  await page.click('[data-id="#4.1"] .fold');
  assert.deepEqual((await listed(page)).slice(2, 5), ["#2.1", "#4.1", "#3.1"]);
  assert.equal(await page.getAttribute('[data-id="#3.1"]', "aria-level"), "3");
  await select(page, "#3.1");
  assert.deepEqual(await textsOf(page, "#inspector .ancestors b"), ["tank", "turret"]);
});

test("an entity is unfolded in the tree from any page of it", async (t) => {
  const page = await open(t, addressOf("game", "tab=entities&entity=%233.1&offset=500"));
  await click(page, "button", "unfold in the tree");
  assert.deepEqual(await listed(page), ["#2.1", "#4.1", "#3.1"]);
});

test("the list comes a page at a time, and says what the report left out", async (t) => {
  const page = await open(t, addressOf("game", "tab=entities"));
  assert.equal(await textOf(page, "#entities-caption"), "2,002 of 10,007 entities shown, 8,005 left out");
  const first = await listed(page);
  await click(page, "button", "Next page");
  assert.equal(await textOf(page, "#entities .pager .quiet"), "101–200 of 2,000");
  assert.equal(new Set([...first, ...await listed(page)]).size, 200);
});

test("a reference leads to its entity and back, though sampling had left that out", async (t) => {
  const page = await open(t, addressOf("game", "tab=entities"));
  await select(page, (await search(page, "shell"))[0]);
  await click(page, "link", "#10005.1", "#inspector");
  assert.deepEqual(await textsOf(page, '[aria-label="Place"] .value'), ["77"]);
  assert.deepEqual(await textsOf(page, "#referrers li"), ["shell #10006.1 Projectile.owner"]);
  await click(page, "link", "shell #10006.1", "#referrers");
  assert.equal(await textOf(page, "#inspector h2"), "shell #10006.1");
  await page.goBack();
  await shows(page, "#inspector h2", "#10005.1");
});

test("resources show exact values and links", async (t) => {
  const page = await open(t, addressOf("game", "tab=resources"));
  assert.deepEqual(await textsOf(page, "#resources .held"), ["18446744073709551615", "#10004.1"]);
  await click(page, "link", "#10004.1");
  assert.deepEqual(await textsOf(page, "#inspector .component h3"), ["Place", "Speed"]);
});

test("a search compares values, and puts an exact id first", async (t) => {
  const page = await open(t, addressOf("game", "tab=entities"));
  for (const [text, ids] of [
    ["kills = 3", ["#2.1"]], ["Soldier.kills>=3", ["#1.1", "#2.1"]], ["kills < 4 and deaths != 0", ["#0.1"]],
    ["stance = attack", ["#2.1"]], ["Place = 77", ["#10005.1"]], ["owner = #10005", ["#10006.1"]],
    ["3.1", ["#3.1", "#0.1"]], ["#3", ["#3.1"]], ["TUR", ["#4.1"]], ["projectile", ["#10006.1"]],
    ["has:tank", []], ['"kills = 3"', ["#0.1"]], ["(", []],
  ]) {
    assert.deepEqual(await search(page, text), ids, text);
  }
});

test("advice is about the chosen frame", async (t) => {
  const page = await open(t, addressOf("game"));
  assert.match(await textOf(page, "#advice"),
    RegExp(`^What to fix in ${await caption(page)}Nothing stands out.*40 µs`));
  await page.click("#slowest");
  assert.match(await textOf(page, "#advice"),
    /^What to fix in frame 7Serial stage: surveyIt runs for 3 ms.* 1 of 12 frames/);
});

test("a group's total includes the sync point under it", async (t) => {
  const page = await open(t, addressOf("game", "tab=systems&frame=0"));
  const work = (name) => textOf(page, `#systems tr:has(th:has-text("${name}")) .work`);
  assert.equal(await work("sync after shower"), "1 µs");
  assert.equal(await work("simulation"), "5 µs");
});

test("a stage has one name in every view", async (t) => {
  const page = await open(t, addressOf("game"));
  await shows(page, "#stages button", /^sync after shower$/);
  await showTab(page, "Systems");
  await shows(page, "#systems th", /^sync after shower /);
  await showTab(page, "Graph");
  await shows(page, "#graph text", /^sync after shower$/);
});

test("a fused member says what it waits for itself, and what through its chain", async (t) => {
  const page = await open(t, addressOf("game", "tab=graph"));
  await click(page, "link", "advance", "#graph");
  assert.match(await textOf(page, "#waits"), /steer Speedfusedsteer: write Speedadvance: read Speed/);
  assert.doesNotMatch(await textOf(page, "#waits"), /constraint/);
  assert.match(await textOf(page, "#chain-waits"), /survey constraint/);
  await click(page, "link", "survey", "#chain-waits");
  assert.match(await textOf(page, "#holds"), /steer constraint/);
});

test("the timeline zooms and pans, and shows the smallest stage", async (t) => {
  const page = await open(t, addressOf("game", `frame=${SLOWEST}`));
  assert.equal(await page.locator("#strip i").nth(SLOWEST).getAttribute("class"), "chosen slowest");
  assert.equal((await barOf(page, "advance")).width, 2);
  await click(page, "button", "Zoom to advance");
  const fitted = await barOf(page, "advance");
  assert.ok(fitted.width > 600);
  await shows(page, "#workers span", "advance");

  await page.mouse.move(fitted.x + 300, fitted.y + 5);
  await page.mouse.wheel(0, 200);
  await shows(page, "#shown", "2.4 µs shown");
  const before = await barOf(page, "advance");
  await page.mouse.down();
  await page.mouse.move(fitted.x + 200, fitted.y + 5);
  await page.mouse.up();
  await settled(page);
  assert.ok(Math.abs((await barOf(page, "advance")).x - (before.x - 100)) < 2);
  await click(page, "button", "Fit the whole frame");
  assert.equal((await barOf(page, "advance")).width, 2);
});

test("the keyboard chooses frames and zooms, and keeps its place", async (t) => {
  const page = await open(t, addressOf("game", "frame=10"));
  await tabTo(page, '[aria-label="Next frame"]');
  await press(page, "Enter", "Enter");
  assert.equal(await caption(page), "frame 11");
  assert.ok(await hasFocus(page, '[aria-label="Next frame"]'));
  await press(page, "Shift+Tab", "Space");
  assert.equal(await caption(page), "frame 10");
  await tabTo(page, "#strip");
  await press(page, "Home", "ArrowRight", "ArrowRight");
  assert.equal(await caption(page), "frame 2");
  await tabTo(page, "#lanes");
  await press(page, "+", "ArrowRight");
  assert.equal(await textOf(page, "#shown"), "22.5 µs shown");
  assert.ok(await hasFocus(page, "#lanes"));
});

test("the keyboard walks the tree and follows links", async (t) => {
  const page = await open(t, addressOf("game"));
  await press(page, "Tab", "Enter");
  await tabTo(page, "#search");
  await press(page, "ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight", "ArrowRight", "Enter");
  assert.equal(await textOf(page, "#inspector h2"), "turret #4.1");
  await press(page, "ArrowLeft");
  assert.ok(await hasFocus(page, '[data-id="#2.1"]'));
  await tabTo(page, "#children a");
  await press(page, "Enter");
  assert.equal(await textOf(page, "#inspector h2"), "barrel #3.1");
  assert.ok(await hasFocus(page, "#inspector"));
});

test("a reload keeps the view", async (t) => {
  const page = await open(t, addressOf("game", "tab=entities"));
  await select(page, (await search(page, "kills = 3"))[0]);
  await showTab(page, "Timeline");
  await page.click("#slowest");
  await click(page, "button", "Zoom to advance");
  await page.waitForURL(/zoom=/);
  await page.reload();
  assert.equal(await caption(page), "frame 7");
  assert.equal(await textOf(page, "#shown"), "1.2 µs shown");
  await showTab(page, "Entities");
  assert.equal(await page.inputValue("#search"), "kills = 3");
  assert.equal(await textOf(page, "#inspector h2"), "tank #2.1");
});

test("an address that makes no sense gives the usual view", async (t) => {
  const page = await open(t, addressOf("game", "tab=constructor&frame=x&zoom=9+-1&system=0&entity=%&offset=1e99"));
  assert.equal(await textOf(page, "#shown"), "45 µs shown");
  await showTab(page, "Entities");
  assert.equal(await textOf(page, "#inspector"), "% is not in this report.");
});

test("the graph and the timeline follow a resize", async (t) => {
  const page = await open(t, addressOf("game", "tab=graph&frame=0"));
  const lines = await page.locator("#graph svg").count();
  await page.setViewportSize(PHONE);
  await page.locator("#graph svg").nth(lines).waitFor();
  await showTab(page, "Timeline");
  const narrow = await barOf(page, "draw");
  await page.setViewportSize(DESKTOP);
  await settled(page);
  assert.ok((await barOf(page, "draw")).width > 3 * narrow.width);
});

test("a report with no frames says so, and shows the rest", async (t) => {
  const page = await open(t, addressOf("untimed"));
  assert.match(await textOf(page, "#frames"), /No frames were recorded/);
  await click(page, "link", "advance", "#systems");
  await shows(page, "#waits", "steer");
});

test("a group with fixed steps shows its loop, and each of its steps", async (t) => {
  const page = await open(t, addressOf("fixed", "tab=graph"));
  await shows(page, "#graph text", "physics: once for each 0.5 s");
  await shows(page, "#graph text", "rare: once in 3 ticks");
  await showTab(page, "Timeline");
  assert.ok(await page.locator('#workers i[title^="collide:"]').count() >= 2);
  await showTab(page, "Systems");
  await shows(page, "#systems tr.sync", /sync after collide 4 commands/);
});

test("each of 500 systems has a colour of its own, and is in the graph", async (t) => {
  const page = await open(t, addressOf("many", "tab=systems"));
  const colours = await page.$$eval("#systems a .swatch", (all) => all.map((i) => getComputedStyle(i).backgroundColor));
  assert.equal(new Set(colours).size, 500);
  await showTab(page, "Graph");
  assert.equal(await page.locator("#graph a").count(), 500);
  await page.click('#graph a[aria-label="system 499"]');
  await shows(page, "#waits", "system 498");
});

test("hostile names stay text", async (t) => {
  const page = await open(t, addressOf("hostile", "entity=%230.1"));
  for (const tab of ["Entities", "Graph", "Timeline", "Tables", "Systems"]) {
    await showTab(page, tab);
    assert.ok((await textOf(page, "main")).includes(HOSTILE), tab);
    assert.equal(await page.locator("#page img, #page script").count(), 0);
  }
  await showTab(page, "Tables");
  await click(page, "link", HOSTILE);
  assert.deepEqual(await listed(page), ["#0.1"]);
});

test("the path of a sync point is no fault in a coarse profile", async (t) => {
  for (const coarse of [0, 1]) {
    const world = `coarse-${coarse}`;
    mkdirSync(join(folder, world));
    execFileSync(awkward, [join(folder, world), "name"]);
    fixTimes(`${world}/report`, (stage) => ({ tally: 9e6, "sync after shower": 1e6 })[stage] ?? 1e3, coarse);
    const page = await open(t, addressOf(`${world}/report`));
    assert.deepEqual(await textsOf(page, "#advice b"),
      ["Serial stage: tally", ...(coarse ? [] : ["Expensive sync point: sync after shower"])]);
  }
});

test("an awkward world has its faults named, and its names and values whole", async (t) => {
  const name = "\"q' </script><!--<script> <img src=x> &lt; %s @@ \\N \\\n日本語 🐦 \x1b \\";
  const faults = { coarse: "Too few batches", tally: "Serial stage", "sync after shower": "Expensive sync point" };
  mkdirSync(join(folder, "awkward"));
  execFileSync(awkward, [join(folder, "awkward"), name], { env: { LC_ALL: "C" } });
  fixTimes("awkward/report", (stage) => (faults[stage] ? 2e6 : 1e3));
  const page = await open(t, addressOf("awkward/report", "entity=%230.1"));
  assert.deepEqual(await textsOf(page, "#advice b"),
    Object.entries(faults).map(([stage, fault]) => `${fault}: ${stage}`));
  for (const [tab, part] of [["Graph", "#graph"], ["Systems", "#systems table"], ["Systems", "#conflicts"],
    ["Tables", "#tables"], ["Entities", "#rows"], ["Entities", "#title"]]) {
    await showTab(page, tab);
    assert.ok((await textOf(page, part)).includes(name), part);
  }
  assert.deepEqual(await textsOf(page, "#inspector .value"), ["nan", "-inf", "1.5"]);
  assert.equal(await textOf(page, "#entities-caption"), "2,000 of 1,000,005 entities shown, 998,005 left out");
  assert.equal(await page.locator("script").count(), 2);
  assert.equal(await page.locator("img").count(), 0);
});

for (const world of ["game", "untimed", "fixed", "long", "hostile", "many", "empty"]) {
  test(`every view of the world "${world}" fits a phone and a desktop`, async (t) => {
    const page = await open(t, addressOf(world, "entity=%230.1&open=%230.1&tab=systems"), PHONE);
    if (world !== "empty") {
      await page.locator("#systems tr:not(.group) a").last().click();
      await shows(page, "#system:focus", "Waits for");
    }
    for (const viewport of [PHONE, DESKTOP]) {
      await page.setViewportSize(viewport);
      for (const tab of TABS) {
        await page.click(`#tabs a:text-is("${tab}")`);
        await shows(page, "#tabs [aria-current]", tab);
        await assertTidy(page, `${tab} at ${viewport.width}`);
      }
    }
  });
}
