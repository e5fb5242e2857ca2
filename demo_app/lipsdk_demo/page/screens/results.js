// How far a profile can be relied on, phrase by phrase.

import { learningCurve } from "../curve.js";
import { box, button, element, fill, note, plural, quoted, words } from "../dom.js";
import { textsOf } from "../person.js";
import { go, moreTakesOf } from "../places.js";
import { takeLists } from "../takes.js";
import { undoBar } from "../undo.js";

const DOUBTFUL = "Watch the marked take, then say what it is or delete it.";

export function resultsScreen({ person }) {
  const screen = box("stack");
  const undo = undoBar(person);
  const takesOf = takeLists(person, undo.offer);
  const record = (texts) => go(moreTakesOf(person, texts));

  function troubledRow(phrase) {
    const { text, advice, doubtful, confused_with: rivals = [] } = phrase;
    return element(
      "li",
      {},
      box(
        "lead",
        tally(phrase),
        rivals.map((rival) => note("Taken for ", quoted(rival), ".")),
        note(doubtful ? DOUBTFUL : advice),
      ),
      !doubtful &&
        button("Add a take", () => record([text]), { ariaLabel: `Add a take of ${text}` }),
      takesOf(text),
    );
  }

  person.follow(() => {
    const troubled = troubledPhrases(person);
    const sound = person.verdict.phrases.filter(({ advice }) => !advice);
    const soundRow = (phrase) => element("li", {}, tally(phrase));
    const weak = textsOf(troubled.filter(({ doubtful }) => !doubtful));
    const recordAll = weak.length > 1 && button("Add a take of each", () => record(weak));
    fill(
      screen,
      heading(person, troubled.length),
      group("Needs a look", troubled.map(troubledRow), "caution", recordAll),
      group("Understood", sound.map(soundRow), "sound"),
      person.report.paddings_kept && person.report.losses.length > 0 && learning(person.report),
    );
  });
  return [screen, undo.bar];
}

/** A profile of the model's vocabulary has no verdict by phrase, but can have doubtful takes. */
function troubledPhrases({ verdict, takes }) {
  if (verdict.phrases.length) return verdict.phrases.filter(({ advice }) => advice);
  const texts = textsOf(takes.filter(({ doubtful }) => doubtful));
  return texts.map((text) => ({ text, doubtful: true }));
}

function heading({ name, report, verdict }, troubled) {
  const title = troubled ? `Ready, but check ${plural(troubled, "phrase")}` : "Ready to talk";
  const video = plural(Math.round(report.video_s), "second");
  return box(
    "row",
    box(
      "lead",
      element("h1", {}, verdict.ready ? title : "Not ready yet"),
      element("p", {}, verdict.summary),
      note(`From ${plural(report.clips, "take")}, ${video} of video. Another day can be harder.`),
    ),
    button("Start talking", () => go({ screen: "talk", name }), {
      className: verdict.ready ? "primary" : "",
    }),
  );
}

function group(title, rows, className, action) {
  return (
    rows.length > 0 &&
    element(
      "section",
      { className: `card verdicts ${className}`, ariaLabel: title },
      box("row", element("h2", { className: "grow" }, title), action),
      element("ul", { className: "list" }, rows),
    )
  );
}

function tally({ text, shown_as: readings = [] }) {
  const understood = readings.filter((reading) => reading === text).length;
  const count = `${understood} of ${plural(readings.length, "take")} understood`;
  return box("tally", words(text), readings.length > 0 && element("small", {}, count));
}

/** Own phrases are usually learned in no steps, and then there is none of this. */
function learning({ losses, error_before: before, error_after: after }) {
  const curve = learningCurve();
  curve.draw(losses);
  return box(
    "halves",
    after !== null &&
      box(
        "card stack",
        element("h2", {}, "Best guess right"),
        score("Before learning", before, "before"),
        score("After learning", after, "after"),
        note("Checked on takes that were kept back from learning."),
      ),
    box("card", curve.figure),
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
