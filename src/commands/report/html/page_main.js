// Draws the view, now and whenever it changes.
let programsInView = [];
let leadingCharts = []; // titles: the first of them that there is goes on top

function drawCharts() {
  const axis = timeAxis();
  const range = slotsTouching(view);
  hideTip();
  byId("charts").replaceChildren(
    ...(programsInView.length ? [lanesChart(axis, range, programsInView), ...programCharts(axis, range, programsInView, leakersInView())] : []));
  byId("machine").replaceChildren(...machineCharts(axis, range), ...resourceCharts(axis, range));
  const figures = [...document.querySelectorAll("figure")];
  const leading = leadingCharts.map((title) => figures.find((one) => one.firstChild.firstChild.data === title)).find(Boolean);
  if (leading) byId("charts").prepend(leading);
}

function drawChoice() {
  const names = CHOICES.map((key) => view[key]).filter((name) => name !== null);
  const services = [...new Set(members.filter(isChosen).map(({ service }) => service))].filter((name) => name !== null && name !== view.service);
  const stretch = `${fmtTime(view.since)} to ${fmtTime(view.until)}`;
  const { first, end } = slotsTouching(view);
  const step = highest(slots.slice(first, end).filter((slot) => slot.merged).map((slot) => slot.length));
  byId("showing").hidden = !isNarrowed() && !hasChoice();
  byId("showing").replaceChildren(
    html("p", { class: "headline" }, `Showing ${[...names, ...(isNarrowed() ? [`${stretch} (${fmtDuration((view.until - view.since) * 1e6)})`] : [])].join(", ")}`),
    ...(isNarrowed() && step ? [html("p", { class: "note" }, `Away from crashes, the charts have steps of up to ${fmtDuration(step * 1e6)} here, each at its highest.`)] : []),
    html("p", { class: "links" }, hasChoice() && link(choosing({}), "Show all programs", "all"), isNarrowed() && link(whole, "Show the whole recording", "whole"),
      hasChoice() && services.slice(0, 8).map((service) => link(choosing({ service }), `Show ${service}`, `showing ${service}`))));
}

function draw() {
  programsInView = groupsInView("program");
  drawControls();
  drawChoice();
  leadingCharts = drawFindings();
  drawCharts();
  if (hasChoice()) drawRuns();
  else byId("runs").replaceChildren();
  if (table) drawTable(programsInView);
}

const withId = (id) => [...document.querySelectorAll("[data-id]")].find((node) => node.dataset.id === id && node.getClientRects().length);
const topOf = (node) => node.getBoundingClientRect().top;
const isOnScreen = (node) => topOf(node) < innerHeight && node.getBoundingClientRect().bottom > 0;

// Returns whether a link has led to a finding.
function showAbout() {
  if (!byId("about").firstChild) return false;
  scrollBy(0, topOf(byId("about")) - byId("controls").offsetHeight * (getComputedStyle(byId("controls")).position === "sticky"));
  byId("about").focus({ preventScroll: true });
  return true;
}

// What had the focus, or else the charts, stay where they were on the screen. A new choice is read from the top.
function follow() {
  const before = view;
  const left = history.state; // of a view that Back returns to
  const focused = left ? left.focused : document.activeElement?.dataset?.id;
  const anchor = () => withId(focused) ?? byId("charts");
  const top = isOnScreen(anchor()) || topOf(anchor()) < 0 ? topOf(anchor()) : null;
  view = readView();
  const choiceChanged = CHOICES.some((key) => view[key] !== before[key]);
  runsShown = left?.runsShown ?? (choiceChanged ? RUNS_AT_ONCE : runsShown);
  draw();
  if (left) scrollTo(0, left.scroll);
  else if (showAbout()) return;
  else if (choiceChanged) scrollTo(0, 0);
  else if (top !== null) scrollBy(0, topOf(anchor()) - top);
  if (focused === undefined) return;
  (((left || !choiceChanged) && withId(focused)) || byId(byId("showing").hidden ? "since" : "showing")).focus({ preventScroll: true });
}

function followLink(event) {
  const fragment = event.target.closest("a")?.getAttribute("href");
  if (!fragment || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  goTo(fragment);
}

if (slots.length) {
  let width = innerWidth;
  history.scrollRestoration = "manual";
  byId("keys").hidden = false;
  makeControls();
  draw();
  showAbout();
  addEventListener("click", followLink);
  addEventListener("hashchange", follow);
  addEventListener("resize", () => {
    if (innerWidth !== width) drawCharts();
    width = innerWidth;
  });
}
