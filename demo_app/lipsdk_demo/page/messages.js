// What a person has said in this tab, newest first.
//
// A message's `state` is "said", "unknown" (not recognised), "asking" (read, and waiting to be
// confirmed) or "withdrawn". `past` holds what it was before each change, for Undo.

import { tab } from "./memory.js";

const GUESSES = 3;

export function messageLog(name, onChange) {
  const stored = () => new Map(tab.recall("messages", []));
  let messages = stored().get(name) ?? [];

  function save(changed) {
    messages = changed.sort((one, other) => other.at - one.at);
    tab.remember("messages", [...stored().set(name, messages)]);
    onChange();
  }

  function add(fields) {
    const at = Math.max(Date.now(), (messages[0]?.at ?? 0) + 1);
    const message = { at, take: null, guesses: [], isCorrected: false, past: [], ...fields };
    save([message, ...messages.filter(isKept)]);
    return message;
  }

  /** A message keeps its place by its time, even if it had given way to a later one meanwhile. */
  function set(message, fields) {
    save([Object.assign(message, fields), ...messages.filter((other) => other !== message)]);
  }

  return {
    latest: () => messages[0],
    earlier: () => messages.slice(1).filter(isKept),
    lastSaid: () => messages.find(({ state }) => state === "said"),
    addTapped: (text) => add({ text, state: "said" }),
    addRead({ id, text, alternatives, fault }, mustConfirm) {
      const state = !text ? "unknown" : mustConfirm ? "asking" : "said";
      const guesses = alternatives.filter((guess) => guess && guess !== text).slice(0, GUESSES);
      const remark = text ? "" : (fault ?? "Take your time, and mouth it again.");
      return add({ take: id, text, state, guesses, remark });
    },
    change(message, fields) {
      const { text, state, isCorrected, past } = message;
      set(message, { ...fields, remark: "", past: [...past, { text, state, isCorrected }] });
    },
    undo(message) {
      set(message, { ...message.past.pop(), remark: "" });
    },
    annotate(message, remark) {
      message.remark = remark;
      save(messages);
    },
    clear: () => save([]),
  };
}

/** What was never said gives way to whatever comes next. */
function isKept({ state }) {
  return state === "said" || state === "withdrawn";
}
