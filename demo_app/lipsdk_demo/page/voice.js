// Speaking aloud. A voice that is not `localService` sends its text away, so it is never used.

import { box, element, fill, liveText, setText } from "./dom.js";
import { languageName, languageOf, likeliestLanguage } from "./languages.js";
import { preferences, setPreference } from "./memory.js";

const NO_VOICE =
  "This browser has no voice that works offline, so phrases are shown but not spoken. " +
  "Add a voice in the computer’s speech settings, or try another browser.";
const SILENT = "silent";
const VOICES_SHOWN = 8;

const synthesis = globalThis.speechSynthesis;

/** By language, the likeliest first. espeak-ng lists each voice in a hundred variants: "Welsh+Max". */
function localVoices() {
  const rank = ({ name, lang, default: isDefault }) =>
    4 * name.includes("+") +
    2 * !isDefault +
    (lang.toLowerCase() !== navigator.language.toLowerCase());
  const voices = synthesis?.getVoices().filter((voice) => voice.localService) ?? [];
  voices.sort((one, other) => rank(one) - rank(other));
  return Map.groupBy(voices, ({ lang }) => languageOf(lang));
}

/** The choice of voice for one person. `remark` says when it cannot speak. */
export function voiceOf(person, signal) {
  const { name } = person;
  const languages = element("select", { onchange: () => choose(voices.get(languages.value)[0]) });
  const chooser = element("select", { onchange: () => choose({ voiceURI: chooser.value }) });
  const settings = box(
    "stack tight",
    element("label", {}, "Voice", chooser),
    element("label", {}, "Its language", languages),
  );
  const remark = liveText("note");
  let voices, voice;

  function load() {
    voices = localVoices();
    settings.hidden = !voices.size;
    setText(remark, voices.size ? "" : NO_VOICE);
    list();
  }

  function list() {
    const chosen = preferences(name).voice;
    const likeliest = likeliestLanguage(person.phrases, [...voices.keys()]);
    const kept = [...voices.values()].flat().find(({ voiceURI }) => voiceURI === chosen);
    const language = kept ? languageOf(kept.lang) : likeliest;
    const offered = voices.get(language)?.slice(0, VOICES_SHOWN) ?? [];
    voice = chosen === SILENT ? null : (kept ?? offered[0]);
    fill(
      chooser,
      [...new Set([...offered, kept ?? []].flat())].map(
        (one) => new Option(one.name, one.voiceURI),
      ),
      new Option("None: only show the text", SILENT),
    );
    const options = [...voices.keys()].map((one) => new Option(languageName(one), one));
    const isFirst = ({ value }) => value === likeliest;
    options.sort(
      (one, other) => isFirst(other) - isFirst(one) || one.text.localeCompare(other.text),
    );
    fill(languages, options);
    chooser.value = voice?.voiceURI ?? SILENT;
    languages.value = language;
  }

  function choose({ voiceURI }) {
    setPreference(name, { voice: voiceURI });
    list();
  }

  function say(text) {
    if (!voice) return;
    const speech = Object.assign(new SpeechSynthesisUtterance(text), { voice, lang: voice.lang });
    speech.onstart = () => setText(remark, "");
    speech.onerror = ({ error }) => {
      if (error === "not-allowed") setText(remark, "Tap the page or press a key to allow sound.");
      else if (!["canceled", "interrupted"].includes(error)) {
        setText(remark, "This voice could not say that. Choose another.");
      }
    };
    synthesis.speak(speech);
  }

  // Browsers load their voices late.
  synthesis?.addEventListener("voiceschanged", load, { signal });
  load();
  person.follow(list);
  return { settings, remark, say, hush: () => synthesis?.cancel() };
}
