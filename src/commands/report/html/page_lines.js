// The charts of lines: the programs', the machine's, and its resources'.
const CHART_HEIGHT = 150;
const COLOURS = 14;
const LINES = 6;
const MAX_TOTAL_FACTOR = 5; // a total that is higher than so many times the highest line would flatten them all

const rate = (amountOf, peak, unit) => (values, slot) => (slot.merged ? values[peak] : amountOf(values) / Math.max(slot.length, MIN_SLOT)) / unit;
const MEMORY = has("pss") ? PSS : RSS;
const memoryChart = { isLevel: true, valueOf: (values) => values[MEMORY], fmt: fmtSize, binary: true };
const PROGRAM_CHARTS = [
  { title: "CPU", label: "CPU over time", note: "percent of one CPU, short-lived processes included", known: has("cpu"),
    valueOf: rate((values) => values[CPU], CPU_RATE, 1e4), rank: (figures) => figures.cpu, fmt: fmtPercent },
  { ...memoryChart, title: has("pss") ? "PSS" : "RSS", label: "Memory over time", known: true,
    note: has("pss") ? "shared pages divided among their users" : "this recording has no PSS", rank: (figures) => (has("pss") ? figures.pss : figures.rss) },
  { title: "Waiting for a CPU", label: "Waiting over time", note: "100% is one thread that waits all the time", known: total.track.some((point) => point.values[WAIT]),
    valueOf: rate((values) => values[WAIT], WAIT_RATE, 1e4), rank: (figures) => figures.wait, fmt: fmtPercent },
  { title: "Storage", label: "I/O over time", note: "read and written", known: total.track.some((point) => point.values[READ] + point.values[WRITE]), binary: true,
    valueOf: rate((values) => values[READ] + values[WRITE], IO_RATE, 1024), rank: (figures) => figures.read + figures.write, fmt: (kb) => `${fmtSize(kb)}/s` },
].filter((chart) => chart.known);

// In place of the memory chart, for programs that no sample found alive.
const PEAKS_CHART = { title: "Peak RSS", label: "Memory over time", note: "of the largest process that ended in each interval", binary: true,
  valueOf: (values) => values[ONE_PEAK], rank: (figures) => figures.rss, fmt: fmtSize };

// A little above the highest value, and a round number in its unit.
function scaleTop(value, binary) {
  const unit = binary ? 1024 ** Math.max(Math.floor(Math.log2(value || 1) / 10), 0) : 1;
  const least = Math.max(value / unit, binary ? 2 : 0.2);
  const power = 10 ** Math.floor(Math.log10(least));
  return unit * power * [1, 2, 4, 6, 8, 10].find((factor) => factor * power >= least);
}

// The values are NaN where there is none. Of the points in one pixel, the highest is drawn.
function linePath(values, range, axis, y, isLevel, isArea) {
  const pieces = [];
  let piece = null;
  const add = (time, value) => {
    const last = piece.at(-1);
    const x = axis.x(time);
    if (piece.length > 2 && x - piece.at(-2).x < 1) Object.assign(last, { value: Math.max(last.value, value) });
    else piece.push({ x, value });
  };
  values.forEach((value, index) => {
    const slot = slots[range.first + index];
    if (Number.isNaN(value) || !slot.joined) piece = null;
    if (Number.isNaN(value)) return;
    if (!piece) pieces.push((piece = []));
    if (!isLevel || slot.merged) add(slot.from, value);
    add(slot.to, value);
  });
  const isDot = (points) => points.at(-1).x - points[0].x < 2;
  const along = (points) => points.map(({ x, value }) => `${x} ${y(value)}`).join("L");
  return {
    line: pieces.filter((points) => !isDot(points))
      .map((points) => (isArea ? `M${points[0].x} ${y(0)}L${along(points)}V${y(0)}z` : `M${along(points)}`)).join(""),
    dots: pieces.filter(isDot).map((points) => `M${points[0].x} ${y(highest(points.map((point) => point.value)))}h0`).join(""),
  };
}

