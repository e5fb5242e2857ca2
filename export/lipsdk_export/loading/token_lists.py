"""Reading the file that names a network's outputs."""

import re
from pathlib import Path

from lipsdk.errors import ListError
from lipsdk.lists import read_text

_TRAILING_NUMBER = re.compile(r"\s+-?[\d.]+\s*$")


def read_token_list(path: Path) -> list[str]:
    """One token on each line. A column of indices or scores after the tokens is dropped."""
    lines = [line for line in read_text(path).split("\n") if line]
    filled = [line for line in lines if line.strip()]
    if all(map(_TRAILING_NUMBER.search, filled)):
        lines = [_TRAILING_NUMBER.sub("", line) for line in filled]
    if len(lines) < 2:
        raise ListError(f"{path}: needs at least two tokens, one on each line")
    return [line.strip() or " " for line in lines]
