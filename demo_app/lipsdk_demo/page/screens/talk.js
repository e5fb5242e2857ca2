// Live captions, spoken aloud, and the ways to be understood when reading fails.

import { cameraCard } from "../camera.js";
import { conversation } from "../conversation.js";
import { confirmLoss } from "../dialogs.js";
import { box, button, checkbox, element, fill, quoted, words } from "../dom.js";
import { preferences, setPreference } from "../memory.js";
import { go, unfinishedOf } from "../places.js";
import { pushToTalk } from "../push-to-talk.js";
import { beginRefresh } from "../refresh.js";
import { request } from "../server.js";
import { voiceOf } from "../voice.js";

export async function talkScreen({ person, signal }) {
  const { name } = person;
  const listen = () => request("Listen", { name, push_to_talk: taps.isOn() });
  const taps = pushToTalk(name, onUtterance, listen);
  await listen();
  const voice = voiceOf(person, signal);
  const talk = conversation(person, voice, taps.key);
  const notices = box("stack tight notices");
  const board = element("section", { className: "stack tight", ariaLabel: "Your phrases" });
  let needsRefresh = false;

  function onUtterance(utterance) {
    talk.hear(utterance, mustConfirm());
    if (needsRefresh === utterance.needs_refresh) return;
    needsRefresh = utterance.needs_refresh;
    showNotices();
  }

  function showNotices() {
    const { drafts, verdict } = person;
    const waiting = drafts.length > 1 ? "The new phrases" : quoted(drafts[0]);
    fill(
      notices,
      needsRefresh &&
        notice("Refresh for today", "Little is understood just now.", () => beginRefresh(person)),
      !verdict.ready &&
        notice("See the results", "The reader is not ready to be relied on.", () =>
          go({ screen: "results", name }),
        ),
      drafts.length > 0 &&
        notice("Record more takes", [waiting, " cannot be read yet."], () =>
          go(unfinishedOf(person)),
        ),
    );
  }

  function mustConfirm() {
    return preferences(name).confirm ?? false;
  }

  async function clear() {
    const loss = "They will be erased from this screen. What was learned from them stays.";
    if (await confirmLoss("Clear the messages?", null, loss, "Clear")) talk.clear();
  }

  person.follow(() => {
    const tappable = [...person.phrases, ...person.drafts].map((text) =>
      button(words(text), () => talk.say(text)),
    );
    fill(
      board,
      tappable.length > 0 && element("h2", { className: "eyebrow" }, "Or tap a phrase to say it"),
      box("chips", tappable),
    );
    showNotices();
  });

  const settings = element(
    "section",
    { className: "card stack tight settings", ariaLabel: "Settings" },
    checkbox("Ask before speaking", mustConfirm(), (confirm) => setPreference(name, { confirm })),
    taps.setting,
    voice.settings,
    button("Clear the messages", clear),
  );
  if (taps.isOn()) taps.key.dataset.firstFocus = "";
  return box(
    "studio",
    box("stack", element("h1", { className: "unseen" }, "Talk"), talk.stage, talk.earlier),
    box(
      "stack side",
      cameraCard(onUtterance, taps, signal),
      notices,
      voice.remark,
      board,
      settings,
    ),
  );
}

/** Small, so that the phrases to tap stay in view just when reading fails. */
function notice(label, reason, action) {
  return button([label, element("small", {}, reason)], action);
}