// Each line is { name, tone, values, choice }. One with the tone "all" is an area.
function lineChart(axis, range, chart, lines) {
  const peaks = lines.map((line) => highest(line.values));
  const isTotalOffScale = lines[0].isTotal && lines.length > 1 && peaks[0] > MAX_TOTAL_FACTOR * highest(peaks.slice(1));
  const top = scaleTop(highest(peaks.slice(isTotalOffScale ? 1 : 0)), chart.binary);
  const y = (value) => +(CHART_HEIGHT - (value / top) * (CHART_HEIGHT - 8)).toFixed(1);
  const grid = [0, top / 2, top].flatMap((value) => [
    svg("path", { class: value ? "grid" : "axis", d: `M${LEFT} ${y(value)}H${axis.width - RIGHT}` }),
    svg("text", { x: LEFT - 5, y: y(value) + 4 }, chart.fmt(value).replace(".0", "")),
  ]);
  const paths = lines.slice(isTotalOffScale ? 1 : 0).reverse().flatMap(({ values, tone }) => {
    const { line, dots } = linePath(values, range, axis, y, chart.isLevel, tone === "all");
    return [svg("path", { class: `line ${tone}`, d: line }), dots && svg("path", { class: `dot ${tone}`, d: dots })];
  });
  const count = range.end - range.first;
  const clamp = (index, length) => Math.max(Math.min(index, length - 1), 0);

  function read(index, row) {
    const slot = slots[range.first + index];
    const ms = slot.length < 0.9 || axis.until - axis.since < 10;
    const when = slot.merged ? `the highest from ${fmtTime(slot.from)} to ${fmtTime(slot.to)}` : fmtTime(slot.to, { ms });
    return {
      index, row, time: chart.isLevel && !slot.merged ? slot.to : (slot.from + slot.to) / 2, choice: lines[row]?.choice,
      lines: [when, ...lines.map(({ name, tone, values }, at) => html("div", { class: at === row && "chosen" },
        html("b", {}, Number.isNaN(values[index]) ? "-" : chart.fmt(values[index])), html("i", { class: tone }), name))],
    };
  }

  function readAt(time, pointerY) {
    let index = clamp(bisect(slots, (slot) => slot.to >= time) - range.first, count);
    const [slot, before] = [slots[range.first + index], slots[range.first + index - 1]];
    if (index && time - before.to < (chart.isLevel && !slot.merged && !before.merged ? slot.to : slot.from) - time) index--;
    const distances = lines.map(({ values, choice }) => (choice && Math.abs(y(values[index]) - pointerY) + 1) || Infinity);
    return count ? read(index, Math.min(...distances) < 12 ? distances.indexOf(Math.min(...distances)) : -1) : null;
  }

  const readNext = (now, by, rows) => (count ? read(clamp(now ? now.index + by : by > 1 ? by : 0, count), rows ? clamp((now?.row ?? -1) + rows, lines.length) : now?.row ?? -1) : null);
  const legend = lines.map(({ name, tone, choice }, index) => html("span", {}, html("i", { class: tone }),
    choice ? link(choosing(choice), name, `${chart.label} ${name}`) : name, !index && isTotalOffScale && `: off the scale, at up to ${chart.fmt(peaks[0])}`));
  return figure(chart.title, chart.note, html("figcaption", {}, legend),
    chartFrame({ axis, label: chart.label, height: CHART_HEIGHT, marks: [...grid, ...paths], readAt, readNext }));
}

// A rate needs a sample before it, and memory needs a process.
function valuesOf(some, range, chart) {
  const values = sumOverSlots(some, range, chart.valueOf, chart.isLevel);
  const isMissing = (value, index) => (chart.isLevel ? !value : slots[range.first + index].length < MIN_SLOT && !slots[range.first + index].joined);
  return values.map((value, index) => (isMissing(value, index) ? NaN : value));
}

// The charts take turns to name programs, and each gets a colour that no other has.
function chooseColours(rankings) {
  const tones = new Map();
  for (let place = 0; place < COLOURS; place++) {
    for (const { name } of rankings.map((ranking) => ranking[place]).filter(Boolean)) {
      if (tones.size < COLOURS && !tones.has(name)) tones.set(name, `s${tones.size}`);
    }
  }
  return tones;
}

