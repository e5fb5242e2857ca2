import json

import numpy as np
import pytest

import lipsdk
from lipsdk.cli.transcripts import Transcript

TAKE = lipsdk.Take(np.array([3661.0, 3661.75]), np.zeros((2, 8, 8), np.uint8), None)


@pytest.fixture
def printed(capsys):
    def run(form, *texts):
        transcript = Transcript(form)
        for text in texts:
            transcript.add(lipsdk.Utterance(text, 0.5, (), (), TAKE))
        return capsys.readouterr().out

    return run


def test_subtitles_are_timed_and_show_unknown_plainly(printed):
    span = "01:01:01,000 --> 01:01:02,500"
    assert printed("srt", "水", None) == f"1\n{span}\n水\n\n2\n{span}\n(unknown)\n\n"
    assert printed("vtt", "水") == f"WEBVTT\n\n{span.replace(',', '.')}\n水\n\n"


def test_text_is_not_markup(printed):
    text = "<i>a & b</i> --> {\\an8}"
    assert "&lt;i&gt;a &amp; b&lt;/i&gt; --&gt;" in printed("vtt", text)
    cue = printed("srt", text).splitlines()[2]
    assert cue.replace("\u2060", "") == text
    assert not any(markup in cue for markup in ("<i", "-->", "{\\"))


def test_a_terminal_gets_no_control_characters(printed):
    assert printed("text", "a\x1b[2J\nb") == "a [2J b\n"
    assert json.loads(printed("json", None))["text"] is None


@pytest.mark.parametrize("form", ["text", "srt", "vtt"])
def test_direction_overrides_go_and_right_to_left_text_stays(form, printed):
    assert "a 2Jbc\n" in printed(form, "a\x9b2J\u202eb\u2067c\u202c")
    for text in ("מים, בבקשה!\u200f", "آب می\u200cخورم"):
        assert text in printed(form, text)
