// Numbers and times as text/fmt.c words them, times as users type them, and making elements.
const fmtCount = (count) => count.toLocaleString("en-US");
const fmtCounted = (count, noun) => `${fmtCount(count)} ${noun}${count === 1 ? "" : /[sh]$/.test(noun) ? "es" : "s"}`;
const fmtPercent = (value) => `${value.toFixed(1)}%`;

function fmtSize(kb) {
  if (kb === null) return "-";
  const power = Math.min(3, Math.floor(Math.log2(Math.max(kb, 1)) / 10));
  return `${(kb / 1024 ** power).toFixed(power ? 1 : 0)} ${"kMGT"[power]}B`;
}

function fmtDuration(us) {
  if (us === null) return "-";
  const [unit, size] = [["h", 3.6e9, 1.08e10], ["min", 6e7, 1e9], ["s", 1e6, 1e6], ["ms", 1e3, 1e3], ["us", 1, 0]]
    .find(([, , from]) => us >= from) ?? ["us", 1];
  return us ? `${(us / size).toFixed(size > 1 && us / size < 9.95 ? 1 : 0)} ${unit}` : "0 s";
}

const settingAt = (time) => data.clock[Math.max(bisect(data.clock, (setting) => setting.since > time) - 1, 0)];
const localSeconds = (time) => time + settingAt(time).unix + settingAt(time).zone;

// "2026-12-25 03:12:07.250", by the clock of the machine that was recorded
function fullTime(time) {
  const date = new Date(Math.floor(localSeconds(time) * 1000 + 5e-4)); // half a microsecond, against rounding
  return Number.isNaN(date.getTime()) ? "-" : date.toISOString().slice(0, 23).replace("T", " ");
}

function fmtTime(time, { ms = false, day = whole.until > 86400 } = {}) {
  return fullTime(time).slice(day ? 5 : 11, ms ? 23 : 19);
}

// Every time in the recording that a text can mean; null if it is no time at all.
function findTimes(text) {
  const inside = (time, unit) => time + unit > whole.since && time <= whole.until;
  const offset = /^([+-])(\d+(?:\.\d+)?)([smh]?)$/.exec(text);
  if (offset) {
    const seconds = offset[2] * ({ m: 60, h: 3600 }[offset[3]] ?? 1);
    return [offset[1] === "+" ? seconds : whole.until - seconds].filter((time) => inside(time, 1e-3));
  }
  const unix = /^@(\d+(?:\.\d+)?)$/.exec(text);
  const clock = /^(?:(\d{4}-\d\d-\d\d)[ T])?([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?(?: ?(Z|([+-])(\d\d):?(\d\d)))?$/.exec(text);
  if (!unix && !clock) return null;
  const daily = clock && !clock[1];
  const seconds = unix ? +unix[1] : (daily ? 0 : Date.parse(clock[1]) / 1000) + clock[2] * 3600 + clock[3] * 60 + +(clock[4] ?? 0);
  const zone = unix || clock[5] === "Z" ? 0 : clock[5] && `${clock[6]}1` * (clock[7] * 3600 + clock[8] * 60);
  const unit = unix || clock[4] ? 1 : 60;
  return data.clock.flatMap((setting, index) => {
    const from = index ? setting.since : whole.since - unit;
    const to = Math.min(data.clock[index + 1]?.since ?? Infinity, whole.until + 1e-3);
    let time = seconds - setting.unix - (zone ?? setting.zone);
    const times = [];
    if (daily) time += Math.ceil((from - time) / 86400) * 86400;
    for (; time >= from && time < to; time += daily ? 86400 : Infinity) times.push(time);
    return times.filter((one) => one + unit > whole.since);
  });
}

// Names only ever reach the page as text nodes and attribute values.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value instanceof Function) node.addEventListener(name, value);
    else if (value !== null && value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

const byId = (id) => document.getElementById(id);
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS(byId("svg").namespaceURI, tag), attributes, children);