// `programs` are { name, members, figures }, and `leakers` are names.
function programCharts(axis, range, programs, leakers) {
  const isUnsampled = (chart) => chart.isLevel && !programs.some(({ members: some }) => levelsOf(some, range, MEMORY).some(Boolean));
  const charts = PROGRAM_CHARTS.map((chart) => (isUnsampled(chart) ? PEAKS_CHART : chart)).map((chart) => ({
    chart, ranking: programs.filter(({ figures }) => chart.rank(figures) > 0).sort((a, b) => chart.rank(b.figures) - chart.rank(a.figures)).slice(0, LINES),
  }));
  const leaking = [...new Set(leakers)].map((leaker) => programs.find(({ name }) => name === leaker)).filter(Boolean);
  const tones = chooseColours([leaking, ...charts.map(({ ranking }) => ranking)]);
  const linesOf = (ranking, chart) => ranking.filter(({ name }) => tones.has(name)).map(({ name, members: some }) => (
    { name, tone: tones.get(name), choice: { program: name }, values: valuesOf(some, range, chart) }));
  const chosen = programs.flatMap((program) => program.members);
  const figures = charts.map(({ chart, ranking }) => lineChart(axis, range, chart, [
    { name: hasChoice() ? "all of these" : "all programs", tone: "all", isTotal: true, values: valuesOf(hasChoice() ? chosen : [total], range, chart) },
    ...linesOf(ranking, chart),
  ].slice(ranking.length && (chart === PEAKS_CHART || (hasChoice() && programs.length === 1)) ? 1 : 0)));

  // Beside the largest programs, a leak is often a flat line.
  if (leaking.length && !hasChoice()) {
    const lines = linesOf(leaking, memoryChart);
    const note = `the memory of those that leak${lines.length < leaking.length ? `; ${leaking.length - lines.length} more have a line when chosen` : ""}`;
    figures.splice(has("cpu") ? 2 : 1, 0, lineChart(axis, range, { ...memoryChart, title: "Leaks", label: "Leaks over time", note }, lines));
  }
  return figures;
}

// A resource's track has ten times each level, plus one; and 0 where that is not known.
const resourceLevels = (resource, range, index) => levelsOf([resource], range, index).map((value) => (value ? (value - 1) / 10 : NaN));

const RESOURCE_UNITS = {
  percent: { note: "percent of the time", scale: 1, fmt: fmtPercent },
  kB: { note: "", scale: 1, fmt: fmtSize, binary: true, isLevel: true },
  "B/s": { note: "", scale: 1024, fmt: (kb) => `${fmtSize(kb)}/s`, binary: true },
};

// Each chart has the lines that went highest in the range.
function resourceCharts(axis, range) {
  const lines = resources.flatMap((resource) => resource.values.map(([title, unit, measure], index) => {
    const values = resourceLevels(resource, range, index).map((value) => value / RESOURCE_UNITS[unit].scale);
    return { title, unit, name: `${resource.name}: ${measure}`, values, peak: highest(values) };
  })).filter(({ peak }) => peak > 0);
  return [...groupBy(lines, ({ title }) => title)].map(([title, own]) => lineChart(axis, range, { ...RESOURCE_UNITS[own[0].unit], title, label: title },
    own.sort((a, b) => b.peak - a.peak).slice(0, LINES).map((line, place) => ({ ...line, tone: `s${place}` }))));
}

// The indexes are those of enum machine_measure_id in model/measures.def.
function machineCharts(axis, range) {
  return [
    { title: "The machine's CPUs", note: `percent of one CPU; it has ${data.cpus}`, indexes: [0, 1, 2], fmt: fmtPercent },
    { title: "The machine's memory", note: `of ${fmtSize(data.memory)}`, indexes: [5, 6, 7], fmt: fmtSize, binary: true, isLevel: true },
    { title: "Pressure", note: "percent of the time in which some task had to wait", indexes: [8, 9, 10], fmt: fmtPercent },
    { title: "TCP in trouble", note: "per second", indexes: [12, 13], fmt: (count) => count.toFixed(1), onlyIfAny: true },
  ].flatMap((chart) => {
    const lines = chart.indexes.filter((index) => data.machineTitles[index]).map((index, place) => ({
      name: data.machineTitles[index], tone: ["all", "m1", "m2"][place],
      values: resourceLevels(machine, range, index),
    }));
    return lines.some(({ values }) => !chart.onlyIfAny || highest(values) > 0) ? [lineChart(axis, range, { ...chart, label: chart.title }, lines)] : [];
  });
}
