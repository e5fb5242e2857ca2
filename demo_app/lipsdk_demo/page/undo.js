// The offer to take back a change to a profile. It lasts until the next change, from anywhere.

import { box, button, element, fill } from "./dom.js";

export function undoBar(person) {
  const bar = element("div", { className: "undo", role: "status" });
  person.follow(() => fill(bar));

  function offer(...whatHappened) {
    const { revision } = person;
    fill(
      bar,
      box("grow", whatHappened),
      button("Undo", () => person.edit("Undo", { revision })),
    );
  }

  return { bar, offer };
}
