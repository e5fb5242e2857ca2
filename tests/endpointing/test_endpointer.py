"""The endpointer on drawn patches, with no tracker before it."""

from itertools import pairwise

import cv2
import numpy as np
import pytest

from lipsdk.endpointing.endpointer import Endpointer, Interruption
from lipsdk.endpointing.vad import has_speech
from lipsdk.takes import Patch

FPS = 25
ANGLES = np.linspace(np.pi, 3 * np.pi, 20, endpoint=False)
RING = np.stack([np.cos(ANGLES), np.sin(ANGLES)], 1)


def patches(mouths, start_s=0.0):
    """A patch for each `(gap, width)` of the mouth."""
    for index, (gap, width) in enumerate(mouths):
        pixels = np.full((88, 96), 160, np.uint8)
        cv2.ellipse(pixels, ((48, 42), (width, gap + 1), 0), 30, -1)
        lips = np.concatenate([RING * (width, gap + 12), RING * (width - 6, gap)]) / 2 + (48, 42)
        yield Patch(start_s + index / FPS, pixels, lips.astype(np.float32))


def held(seconds, mouth=(0, 40)):
    return [mouth] * round(seconds * FPS)


def talking(seconds):
    return [(6 - 6 * np.cos(n * 8 * np.pi / FPS), 40) for n in range(round(seconds * FPS))]


def glide(*mouths):
    return [mouth for pair in pairwise(mouths) for mouth in np.linspace(*pair, 4)]


def interruptions(found):
    return [spoken.interruption for spoken in found]


def test_a_short_word_is_found_though_the_lips_stay_open():
    word = glide((0, 40), (8, 32), (12, 44))
    assert len(Endpointer("test").push(patches(held(1) + word + held(1, word[-1])))) == 1


def test_a_smile_that_is_held_is_not_speech():
    smile = glide((0, 40), (6, 50))
    assert Endpointer("test").push(patches(held(1) + smile + held(1, smile[-1]))) == []


@pytest.mark.parametrize(("push_to_talk", "count"), [(False, 0), (True, 1)])
def test_a_faint_twitch_counts_only_with_the_key_down(push_to_talk, count):
    endpointer = Endpointer("test", push_to_talk=push_to_talk)
    endpointer.press(0)
    twitch = held(1, (4, 40)) + held(0.2, (4.8, 40)) + held(1, (4, 40))
    assert len(endpointer.push(patches(twitch)) + endpointer.flush()) == count


def test_a_take_that_is_given_has_speech_when_asked_again():
    """The key may go down just after speech, so that its last movement begins the take."""
    given = []
    for frames_late in range(18):
        endpointer, before = Endpointer("test", push_to_talk=True), talking(1)
        every = list(patches(before + held(2)))
        pressed = len(before) + frames_late
        endpointer.push(every[:pressed])
        endpointer.press(every[pressed - 1].time_s)
        given += endpointer.push(every[pressed:]) + endpointer.flush()
    assert 0 < len(given) < 18
    assert all(has_speech(spoken.take) for spoken in given)


@pytest.mark.parametrize("push_to_talk", [False, True])
@pytest.mark.parametrize(
    ("interruption", "parts"),
    [
        (Interruption.TOO_LONG, [(talking(11) + held(1), 0)]),
        (Interruption.FACE_LOST, [(talking(1), 0), (talking(1) + held(1), 2)]),
    ],
)
def test_the_tail_of_an_interrupted_utterance_is_marked_and_the_next_is_not(
    push_to_talk, interruption, parts
):
    endpointer = Endpointer("test", push_to_talk=push_to_talk)
    endpointer.press(0)
    found = [spoken for part in parts for spoken in endpointer.push(patches(*part))]
    assert interruptions(found + endpointer.flush()) == [interruption] * 2
    end_s = parts[-1][1] + len(parts[-1][0]) / FPS
    endpointer.press(end_s)
    found = endpointer.push(patches(talking(1) + held(1), end_s))
    assert interruptions(found + endpointer.flush()) == [None]


def test_speech_after_a_face_has_come_back_and_rested_is_whole():
    endpointer = Endpointer("test")
    found = endpointer.push([*patches(talking(1)), *patches(held(1) + talking(1) + held(1), 2)])
    assert interruptions(found) == [Interruption.FACE_LOST, None]
