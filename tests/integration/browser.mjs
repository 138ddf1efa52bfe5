// Opens a page in the Chromium that is on the PATH. Any error of its scripts, or request for more, throws.
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const { chromium } = createRequire(`${process.env.PLAYWRIGHT}/`)("playwright-core");

export const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };

export const launch = () => chromium.launch({
  executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-quic", "--disable-gpu"],
});

export async function open(browser, file, { fragment = "", ...device } = {}) {
  const page = await browser.newPage({ viewport: { width: 1100, height: 900 }, ...device });
  page.setDefaultTimeout(30000);
  page.on("pageerror", (error) => { throw error; });
  page.on("request", (request) => {
    if (!request.isNavigationRequest()) throw Error(`the page asked for ${request.url()}`);
  });
  await page.goto(`${pathToFileURL(file)}${fragment}`);
  return page;
}
