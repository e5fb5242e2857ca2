// Shows the screen that the address names.

import { element, fill, focus, showProblem, words } from "./dom.js";
import { openPerson } from "./person.js";
import { addressOf, batchAt, currentPlace, homeOf, redirect, takesAt } from "./places.js";
import { learnScreen } from "./screens/learn.js";
import { peopleScreen } from "./screens/people.js";
import { phrasesScreen } from "./screens/phrases.js";
import { recordScreen } from "./screens/record.js";
import { resultsScreen } from "./screens/results.js";
import { reviewScreen } from "./screens/review.js";
import { talkScreen } from "./screens/talk.js";
import { connect } from "./server.js";
import { ignoreRepeatedPresses } from "./unsteady-hands.js";

const hasProfile = (person) => person.report;
const hasTakes = (person, place) => takesAt(place, person).length > 0;

function hasPrompts(person, place) {
  const batch = batchAt(place, person);
  return !batch || batch.length >= (person.report ? 1 : 2);
}

// Each `build` gets `{ person, place, signal }`. The signal fires when the screen is left. A screen
// that is not open, or no longer, leads to its `next`, or else to where the person picks up.
const SCREENS = new Map([
  ["phrases", { title: "Phrases", build: phrasesScreen, isOpen: () => true }],
  ["record", { title: "Record", build: recordScreen, isOpen: hasPrompts }],
  ["review", { title: "Check", build: reviewScreen, isOpen: hasTakes, next: "record" }],
  ["learn", { title: "Learn", build: learnScreen, isOpen: hasTakes, next: "results" }],
  ["results", { title: "Results", build: resultsScreen, isOpen: hasProfile }],
  ["talk", { title: "Talk", build: talkScreen, isOpen: hasProfile }],
]);
const FIRST_STEPS = ["phrases", "record", "review", "talk"];
const EVERY_DAY = ["talk", "phrases", "results"];

const main = document.querySelector("main");
const nav = document.querySelector("nav");
let shown = new AbortController();

async function show() {
  leave();
  const { signal } = shown;
  const place = currentPlace();
  fill(main, element("p", { className: "waiting", role: "status" }, "One moment…"));
  let person;
  try {
    const screen = place.name && SCREENS.get(place.screen);
    person = screen && (await openPerson(place.name, signal));
    if (signal.aborted) return;
    fill(nav);
    const hadProfile = person && hasProfile(person);
    if (person) person.follow(() => stayOrLeave(screen, person, place, hadProfile));
    if (signal.aborted) return;
    document.title = `${screen?.title ?? "People"} · lipsdk`;
    const contents = await (screen?.build ?? peopleScreen)({ person, place, signal });
    if (signal.aborted) return;
    fill(main, contents);
    scrollTo(0, 0);
    focus(main.querySelector("[data-first-focus]") ?? main.querySelector("h1") ?? main);
  } catch (error) {
    if (signal.aborted) return;
    showProblem(error);
    if (!person) fill(nav);
    fill(main, element("a", { href: "#" }, "Back to the list of people"));
  }
}

function leave() {
  shown.abort();
  shown = new AbortController();
  showProblem(null);
}

function stayOrLeave(screen, person, place, hadProfile) {
  const isDeleted = hadProfile && !hasProfile(person);
  if (!isDeleted && screen.isOpen(person, place)) return fill(nav, links(person, place));
  leave();
  if (!person.report && !person.drafts.length) redirect({ gone: person.name });
  else redirect(screen.next ? { ...place, screen: screen.next } : homeOf(person));
}

function links(person, place) {
  const item = (screen) => {
    const { title, isOpen } = SCREENS.get(screen);
    const ariaCurrent = screen === place.screen ? "page" : null;
    const href = addressOf({ screen, name: person.name });
    const link = { ariaCurrent, ...(isOpen(person, {}) && { href }) };
    return element("li", {}, element("a", link, title));
  };
  return [
    person.report
      ? element("ul", {}, EVERY_DAY.map(item))
      : element("ol", {}, FIRST_STEPS.map(item)),
    element(
      "a",
      { className: "who", href: "#" },
      words(person.name),
      element("small", {}, "Change"),
    ),
  ];
}

ignoreRepeatedPresses();
addEventListener("hashchange", show);
// Without the server the screen stays, so messages can still be read and phrases tapped.
connect(show, leave);
