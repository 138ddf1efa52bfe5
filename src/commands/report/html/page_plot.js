// What every chart shares: the time axis, and reading or narrowing it by mouse, touch and keyboard.
const LEFT = 62;
const RIGHT = 8;
const AXIS = 20;
const MIN_DRAG = 8;
let chartWithTip = null;

function timeAxis() {
  const pad = view.until > view.since ? 0 : 0.5;
  const [since, until] = [view.since - pad, view.until + pad];
  const width = byId("charts").clientWidth;
  const scale = Math.max(width - LEFT - RIGHT, 1) / (until - since);
  return {
    since, until, width, scale,
    x: (time) => +(LEFT + (Math.min(Math.max(time, since), until) - since) * scale).toFixed(1),
    time: (x) => Math.min(Math.max(since + (x - LEFT) / scale, since), until),
  };
}

function timeTicks(axis, height) {
  const steps = [0.002, 0.01, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400];
  const day = whole.until > 86400 && axis.until - axis.since > 43200;
  const least = 100 / axis.scale;
  const step = steps.find((one) => one >= least) ?? Math.ceil(least / 86400) * 86400;
  const local = localSeconds(axis.since);
  const ticks = [];
  for (let time = axis.since + Math.ceil(local / step) * step - local; time <= axis.until; time += step) {
    const x = axis.x(time);
    const label = fmtTime(time + 2e-4, { ms: step < 1, day });
    ticks.push(svg("path", { class: "grid", d: `M${x} 0V${height}` }));
    if (x < axis.width - 36) ticks.push(svg("text", { class: "time", x, y: height + 15 }, step < 60 ? label : label.slice(0, -3)));
  }
  return ticks;
}

// Shades the times in which nothing was recorded.
function gapShades(axis, height) {
  const { first, end } = slotsTouching(axis);
  let path = "";
  for (let at = Math.max(first, 1); at <= Math.min(end, slots.length - 1); at++) {
    if (!slots[at].joined) path += `M${axis.x(slots[at - 1].to)} 0H${axis.x(slots[at].from)}V${height}H${axis.x(slots[at - 1].to)}z`;
  }
  return svg("path", { class: "gap", d: path });
}

function showTip(chart, x, lines) {
  const tip = byId("tip");
  const box = chart.getBoundingClientRect();
  tip.replaceChildren(...lines.map((line) => (line instanceof Node ? line : html("div", {}, line))));
  tip.hidden = false;
  tip.style.left = "0";
  const wanted = box.left + x + (x > box.width / 2 ? -14 - tip.offsetWidth : 14);
  const fits = wanted >= 0 && wanted + tip.offsetWidth <= document.documentElement.clientWidth;
  tip.style.left = `${scrollX + (fits ? wanted : box.left)}px`;
  const ceiling = Math.max(byId("controls").getBoundingClientRect().bottom, 0) + 4;
  tip.style.top = `${scrollY + Math.max(Math.min(fits ? box.top + 8 : box.bottom, innerHeight - tip.offsetHeight - 4), ceiling)}px`;
  chartWithTip = chart;
}

function hideTip() {
  byId("tip").hidden = true;
  for (const mark of document.querySelectorAll(".cursor, .selection")) mark.setAttribute("d", "");
}

/*
 * A reading is { time, lines, y, choice }: what the tip says, and what a click on it chooses.
 * `readAt(time, y)` gives the nearest one, and `readNext(reading, by, rows)` its neighbour.
 */
function chartFrame({ axis, label, height, marks, readAt, readNext }) {
  const cursor = svg("path", { class: "cursor" });
  const selection = svg("path", { class: "selection" });
  const chart = svg("svg", {
    width: axis.width, height: height + AXIS, tabindex: 0, role: "application", "aria-label": label, "aria-describedby": "keys", "data-id": label,
  }, gapShades(axis, height), timeTicks(axis, height), marks, selection, cursor);
  let reading = null;
  let anchor = null; // the time at which a drag, or a selection by keyboard, began

  const show = (next) => {
    if (!next) return;
    reading = next;
    hideTip();
    cursor.setAttribute("d", `M${axis.x(reading.time)} 0V${height}`);
    showTip(chart, axis.x(reading.time), reading.lines);
  };
  const select = (time) => selection.setAttribute("d", `M${axis.x(anchor)} 0H${axis.x(time)}V${height}H${axis.x(anchor)}z`);
  const narrow = (time) => go({ since: Math.min(anchor, time), until: Math.max(anchor, time) });
  const place = (event) => {
    const box = chart.getBoundingClientRect();
    return [axis.time(event.clientX - box.left), event.clientY - box.top];
  };
  const isDrag = (time) => anchor !== null && Math.abs(time - anchor) * axis.scale >= MIN_DRAG;

  function keydown(event) {
    const by = { ArrowLeft: -1, ArrowRight: 1, PageUp: -20, PageDown: 20, Home: -Infinity, End: Infinity }[event.key];
    const rows = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (event.ctrlKey || event.altKey || event.metaKey) return;
    if (by || rows) {
      anchor = event.shiftKey ? anchor ?? reading?.time ?? axis.since : null;
      show(readNext(reading, by ?? 0, rows ?? 0));
      if (anchor !== null && reading) select(reading.time);
    } else if (event.key === "Enter" && reading) {
      if (anchor !== null && anchor !== reading.time) narrow(reading.time);
      else if (reading.choice) go(choosing(reading.choice));
    } else if ("+=-".includes(event.key)) {
      zoom(event.key === "-" ? 3 : 1 / 3, reading?.time);
    } else if (event.key === "0") {
      go(whole);
    } else if (event.key === "Escape") {
      anchor = null;
      hideTip();
    } else {
      return;
    }
    event.preventDefault();
  }

  return fill(chart, {
    keydown,
    // A tap on another chart has shown its tip by now.
    blur: () => chartWithTip === chart && hideTip(),
    pointerdown(event) {
      if (event.button) return;
      [anchor] = place(event);
      show(readAt(...place(event)));
      if (event.isTrusted) chart.setPointerCapture(event.pointerId);
    },
    pointermove(event) {
      const [time, y] = place(event);
      show(readAt(time, y));
      if (event.buttons && isDrag(time)) select(time);
    },
    // A finger cannot hover, so its tap only reads.
    pointerup(event) {
      const [time] = place(event);
      if (isDrag(time)) narrow(time);
      else if (anchor !== null && event.pointerType === "mouse" && reading?.choice) go(choosing(reading.choice));
      anchor = null;
    },
    pointercancel() {
      anchor = null;
      hideTip();
    },
    pointerleave(event) {
      if (event.pointerType === "mouse") hideTip();
    },
  }, []);
}

const figure = (title, note, ...children) => html("figure", {}, html("h2", {}, title, " ", html("small", {}, note)), ...children);
