// A few takes on a new day, for when the reader has fallen behind.

import { ask } from "./dialogs.js";
import { box, button, note } from "./dom.js";
import { go, moreTakesOf } from "./places.js";
import { request } from "./server.js";

export async function beginRefresh(person) {
  const phrases = await choosePhrases(person);
  if (phrases) go({ ...moreTakesOf(person, phrases), refresh: "yes" });
}

async function choosePhrases({ name, phrases: all }) {
  const { phrases: few } = await request("PlanRefresh", { name });
  if (few.length === all.length) return all;
  return ask("How many phrases?", (answer) => [
    note("Each is mouthed once. A few help with all the others, and every phrase helps most."),
    box(
      "row",
      button(`Just ${few.length}`, () => answer(few), { className: "primary" }),
      button(`All ${all.length}`, () => answer(all)),
      button("Cancel", () => answer(null)),
    ),
  ]);
}
