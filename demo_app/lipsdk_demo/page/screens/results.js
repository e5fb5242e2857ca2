// How far a profile can be relied on.

import { learningCurve } from "../curve.js";
import { box, button, element, fill, note, plural, quoted } from "../dom.js";
import { go, moreTakesOf } from "../places.js";

const HIGH_ERROR = 0.25;
const PAIRS_SHOWN = 5;

export function resultsScreen({ person }) {
  const screen = box("stack");
  person.follow(() => fill(screen, heading(person), lookAlikes(person), learning(person.report)));
  return screen;
}

function heading({ name, report }) {
  const isShaky = report.error_after > HIGH_ERROR;
  const video = plural(Math.round(report.video_s), "second");
  return box(
    "row",
    box(
      "lead",
      element("h1", {}, isShaky ? "Some phrases were misread" : "Ready to talk"),
      note(`Learned from ${plural(report.clips, "take")}, ${video} of video.`),
    ),
    button("Start talking", () => go({ screen: "talk", name }), { className: "primary" }),
  );
}

function lookAlikes(person) {
  const row = (pair) =>
    element(
      "li",
      {},
      box("grow", quoted(pair[0]), " and ", quoted(pair[1])),
      button("Add a take of each", () => go(moreTakesOf(person, pair))),
    );
  const pairs = person.report.look_alikes.slice(0, PAIRS_SHOWN);
  return (
    pairs.length > 0 &&
    box(
      "card caution",
      element("h2", {}, "These look alike on the lips"),
      note("Another take often helps. If it does not, replace one with different words."),
      element("ul", { className: "list" }, pairs.map(row)),
    )
  );
}

/** Own phrases may be learned in no steps, and then there is no before and no curve. */
function learning({ losses, error_before: before, error_after: after }) {
  const curve = learningCurve();
  if (losses.length) curve.draw(losses);
  const scores =
    after === null
      ? note("There were too few takes to keep some back for a check.")
      : [
          losses.length > 0 && score("Before learning", before, "before"),
          score("After learning", after, "after"),
          note("Checked on takes that were kept back from learning. Everyday use can be harder."),
        ];
  return box(
    "halves",
    box("card stack", element("h2", {}, "Read correctly"), scores),
    losses.length > 0 && box("card", curve.figure),
  );
}

function score(title, error, className) {
  const value = Math.max(1 - error, 0);
  return box(
    `score ${className}`,
    element("span", {}, title),
    element("strong", {}, `${Math.round(100 * value)}%`),
    element("progress", { value, ariaHidden: "true" }),
  );
}
