// Follows every link of every finding. Usage: node links.mjs chrome|firefox PAGE...
// Puppeteer drives both, since Playwright needs a Firefox of its own making.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const puppeteer = createRequire(`${process.env.PUPPETEER}/`)("puppeteer-core");
const name = process.argv[2];
const onPath = (...names) => execFileSync("sh", ["-c", names.map((one) => `command -v ${one}`).join(" || ")], { encoding: "utf8" }).trim();
const browser = await puppeteer.launch({
  browser: name,
  executablePath: name === "firefox" ? onPath("firefox-esr", "firefox") : onPath("chromium"),
  args: name === "firefox" ? [] : ["--disable-quic", "--disable-gpu", ...(process.getuid() ? [] : ["--no-sandbox"])],
  protocolTimeout: 600000,
});

// Runs in the page. Returns how many links there are, and what was wrong.
async function followAll() {
  const links = () => [...document.querySelectorAll("#findings .finding:not([hidden]) .links a")];
  const isInView = (node) => node?.getBoundingClientRect().top >= 0 && node.getBoundingClientRect().top < innerHeight - 40;
  const subject = (node) => `${node?.dataset.title} ${node?.dataset.program}`;
  const faults = [];
  const count = links().length;
  if (!isInView(document.querySelector(".finding"))) faults.push("the first screen has no finding");
  for (let index = 0; index < count; index++) {
    const link = links()[index];
    const [wanted, text] = [subject(link.closest(".finding")), link.textContent];
    link.scrollIntoView({ block: "center" });
    const scroll = scrollY;
    link.click();
    const shown = document.querySelector("#about .finding");
    if (subject(shown) !== wanted) faults.push(`${wanted}: "${text}" leads to ${subject(shown)}`);
    else if (!isInView(shown) || !isInView(document.querySelector("figure"))) faults.push(`${wanted}: "${text}" leaves it or its chart out of view`);
    await new Promise((resolve) => {
      addEventListener("hashchange", resolve, { once: true });
      history.back();
    });
    if (Math.abs(scrollY - scroll) > 1) faults.push(`${wanted}: Back went to ${scrollY}, not ${scroll}`);
  }
  return { count, faults };
}

try {
  for (const file of process.argv.slice(3)) {
    const page = await browser.newPage();
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.message));
    await page.setViewport({ width: 1100, height: 800 });
    await page.goto(`${pathToFileURL(file)}`);
    const { count, faults } = await page.evaluate(followAll);
    assert.deepEqual([...errors, ...faults], [], file);
    assert.ok(count > 0, `${file} has no link`);
    await page.close();
  }
} finally {
  await browser.close();
}
