// The latest message and those before it, each of which can be corrected or taken back.

import { ask } from "./dialogs.js";
import {
  box,
  button,
  element,
  entryForm,
  fill,
  liveText,
  quietButton,
  setText,
  words,
} from "./dom.js";
import { messageLog } from "./messages.js";
import { request } from "./server.js";

const OUTCOMES = {
  learned: "✓ Learned for next time",
  doubtful: "Kept, but not used yet: it looks unlike this phrase’s takes.",
  drafted: "This is a new phrase. Record more takes, and it can be read.",
};
const HEADINGS = { asking: "Say this?", withdrawn: "Taken back" };
const CLOCK = { hour: "numeric", minute: "2-digit" };

/** `key` is the push-to-talk button, which belongs with the stage's others. */
export function conversation(person, voice, key) {
  const log = messageLog(person.name, show);
  const heading = element("p", { className: "eyebrow" });
  const caption = liveText("caption");
  const remark = liveText("remark");
  const guesses = element("section", { className: "guesses", ariaLabel: "Guesses" });
  // These are disabled and never hidden, so that nothing moves under a finger.
  const speak = button("", speakLatest, { className: "speak" });
  const other = button("Another phrase…", () => change(log.latest()));
  const undo = button("Undo", () => undoChange(log.latest()));
  const disown = button("That wasn’t me", () => withdraw(log.latest()));
  const stage = box(
    "card stage",
    heading,
    box("centre", caption, remark),
    guesses,
    box("row actions", key, speak, other, undo, disown),
  );
  const earlier = element("ol", { className: "earlier", ariaLabel: "Said before" });

  function show() {
    const latest = log.latest();
    const state = latest?.state ?? "empty";
    const text = latest ? (latest.text ?? "I didn’t catch that") : "Mouth one of your phrases";
    stage.dataset.state = state;
    fill(heading, latest && [timeOf(latest), state in HEADINGS && ` · ${HEADINGS[state]}`]);
    // A screen reader hears each new message once, even if it repeats the last.
    if (caption.dataset.shown !== (caption.dataset.shown = `${latest?.at} ${text}`)) {
      fill(caption, words(text));
    }
    setText(remark, latest?.remark ?? "");
    fill(guesses, latest?.guesses.length > 0 && guessesAt(latest));
    setText(speak, state === "asking" ? "Yes, say it" : "Say it again");
    speak.classList.toggle("primary", state === "asking");
    speak.disabled = state !== "asking" && !log.lastSaid();
    other.disabled = !latest;
    undo.disabled = !latest?.past.length;
    disown.disabled = !latest?.text || state === "withdrawn";
    fill(earlier, log.earlier().map(row));
  }

  function guessesAt(message) {
    const guess = (text) =>
      button([words(text), "?"], () => correct(message, text), {
        ariaLabel: `I meant ${text}`,
        ariaPressed: String(message.isCorrected && text === message.text),
      });
    return [element("span", {}, "Did you mean"), message.guesses.map(guess)];
  }

  function row(message) {
    const { text, state } = message;
    const detail = HEADINGS[state] ?? message.remark;
    return element(
      "li",
      { className: state },
      timeOf(message),
      box("grow", words(text), detail && element("small", {}, detail)),
      quietButton("Change", () => change(message), `Change ${text}`),
    );
  }

  function speakLatest() {
    if (log.latest().state === "asking") log.change(log.latest(), { state: "said" });
    voice.say(log.lastSaid().text);
  }

  async function change(message) {
    const phrases = new Set([...message.guesses, ...person.phrases, ...person.drafts]);
    const action = await ask(
      message.take ? "What did you mean?" : "Change this message",
      (answer) => {
        const choose = (text) => answer(() => correct(message, text));
        return [
          message.text && element("p", { className: "subject" }, words(message.text)),
          box(
            "row",
            button("Cancel", () => answer(null)),
            message.past.length > 0 && button("Undo", () => answer(() => undoChange(message))),
            message.state === "said" &&
              button("That wasn’t me", () => answer(() => withdraw(message))),
          ),
          box(
            "chips",
            [...phrases].map((text) => button(words(text), () => choose(text))),
          ),
          entryForm("Or type it", "Use this", choose),
        ];
      },
    );
    await action?.();
  }

  function correct(message, text) {
    if (message.isCorrected && text === message.text) return;
    // Being understood comes first, whether or not the profile can learn from it.
    const learned = revise(message, () =>
      log.change(message, { text, state: "said", isCorrected: true }),
    );
    voice.say(text);
    return learned;
  }

  function withdraw(message) {
    return revise(message, () => log.change(message, { state: "withdrawn", isCorrected: false }));
  }

  function undoChange(message) {
    return revise(message, () => log.undo(message));
  }

  /** Change a message, then bring the profile in line: it holds the take only while corrected. */
  async function revise(message, apply) {
    apply();
    voice.hush();
    const { take, text, isCorrected } = message;
    if (!take) return;
    try {
      if (!isCorrected) return await person.edit("Unlearn", { take });
      const reply = await request("Correct", { name: person.name, take, text });
      person.update(reply.person);
      if (message.isCorrected) log.annotate(message, OUTCOMES[reply.outcome]);
    } catch (error) {
      const failure = isCorrected ? "Not learned" : "Not yet unlearned";
      log.annotate(message, `${failure}: ${error.message}.`);
    }
  }

  show();
  return {
    stage,
    earlier,
    clear: log.clear,
    say: (text) => voice.say(log.addTapped(text).text),
    hear(utterance, mustConfirm) {
      // A twitch must not push away a message that is waiting to be confirmed.
      if (!utterance.text && log.latest()?.state === "asking") return;
      const { state, text } = log.addRead(utterance, mustConfirm);
      if (state === "said") voice.say(text);
    },
  };
}

function timeOf({ at }) {
  const date = new Date(at);
  const isToday = date.toDateString() === new Date().toDateString();
  const text = date.toLocaleString(undefined, isToday ? CLOCK : { ...CLOCK, weekday: "short" });
  return element("time", { dateTime: date.toISOString() }, text);
}
