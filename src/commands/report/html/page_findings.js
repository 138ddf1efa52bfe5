/*
 * Narrows the findings, which html.c wrote for the whole recording, to the view. What each belongs
 * to is in its data attributes, from belonging.c:
 *   program, service  whose it is; with `everyones`, no choice hides it
 *   spans, least      when it held, and how many seconds of that a range must have
 *   leastRuns         how many of its bad runs a range must have
 *   covers            the time in which it tells of its program's crashes
 *   ofRuns            it is a count of crashes, which is made anew from the runs in view
 *   spare             there was no room for it in the whole view
 */
const MAX_LISTED = 30;
const HAIR = 1e-6;

const readSpans = (text = "") => text.split(" ").filter(Boolean).map((span) => span.split(",").map(Number));

const written = [...document.querySelectorAll(".finding")].map((node) => {
  const { title, program = null, service = null, from, to, least, leastRuns, spans, covers } = node.dataset;
  return {
    node, title, program, service, from: +from, to: +to, least: +least, leastRuns: +(leastRuns ?? 0), spans: readSpans(spans), covers: readSpans(covers)[0],
    isEveryones: "everyones" in node.dataset, isOfRuns: "ofRuns" in node.dataset, isSpare: "spare" in node.dataset,
  };
});
const loops = written.filter(({ leastRuns }) => leastRuns);

// A finding's service can stand for many, as "docker:*" does.
function coversService(name, service) {
  const [before, after] = name?.split("*") ?? [];
  return name === service || (after !== undefined && service !== null && service.startsWith(before) && service.endsWith(after));
}

const isOf = (finding, member) => finding.program === member.program && coversService(finding.service, member.service);
const covers = (finding, run) => isOf(finding, run.member) && run.end >= finding.covers?.[0] - HAIR && run.end <= finding.covers[1] + HAIR;
const isAboutChoice = (finding) => finding.isEveryones || !hasChoice() || members.some((member) => isChosen(member) && isOf(finding, member));
const leakersInView = () => written.filter((finding) => finding.node.dataset.charts.startsWith("Leaks") && spansInView(finding).length).map(({ program }) => program);

function spansInView({ spans, least }) {
  const [since, until] = [view.since > whole.since ? view.since : -Infinity, view.until < whole.until ? view.until : Infinity];
  return spans.map(([from, to]) => [Math.max(from, since), Math.min(to, until)])
    .filter(([from, to], index) => to - from >= Math.min(least, spans[index][1] - spans[index][0]));
}

// Each link names its finding, so that the view it leads to begins with that.
function leadsOn({ title, program, service, from, to }, id) {
  const about = `${title}|${to}|${program ?? ""}`;
  const isKnown = members.some((member) => member.program === program);
  return html("p", { class: "links" },
    isKnown && link({ ...choosing({ program }), about }, `Show ${program}`, `${id} program`),
    members.some((member) => service !== null && member.service === service) && link({ ...choosing({ service }), about }, `Show ${service}`, `${id} service`),
    link({ ...around(from, to), about }, "Zoom to it", `${id} time`));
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
  const title = ending?.oom ? "OOM kills" : "Other crashes";
  const times = member.thinned.crashed ? `, at least ${fmtCounted(runs.length, "time")}` : runs.length > 1 ? `, ${fmtCount(runs.length)} times` : "";
  return () => html("div", { class: "finding", "data-title": title, "data-program": member.program, "data-from": runs[0].end, "data-to": end },
    html("p", { class: "headline" }, `${member.program}${member.service === null ? "" : ` (${member.service})`}: ${fmtEnding(runs[0])}${times}`),
    cluesOf(ending),
    html("p", { class: "note" }, `${runs.length > 1 ? "last " : ""}PID ${pid} at ${fmtTime(end, { ms: true })}`),
    leadsOn({ ...member, title, from: end, to: end }, `crash ${index}`));
}

