// The table of programs, and the list of the chosen programs' processes.
const RUNS_AT_ONCE = 50;
let runsShown = RUNS_AT_ONCE;

// The table of the whole recording is written out, with every measure.
const table = byId("table");
const wholeTable = table && {
  titles: [...table.tHead.rows[0].cells].map((cell) => cell.textContent.trim()),
  rows: [...table.tBodies[0].rows].map((row) => [...row.cells].map((cell) => ({ text: cell.textContent.replace(/\n$/, ""), value: +cell.dataset.value }))),
};

const fmtBytes = (bytes) => fmtSize(Math.ceil(bytes / 1024));
const STRETCH_COLUMNS = [
  ["Processes", "processes", fmtCount, true], ["Crashes", "crashes", (count) => (has("crashes") ? fmtCount(count) : "-"), true],
  ["CPU", "cpu", fmtDuration], ["Peak RSS", "rss", (kb) => fmtSize(kb || null)], ["Peak PSS", "pss", (kb) => fmtSize(kb || null)],
  ["Wait", "wait", fmtDuration], ["Reads", "read", fmtBytes], ["Dirtied", "write", fmtBytes],
].filter(([, key, , always]) => always || has(key));

function groupsInView(key) {
  return [...groupBy(members.filter(isChosen), (member) => member[key])]
    .map(([name, some]) => ({ name, members: some, figures: figuresOf(some, view) }))
    .filter(({ figures }) => figures.processes || figures.crashes);
}

function stretchTable(groups) {
  return {
    titles: [data.by, ...STRETCH_COLUMNS.map(([title]) => title)],
    rows: groups.map(({ name, figures }) => [{ text: name }, ...STRETCH_COLUMNS.map(([, key, fmt]) => ({ text: fmt(figures[key]), value: figures[key] }))]),
  };
}

function stretchNote() {
  const { first, end } = slotsCounting(view);
  if (first >= end) return "Nothing was recorded in this stretch.";
  const figures = figuresOf(hasChoice() ? members.filter(isChosen) : [total], view);
  return `From ${fmtTime(slots[first].from)} to ${fmtTime(slots[end - 1].to)}, the nearest that the page has: ` +
    `${has("cpu") ? `${fmtDuration(figures.cpu)} of CPU, and ` : ""}${fmtCounted(figures.exits, "exit")}.`;
}

// `sort` in the view is a column's title, with a minus in front for the opposite of its usual order.
function drawTable(programs) {
  const isWhole = !isNarrowed() && !hasChoice();
  const { titles, rows } = isWhole ? wholeTable : stretchTable(data.by === "Program" ? programs : groupsInView("line"));
  const reversed = view.sort?.startsWith("-") ?? false;
  const asked = titles.indexOf(view.sort?.replace(/^-/, ""));
  const column = asked >= 0 ? asked : Math.max(titles.indexOf("CPU"), 1);
  const compare = (a, b) => (column ? b[column].value - a[column].value : a[0].text.localeCompare(b[0].text));
  const key = { Program: "program", Service: "service" }[data.by] ?? "line";
  const names = new Set(members.map((member) => member[key]));
  const limit = +table.dataset.top;
  const failing = new Set(members.filter((member) => runsInLoops(member).length).map((member) => member[key]));

  table.tHead.rows[0].replaceChildren(...titles.map((title, index) => html("th", {
    "aria-sort": index === column && (reversed === column > 0 ? "ascending" : "descending"),
    click: () => go({ sort: index === column && !reversed ? `-${title}` : title }),
  }, html("button", { "data-id": `sort ${title}` }, title))));
  table.tBodies[0].replaceChildren(...[...rows].sort((a, b) => compare(a, b) * (reversed ? -1 : 1)).slice(0, limit).map(([{ text: name }, ...cells]) => (
    html("tr", { class: cells[1].value > 0 ? "crashed" : failing.has(name) && "failing" },
      html("td", {}, link(choosing({ [names.has(name) ? key : "line"]: name }), name, `table ${name}`)),
      cells.map(({ text }) => html("td", {}, text))))));
  for (const note of document.querySelectorAll(".of-whole")) note.hidden = !isWhole;
  byId("of-stretch").textContent = isWhole ? "" : `${stretchNote()}${rows.length > limit ? ` ${fmtCount(rows.length - limit)} more lines are not shown.` : ""}`;
}

function runItem(run, index) {
  const { member, pid, start, end, cpu, rss, ending, kind } = run;
  return html("li", { class: kind },
    html("p", {}, html("b", {}, fmtEnding(run)), kind === "running" ? ", last seen at " : " at ", link(around(end), fmtTime(end, { ms: true }), `run ${index}`)),
    html("p", { class: "note" }, `${member.program}, PID ${pid}`, member.service !== null && [" in ", linkToService(member.service, `run ${index}`)],
      start !== null && `; ran for ${fmtDuration((end - start) * 1e6)} from ${fmtTime(start, { ms: true, day: end - start > 86400 })}`,
      `; ${fmtDuration(cpu)} of CPU; peak RSS ${fmtSize(rss)}`),
    cluesOf(ending));
}

// Processes that ended badly come first.
function drawRuns() {
  const chosen = members.filter(isChosen);
  const isBad = (run) => run.kind === "crashed" || run.kind === "failed";
  const runs = chosen.flatMap((member) => Object.values(member.runs).flat())
    .filter((run) => (run.end >= view.since || view.since <= whole.since) && (run.start ?? (run.kind === "running" ? 0 : run.end)) <= view.until)
    .sort((a, b) => isBad(b) - isBad(a) || a.end - b.end);
  const isThinned = chosen.some((member) => Object.values(member.thinned).includes(true));
  const list = html("ol", { class: "runs" });
  const more = html("button", { type: "button", "data-id": "more", click: showMore }, "Show more runs");
  const others = isThinned ? 0 : figuresOf(chosen, view).processes - runs.length;

  function extend() {
    const from = list.children.length;
    list.append(...runs.slice(from, runsShown).map((run, index) => runItem(run, from + index)));
    more.hidden = list.children.length === runs.length;
  }

  function showMore() {
    const from = list.children.length;
    runsShown *= 2;
    extend();
    list.children[from].querySelector("a").focus({ preventScroll: true });
  }

  extend();
  byId("runs").replaceChildren(html("h2", {}, "Runs"),
    html("p", { class: "note" }, `${fmtCounted(runs.length, "run")}, those that ended badly first.`,
      others > 0 && ` The table counts ${fmtCounted(others, "process")} more: a process that went on to run another program, as a subshell does, is listed under that one.`,
      isThinned && " There were too many to keep them all in the page; gossip-bpf ps lists every one."),
    list, more);
}
