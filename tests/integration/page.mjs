// The scenes that page.bats plays on page.html. Usage: node page.mjs SCENE [JSON-FILE]
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { launch, open, PHONE } from "./browser.mjs";

const browser = await launch();
const load = (options) => open(browser, "page.html", options);
const chart = (page, label) => page.locator(`svg[aria-label="${label}"]`);
const CPU = "CPU over time";
const MEMORY = "Memory over time";
const LANES = "When each program's processes lived and died";

const text = (page, selector) => page.locator(selector).innerText();
const headlines = (page) => page.locator(".finding .headline:visible").allInnerTexts();
const column = (page, index) => page.locator(`#table tbody td:nth-child(${index})`).allInnerTexts();
const fragment = (page) => Object.fromEntries(new URLSearchParams(new URL(page.url()).hash.slice(1)));

// Returns once the page has followed the change of view that the action makes.
async function change(page, action) {
  await page.evaluate(() => {
    window.changed = false;
    addEventListener("hashchange", () => { window.changed = true; }, { once: true });
  });
  await action();
  await page.waitForFunction(() => window.changed);
}

async function boxOf(locator) {
  await locator.evaluate((node) => node.scrollIntoView({ block: "center" }));
  return locator.boundingBox();
}

async function typeTimes(page, since, until) {
  await page.fill("#since", since);
  await page.fill("#until", until);
  await page.keyboard.press("Enter");
}

// What the tip says at each step from the chart's left to its right.
async function readAll(page, label, steps) {
  const tips = [];
  await chart(page, label).focus();
  for (let step = 0; step < steps; step++) {
    await page.keyboard.press(step ? "ArrowRight" : "Home");
    tips.push(await text(page, "#tip"));
  }
  return tips;
}

async function tabTo(page, name) {
  const focused = () => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
  for (let presses = 0; await focused() !== name; presses++) {
    assert.ok(presses < 200, `Tab never reaches ${name}`);
    await page.keyboard.press("Tab");
  }
}

