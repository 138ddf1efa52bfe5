// The chart of lifetimes: a lane for each program, with a mark for each crash.
const LANE = 34;
const LANES = 12;
const MARK = 7; // crashes closer than so many pixels share a mark
const TIP_EVENTS = 6;

const fmtEnding = (run) => (run.kind === "running" ? "not seen to end" : run.ending?.how ?? "ended");

// Those in view that failed, without a crash, as part of a loop.
function runsInLoops(member) {
  const own = loops.filter((loop) => isOf(loop, member));
  return own.length ? member.runs.failed.filter((run) => within(run.end, view) && own.some((loop) => covers(loop, run))) : [];
}

const eventOf = (run) => ({ time: run.end, count: 1, kind: run.kind, program: run.member.program, text: `${run.member.program} (${run.pid}): ${fmtEnding(run)}` });

// If a member has too many crashes to list, their counts come from the slots.
function crashesOf(some, range) {
  return some.flatMap((member) => {
    if (!member.thinned.crashed) return member.runs.crashed.filter((run) => within(run.end, view)).map(eventOf);
    return member.track.filter(({ slot, values }) => values[CRASHES] && slot >= range.first && slot < range.end).map(({ slot, values }) => (
      { time: slots[slot].to, count: values[CRASHES], program: member.program,
        text: `${member.program}: ${fmtCounted(values[CRASHES], "crash")} in the ${fmtDuration(slots[slot].length * 1e6)} up to then` }));
  });
}

function makeLane(name, some, range, choice) {
  const exits = sumOverSlots(some, range, (values) => values[EXITS], false);
  const events = [...crashesOf(some, range), ...some.flatMap(runsInLoops).map(eventOf)].sort((a, b) => a.time - b.time);
  return { name, choice, some, exits, live: levelsOf(some, range, LIVE), events };
}

function chooseLanes(programs, range) {
  const harm = new Map(programs.map((one) => [one, one.figures.crashes + one.members.flatMap(runsInLoops).length]));
  const ranked = [...programs].sort((a, b) => harm.get(b) - harm.get(a) || b.figures.cpu - a.figures.cpu);
  const own = ranked.length > LANES ? LANES - 1 : LANES;
  const lanes = ranked.slice(0, own).map(({ name, members: some }) => makeLane(name, some, range, { program: name }));
  const rest = ranked.slice(own);
  if (rest.length) lanes.push(makeLane(`${fmtCount(rest.length)} more programs`, rest.flatMap((program) => program.members), range));
  const reports = data.kernel.filter(({ time, program }) => within(time, view) && (!hasChoice() || programs.some(({ name }) => name === program))).map(({ time, message, comm }) => (
    { time, count: 1, text: comm ? `${message}, in ${comm}` : message }));
  return reports.length ? [{ name: "the kernel's reports", some: [], exits: [], live: [], events: reports }, ...lanes] : lanes;
}

// Each process's own life if all are listed; otherwise the slots in which any was alive.
function livesOf(lane, range) {
  const runs = lane.some.flatMap((member) => Object.values(member.runs).flat());
  if (lane.some.every((member) => !Object.values(member.thinned).includes(true)) && runs.every((run) => run.start !== null)) {
    return runs.filter((run) => run.end >= view.since && run.start <= view.until).map((run) => [run.start, run.end]).sort((a, b) => a[0] - b[0]);
  }
  return slots.slice(range.first, range.end).filter((_, index) => lane.live[index] || lane.exits[index]).map((slot) => [slot.from, slot.to]);
}

