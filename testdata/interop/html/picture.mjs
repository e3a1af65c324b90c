// Takes the picture of the top of a page that the README shows.
// Usage: node picture.mjs PAGE.html PICTURE.png, with chromium in CHROMIUM or at /usr/bin/chromium.
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const [html, path] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
const page = await browser.newPage({ offline: true, viewport: { width: 1100, height: 800 }, colorScheme: "light" });
await page.goto(pathToFileURL(html).href);
const { y } = await page.locator("#untested").boundingBox();
await page.screenshot({ path, fullPage: true, clip: { x: 0, y: 0, width: 1100, height: Math.ceil(y) - 8 } });
await browser.close();
