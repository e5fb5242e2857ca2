"""Clip lists and phrase files, as editors and spreadsheets save them."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lipsdk.arrays import StrPath
from lipsdk.errors import LimitError, ListError
from lipsdk.limits import MAX_LIST_BYTES
from lipsdk.text import tidy

_DELIMITERS = ",;\t|"
_MAX_TITLE_ROWS = 20


@dataclass(frozen=True)
class Clip:
    """A video file of one utterance, and what is said in it."""

    path: StrPath
    text: str
    speaker: str = ""
    split: str = ""
    columns: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    """The clip's whole row in its list, by lower-case column name."""


def read_clip_list(path: StrPath) -> list[Clip]:
    """Read a CSV with `path` and `text` columns. Relative paths start at the list's folder."""
    path = Path(path)
    text = _read_text(path)
    try:
        header, rows = _table(text, path)
        clips = [_clip(header, row, path, line) for line, row in rows if any(row) and row != header]
    except csv.Error as error:
        raise ListError(f"{path}: not valid CSV ({error}); look for an unclosed quote") from error
    if not clips:
        raise ListError(f"{path}: lists no clips")
    return clips


def read_phrase_file(path: StrPath) -> list[str]:
    """Read one phrase a line."""
    phrases = [phrase for line in _read_text(Path(path)).splitlines() if (phrase := tidy(line))]
    if not phrases:
        raise ListError(f"{path}: holds no phrases")
    return phrases


def _read_text(path: Path) -> str:
    not_utf8 = ListError(f'{path}: not UTF-8 text; save it as "UTF-8" or "CSV UTF-8"')
    try:
        if path.stat().st_size > MAX_LIST_BYTES:
            raise LimitError(f"{path}: over the limit of {MAX_LIST_BYTES >> 20} MB for a list")
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise ListError(f"{path}: cannot be opened ({error.strerror})") from error
    except UnicodeDecodeError as error:
        raise not_utf8 from error
    if "\0" in text:
        raise not_utf8
    return text


def _table(text: str, path: Path) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """The header is the first row that names both columns; its delimiter is the file's."""
    lines = io.StringIO(text)
    for number in range(1, _MAX_TITLE_ROWS + 1):
        line = lines.readline()
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            header = [cell.strip().casefold() for cell in cells]
            if {"path", "text"} <= set(header):
                if twice := [name for name in header if name and header.count(name) > 1]:
                    raise ListError(f"{path}: has two columns named {twice[0]!r}")
                return header, _rows(lines, delimiter, number, path)
    raise ListError(f"{path}: needs a header row with the columns 'path' and 'text'")


def _rows(
    lines: io.StringIO, delimiter: str, header_line: int, path: Path
) -> Iterator[tuple[int, list[str]]]:
    # Spaces after a closing quote are harmless, but a strict reader would stop at them.
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = header_line + 1
    for row in rows:
        if any(delimiter in cell.partition("\n")[2] for cell in row):
            raise ListError(f"{path}, line {line}: a quote is opened and not closed")
        yield line, [cell.strip() for cell in row]
        line = header_line + rows.line_num + 1


def _clip(header: Sequence[str], row: Sequence[str], path: Path, line: int) -> Clip:
    if any(cell for index, cell in enumerate(row) if index >= len(header)):
        raise ListError(
            f"{path}, line {line}: more cells than the header has; put quotes around a text that"
            " holds the separator"
        )
    columns = dict(zip(header, row, strict=False))
    for name in ("path", "text"):
        if not columns.get(name):
            raise ListError(f"{path}, line {line}: the {name!r} cell is empty")
    return Clip(
        path.parent / columns["path"].replace("\\", "/"),
        tidy(columns["text"]),
        columns.get("speaker", ""),
        columns.get("split", "").casefold(),
        columns,
    )