function laneMarks(lane, row, axis, range) {
  const top = row * LANE + 18;
  const bars = [];
  for (const [from, to] of livesOf(lane, range).map((life) => life.map(axis.x))) {
    if (bars.length && from <= bars.at(-1).to + 0.5) bars.at(-1).to = Math.max(bars.at(-1).to, to);
    else bars.push({ from, to: Math.max(to, from + 1.5) });
  }
  const marks = [];
  for (const x of lane.events.map(({ time }) => axis.x(time))) if (!marks.length || x >= marks.at(-1) + MARK) marks.push(x);
  const failed = lane.events.filter(({ kind }) => kind === "failed").length;
  const count = lane.events.reduce((sum, event) => sum + event.count, 0) - failed;
  const counts = [count && fmtCounted(count, lane.some.length ? "crash" : "report"), failed && "fails in a loop"].filter(Boolean).join(", ");
  const name = svg("text", { class: "name", x: LEFT, y: top - 4 }, lane.name, counts && svg("tspan", { class: "count", dx: 8 }, counts));
  return [
    svg("path", { class: "life", d: bars.map(({ from, to }) => `M${from} ${top + 2}H${to}v10H${from}z`).join("") }),
    marks.length > 0 && svg("path", { class: "crash", d: marks.map((x) => `M${x} ${top}l4 13h-8z`).join("") }),
    lane.choice ? svg("a", { href: fragmentFor(choosing(lane.choice)), "data-id": `lane ${lane.name}`, pointerdown: (event) => event.stopPropagation() }, name) : name,
  ];
}

function lanesChart(axis, range, programs) {
  const lanes = chooseLanes(programs, range);
  const count = range.end - range.first;
  const clamp = (index, length) => Math.max(Math.min(index, length - 1), 0);

  // The tooltip of an event, with the events that are too close to it for a pointer to tell apart.
  function readEvent(row, at, reach) {
    const { events, choice } = lanes[row];
    const near = events.filter(({ time }, index) => index === at || Math.abs(time - events[at].time) * axis.scale < reach);
    const first = clamp(near.indexOf(events[at]) - TIP_EVENTS / 2, near.length - TIP_EVENTS + 1);
    const lines = near.slice(first, first + TIP_EVENTS).map(({ time, text }) => `${fmtTime(time, { ms: true })} ${text}`);
    if (near.length > TIP_EVENTS) lines.push(`and ${fmtCount(near.length - TIP_EVENTS)} more here; zoom in to see them`);
    return { row, at, time: events[at].time, lines, choice: events[at].program ? { program: events[at].program } : choice };
  }

  function readSlot(row, index) {
    const { name, choice, live, exits } = lanes[row];
    const slot = slots[range.first + index];
    const when = slot.merged ? `${fmtTime(slot.from)} to ${fmtTime(slot.to)}` : fmtTime(slot.to, { ms: slot.length < 0.9 });
    return { row, index, time: slot.to, choice, lines: [when, live.length ? `${name}: ${fmtCount(live[index])} alive, ${fmtCounted(exits[index], "exit")}` : name] };
  }

  function readNear(row, time, reach) {
    const { events } = lanes[row];
    let at = clamp(bisect(events, (event) => event.time >= time), events.length);
    if (at && time - events[at - 1].time < events[at].time - time) at--;
    if (events.length && Math.abs(events[at].time - time) * axis.scale <= reach) return readEvent(row, at, 1);
    return count ? readSlot(row, clamp(bisect(slots, (slot) => slot.to >= time) - range.first, count)) : null;
  }

  // In a lane with crashes, the arrows go from one to the next.
  function readNext(now, by, rows) {
    const row = clamp((now?.row ?? 0) + (now ? rows : 0), lanes.length);
    const { events } = lanes[row];
    if (!now || rows || (events.length && now.at === undefined)) return readNear(row, now?.time ?? (by > 1 ? axis.until : axis.since), Infinity);
    return events.length ? readEvent(row, clamp(now.at + by, events.length), 0) : readSlot(row, clamp(now.index + by, count));
  }

  return figure("Lifetimes", `when each program's processes lived${lanes.some(({ events }) => events.length) ? "; a triangle is a crash, a kernel's report or a loop's failure" : ""}`, chartFrame({
    axis, label: "When each program's processes lived and died", height: lanes.length * LANE + 2, readNext,
    marks: lanes.flatMap((lane, row) => laneMarks(lane, row, axis, range)),
    readAt: (time, y) => readNear(clamp(Math.floor(y / LANE), lanes.length), time, 2 * MARK),
  }));
}
