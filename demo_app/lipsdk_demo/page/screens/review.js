// A look at the new takes, before anything is learned from them.

import { box, button, element, fill, note, plural, words } from "../dom.js";
import { textsOf } from "../person.js";
import { batchAt, redirect, takesAt } from "../places.js";
import { takeLists } from "../takes.js";

/** Fewer leave no take to check a new phrase on. */
export const MIN_TAKES = 2;

export function reviewScreen({ person, place }) {
  const takesOf = takeLists(person);
  const list = element("ul", { className: "list phrases columns" });
  const step = (screen) => () => redirect({ ...place, screen });
  const learn = button("Learn from these takes", step("learn"), { className: "primary" });
  const record = button("Record what is missing", step("record"));

  person.follow(() => {
    const takes = takesAt(place, person);
    const texts = batchAt(place, person) ?? textsOf(takes);
    const count = (text) => takes.filter((take) => take.text === text).length;
    const lacking = (text) => (person.drafts.includes(text) ? MIN_TAKES - count(text) : 0);
    const row = (text) =>
      element(
        "li",
        {},
        box(
          "grow",
          words(text),
          lacking(text) > 0 && element("small", {}, `Needs ${plural(lacking(text), "more take")}`),
        ),
        takesOf(text, takes),
      );
    fill(list, texts.map(row));
    learn.disabled = texts.some((text) => lacking(text) > 0);
    record.hidden = !place.prompts && !learn.disabled && new Set(texts.map(count)).size === 1;
  });

  return box(
    "stack",
    box(
      "row",
      box(
        "lead",
        element("h1", {}, "Check the takes"),
        note("Tap a take to watch it. Delete any in which something else was mouthed."),
      ),
      box("row", record, learn),
    ),
    box("card", list),
  );
}
