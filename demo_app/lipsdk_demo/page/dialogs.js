// Questions that must be answered before going on. Escape cancels each.

import { box, button, element, entryForm, fill, focus, note, words } from "./dom.js";

export function ask(title, contents) {
  return new Promise((resolve) => {
    const dialog = element("dialog", { ariaLabel: title });
    const answer = (value) => {
      resolve(value);
      dialog.close();
    };
    dialog.onclose = () => {
      resolve(null);
      dialog.remove();
    };
    const heading = element("h2", {}, title);
    document.querySelector("main").append(fill(dialog, heading, contents(answer)));
    dialog.showModal();
    // On a button, a second press of Enter would answer the question unread.
    focus(heading);
  });
}

export function confirmLoss(title, subject, consequence, verb) {
  return ask(title, (answer) => [
    subject && element("p", { className: "subject" }, words(subject)),
    note(consequence),
    box(
      "row",
      button("Keep", () => answer(false)),
      button(verb, () => answer(true), { className: "danger" }),
    ),
  ]);
}

export function askForText(title, label, verb, suggestion) {
  return ask(title, (answer) => [
    entryForm(label, verb, answer, suggestion),
    box(
      "row",
      button("Cancel", () => answer(null)),
    ),
  ]);
}
