"""Comparing texts as people type them."""

import re
import unicodedata
from collections.abc import Sequence

from lipsdk.errors import TranscriptError

_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_DIGIT_NAMES = {str(value): name for value, name in enumerate(_DIGITS)}
_DASHES = re.compile("[\u2010-\u2015\u2212]")
_SPOKEN_PUNCTUATION = re.compile(
    r"""(
        (?: (?<![a-z\d]) -[.,]?\d+      # a sign
          | (?<![\w.]) \.\d+            # a bare fraction
          | \d+ (?=[-.,:/\u066b]\d)      # a number with separators
        ) (?: [-.,:/\u066b]\d+ )*
        | [%\u066a\u2030\#&@]
    )""",
    re.VERBOSE,
)


def tidy(text: str) -> str:
    """A phrase as it is stored and shown: one line, composed, with no control characters."""
    # Bytes that an argument or a file name held and Python could not decode.
    if any(unicodedata.category(c) == "Cs" for c in text):
        raise TranscriptError(f"{text!r}: not UTF-8 text")
    visible = (" " if unicodedata.category(c) == "Cc" else c for c in text.replace("\ufeff", ""))
    return " ".join(unicodedata.normalize("NFC", "".join(visible)).split())


def folded(text: str) -> str:
    """The same whatever its case or Unicode form."""
    return unicodedata.normalize("NFKC", text).casefold()


def words_of(text: str) -> list[str]:
    """The spoken words: no case, no punctuation, and single digits by name."""
    plain = folded(text).replace("\u2019", "'")
    bare = (" " if unicodedata.category(c)[0] in "PC" and c != "'" else c for c in plain)
    words = (word.strip("'") for word in "".join(bare).split())
    return [_DIGIT_NAMES.get(word, word) for word in words if word]


def phrase_key(text: str) -> str:
    """Equal for texts that are said the same way. "5", "-5", "5%" and ".5" are not."""
    parts = _SPOKEN_PUNCTUATION.split(_DASHES.sub("-", folded(text)))
    words = words_of(parts[0])
    for spoken, rest in zip(parts[1::2], parts[2::2], strict=True):
        words += [spoken, *words_of(rest)]
    return " ".join(words) or tidy(text)


def openers(phrases: Sequence[str]) -> set[tuple[str, ...]]:
    """The words of each phrase that begins another, as "Water" does "Water, please"."""
    spoken = {tuple(words_of(phrase)) for phrase in phrases}
    return spoken & {words[:count] for words in spoken for count in range(1, len(words))}


def word_errors(reference: Sequence[str], guess: Sequence[str]) -> int:
    """The fewest substitutions, insertions and deletions that turn one into the other."""
    row = list(range(len(guess) + 1))
    for said in reference:
        above, row = row, [row[0] + 1]
        for index, read in enumerate(guess):
            row.append(min(above[index] + (said != read), above[index + 1] + 1, row[-1] + 1))
    return row[-1]
