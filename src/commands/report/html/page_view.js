// What is being shown. It lives in the URL's fragment, so it can be sent on, and Back undoes a step.
const MIN_STRETCH = 0.01;
const CHOICES = ["program", "service", "line"];

function clampStretch(since, until) {
  const length = Math.min(Math.max(until - since, MIN_STRETCH), whole.until);
  const from = Math.min(Math.max(since, 0), whole.until - length);
  return { since: from, until: from + length > whole.until - 1e-6 ? whole.until : from + length };
}

// Throws an Error that says what is wrong with the time.
function findOneTime(text) {
  const times = findTimes(text);
  if (!times) throw Error(`“${text}” is not a time like 03:12, 03:12:07, 2026-12-25 03:12, +90s or -10m.`);
  if (!times.length) throw Error(`${text} is outside the recording, which spans ${fullTime(0).slice(0, 19)} to ${fullTime(whole.until).slice(0, 19)}.`);
  if (times.length > 1) throw Error(`${text} occurs more than once: give the date, or write ${times.slice(0, 2).map((time) => `+${Math.round(Math.max(time, 0))}s`).join(" or ")}.`);
  return Math.max(times[0], 0);
}

function checkStretch([since, until]) {
  if (until <= since) throw Error("The stretch must end after it begins.");
  return { since, until };
}

// A + in a time is a sign, and not a space as elsewhere in a URL. A plain number is seconds from the start.
function timeInFragment(key) {
  const text = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get(key)?.replace(/(?<=^\d{4}-\d\d-\d\d)\+|\+(?=[+-])/g, " ");
  if (!text) return whole[key];
  if (!/^\d+(\.\d+)?$/.test(text)) return findOneTime(text);
  return key === "until" ? Math.min(+text, whole.until) : findOneTime(`+${text}s`);
}

function readView() {
  const given = new URLSearchParams(location.hash.slice(1));
  const rest = Object.fromEntries([...CHOICES, "sort", "about"].map((key) => [key, given.get(key)]));
  try {
    const { since, until } = given.has("since") || given.has("until") ? checkStretch(["since", "until"].map(timeInFragment)) : whole;
    return { ...clampStretch(since, until), ...rest, problem: "" };
  } catch (error) {
    return { ...whole, ...rest, problem: `${error.message} All of it is shown.` };
  }
}

let view = readView();
const isNarrowed = () => view.since > whole.since || view.until < whole.until;
const hasChoice = () => CHOICES.some((key) => view[key] !== null);
const isChosen = (member) => CHOICES.every((key) => view[key] === null || view[key] === member[key]);

function fragmentFor(changes) {
  const next = { ...view, about: null, ...changes };
  const given = new URLSearchParams();
  const { since, until } = clampStretch(next.since, next.until);
  if (since > whole.since) given.set("since", +since.toFixed(6));
  if (until < whole.until) given.set("until", +until.toFixed(6));
  for (const key of [...CHOICES, "sort", "about"]) if (next[key] !== null) given.set(key, next[key]);
  return `#${given}`;
}

// Setting location.hash would scroll to the top when the fragment is empty. What is left here is kept for Back.
function goTo(fragment) {
  if (fragment === (location.hash || "#") && !view.about) return;
  history.replaceState({ scroll: scrollY, focused: document.activeElement?.dataset?.id, runsShown }, "");
  history.pushState(null, "", fragment);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

const go = (changes) => goTo(fragmentFor(changes));

const choosing = (choice) => ({ program: null, service: null, line: null, ...choice });
const around = (from, to = from) => clampStretch(from - 15, to + 15);

// A link's `id` lets the keyboard's focus return to it when the page is redrawn.
const link = (changes, text, id = null) => html("a", { href: fragmentFor(changes), "data-id": id }, text);
const linkToService = (service, where) => link(choosing({ service }), service, `${where} ${service}`);

function zoom(factor, middle = (view.since + view.until) / 2) {
  const half = ((view.until - view.since) * factor) / 2;
  go({ since: middle - half, until: middle + half });
}

function pan(direction) {
  const step = ((view.until - view.since) * direction) / 2;
  go({ since: view.since + step, until: view.until + step });
}

function typedTime(key) {
  const input = byId(key);
  const text = input.value.trim();
  if (!text) return whole[key];
  return text === input.dataset.shown ? view[key] : findOneTime(text);
}

function takeTypedTimes(event) {
  event.preventDefault();
  try {
    const stretch = checkStretch(["since", "until"].map(typedTime));
    byId("problem").textContent = "";
    go(stretch);
  } catch (error) {
    byId("problem").textContent = error.message;
  }
}

function makeControls() {
  const button = (text, click) => html("button", { type: "button", click }, text);
  const field = (key, label) => html("label", {}, label, html("input", { id: key, autocomplete: "off", spellcheck: "false" }));
  const choices = ["program", "service"].map((key) => html("optgroup", { label: `${key[0].toUpperCase()}${key.slice(1)}s` },
    [...new Set(members.map((member) => member[key]))].filter((name) => name !== null).sort()
      .map((name) => html("option", { value: `${key} ${name}` }, name))));
  const change = ({ target: { value } }) => go(choosing(value && { [value.slice(0, 7)]: value.slice(8) }));
  byId("controls").append(
    html("form", { submit: takeTypedTimes }, field("since", "From "), field("until", "to "), html("button", {}, "Show")),
    html("div", {}, button("Zoom in", () => zoom(1 / 3)), button("Zoom out", () => zoom(3)),
      button("Earlier", () => pan(-1)), button("Later", () => pan(1)), button("Whole recording", () => go(whole))),
    html("label", {}, "Only ", html("select", { id: "choice", change }, html("option", { value: "" }, "(all programs)"), choices)),
    html("p", { id: "problem", role: "alert" }));
}

function drawControls() {
  const ms = view.until - view.since < 60;
  for (const key of ["since", "until"]) {
    const text = fullTime(view[key]).slice(whole.until >= 86000 ? 0 : 11, ms ? 23 : 19);
    byId(key).value = byId(key).dataset.shown = text;
    byId(key).size = text.length;
  }
  const key = ["program", "service"].find((one) => view[one] !== null);
  byId("choice").value = key ? `${key} ${view[key]}` : "";
  byId("problem").textContent = view.problem;
}
