"""The tokens of an open vocabulary as pieces of text: letters, or subwords."""

import re
from collections.abc import Sequence

_SPACES = ("|", "<space>")
_WORD_START = "\u2581"
_CONTROL = re.compile(r"<.+>|\[.+\]")


class Tokenizer:
    def __init__(self, tokens: Sequence[str]) -> None:
        self.texts = ["", *map(_text, tokens[1:])]
        """What each token writes. A space begins a word; the blank and its like write nothing."""
        self._tokens = {text: token for token, text in enumerate(self.texts) if text}
        self._longest = max(map(len, self.texts))
        starts = [text for text in self._tokens if text.startswith(" ")]
        self._space = " " if starts else ""
        # Subwords mark the first word's start too. Letters have a space only between words.
        self._opening = "" if starts == [" "] else self._space

    def spell(self, word: str, *, is_first: bool) -> list[int] | None:
        """The fewest tokens that write a word, which is nearly always the tokenizer's choice."""
        text = (self._opening if is_first else self._space) + word
        best: dict[int, list[int]] = {0: []}
        for end in range(1, len(text) + 1):
            options = [
                [*best[start], self._tokens[text[start:end]]]
                for start in range(max(end - self._longest, 0), end)
                if start in best and text[start:end] in self._tokens
            ]
            if options:
                best[end] = min(reversed(options), key=len)
        return best.get(len(text)) if word else None


def _text(token: str) -> str:
    if token in _SPACES:
        return " "
    return "" if _CONTROL.fullmatch(token) else token.replace(_WORD_START, " ").casefold()
