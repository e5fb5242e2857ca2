"""A profile's verdict, or an evaluation, as one HTML file that needs nothing else.

The page is built as a tree, so a user's text can only ever be text in it.
"""

import base64
import io
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from PIL import Image

from lipsdk.arrays import StrPath
from lipsdk.atomic import replacing
from lipsdk.errors import StorageError
from lipsdk.evaluation import Evaluation
from lipsdk.limits import MAX_PHRASES
from lipsdk.profiles.previews import filmstrip
from lipsdk.profiles.profile import Profile
from lipsdk.takes import Take
from lipsdk.text import phrase_key

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 1rem/1.4 system-ui, sans-serif; margin: 2rem; color: #111; background: #fff }
table { border-collapse: collapse; margin: 1rem 0 }
th, td { border: 1px solid #ccc; padding: .2rem .5rem; text-align: start }
.matrix td { text-align: center; min-width: 1.2rem }
.matrix thead th { writing-mode: vertical-rl; text-align: end }
figure { margin: .6rem 0 }
img { max-width: 100% }
.doubtful { border-inline-start: .4rem solid #c33; padding-inline-start: .6rem }
"""
_RIGHT, _WRONG, _UNKNOWN = "40 160 90", "220 60 50", "130 130 130"

type _Content = Element | str
type _Confusions = Mapping[str, Counter[str | None]]
"""For each text that was said, how often each was shown. `None` is "unknown"."""


def save_report(
    profile: Profile | None, path: StrPath, evaluation: Evaluation | None = None
) -> None:
    """Write the confusion matrix and each take's filmstrip, readable by their owner only."""
    if (path := Path(path)).suffix.lower() != ".html":
        raise StorageError(f"{path}: a report's name must end in .html")
    head = _tag(
        "head",
        _tag("meta", charset="utf-8"),
        _tag("meta", content=_POLICY, **{"http-equiv": "Content-Security-Policy"}),
        _tag("meta", name="viewport", content="width=device-width"),
        _tag("title", "lipsdk report"),
        _tag("style", _STYLE),
    )
    body = _tag(
        "body",
        *(_evaluation(evaluation) if evaluation else ()),
        *(_verdict(profile) if profile else ()),
        *(_takes(profile) if profile and profile.takes else ()),
    )
    page = tostring(_tag("html", head, body, lang="en"), "unicode", method="html")
    with replacing(path) as file:
        file.write(f"<!doctype html>\n{page}\n".encode(errors="replace"))


def _evaluation(evaluation: Evaluation) -> Iterable[Element]:
    yield _tag("h1", "Evaluation")
    yield _tag("p", str(evaluation))
    if own := len(evaluation.own_takes):
        yield _tag("p", f"{own} clips are the profile's own takes, so the figures are too good.")
    phrases = evaluation.phrases
    yield _table(
        ("Phrase", "Clips", "Understood", "Wrong", "Unknown", "Confused with"),
        (
            (row.text, row.clips, row.understood, row.wrong, row.unknown, row.confused_with)
            for row in phrases
        ),
    )
    said = {phrase_key(row.text): row.text for row in phrases}
    confusions: dict[str, Counter[str | None]] = {
        row.text: Counter({row.text: round(row.understood * row.clips)}) for row in phrases
    }
    for failure in evaluation.failures:
        shown = failure.shown and said.get(phrase_key(failure.shown), failure.shown)
        confusions[said[phrase_key(failure.text)]][shown] += 1
    yield from _matrix(confusions)
    if evaluation.failures:
        yield _tag("h2", "Failed clips")
        yield _table(
            ("Clip", "At", "Said", "Shown", "Best guess", "Confidence"),
            (
                (f.source, f"{f.start_s:.1f} s", f.text, f.shown, f.best_guess, f.confidence)
                for f in evaluation.failures
            ),
        )


def _verdict(profile: Profile) -> Iterable[Element]:
    yield _tag("h1", "Profile")
    yield _tag("p", profile.assessment.summary)
    if rows := profile.assessment.phrases:
        yield _table(
            ("Phrase", "Takes", "Understood", "Confused with", "What to do"),
            ((row.text, row.takes, row.understood, row.confused_with, row.advice) for row in rows),
        )
        yield from _matrix({row.text: Counter(row.shown_as) for row in rows})


def _takes(profile: Profile) -> Iterable[Element]:
    doubts = {doubt.take: doubt for doubt in profile.assessment.doubts}
    by_text = defaultdict(list)
    for take in profile.takes:
        by_text[take.text].append(take)
    yield _tag("h2", "Takes")
    for text, takes in by_text.items():
        yield _tag("h3", _tag("bdi", text))
        for take in takes:
            doubt = doubts.get(take)
            caption = _tag("figcaption", f"{take.id}, ", _tag("bdi", take.source))
            note = [_tag("strong", f"Not used: it {doubt}.")] if doubt else []
            marks = {"class": "doubtful"} if doubt else {}
            yield _tag("figure", *note, _tag("div", _picture(take)), caption, **marks)


def _matrix(confusions: _Confusions) -> Iterable[Element]:
    """Nothing where there are too many texts to draw, as with sentences."""
    shown = (text for counts in confusions.values() for text in counts if text)
    if len(columns := list(dict.fromkeys([*confusions, *shown]))) > MAX_PHRASES:
        return

    def cell(said: str, text: str | None) -> Element:
        if not (count := confusions[said][text]):
            return _tag("td")
        colour = _RIGHT if text == said else _WRONG if text else _UNKNOWN
        strength = 0.15 + 0.6 * count / confusions[said].total()
        return _tag("td", str(count), style=f"background: rgb({colour} / {strength:.2f})")

    header = _tag("tr", _tag("td"), *(_heading(text, "col") for text in [*columns, "(unknown)"]))
    rows = (
        _tag("tr", _heading(said, "row"), *(cell(said, text) for text in [*columns, None]))
        for said in confusions
    )
    yield _tag("h2", "What was said (rows) and what was shown (columns)")
    yield _tag("table", _tag("thead", header), _tag("tbody", *rows), **{"class": "matrix"})


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Element:
    return _tag(
        "table",
        _tag("tr", *(_heading(text, "col") for text in headings)),
        *(_tag("tr", *(_tag("td", _shown(cell), dir="auto") for cell in row)) for row in rows),
    )


def _shown(cell: object) -> str:
    match cell:
        case None:
            return "(unknown)"
        case float():
            return f"{cell:.0%}"
        case tuple():
            return "; ".join(cell)
    return str(cell)


def _heading(text: str, scope: str) -> Element:
    return _tag("th", _tag("bdi", text), scope=scope)


def _picture(take: Take) -> Element:
    Image.fromarray(filmstrip(take)).save(jpeg := io.BytesIO(), "JPEG")
    source = "data:image/jpeg;base64," + base64.b64encode(jpeg.getvalue()).decode()
    return _tag("img", src=source, alt=f"Frames of take {take.id}")


def _tag(name: str, /, *contents: _Content, **attributes: str) -> Element:
    """Any text comes before the children."""
    element = Element(name, attributes)
    element.text = "".join(one for one in contents if isinstance(one, str))
    element.extend(one for one in contents if isinstance(one, Element))
    return element
