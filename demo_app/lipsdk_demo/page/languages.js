// Which of the voices' languages some phrases are in. Their script is all there is to go by, so
// among the languages that share one, the browser's own come first.

const NAMES = new Intl.DisplayNames(["en"], { type: "language" });
// Writing systems that are not themselves Unicode scripts. Kana tell Japanese from Chinese.
const LETTERS = { Jpan: ["Hani", "Hira", "Kana"], Kore: ["Hang"], Hans: ["Hani"], Hant: ["Hani"] };

/** "en" for "en-GB", and "zh" for "cmn". */
export function languageOf(tag) {
  const [first] = tag.split(/[-_]/);
  return attempt(() => new Intl.Locale(first).language) ?? first;
}

export function languageName(language) {
  return attempt(() => NAMES.of(language)) ?? language;
}

export function likeliestLanguage(phrases, languages) {
  const text = phrases.join("");
  const chief = (language) => likely(`und-${likely(language)?.script}`)?.language;
  const ranked = [
    ...navigator.languages.map(languageOf),
    "zh",
    ...languages.map(chief),
    ...languages,
  ];
  const candidates = [...new Set(ranked)].filter((language) => languages.includes(language));
  const counts = candidates.map((language) => lettersOf(likely(language)?.script, text));
  // With no voice for the script, or no phrases, the browser's language is the first at a count of 0.
  return candidates[counts.indexOf(Math.max(...counts))];
}

function likely(tag) {
  return attempt(() => new Intl.Locale(tag).maximize());
}

function lettersOf(script, text) {
  const classes = (LETTERS[script] ?? [script]).map((name) => `\\p{Script=${name}}`);
  return attempt(() => text.match(new RegExp(`[${classes.join("")}]`, "gu")).length) ?? 0;
}

/** Speech engines make up tags and languages that `Intl` refuses. */
function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}
