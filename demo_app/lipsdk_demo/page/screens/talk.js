// Live captions, spoken aloud, and the ways to be understood when reading fails.

import { cameraCard } from "../camera.js";
import { conversation } from "../conversation.js";
import { confirmLoss } from "../dialogs.js";
import { box, button, checkbox, element, fill, note, quoted, words } from "../dom.js";
import { preferences, setPreference } from "../memory.js";
import { go, unfinishedOf } from "../places.js";
import { pushToTalk } from "../push-to-talk.js";
import { refreshButton } from "../refresh.js";
import { request } from "../server.js";
import { voiceOf } from "../voice.js";

const REFRESH = "Little is understood just now. Light, posture and tiredness all change the lips.";
const NOT_READY = "The reader is not ready to be relied on.";

export async function talkScreen({ person, signal }) {
  const { name } = person;
  const listen = () => request("Listen", { name, push_to_talk: taps.isOn() });
  const taps = pushToTalk(name, onUtterance, listen);
  await listen();
  const voice = voiceOf(person, signal);
  const talk = conversation(person, voice, taps.key);
  const moreTakes = box("notice");
  const refresh = box("notice");
  const verdict = box("notice");
  const board = element("section", { className: "stack tight", ariaLabel: "Your phrases" });

  function onUtterance(utterance) {
    talk.hear(utterance, mustConfirm());
    fill(refresh, utterance.needs_refresh && notice(REFRESH, refreshButton(person)));
  }

  function mustConfirm() {
    return preferences(name).confirm ?? false;
  }

  async function clear() {
    const loss = "They will be erased from this screen. What was learned from them stays.";
    if (await confirmLoss("Clear the messages?", null, loss, "Clear")) talk.clear();
  }

  person.follow(() => {
    const { phrases, drafts } = person;
    const why = button("See why", () => go({ screen: "results", name }));
    fill(verdict, !person.verdict.ready && notice(NOT_READY, why));
    const tappable = [...phrases, ...drafts].map((text) =>
      button(words(text), () => talk.say(text)),
    );
    fill(
      board,
      tappable.length > 0 && element("h2", { className: "eyebrow" }, "Or tap a phrase to say it"),
      box("chips", tappable),
    );
    const waiting = drafts.length > 1 ? "the new phrases" : quoted(drafts[0]);
    fill(
      moreTakes,
      drafts.length > 0 &&
        notice(
          ["More takes are needed before ", waiting, " can be read from the lips."],
          button("Record more takes", () => go(unfinishedOf(person))),
        ),
    );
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
      refresh,
      verdict,
      moreTakes,
      voice.remark,
      board,
      settings,
    ),
  );
}

function notice(text, action) {
  return box("card caution stack tight", note(text), action);
}
