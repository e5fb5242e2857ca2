"""Reading the file that names a network's outputs."""

import re
from pathlib import Path

from lipsdk.errors import ListError

_TRAILING_NUMBER = re.compile(r"\s+-?[\d.]+$")


def read_token_list(path: Path) -> list[str]:
    """One token on each line. A column of indices or scores after the tokens is dropped."""
    try:
        lines = [line for line in path.read_text("utf-8-sig").split("\n") if line]
    except OSError as error:
        raise ListError(f"{path}: cannot be opened ({error.strerror})") from error
    except UnicodeError as error:
        raise ListError(f"{path}: not text; give a list with one token on each line") from error
    if len(lines) < 2:
        raise ListError(f"{path}: needs at least two tokens, one on each line")
    if all(map(_TRAILING_NUMBER.search, lines)):
        lines = [_TRAILING_NUMBER.sub("", line) for line in lines]
    return [line.strip() or " " for line in lines]
