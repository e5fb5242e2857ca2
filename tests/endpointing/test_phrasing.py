"""Ending by the phrase, on drawn patches and with a judge that counts syllables."""

import numpy as np
import pytest

from lipsdk.endpointing.endpointer import Endpointer, Interruption
from lipsdk.endpointing.motion import LAG_S, mouth_shape
from lipsdk.endpointing.phrasing import PATIENCE_S, Judgement
from lipsdk.endpointing.vad import STREAM
from tests.endpointing.test_endpointer import FPS, glide, held, patches

SYLLABLE = glide((0, 40), (12, 40), (0, 40))
SMILE = glide((0, 40), (2, 52), (0, 40))


def syllables(take):
    return int((np.diff((mouth_shape(take.lips)[:, 0] > 6).astype(int)) > 0).sum())


def knowing(*lengths):
    """A judge of phrases that have these numbers of syllables. A smile spoils one."""

    def judge(take):
        if np.ptp(take.lips[:, 0, 0]) > 2:
            return unknown(take)
        count = syllables(take)
        return Judgement(take, 5 if count in lengths else -10, 5 if count < max(lengths) else -15)

    return judge


def unknown(take):
    return Judgement(take, -10, -15)


def told(judge, mouths):
    """Each take, with the time at which it came."""
    endpointer = Endpointer("test", judge=judge)
    return [
        (spoken.take, patch.time_s)
        for patch in patches(held(1) + mouths)
        for spoken in endpointer.push([patch])
    ]


def counts(judge, mouths):
    return [syllables(take) for take, _ in told(judge, mouths + held(3))]


@pytest.mark.parametrize(
    ("judge", "wait_s"),
    [
        (knowing(3), 0.05),
        (knowing(3, 5), PATIENCE_S),
        (knowing(5), PATIENCE_S),
        (unknown, STREAM.pause_s),
        (Judgement, STREAM.pause_s),
    ],
    ids=["finished", "begins another", "unfinished", "unknown", "no opinion"],
)
def test_the_wait_depends_on_what_was_said(judge, wait_s):
    ((_, told_s),) = told(judge, SYLLABLE * 3 + held(3))
    assert told_s - (1 + 3 * len(SYLLABLE) / FPS) == pytest.approx(wait_s + LAG_S, abs=0.12)


@pytest.mark.parametrize("pause_s", [0.3, 0.8, 1.5])
def test_a_halting_phrase_is_joined_without_its_pauses(pause_s):
    mouths = (SYLLABLE * 2 + held(pause_s)) * 2 + SYLLABLE
    ((take, _),) = told(knowing(5), mouths + held(1))
    assert syllables(take) == 5
    assert take.duration_s < 5 * len(SYLLABLE) / FPS + 1.3
    assert np.diff(take.times_s) == pytest.approx(1 / FPS)
    assert take.end_s == pytest.approx(1 + len(mouths) / FPS + LAG_S, abs=0.15)


@pytest.mark.parametrize("lengths", [(3,), (3, 8)])
def test_phrases_said_close_together_come_out_apart(lengths):
    def judge(take):
        return knowing(*lengths)(take) if syllables(take) <= 3 else unknown(take)

    assert counts(judge, SYLLABLE * 3 + held(0.24) + SYLLABLE * 3) == [3, 3]


def test_a_smile_beside_a_phrase_is_left_out():
    mouths = SMILE + held(0.24) + SYLLABLE * 3 + held(0.24) + SMILE
    ((take, _),) = told(knowing(3), mouths + held(3))
    assert knowing(3)(take).whole > 0


def test_unknown_speech_is_not_parted_at_brief_stillness():
    assert counts(unknown, (SYLLABLE * 2 + held(0.24)) * 3) == [6]


def test_a_phrase_that_was_waiting_is_whole_though_the_face_is_lost_in_the_next():
    endpointer = Endpointer("test", judge=knowing(3, 4))
    found = endpointer.push(patches(held(1) + SYLLABLE * 3 + held(1) + SYLLABLE * 3))
    found += endpointer.lose_face()
    assert [one.interruption for one in found] == [None, Interruption.FACE_LOST]


def test_waiting_loses_nothing_at_the_limit_of_an_utterance():
    def always_waiting(take):
        return Judgement(take, *[5 if syllables(take) == 3 else -10] * 2)

    assert counts(always_waiting, (SYLLABLE * 3 + held(1)) * 8) == [3] * 8
