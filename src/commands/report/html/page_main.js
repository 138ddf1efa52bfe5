// Draws the view, now and whenever it changes.
let programsInView = [];

function drawCharts() {
  const axis = timeAxis();
  const range = slotsTouching(view);
  hideTip();
  byId("charts").replaceChildren(
    ...(programsInView.length ? [lanesChart(axis, range, programsInView), ...programCharts(axis, range, programsInView, leakersInView())] : []));
  byId("machine").replaceChildren(...machineCharts(axis, range), ...resourceCharts(axis, range));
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
  drawFindings();
  drawCharts();
  if (hasChoice()) drawRuns();
  else byId("runs").replaceChildren();
  if (table) drawTable(programsInView);
}

// The charts stay where they were on the screen, unless there is a new choice to be read from the top.
function follow() {
  const top = byId("charts").getBoundingClientRect().top;
  const focused = document.activeElement?.dataset?.id;
  const before = view;
  view = readView();
  draw();
  const choiceChanged = CHOICES.some((key) => view[key] !== before[key]);
  const again = [...document.querySelectorAll("[data-id]")].find((node) => node.dataset.id === focused);
  if (choiceChanged) scrollTo(0, 0);
  else if (top < innerHeight) scrollBy(0, byId("charts").getBoundingClientRect().top - top);
  if (focused !== undefined) (again && !choiceChanged ? again : byId("showing").hidden ? byId("since") : byId("showing")).focus({ preventScroll: true });
}

if (slots.length) {
  let width = innerWidth;
  history.scrollRestoration = "manual";
  byId("keys").hidden = false;
  makeControls();
  draw();
  addEventListener("hashchange", follow);
  addEventListener("resize", () => {
    if (innerWidth !== width) drawCharts();
    width = innerWidth;
  });
}