// The crashes in view that no finding on show tells of. Those that a link led to come first.
function crashCards(shown) {
  const tellers = shown.filter((finding) => finding.covers);
  const isTold = (run) => tellers.some((finding) => covers(finding, run) && !(finding.leastRuns && run.ending?.outweighsLoop));
  const isWanted = (runs) => +isAbout({ program: runs[0].member.program, from: runs[0].end, to: runs.at(-1).end });
  const crashes = members.filter(isChosen).flatMap((member) => [...groupBy(
    member.runs.crashed.filter((run) => within(run.end, view) && !isTold(run)),
    ({ ending }) => `${ending?.how} ${ending?.place ?? ending?.message}`).values()]).sort((a, b) => isWanted(b) - isWanted(a) || b.length - a.length);
  const items = crashes.map(crashItem);
  return [
    card("OOM kills", items.filter((_, index) => crashes[index][0].ending?.oom)),
    card(tellers.some(({ leastRuns }) => leastRuns) ? "Other crashes" : "Crashes", items.filter((_, index) => !crashes[index][0].ending?.oom)),
  ].filter(Boolean);
}

// How many of a loop's bad runs are in view; null if some of them are not listed.
function runsOfLoop(loop) {
  const own = members.filter((member) => isOf(loop, member));
  if (!own.length || own.some((member) => member.thinned.crashed || member.thinned.failed)) return null;
  return own.flatMap(({ runs }) => [...runs.crashed, ...runs.failed]).filter((run) => within(run.end, view) && covers(loop, run)).length;
}

// Its text is of the whole recording, so this says which part of it is in view.
function partInView(finding, spans, runs) {
  if (runs) return `${fmtCounted(runs, "run")} of it ended badly in this stretch.`;
  if (finding.spans.length < 2) return null;
  const [from, to] = spans.at(-1);
  const when = to > from ? `from ${fmtTime(from)} to ${fmtTime(to)}` : `at ${fmtTime(to, { ms: true })}`;
  return `In this stretch: ${spans.length > 1 ? `${fmtCount(spans.length)} times, last ` : ""}${when}.`;
}

// Returns whether it is shown.
function narrowFinding(finding, index) {
  const { node, leastRuns, spans: all } = finding;
  const spans = spansInView(finding);
  const isCut = spans.length && (spans[0][0] > all[0][0] || spans.at(-1)[1] < all.at(-1)[1]);
  const runs = leastRuns && spans.length && isNarrowed() ? runsOfLoop(finding) : null;
  const applies = !isNarrowed() && !hasChoice() ? !finding.isSpare
    : !finding.isOfRuns && spans.length > 0 && isAboutChoice(finding) && !(isCut && runs !== null && runs < leastRuns);
  const part = applies && isNarrowed() && partInView(finding, spans, runs);
  const [from, to] = all.length > 1 && isCut ? spans.at(-1) : [finding.from, finding.to];
  node.hidden = !applies;
  node.querySelectorAll(".links, .here").forEach((old) => old.remove());
  if (part) node.append(html("p", { class: "here" }, part));
  if (applies) node.append(leadsOn({ ...finding, from, to }, `finding ${index}`));
  return applies;
}

function isAbout({ program, from, to }) {
  const [, time, ...name] = view.about?.split("|") ?? [];
  return name.join("|") === (program ?? "") && +time >= from - HAIR && +time <= to + HAIR;
}

// Moves the finding that a link led to right above the charts. Returns the titles of its own.
function drawAbout() {
  const node = [...document.querySelectorAll("#findings .finding:not([hidden]), #events .finding")].find(({ dataset }) => {
    const spans = dataset.spans ? readSpans(dataset.spans) : [[+dataset.from, +dataset.to]];
    return view.about?.startsWith(`${dataset.title}|`) && spans.some(([from, to]) => isAbout({ program: dataset.program, from, to }));
  });
  if (!node) return [];
  const section = node.closest("section");
  byId("about").append(html("section", { class: section.className }, section.firstElementChild.cloneNode(true), node.cloneNode(true)));
  node.hidden = true;
  section.hidden = !section.querySelector(".finding:not([hidden])");
  return node.dataset.charts?.split("|") ?? [];
}

// Returns as drawAbout() does.
function drawFindings() {
  const isWhole = !isNarrowed() && !hasChoice();
  const shown = written.filter(narrowFinding);
  const cards = isWhole ? [] : crashCards(shown);
  const isEmpty = !isWhole && !cards.length && !shown.length;
  for (const node of byId("findings").children) node.hidden = !isWhole && !node.querySelector(".finding:not([hidden])");
  byId("events").replaceChildren(...cards, ...(isEmpty ? [html("p", { class: "card headline" },
    `Nothing was found ${hasChoice() ? "for this choice" : ""} ${isNarrowed() ? "in this stretch" : ""}`.replace(/ +/g, " ").trim() + ".")] : []));
  byId("about").replaceChildren();
  return drawAbout();
}
