// Uses the pages in PAGES as a reader would. REPORT is the JSON report behind merged.html.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const { CHROMIUM, PAGES, REPORT } = process.env;
const { targets } = JSON.parse(readFileSync(REPORT, "utf8"));
const results = targets.flatMap((target) => target.results);
const browser = await chromium.launch({ executablePath: CHROMIUM });
after(() => browser.close());

// A breach of the page's content security policy shows as an error on the console.
async function reading(name, options, use) {
  const page = await browser.newPage({ offline: true, ...options });
  const url = pathToFileURL(join(PAGES, `${name}.html`)).href;
  const trouble = [];
  page.on("request", (request) => request.url().startsWith(url) || trouble.push(`loaded ${request.url()}`));
  page.on("console", (message) => trouble.push(message.text()));
  page.on("pageerror", (error) => trouble.push(error.message));
  page.on("dialog", (dialog) => trouble.push("a dialog") && dialog.dismiss());
  await page.goto(url);
  await use(page);
  await page.close();
  assert.deepEqual(trouble, []);
}

const findingOf = (page, id) => page.locator(".finding", { has: page.locator("dd a", { hasText: id }) }).first();
const causeOf = (page, id) => page.locator(".cause", { has: page.locator("dd a", { hasText: id }) }).first();
const unfold = (page) => page.locator("details").evaluateAll((all) => all.forEach((one) => (one.open = true)));
const shown = (page, selector, name) => page.locator(`${selector}:visible`).evaluateAll((all, name) => [...new Set(all.map((one) => one.dataset[name]))], name);
const isOpen = (fold) => fold.evaluate((element) => element.open);

for (const name of ["one", "merged", "extract", "hostile"]) {
  for (const [width, colorScheme] of [[360, "dark"], [1280, "light"]]) {
    test(`${name}.html works offline and fits ${width} pixels`, () =>
      reading(name, { viewport: { width, height: 1400 }, colorScheme }, async (page) => {
        await page.screenshot({ path: join(PAGES, `${name}-${width}.png`) });
        await unfold(page);
        assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= width);
      }));
  }
}

test("the causes of all targets stand worst first, and the first screen has the first one's fix and rerun line", () =>
  reading("merged", { viewport: { width: 1280, height: 720 } }, async (page) => {
    const order = ["critical", "high", "medium", "low"];
    const causes = targets.flatMap((target) => target.causes).sort((a, b) => order.indexOf(a.severity) - order.indexOf(b.severity));
    assert.notEqual(causes[0].severity, causes.at(-1).severity);
    assert.deepEqual(await page.locator(".cause > summary .tag").allTextContents(), causes.map((cause) => cause.severity));
    for (const text of [causes[0].title, causes[0].fix, causes[0].rerun]) {
      const { y, height } = await page.getByText(text).first().boundingBox();
      assert.ok(y + height < 720, text);
    }
    assert.ok(await page.locator("#untested").getByText("pass --limits FILE").first().isVisible());
    assert.equal(await page.locator("#cases table").isVisible(), false);
  }));

test("the keyboard alone reaches a wire log, without scripts, and its deciding line is marked in words", () =>
  reading("one", { javaScriptEnabled: false }, async (page) => {
    for (let presses = 0; !(await page.locator(".evidence > summary:focus-visible").count()); presses++) {
      assert.ok(presses < 15, "Tab does not reach the evidence");
      await page.keyboard.press("Tab");
    }
    assert.equal(await page.locator("ol:visible").count(), 0);
    await page.keyboard.press("Enter");
    await page.screenshot({ path: join(PAGES, "keyboard.png") });
    assert.match(await page.locator("ol:visible").first().locator(".deciding").innerText(), /^▶ deciding line .*exited/);
  }));

test("an extract says that it is one, shows its wire log, and has nothing of the rest", () =>
  reading("extract", { javaScriptEnabled: false }, async (page) => {
    assert.match(await page.locator("h1").innerText(), /^Extract @modelcontextprotocol\/server-everything/);
    assert.equal(await page.locator(".cause").count(), 1);
    assert.ok(await page.locator(".deciding").first().isVisible());
    assert.doesNotMatch(await page.locator("body").textContent(), /typescript|invalid-cursor/);
  }));

