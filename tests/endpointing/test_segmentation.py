import numpy as np
import pytest

from lipsdk.endpointing.segmentation import _is_jump, without_held_frames
from lipsdk.endpointing.vad import Span
from lipsdk.takes import Take


def take_changing_by(steps, fps=30):
    """The left half of the picture brightens by each step in turn."""
    pixels = np.zeros((len(steps) + 1, 22, 24), np.uint8)
    pixels[1:, :, :12] = np.cumsum(steps)[:, None, None]
    return Take(np.arange(len(pixels)) / fps, pixels, None)


@pytest.mark.parametrize("liveliness", [1, 6])
def test_frozen_ends_are_cut_off_however_quiet_the_face(liveliness):
    take = take_changing_by([0] * 6 + [liveliness] * 30 + [0] * 6)
    assert len(without_held_frames(take).pixels) == 31


def test_a_cut_that_is_spread_over_two_quick_frames_is_a_jump():
    steps = [1, 1, 6, 4, 1, 1, 1, 1, 1, 1]
    assert _is_jump(take_changing_by(steps, fps=30), Span(0, 1))
    assert not _is_jump(take_changing_by(steps, fps=15), Span(0, 1))
