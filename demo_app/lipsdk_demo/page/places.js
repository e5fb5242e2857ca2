// The address holds the screen and the person, so that a reload comes back to the same place.

import { textsOf, unlearnedTakes } from "./person.js";

export function currentPlace() {
  return { screen: "people", ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
}

export function addressOf(place) {
  return `#${new URLSearchParams(place)}`;
}

export function go(place) {
  location.assign(addressOf(place));
}

/** Go on, leaving nothing behind for the Back button. */
export function redirect(place) {
  location.replace(addressOf(place));
}

export function showAgain() {
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/** Where a person picks up. */
export function homeOf(person) {
  if (person.report) return { screen: "talk", name: person.name };
  return unlearnedTakes(person).length
    ? unfinishedOf(person)
    : { screen: "phrases", name: person.name };
}

/** Where recording goes on. */
export function unfinishedOf(person) {
  const { name, drafts, phrases } = person;
  if (person.reads_vocabulary) return { screen: "record", name, prompts: "model" };
  if (!drafts.length) return moreTakesOf(person, textsOf(unlearnedTakes(person)));
  return { screen: phrases.length + drafts.length > 1 ? "record" : "phrases", name };
}

/** Where these known phrases get one more take each. */
export function moreTakesOf({ name }, phrases) {
  return { screen: "record", name, more: JSON.stringify(phrases) };
}

/** The phrases that are being recorded at a place, or `null` for the model's prompts. */
export function batchAt(place, person) {
  if (place.prompts) return null;
  if (!place.more) return person.drafts;
  return JSON.parse(place.more).filter((phrase) => person.phrases.includes(phrase));
}

/** The takes that are waiting to be learned there. */
export function takesAt(place, person) {
  const batch = batchAt(place, person);
  return unlearnedTakes(person).filter(({ text }) => batch?.includes(text) ?? true);
}