const scenes = {
  async agrees() {
    const page = await load();
    for (const [view, expected] of JSON.parse(readFileSync(process.argv[3]))) {
      await change(page, () => page.evaluate((hash) => { location.hash = hash; }, view));
      const shown = await page.locator(".finding:visible").evaluateAll((all) => all.map((node) => node.closest("section").firstChild.textContent));
      const plain = (titles) => titles.map((title) => title.replace("Other crashes", "Crashes")).sort();
      assert.deepEqual([view, plain(shown)], [view, plain(expected)]);
    }
  },

  async keeping() {
    const page = await load();
    const times = async () => [await page.inputValue("#since"), await page.inputValue("#until")];
    const open = (hash) => change(page, () => page.evaluate((text) => { location.hash = text; }, hash));
    await change(page, () => typeTimes(page, "00:32", "00:34"));
    assert.deepEqual(await times(), ["00:32:00", "00:34:00"]);
    await open("#since=+60s&until=2026-03-01T01:10+01:00");
    assert.deepEqual(await times(), ["00:01:00", "00:10:00"]);
    for (const [hash, problem] of [["#since=500&until=100", /must end after/], ["#since=99999", /outside the recording/], ["#until=soon", /not a time/]]) {
      await open(hash);
      assert.match(await text(page, "#problem"), problem);
    }

    await open("#since=100&until=900");
    await chart(page, MEMORY).focus();
    const { y } = await boxOf(chart(page, MEMORY));
    await change(page, () => page.keyboard.press("0"));
    assert.ok(Math.abs((await chart(page, MEMORY).boundingBox()).y - y) < 2);
    assert.equal(await page.evaluate(() => document.activeElement.ariaLabel), MEMORY);

    await open("#program=cc1");
    await page.getByText("Show more runs").click();
    await change(page, () => page.locator("#table th button").nth(1).click());
    assert.equal(await page.locator(".runs li").count(), 100);
  },

  async oddNames() {
    const page = await load();
    assert.match((await headlines(page))[0], /^<\/script>: 6 runs/);
    assert.equal((await column(page, 1))[0], "</script>");
    await change(page, () => page.getByRole("button", { name: "Peak RSS" }).click());
    assert.equal((await column(page, 1))[0], "<img src=x>");
    await change(page, () => page.locator("#table tbody").getByText("</script>").click());
    assert.equal(await page.locator(".runs .crashed").count(), 6);
    await page.locator(".runs summary").first().click();
    assert.match(await page.locator(".runs li").first().innerText(), /^SIGSEGV.*\bmain \(workload\+0x/s);
    assert.equal(await page.locator("img").count(), 0);
  },

  async mouse() {
    const page = await load();
    const before = { findings: await headlines(page), cpu: await column(page, 4) };
    assert.match(before.findings.join("\n"), /^thumbd \(thumbd.service\): 600 runs.*\nflaky.*11 times\nleaker/);
    const box = await boxOf(chart(page, CPU));
    await page.mouse.move(box.x + box.width * 0.6, box.y + 20);
    assert.match(await text(page, "#tip"), /^the highest from 01:4.*%\s*all programs/s);
    await page.mouse.down();
    await page.mouse.move(box.x + box.width * 0.8, box.y + 20, { steps: 3 });
    await change(page, () => page.mouse.up());
    const { since, until } = fragment(page);
    assert.ok(since > 6000 && since < 6500 && until > 8400 && until < 8800, `${since} to ${until}`);
    assert.deepEqual((await headlines(page)).map((line) => line.replace(/ by .*/, "")), ["leaker (unit0.service): grows", "flaky (cron.service): SIGABRT, 2 times"]);
    assert.notDeepEqual(await column(page, 4), before.cpu);
    assert.equal((await chart(page, CPU).boundingBox()).y.toFixed(), box.y.toFixed());

    await change(page, () => page.getByRole("link", { name: "Show cron.service" }).first().click());
    assert.deepEqual(await column(page, 1), ["flaky"]);
    const sentOn = await load({ fragment: new URL(page.url()).hash });
    assert.equal(await text(sentOn, "main"), await text(page, "main"));
    assert.match(await text(sentOn, "#runs"), /2\d runs.*SIGABRT at 01:52:57.200.*in parse_header/s);

    await change(page, () => page.goBack());
    await change(page, () => page.goBack());
    assert.deepEqual({ findings: await headlines(page), cpu: await column(page, 4) }, before);
    const lanes = await boxOf(chart(page, LANES));
    await change(page, () => page.mouse.click(lanes.x + lanes.width / 2, lanes.y + 25));
    assert.deepEqual(fragment(page), { program: "thumbd" });
  },

  async typing(report) {
    const page = await load();
    await change(page, () => typeTimes(page, "00:29:30", "00:29:45"));
    assert.equal((await headlines(page)).at(-1), "flaky (cron.service): SIGABRT");
    const busiest = report.groups.slice(0, 3);
    assert.deepEqual(await column(page, 1), busiest.map(({ name }) => name));
    assert.deepEqual(await column(page, 2), busiest.map(({ processes }) => `${processes}`));
    assert.equal((await column(page, 4))[0], `${busiest[0].cpu_seconds.toFixed(1)} s`);
    assert.ok((await text(page, "#of-stretch")).includes(`${report.cpu_seconds.toFixed()} s of CPU, and ${report.exits} exits`));
    const times = (await readAll(page, CPU, 15)).map((tip) => tip.split("\n")[0]);
    assert.deepEqual(times, Array.from({ length: 15 }, (_, index) => `00:29:${30 + index}`));

    await typeTimes(page, "07:00", "");
    assert.match(await text(page, "#problem"), /outside the recording, which spans 2026-03-01 00:00:00 to 2026-03-01 02:59:59/);
    await typeTimes(page, "noon", "");
    assert.match(await text(page, "#problem"), /is not a time/);
    await change(page, () => typeTimes(page, "-10m", ""));
    assert.equal(await page.inputValue("#since"), "02:49:59");
    await change(page, () => page.getByRole("button", { name: "Whole recording" }).click());
    assert.deepEqual(fragment(page), {});
  },

  async keyboard() {
    const page = await load();
    await tabTo(page, CPU);
    await page.keyboard.press("ArrowRight");
    assert.match(await text(page, "#tip"), /00:00:00/);
    for (const key of ["PageDown", "Shift+PageDown", "Shift+PageDown"]) await page.keyboard.press(key);
    await change(page, () => page.keyboard.press("Enter"));
    const { since, until } = fragment(page);
    assert.ok(since > 0 && until - since > 40 && until < 2000, `${since} to ${until}`);
    await change(page, () => page.keyboard.press("0"));
    assert.deepEqual(fragment(page), {});
    await page.keyboard.press("ArrowRight");
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("ArrowDown");
    await change(page, () => page.keyboard.press("Enter"));
    assert.deepEqual(fragment(page), { program: "cc1" });
    await tabTo(page, "Show all programs");
    await change(page, () => page.keyboard.press("Enter"));
    await tabTo(page, "Show flaky");
    await change(page, () => page.keyboard.press("Enter"));
    await tabTo(page, "Stack");
    await page.keyboard.press("Enter");
    assert.match(await text(page, "details[open] pre"), /^parse_header \(image\+0x11a9\) header.c:41\nmain/);
  },

  async phone() {
    const page = await load(PHONE);
    const touch = await page.context().newCDPSession(page);
    const finger = (type, x, y) => touch.send("Input.dispatchTouchEvent", { type, touchPoints: type === "touchEnd" ? [] : [{ x, y }] });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
    assert.ok(Math.min(...await page.locator("svg text").evaluateAll((all) => all.map((node) => node.getBoundingClientRect().height))) >= 11);
    const box = await boxOf(chart(page, MEMORY));
    await page.touchscreen.tap(box.x + 200, box.y + 40);
    assert.match(await text(page, "#tip"), /MB\s*daemon/);
    const tip = await page.locator("#tip").boundingBox();
    assert.ok(tip.x >= 0 && tip.x + tip.width <= 390);
    await finger("touchStart", box.x + 120, box.y + 40);
    for (const x of [140, 180, 220]) await finger("touchMove", box.x + x, box.y + 40);
    await page.waitForTimeout(300); // a finger that lifts in motion flings, and the next tap only stops that
    await change(page, () => finger("touchEnd"));
    assert.ok(fragment(page).until - fragment(page).since > 3000);

    await page.locator(".scroll:has(#table)").evaluate((node) => { node.scrollLeft = 300; });
    const name = page.locator("#table tbody a").first();
    assert.ok((await boxOf(name)).x >= 0);
    await change(page, () => name.tap());
    assert.equal(fragment(page).program, "cc1");
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
  },

  async honest() {
    const page = await load();
    const swatches = await page.locator("#charts figcaption span").evaluateAll((all) => all.map((node) => [getComputedStyle(node.firstChild).backgroundColor, node.childNodes[1].textContent]));
    const colours = new Map(swatches);
    assert.ok(colours.size > 8 && swatches.every(([colour, name]) => colours.get(colour) === name));
    assert.match((await readAll(page, "Leaks over time", 1))[0], /2\.0 MB\s*leaker/);
    assert.match(await chart(page, LANES).textContent(), /thumbd600 crashesflaky11 crashes.*192 more programs/);
    assert.equal((await column(page, 1)).length, 3);
    await change(page, () => page.getByRole("button", { name: "Peak PSS" }).click());
    assert.equal((await column(page, 1))[0], "daemon125");
    assert.match(await text(page, "main"), /merged into steps of .* either side of each crash.*Of 54,092 runs that ended well/s);
  },

  async everyCrash(crashes) {
    const page = await load();
    const lineOf = ({ end_time: time, program, pid }) => `${new Date(Math.floor(Math.round(time * 1e6) / 1000)).toISOString().slice(11, 23)} ${program} (${pid})`;
    const box = await boxOf(chart(page, LANES));
    const hovered = await chart(page, LANES).evaluate((node, { x, y, width }) => {
      const tips = [];
      for (let at = 0; at < 2 * width; at++) {
        node.dispatchEvent(new PointerEvent("pointermove", { clientX: x + (at % width), clientY: y + (at < width ? 24 : 58) }));
        tips.push(document.getElementById("tip").textContent);
      }
      return tips.join("\n");
    }, box);
    const stepped = (await readAll(await load(), LANES, 101)).join("\n");
    assert.equal(crashes.length, 102);
    for (const crash of crashes) {
      const line = lineOf(crash);
      assert.ok(hovered.includes(line), `no hover shows ${line}`);
      assert.ok(crash.comm === "once" || stepped.includes(line), `no key shows ${line}`);
    }
  },

  async gap() {
    const page = await load();
    for (const label of [CPU, MEMORY]) assert.equal((await chart(page, label).locator(".line.s0").getAttribute("d")).split("M").length - 1, 2);
    const percents = (await readAll(page, CPU, 12)).flatMap((tip) => /([\d.]+)%/.exec(tip)?.[1] ?? []);
    assert.ok(percents.length >= 9 && percents.every((percent) => percent >= 50 && percent < 55), `${percents}`);
  },

  async oneSample() {
    const page = await load();
    assert.ok(await chart(page, MEMORY).locator(".dot.s0").count());
    assert.match((await readAll(page, MEMORY, 1))[0], /^00:00:00.*800 kB\s*steady/s);
  },

  async everyChoice() {
    const page = await load();
    const programs = await column(page, 1);
    assert.ok(programs.length > 1);
    for (const program of programs) {
      await change(page, () => page.selectOption("#choice", `program ${program}`));
      assert.deepEqual(await column(page, 1), [program]);
      assert.ok(await page.locator(".runs li").count());
    }
    for (const junk of ["#since=x&until=-5&program=nobody&sort=-", "#since=99999&until=1"]) await change(page, () => page.evaluate((hash) => { location.hash = hash; }, junk));
    assert.match(await text(page, "#showing"), /^Showing/);
  },

  async peak() {
    const page = await load({ fragment: "#since=77777&until=77777.5&program=steady" });
    assert.match((await readAll(page, MEMORY, 2)).join(), /878\.9 MB/);
    assert.match(await text(page, "main"), /minor programs count as \(other programs\)/);
  },
};

try {
  await scenes[process.argv[2]](process.argv[3] && JSON.parse(readFileSync(process.argv[3], "utf8")));
} finally {
  await browser.close();
}
