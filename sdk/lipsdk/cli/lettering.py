"""Text in any script as pixels, in whichever of the system's fonts has its letters."""

import logging
import os
import re
import textwrap
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, features

from lipsdk.arrays import Pixels

type Colour = tuple[int, int, int]

BACKGROUND = 22, 26, 32

_FONT_FOLDERS = (
    "/usr/share/fonts",
    "/usr/local/share/fonts",
    "~/.local/share/fonts",
    "~/.fonts",
    "/System/Library/Fonts",
    "/Library/Fonts",
    "~/Library/Fonts",
    os.environ.get("WINDIR", "C:/Windows") + "/Fonts",
)
_FAMILIAR = re.compile(r"dejavusans|notosans-regular|segoeui|helvetica|arial", re.IGNORECASE)
# Some fonts answer every letter with a placeholder or a symbol.
_UNSUITABLE = re.compile(r"lastresort|symbol|ding|emoji", re.IGNORECASE)
_STYLED = re.compile(r"bold|italic|oblique|light|thin|black|mono|serif", re.IGNORECASE)
# The scripts of South and Southeast Asia, whose letters join and change places.
_INDIC = re.compile("[\u0900-\u0dff\u0f00-\u109f\u1780-\u17ff\u1a00-\u1bff\ua980-\ua9df]")
_RIGHT_TO_LEFT = "R", "AL"
_IN_NO_FONT = "\U0010ffff"
_MARGIN_PX = 16
_MIN_SIZE_PX = 12
_LINE_SPACING = 1.3

_log = logging.getLogger(__name__)


@lru_cache(maxsize=32)
def banner(text: str, width_px: int, height_px: int, size_px: int, colour: Colour) -> Pixels:
    """An RGB strip with the text in its middle, wrapped and shrunk until it fits."""
    face, room_px = font_for(text), width_px - 2 * _MARGIN_PX
    for size in range(size_px, _MIN_SIZE_PX - 1, -2):
        font = face.font_variant(size=size)
        lines = textwrap.wrap(text, max(int(len(text) * room_px / (font.getlength(text) or 1)), 1))
        fits = all(font.getlength(line) <= room_px for line in lines)
        if fits and len(lines) * size * _LINE_SPACING <= height_px:
            break
    image = Image.new("RGB", (width_px, height_px), BACKGROUND)
    for index, line in enumerate(lines):
        middle_px = height_px / 2 + (index - (len(lines) - 1) / 2) * size * _LINE_SPACING
        ImageDraw.Draw(image).text((width_px / 2, middle_px), line, colour, font, "mm")
    return np.asarray(image)


@lru_cache(maxsize=512)
def is_misdrawn(text: str) -> bool:
    """Whether the text needs shaping, which Pillow can only do where it finds FriBiDi."""
    is_right_to_left = any(unicodedata.bidirectional(letter) in _RIGHT_TO_LEFT for letter in text)
    return (is_right_to_left or bool(_INDIC.search(text))) and not features.check("raqm")


@lru_cache(maxsize=512)
def font_for(text: str) -> ImageFont.FreeTypeFont:
    """The first font with every letter, or else the one with most. A search can take a second."""
    letters = {letter for letter in text if letter.isprintable() and not letter.isspace()}
    best, fewest = None, len(letters) + 1
    for font in _fonts():
        placeholder = _glyph(font, _IN_NO_FONT)
        if (missing := sum(_glyph(font, letter) == placeholder for letter in letters)) < fewest:
            best, fewest = font, missing
        if not fewest:
            break
    if fewest:
        _log.warning("No font here has all the letters of %r; install one, such as Noto.", text)
    assert best
    return best


def _fonts() -> Iterator[ImageFont.FreeTypeFont]:
    for path in _font_files():
        with suppress(OSError):
            yield ImageFont.truetype(path, _MIN_SIZE_PX)
    if isinstance(bundled := ImageFont.load_default(_MIN_SIZE_PX), ImageFont.FreeTypeFont):
        yield bundled


@cache
def _font_files() -> list[Path]:
    files = [
        path
        for folder in _FONT_FOLDERS
        for path in Path(folder).expanduser().rglob("*.[ot]t[fc]")
        if not _UNSUITABLE.search(path.stem)
    ]
    return sorted(
        files, key=lambda p: (not _FAMILIAR.fullmatch(p.stem), bool(_STYLED.search(p.stem)), p)
    )


def _glyph(font: ImageFont.FreeTypeFont, letter: str) -> bytes:
    image = Image.new("L", (2 * _MIN_SIZE_PX, 2 * _MIN_SIZE_PX))
    with suppress(OSError):
        ImageDraw.Draw(image).text((0, 0), letter, 255, font)
    return image.tobytes()
