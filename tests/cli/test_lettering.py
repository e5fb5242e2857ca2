import shutil
import subprocess

import pytest

from lipsdk.cli import lettering
from lipsdk.cli.lettering import BACKGROUND, banner

WHITE = 255, 255, 255


@pytest.mark.parametrize(
    ("language", "first", "second"), [("ru", "да", "он"), ("ar", "ماء", "ألم"), ("hi", "कम", "घर")]
)
def test_other_scripts_are_drawn_as_letters_and_not_as_boxes(language, first, second):
    listing = ["fc-list", f":lang={language}"]
    if not shutil.which("fc-list") or not subprocess.check_output(listing):
        pytest.skip(f"needs a font for {language}")
    assert (banner(first, 200, 60, 40, WHITE) != banner(second, 200, 60, 40, WHITE)).any()


@pytest.mark.parametrize("can_shape", [False, True])
def test_scripts_that_need_shaping_are_known_to_be_misdrawn_without_it(monkeypatch, can_shape):
    monkeypatch.setattr(lettering.features, "check", lambda _: can_shape)
    is_misdrawn = lettering.is_misdrawn.__wrapped__
    assert [is_misdrawn(text) for text in ("ماء", "מים", "पानी", "நீர்")] == [not can_shape] * 4
    assert not any(map(is_misdrawn, ("Café", "вода", "水")))


def test_a_long_phrase_stays_inside_its_banner():
    inked = (banner("Please call my daughter " * 8, 720, 110, 44, WHITE) != BACKGROUND).any(2)
    assert inked.any() and not inked[[0, -1]].any() and not inked[:, [0, -1]].any()
