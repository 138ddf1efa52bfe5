// Prints the seconds from asking for a page until it has been drawn, for each of five tries.
import { launch, open } from "../integration/browser.mjs";

const browser = await launch();
for (let round = 0; round < 5; round++) {
  const page = await open(browser, process.argv[2]);
  console.log(await page.evaluate(() => new Promise((done) => {
    requestAnimationFrame(() => setTimeout(() => done(performance.now() / 1000)));
  })));
  await page.close();
}
await browser.close();
