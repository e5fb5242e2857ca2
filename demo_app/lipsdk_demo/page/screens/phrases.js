// A person's phrases and takes: those that are learned, and those still to be recorded.

import { backupLink } from "../backups.js";
import { confirmLoss } from "../dialogs.js";
import {
  box,
  button,
  element,
  entryForm,
  fill,
  liveText,
  note,
  plural,
  quietButton,
  quoted,
  setText,
  words,
} from "../dom.js";
import { textsOf, unlearnedTakes } from "../person.js";
import { addressOf, go, moreTakesOf, unfinishedOf } from "../places.js";
import { beginRefresh } from "../refresh.js";
import { request } from "../server.js";
import { takeLists } from "../takes.js";
import { undoBar } from "../undo.js";

const MIN_PHRASES = 2;

export async function phrasesScreen({ person, place }) {
  const { everyday, is_starter: isStarter } = await request("Welcome");
  const { name } = person;
  const undo = undoBar(person);
  const takesOf = takeLists(person, undo.offer);
  const add = (...phrases) => person.edit("AddDrafts", { phrases });
  const title = element("h1");
  const about = note();
  const form = entryForm("Add a phrase", "Add", add);
  const list = element("ul", { className: "list phrases" });
  const summary = liveText("note");
  const starters = box("stack tight");
  const upkeep = box("stack tight upkeep");
  const record = button("", begin, { className: "primary" });
  const modelPrompts = button("Record the model’s own prompts", () =>
    go({ screen: "record", name, prompts: "model" }),
  );

  async function begin() {
    // A phrase that is typed but not yet added would be lost without a word.
    const typed = form.elements[0].value.trim();
    if (typed) await add(typed);
    go(unfinishedOf(person));
  }

  function show() {
    const { report, drafts, phrases, reads_vocabulary: readsVocabulary } = person;
    const lacking = report ? 0 : MIN_PHRASES - drafts.length;
    setText(title, report ? "Your phrases" : "What do you want to say?");
    setText(
      about,
      readsVocabulary
        ? "This profile reads the model’s own vocabulary. For phrases of your own, add a new person."
        : "Any language will do. Phrases of a few words are easier to tell apart than single words.",
    );
    fill(list, (readsVocabulary ? textsOf(person.takes) : [...drafts, ...phrases]).map(row));
    fill(starters, !report && !readsVocabulary && suggestions());
    starters.hidden = Boolean(report);
    fill(upkeep, report && chores());
    form.hidden = readsVocabulary;
    modelPrompts.hidden = !readsVocabulary && (isStarter || Boolean(report) || drafts.length > 0);
    setText(record, report && drafts.length ? "Record the new phrases" : "Go on to recording");
    record.hidden = readsVocabulary || (report && !drafts.length && !unlearnedTakes(person).length);
    record.disabled = lacking > 0;
    if (lacking > 0) setText(summary, `Add at least ${plural(lacking, "more phrase")}.`);
    else setText(summary, drafts.length ? `${plural(drafts.length, "phrase")} to record.` : "");
    summary.hidden = readsVocabulary;
  }

  function row(text) {
    const isKnown = person.phrases.includes(text);
    const waiting = unlearnedTakes(person).filter((take) => take.text === text).length;
    const detail = isKnown
      ? waiting > 0 && `${plural(waiting, "take")} not learned yet`
      : person.report && !person.reads_vocabulary && "Not learned yet";
    const addTake = () => go(moreTakesOf(person, [text]));
    return element(
      "li",
      {},
      box("grow", words(text), detail && element("small", {}, detail)),
      isKnown && quietButton("Add a take", addTake, `Add a take of ${text}`),
      !person.reads_vocabulary && quietButton("Remove", () => forget(text), `Remove ${text}`),
      takesOf(text),
    );
  }

  async function forget(phrase) {
    const isKnown = person.phrases.includes(phrase);
    if (isKnown && person.phrases.length <= MIN_PHRASES) {
      throw new Error("The reader needs two phrases to choose between. Record another one first.");
    }
    const hasTakes = person.takes.some(({ text }) => text === phrase);
    const loss = "Its recordings will be erased.";
    if (hasTakes && !(await confirmLoss("Remove this phrase?", phrase, loss, "Remove"))) return;
    await person.edit("Forget", { phrase });
    if (isKnown) undo.offer(quoted(phrase), " is removed.");
  }

  /** One that is added stays in its place, so that the next does not slide under the finger. */
  function suggestions() {
    const isListed = (text) =>
      person.drafts.some((draft) => draft.toLowerCase() === text.toLowerCase());
    const left = everyday.filter((text) => !isListed(text));
    const suggestion = (text) =>
      button(text, () => add(text), { disabled: isListed(text), ariaLabel: `Add ${text}` });
    return [
      element("h2", {}, "Or begin with everyday phrases"),
      box(
        "chips",
        everyday.map(suggestion),
        button("Add them all", () => add(...left), { className: "quiet", disabled: !left.length }),
      ),
    ];
  }

  function chores() {
    return [
      !person.reads_vocabulary && [
        element("h2", {}, "Read less well today?"),
        note("Mouthing phrases once more teaches the reader today’s light and posture."),
        box(
          "row",
          button("Refresh for today", () => beginRefresh(person)),
        ),
      ],
      element("h2", {}, "Keep a copy"),
      note("A backup holds every learned take, and can be restored on any computer."),
      box("row", backupLink(person)),
    ];
  }

  person.follow(show);
  if (place.replaced) {
    undo.offer("The backup has replaced the earlier profile.");
    history.replaceState(null, "", addressOf({ screen: "phrases", name }));
  }
  return [
    box(
      "halves",
      box("stack", title, about, form, box("row", record, modelPrompts, summary), starters),
      box("card", list),
      upkeep,
    ),
    undo.bar,
  ];
}
