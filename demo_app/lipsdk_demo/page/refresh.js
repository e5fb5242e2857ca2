// A few takes on a new day, for when the reader has fallen behind.

import { button } from "./dom.js";
import { go, moreTakesOf } from "./places.js";

export function refreshButton(person) {
  return button("Refresh for today", () => go(moreTakesOf(person, person.phrases)));
}
