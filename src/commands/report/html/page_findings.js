// The findings that html.c wrote are of the whole recording. This file narrows them to the view.
const MAX_LISTED = 30;

const written = [...document.querySelectorAll(".finding")].map((node) => ({
  node, kind: node.dataset.kind, program: node.dataset.program ?? null, service: node.dataset.service ?? null,
  from: +node.dataset.from, to: +node.dataset.to,
}));
// A finding's service can stand for many, as "docker:*" does.
function coversService(name, service) {
  const [before, after] = name?.split("*") ?? [];
  return name === service || (after !== undefined && service !== null && service.startsWith(before) && service.endsWith(after));
}

const isOf = (finding, member) => finding.program === member.program && coversService(finding.service, member.service);
const isAboutChoice = (finding) => !hasChoice() || members.some((member) => isChosen(member) && isOf(finding, member));
const overlapsView = ({ from, to }) => to >= view.since && from <= view.until;
const leakersInView = () => written.filter((finding) => finding.kind === "leak" && overlapsView(finding)).map(({ program }) => program);

function leadsOn({ program, service, from, to }, id) {
  const isKnown = members.some((member) => member.program === program);
  return html("p", { class: "links" },
    isKnown && link(choosing({ program }), `Show ${program}`, `${id} program`),
    members.some((member) => service !== null && member.service === service) && link(choosing({ service }), `Show ${service}`, `${id} service`),
    link(around(from, to), "Zoom to it", `${id} time`));
}

function folded(title, text, separator) {
  return text && html("details", {}, html("summary", {}, title), html("pre", {}, text.replaceAll(separator, "\n")));
}

const cluesOf = (ending) => [
  ending?.place && html("p", { class: "place" }, `in ${ending.place}`),
  ...(ending?.message ?? []).map((line, index) => html("p", { class: "place" }, index ? line : `last words: ${line}`)),
  folded("Stack", ending?.stack, " | "),
  folded("Standard error", ending?.stderr, "\n"),
];

function card(title, items) {
  return items.length > 0 && html("section", { class: "card bad" }, html("h2", {}, title), items.slice(0, MAX_LISTED).map((item) => item()),
    items.length > MAX_LISTED && html("p", {}, `and ${fmtCount(items.length - MAX_LISTED)} more; narrow the view to see them`));
}

function crashItem(runs, index) {
  const { member, ending, pid, end } = runs.at(-1);
  const times = member.thinned.crashed ? `, at least ${fmtCounted(runs.length, "time")}` : runs.length > 1 ? `, ${fmtCount(runs.length)} times` : "";
  return () => html("div", { class: "finding" },
    html("p", { class: "headline" }, `${member.program}${member.service === null ? "" : ` (${member.service})`}: ${fmtEnding(runs[0])}${times}`),
    cluesOf(ending),
    html("p", { class: "note" }, `${runs.length > 1 ? "last " : ""}PID ${pid} at ${fmtTime(end, { ms: true })}`),
    leadsOn({ ...member, from: end, to: end }, `crash ${index}`));
}

function kernelItem(reports, index) {
  const { message, comm, time } = reports.at(-1);
  return () => html("div", { class: "finding" },
    html("p", { class: "headline" }, `${message}${comm ? `, in ${comm}` : ""}${reports.length > 1 ? `, ${fmtCount(reports.length)} times` : ""}`),
    html("p", { class: "note" }, `${reports.length > 1 ? "last " : ""}at ${fmtTime(time, { ms: true })}`),
    leadsOn({ program: null, service: null, from: time, to: time }, `kernel ${index}`));
}

// Crashes and the kernel's reports are listed anew, so that every one in the time range is shown.
function eventCards(loops) {
  const isInLoop = (run) => loops.some((loop) => isOf(loop, run.member) && run.end >= loop.from - 1e-6 && run.end <= loop.to + 1e-6);
  const crashes = members.filter(isChosen).flatMap((member) => [...groupBy(
    member.runs.crashed.filter((run) => within(run.end, view) && (run.ending?.oom || !isInLoop(run))),
    ({ ending }) => `${ending?.how} ${ending?.place ?? ending?.message}`).values()]).sort((a, b) => b.length - a.length);
  const reports = data.kernel.filter(({ time, comm }) => within(time, view) && (!hasChoice() || members.some((member) => isChosen(member) && comm && member.program.startsWith(comm))));
  const items = crashes.map(crashItem);
  return [
    card("Kernel reports", [...groupBy(reports, ({ message, comm }) => `${message} ${comm}`).values()].map(kernelItem)),
    card("OOM kills", items.filter((_, index) => crashes[index][0].ending?.oom)),
    card(loops.length ? "Other crashes" : "Crashes", items.filter((_, index) => !crashes[index][0].ending?.oom)),
  ].filter(Boolean);
}

// The lives in a crash loop; null if some of them are not listed.
function runsOfLoop(loop) {
  const own = members.filter((member) => isOf(loop, member));
  if (!own.length || own.some((member) => member.thinned.crashed || member.thinned.failed)) return null;
  return own.flatMap(({ runs }) => [...runs.crashed, ...runs.failed])
    .filter(({ end }) => within(end, view) && end >= loop.from && end <= loop.to + 1e-6).length;
}

function drawFindings() {
  const isWhole = !isNarrowed() && !hasChoice();
  const shown = written.filter((finding, index) => {
    const runs = finding.kind === "loop" && isNarrowed() ? runsOfLoop(finding) : null;
    const applies = isWhole || (finding.kind !== "event" && overlapsView(finding) && isAboutChoice(finding) && runs !== 0);
    finding.node.hidden = !applies;
    finding.node.querySelectorAll(".links, .here").forEach((node) => node.remove());
    if (runs) finding.node.append(html("p", { class: "here" }, `${fmtCounted(runs, "run")} of it ended badly in this stretch.`));
    if (applies) finding.node.append(leadsOn(finding, `finding ${index}`));
    return applies;
  });
  for (const node of byId("findings").children) node.hidden = !isWhole && !node.querySelector(".finding:not([hidden])");
  const cards = isWhole ? [] : eventCards(shown.filter(({ kind }) => kind === "loop"));
  const isEmpty = !isWhole && !cards.length && !shown.length;
  byId("events").replaceChildren(...cards, ...(isEmpty ? [html("p", { class: "card headline" },
    `Nothing was found ${hasChoice() ? "for this choice" : ""} ${isNarrowed() ? "in this stretch" : ""}`.replace(/ +/g, " ").trim() + ".")] : []));
}
