"""Clip lists and phrase files, as editors and spreadsheets save them."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path

import webencodings

from lipsdk.arrays import StrPath
from lipsdk.errors import LimitError, ListError
from lipsdk.limits import MAX_LIST_BYTES
from lipsdk.text import folded, tidy

_DELIMITERS = ",;\t|"
_MAX_TITLE_ROWS = 20
_ZERO_WIDTH = "\u200b\u2060\ufeff"
_QUOTED_CELL = re.compile(r'"((?:[^"]|"")*)"')
# An apostrophe keeps a spreadsheet from taking a cell for a formula.
_FORMULA_GUARD = re.compile(r"^'(?='*[=+\-@])")

type Row = tuple[int, dict[str, str]]
"""A line number, and the cells by lower-case column name."""


@dataclass(frozen=True)
class Clip:
    """A video file of one utterance, and what is said in it."""

    path: StrPath
    text: str
    speaker: str = ""
    split: str = ""
    columns: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    """The clip's whole row in its list, by lower-case column name."""
    start_s: float | None = None
    end_s: float | None = None
    """The part of the video that holds the utterance. `None` is the video's own start or end."""


def read_clip_list(path: StrPath) -> list[Clip]:
    """Read a CSV with `path` and `text` columns. Relative paths start at the list's folder."""
    path = Path(path)
    clips = [
        _clip(cells, path.parent, f"{path}, line {line}")
        for line, cells in read_table(path, ("path", "text"))
    ]
    if not clips:
        raise ListError(f"{path}: lists no clips")
    # "Ana" and "ana" are one person, who must not be both trained on and held out.
    first: dict[str, str] = {}
    return [replace(c, speaker=first.setdefault(folded(c.speaker), c.speaker)) for c in clips]


def read_phrase_file(path: StrPath) -> list[str]:
    """Read one phrase a line."""
    lines = map(_stripped, read_text(Path(path)).splitlines())
    phrases = [phrase for line in lines if (phrase := tidy(_unquoted(line)))]
    if not phrases:
        raise ListError(f"{path}: holds no phrases")
    return phrases


def read_table(path: Path, required: Sequence[str]) -> list[Row]:
    """Read a CSV whose header names the `required` columns. Empty rows are left out."""
    lines = io.StringIO(read_text(path) + "\n").readlines()
    try:
        header, delimiter, header_line = _header(lines, required, path)
        records = list(_records(lines, header_line, delimiter, path))
    except csv.Error as error:
        raise ListError(f"{path}: not valid CSV ({error}); look for an unclosed quote") from error
    rows = []
    for line, cells in records:
        # Only a first column may go unnamed, as the row numbers of a data frame do.
        if any(cell and not name for name, cell in zip_longest(header[1:], cells[1:])):
            raise ListError(
                f"{path}, line {line}: more cells than the header names; put quotes around a text"
                " that holds the separator"
            )
        row = dict(zip(header, cells, strict=False))
        # Two stray quotes make valid CSV, with the rows between them in one cell.
        if any(delimiter in row.get(name, "").partition("\n")[2] for name in required):
            raise _unclosed(path, line)
        if any(cells) and any(name != cell.casefold() for name, cell in row.items()):
            rows.append((line, row))
    return rows


def read_text(path: Path) -> str:
    """A typed file, with plain newlines. It is UTF-8 unless a byte order mark says otherwise."""
    not_utf8 = ListError(f'{path}: not UTF-8 text; save it as "UTF-8" or "CSV UTF-8"')
    try:
        if path.stat().st_size > MAX_LIST_BYTES:
            raise LimitError(f"{path}: over the limit of {MAX_LIST_BYTES >> 20} MB for a list")
        text, _ = webencodings.decode(path.read_bytes(), "utf-8", errors="strict")
    except OSError as error:
        raise ListError(f"{path}: cannot be opened ({error.strerror})") from error
    except UnicodeDecodeError as error:
        raise not_utf8 from error
    if "\0" in text:
        raise not_utf8
    return io.StringIO(text, newline=None).read()


def _header(lines: list[str], required: Sequence[str], path: Path) -> tuple[list[str], str, int]:
    """The first row that names the required columns, with its delimiter and its line."""
    for number, line in enumerate(lines[:_MAX_TITLE_ROWS], 1):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            header = [_stripped(cell).casefold() for cell in cells]
            if set(required) <= set(header):
                if twice := [name for name in header if name and header.count(name) > 1]:
                    raise ListError(f"{path}: has two columns named {twice[0]!r}")
                return header, delimiter, number
    columns = " and ".join(map(repr, required))
    raise ListError(f"{path}: needs a header row with the columns {columns}")


def _records(
    lines: list[str], header_line: int, delimiter: str, path: Path
) -> Iterator[tuple[int, list[str]]]:
    records = csv.reader(lines[header_line:], delimiter=delimiter, skipinitialspace=True)
    end = header_line
    for cells in records:
        start, end = end, header_line + records.line_num
        # Loose quoting is harmless within a line. Across lines, it swallows rows.
        if any("\n" in cell for cell in cells) and not _is_strict(lines[start:end], delimiter):
            raise _unclosed(path, start + 1)
        yield start + 1, [_FORMULA_GUARD.sub("", _stripped(cell)) for cell in cells]


def _is_strict(lines: Sequence[str], delimiter: str) -> bool:
    try:
        list(csv.reader((x.replace(" ", "") for x in lines), delimiter=delimiter, strict=True))
    except csv.Error:
        return False
    return True


def _unclosed(path: Path, line: int) -> ListError:
    return ListError(f"{path}, line {line}: a quote is opened and not closed")


def _stripped(cell: str) -> str:
    """Without the spaces around it, of which pasted text brings invisible ones."""
    if all(c.isspace() or unicodedata.category(c) == "Cf" for c in cell):
        return ""
    return cell.strip().strip(_ZERO_WIDTH).strip()


def _unquoted(line: str) -> str:
    """A spreadsheet saves a cell that holds a comma or a quote within quotes."""
    return cell[1].replace('""', '"') if (cell := _QUOTED_CELL.fullmatch(line)) else line


def _clip(cells: Mapping[str, str], folder: Path, where: str) -> Clip:
    for name in ("path", "text"):
        if not tidy(cells.get(name, "")):
            raise ListError(f"{where}: the {name!r} cell is empty")
    start_s, end_s = (_seconds(cells.get(name, ""), name, where) for name in ("start", "end"))
    if end_s is not None and end_s <= (start_s or 0):
        raise ListError(f"{where}: the clip's end is not after its start")
    return Clip(
        folder / cells["path"].replace("\\", "/"),
        tidy(cells["text"]),
        cells.get("speaker", ""),
        cells.get("split", "").casefold(),
        cells,
        start_s,
        end_s,
    )


def _seconds(cell: str, name: str, where: str) -> float | None:
    if not cell:
        return None
    with suppress(ValueError):
        if 0 <= (seconds := float(cell.replace(",", "."))) < math.inf:
            return seconds
    raise ListError(f"{where}: {name} {cell!r} is not a time in seconds, such as 12.5")
