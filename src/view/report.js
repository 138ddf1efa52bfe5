"use strict";
// Values on hover, and sorting. Names only ever reach the page as text nodes.
const tip = document.getElementById("tip");

function format(value, unit) {
  if (unit === "%") return `${value.toFixed(1)}%`;
  if (unit === "exits") return `${value} ${value === 1 ? "exit" : "exits"}`;
  const power = Math.min(3, Math.floor(Math.log2(Math.max(value, 1)) / 10));
  return `${(value / 1024 ** power).toFixed(power ? 1 : 0)} ${"kMGT"[power]}${unit.slice(1)}`;
}

function tipLine(series, tone, slot, unit) {
  const [line, swatch, value] = ["div", "i", "b"].map((tag) => document.createElement(tag));
  const crashes = series.crashes[slot];
  swatch.className = tone;
  value.textContent = format(series.values[slot], unit) + (crashes ? `, ${crashes} crashed` : "");
  line.append(value, swatch, series.name);
  return line;
}

function nearestSampled(sampled, slot) {
  for (let step = 0; step < sampled.length; step++) {
    if (sampled[slot - step]) return slot - step;
    if (sampled[slot + step]) return slot + step;
  }
  return slot;
}

for (const figure of document.querySelectorAll("figure")) {
  const svg = figure.querySelector("svg");
  const { unit, times, sampled, series } = JSON.parse(figure.querySelector("script").textContent);
  const [left, width, top, height] = ["left", "width", "top", "height"].map((key) => +svg.dataset[key]);
  const pick = (fraction, count) => Math.max(0, Math.min(count - 1, Math.floor(fraction * count)));

  svg.addEventListener("pointermove", (event) => {
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    let slot = pick((at.x - left) / width, times.length);
    let lines;
    if (unit === "exits") {
      const lane = series[1 + pick((at.y - top) / height, series.length - 1)];
      lines = [tipLine(lane, lane.crashes[slot] ? "crash" : "life", slot, unit)];
    } else {
      slot = nearestSampled(sampled, slot);
      lines = series.map((one, index) => tipLine(one, `s${index}`, slot, unit));
    }
    tip.replaceChildren(times[slot], ...lines);
    tip.hidden = false;
    const flip = event.clientX > innerWidth / 2;
    tip.style.left = `${event.clientX + (flip ? -16 - tip.offsetWidth : 16)}px`;
    tip.style.top = `${Math.min(event.clientY, innerHeight - tip.offsetHeight - 8)}px`;
    svg.querySelector(".cursor").setAttribute("transform", `translate(${left + (width * (slot + 0.5)) / times.length})`);
  });
  svg.addEventListener("pointerleave", () => { tip.hidden = true; });
}

for (const head of document.querySelectorAll("th")) {
  head.addEventListener("click", () => {
    const column = head.cellIndex;
    const order = head.getAttribute("aria-sort");
    const descending = order ? order === "ascending" : column > 0;
    const body = document.querySelector("tbody");
    const compare = (a, b) => column ? a.dataset.value - b.dataset.value : a.textContent.localeCompare(b.textContent);
    for (const other of head.parentNode.cells) other.removeAttribute("aria-sort");
    head.setAttribute("aria-sort", descending ? "descending" : "ascending");
    body.append(...[...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column]) * (descending ? -1 : 1)));
  });
}
