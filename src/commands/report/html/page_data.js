// The recording as page_data.c writes it, and sums over any time range. Times are seconds from its start.
const data = JSON.parse(document.getElementById("data").textContent);
const has = (name) => data.known.includes(name);

// The values of a point, in the order of enum plot_value in plot.h.
const [CPU, WAIT, READ, WRITE, BIRTHS, EXITS, CRASHES, CPU_RATE, WAIT_RATE, IO_RATE, ONE_PEAK, RSS, PSS, LIVE, VALUES] =
  Array(15).keys();
const RUN_CLASSES = ["crashed", "failed", "ended", "running"];
const MIN_SLOT = 0.04;

// Parses character by character, which is several times as fast as split() and parseInt().
function records(text, width) {
  const [COMMA, MINUS, SEMICOLON, ZERO, A] = [...",-;0a"].map((character) => character.charCodeAt(0));
  const empty = Array(width).fill(0);
  const all = [];
  let [record, index, number, sign] = [empty.slice(), 0, 0, 1];
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === MINUS) {
      sign = -1;
    } else if (code !== COMMA && code !== SEMICOLON) {
      number = number * 36 + (code < A ? code - ZERO : code - A + 10);
    } else {
      record[index++] = sign * number;
      number = 0;
      sign = 1;
    }
    if (code === SEMICOLON) {
      all.push(record);
      record = empty.slice();
      index = 0;
    }
  }
  return all;
}

// A slot is one sample, or several merged. After a gap, its figures are for the gap too, and nothing is drawn across it.
const slots = [];
{
  let before = 0;
  for (const [to, from, merged, gap] of records(data.slots, 4)) {
    const slot = { from: (before + from) / 1e6, to: (before + to) / 1e6, merged: merged > 0 };
    slot.length = slot.to - slot.from;
    slot.joined = slots.length > 0 && from === 0 && !gap;
    if (gap) slot.from = slot.to;
    slots.push(slot);
    before += to;
  }
}
const whole = { since: 0, until: Math.max(data.length, 0) };

// Where a track has no point, its levels are those of the last one, and the rest is 0.
function readTrack(text, firstLevel) {
  let slot = 0;
  let before = Array(VALUES).fill(0);
  return records(text, 1 + VALUES).map((values) => {
    const step = values.shift();
    for (let index = firstLevel; index < VALUES; index++) values[index] += before[index];
    before = values;
    return { slot: (slot += step), values };
  });
}

function readRuns(member, kind, text) {
  let [end, pid] = [0, 0];
  const less = (value) => (value ? value - 1 : null);
  return records(text, 6).map(([endStep, pidStep, life, cpu, rss, ending]) => ({
    member, kind, end: (end += endStep) / 1e6, pid: (pid += pidStep),
    start: life ? (end - less(life)) / 1e6 : null, cpu: less(cpu), rss: less(rss), ending: data.endings[ending - 1],
  }));
}

// A member is the processes of one program, in one service, and in one line of the table.
const members = data.members.map(([program, service, line, track, ...lists]) => {
  const member = { program, service, line: line ?? program, track: readTrack(track, RSS), runs: {}, thinned: {} };
  RUN_CLASSES.forEach((kind, index) => {
    member.runs[kind] = readRuns(member, kind, lists[2 * index + 1]);
    member.thinned[kind] = lists[2 * index] > member.runs[kind].length;
  });
  return member;
});
const total = { track: readTrack(data.total, RSS) };
const machine = { track: readTrack(data.machine, 0) };
const resources = data.resources.map((resource) => ({ ...resource, track: readTrack(resource.track, 0) }));

// How many items come before the first for which the test holds.
function bisect(items, test) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

// The slots from `first` up to `end` are those that the time range touches.
function slotsTouching({ since, until }) {
  return { first: bisect(slots, (slot) => slot.to >= since), end: bisect(slots, (slot) => slot.from > until) };
}

// The slots that count for a time range. A sample goes by its time, as with --since; a merged slot by its middle.
function slotsCounting(stretch) {
  const time = (slot) => (slot.merged ? (slot.from + slot.to) / 2 : slot.to);
  const first = stretch.since > whole.since ? bisect(slots, (slot) => time(slot) > stretch.since) : 0;
  const end = stretch.until < whole.until ? bisect(slots, (slot) => time(slot) > stretch.until) : slots.length;
  return first < end ? { first, end } : slotsTouching(stretch);
}

// One value of these members together, for each slot of the range.
function sumOverSlots(some, { first, end }, valueOf, isLevel) {
  const sums = new Float64Array(Math.max(end - first, 0));
  for (const { track } of some) {
    for (let at = Math.max(bisect(track, (point) => point.slot > first) - 1, 0); track[at]?.slot < end; at++) {
      const { slot, values } = track[at];
      const until = Math.min(isLevel ? track[at + 1]?.slot ?? end : slot + 1, end);
      const value = valueOf(values, slots[slot]);
      for (let index = Math.max(slot, first); index < until; index++) sums[index - first] += value;
    }
  }
  return sums;
}

const levelsOf = (some, range, index) => sumOverSlots(some, range, (values) => values[index], true);
const highest = (values) => values.reduce((a, b) => (b > a ? b : a), 0);
const within = (time, { since, until }) => (time >= since || since <= whole.since) && (time < until || until >= whole.until);

// What the table shows of these members in a time range.
function figuresOf(some, stretch) {
  const range = slotsCounting(stretch);
  const figures = { cpu: 0, wait: 0, read: 0, write: 0, exits: 0, crashes: 0, processes: 0, rss: 0 };
  for (const member of some) {
    const { track } = member;
    let at = bisect(track, (point) => point.slot >= range.first);
    let crashes = 0;
    figures.processes += range.first < range.end ? track[at - 1]?.values[LIVE] ?? 0 : 0;
    for (; track[at]?.slot < range.end; at++) {
      const { values } = track[at];
      figures.cpu += values[CPU];
      figures.wait += values[WAIT];
      figures.read += values[READ];
      figures.write += values[WRITE];
      figures.exits += values[EXITS];
      figures.processes += values[BIRTHS];
      figures.rss = Math.max(figures.rss, values[ONE_PEAK]);
      crashes += values[CRASHES];
    }
    figures.crashes += member.thinned?.crashed === false ? member.runs.crashed.filter((run) => within(run.end, stretch)).length : crashes;
  }
  figures.rss = Math.max(figures.rss, highest(levelsOf(some, range, RSS)));
  figures.pss = highest(levelsOf(some, range, PSS));
  return figures;
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}