test("hostile text is shown as text", () =>
  reading("hostile", {}, async (page) => {
    assert.equal(await page.locator("img, script").count(), 1);
    assert.match(await page.locator(".cause").first().innerText(), /<img src=x onerror=alert\(1\)>.*\\u202e\\x1b\[2J\\x00/);
  }));

test("the summary agrees with the JSON report", () =>
  reading("merged", {}, async (page) => {
    const ran = (kind) => results.filter((result) => result.kind === kind && result.verdict !== "skip");
    const scores = ["conformance", "robustness", "budget"].map(ran).map((all) => `${all.filter((result) => result.verdict === "pass").length} of ${all.length} passed`);
    assert.deepEqual(await page.locator(".score").allInnerTexts(), scores);
    assert.equal(await page.locator("#targets tbody tr").count(), targets.length);
    assert.equal(await page.locator("#cases tbody tr").count(), new Set(results.map((result) => result.case)).size);
  }));

test("a finding opens, without scripts, to its clause and both wire logs side by side", () =>
  reading("merged", { javaScriptEnabled: false }, async (page) => {
    const result = results.find((one) => one.kind === "conformance" && one.transcript && one.referenceTranscript);
    const [cause, finding] = [causeOf(page, result.case), findingOf(page, result.case)];
    assert.equal(await finding.isVisible(), false);
    for (const fold of [cause, cause.locator(".evidence"), finding]) {
      if (!(await isOpen(fold))) await fold.locator("summary").first().click();
    }
    assert.ok((await finding.innerText()).includes(result.clause.text));
    assert.ok((await cause.innerText()).includes(result.reproduce));
    assert.equal(await finding.locator("dd a").first().getAttribute("href"), result.clause.url);
    const [own, reference] = await Promise.all((await finding.locator("ol").all()).map((log) => log.boundingBox()));
    assert.ok(own.y === reference.y && own.x + own.width <= reference.x);
  }));

test("plots draw limits against the reference, and budgets against hosts", () =>
  reading("one", {}, async (page) => {
    await page.locator("nav").getByText("Limits and budgets").click();
    await page.locator("figure").first().waitFor();
    const width = async (title, kind) => (await page.locator("figure", { hasText: title }).locator(`rect.${kind}`).first().boundingBox()).width;
    assert.ok((await width("json_max_depth", "reference")) < (await width("json_max_depth", "unbounded")));
    assert.ok((await width("tool_list_bytes", "measured")) < (await width("tool_list_bytes", "host")));
  }));

test("search and filters narrow causes, findings and cases", () =>
  reading("merged", {}, async (page) => {
    await unfold(page);
    await page.getByRole("searchbox").fill("ENDLESS-line");
    assert.equal(await page.locator(".cause:visible").count(), 1);
    assert.equal(await page.locator(".finding:visible").count(), 1);
    assert.equal(await page.locator("#cases tbody tr:visible").count(), 1);
    assert.match(await page.locator("output").innerText(), /^1 of \d+ causes, 1 of \d+ cases$/);
    await page.getByRole("searchbox").clear();
    for (const [label, attribute, value] of [["Verdict", "verdict", "warn"], ["Kind", "kind", "robustness"], ["Target", "target", "1"]]) {
      const selector = attribute === "target" ? ".cause" : ".finding";
      assert.ok((await shown(page, selector, attribute)).length > 1);
      await page.getByLabel(label, { exact: true }).selectOption(value);
      assert.deepEqual(await shown(page, selector, attribute), [value]);
      await page.getByLabel(label, { exact: true }).selectOption("");
    }
  }));

test("a cell of the matrix leads to its finding, and the address opens it again", () =>
  reading("merged", {}, async (page) => {
    const opened = page.locator(".finding[open]:target");
    await page.locator("#cases > summary").click();
    const cell = page.locator("#cases tr", { hasText: "stdio/endless-line" }).getByRole("link");
    await cell.click();
    assert.match(await opened.innerText(), /stdio\/endless-line/);
    await opened.locator(".tag").click();
    assert.equal(await isOpen(findingOf(page, "stdio/endless-line")), false);
    await cell.click();
    await opened.waitFor();
    await page.reload();
    assert.match(await opened.innerText(), /stdio\/endless-line/);
  }));

test("the link of a cause opens it, and that of a finding shows it without scripts", async () => {
  let addresses;
  await reading("merged", {}, async (page) => {
    const cause = page.locator(".cause").last();
    addresses = await Promise.all([cause, cause.locator(".finding").last()].map(async (one) => `${page.url()}#${await one.getAttribute("id")}`));
    await page.goto(addresses[0]);
    await page.locator(".cause[open]:target").waitFor();
  });
  await reading("merged", { javaScriptEnabled: false }, async (page) => {
    await page.goto(addresses[1]);
    await page.locator(".finding:target").waitFor();
  });
});
