// What the page's tests share: one browser, a page that fails a test on any error, and ways to read and wait.
import assert from "node:assert/strict";
import { after, before } from "node:test";
import { chromium } from "playwright-core";

export const DESKTOP = { width: 1280, height: 800 };
export const PHONE = { width: 360, height: 740 };
export const TABS = ["Entities", "Resources", "Systems", "Graph", "Timeline", "Tables"];

const PATIENCE = 60_000; // milliseconds after which a wait has failed
const OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];

let browser, sharedPage;
const faults = [];

// Making a page takes longer than most tests, so they all use one.
before(async () => {
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: OFFLINE });
  sharedPage = await browser.newPage();
  sharedPage.setDefaultTimeout(PATIENCE);
  sharedPage.on("pageerror", (error) => faults.push(error.stack));
  sharedPage.on("dialog", (dialog) => faults.push(`a dialog said ${dialog.message()}`) && dialog.dismiss());
  // The browser logs each refusal by the server, which the tests of refusals cause.
  sharedPage.on("console", (line) => line.text().startsWith("Failed to load resource") || faults.push(line.text()));
});
after(() => browser?.close());

// Waits until the page shows its address, and has every answer that it asked for.
export async function settled(page) {
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
  await page.waitForSelector('#page[aria-busy="false"]');
}

export async function open(test, address, viewport = DESKTOP) {
  const page = sharedPage;
  test.after(async () => {
    await page.goto("about:blank");
    assert.deepEqual(faults.splice(0), []);
  });
  await page.setViewportSize(viewport);
  await page.goto(address);
  await settled(page);
  return page;
}

export async function click(page, role, name, within = "#page") {
  await page.locator(within).getByRole(role, { name, exact: true }).first().click();
  await settled(page);
}

export const showTab = (page, name) => click(page, "link", name, "#tabs");

export async function press(page, ...keys) {
  for (const key of keys) {
    await page.keyboard.press(key);
    await settled(page);
  }
}

// Presses Tab until the focus is on an element that matches.
export async function tabTo(page, selector) {
  for (let presses = 0; !await hasFocus(page, selector); presses++) {
    assert.ok(presses < 200, `Tab does not lead to ${selector}`);
    await page.keyboard.press("Tab");
  }
}

export const hasFocus = (page, selector) => page.evaluate((s) => document.activeElement.matches(s), selector);
export const textOf = (page, selector) => page.locator(selector).first().textContent();
export const textsOf = (page, selector) => page.locator(selector).allTextContents();
export const shows = (page, selector, hasText) => page.locator(selector).filter({ hasText }).first().waitFor();

// Returns the ids of the entities that the list shows.
export const listed = (page) => page.locator("#rows .row").evaluateAll((rows) => rows.map((row) => row.dataset.id));

export async function search(page, text) {
  await page.fill("#search", text);
  await press(page, "Enter");
  return listed(page);
}

export async function select(page, id) {
  await page.click(`#rows .row[data-id="${id}"] .label`);
  await settled(page);
}

// Nothing sticks out of the window, and no calculation has leaked into the text.
export async function assertTidy(page, where) {
  const { excess, text } = await page.evaluate(() => ({
    excess: document.documentElement.scrollWidth - document.documentElement.clientWidth,
    text: document.getElementById("page").textContent,
  }));
  assert.ok(excess <= 0, `${where} is ${excess} pixels too wide`);
  assert.doesNotMatch(text, /NaN|undefined|Infinity|\[object/, where);
}
