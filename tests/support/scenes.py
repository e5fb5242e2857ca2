"""Things for the drawn talker to do in front of a stream."""

import numpy as np

from lipsdk.video import talker
from lipsdk.video.talker import FPS

PHRASES = ("I am in pain", "Water, please", "Call my family")
EMPTY_ROOM = np.full((*talker.SIZE_PX[::-1], 3), 120, np.uint8)


def resting(seconds):
    return [talker.draw()] * round(seconds * FPS)


def saying(*phrases, pause_s=1.2, seed=20):
    """Speech starts with the first frame and stops with the last."""
    held = round(pause_s * FPS)
    return list(talker.talk(phrases, pause_s=pause_s, seed=seed))[held:-held]


def halting(phrase, pause_s):
    """The mouth stops halfway through, just as it is."""
    frames = saying(phrase)
    half = len(frames) // 2
    return frames[:half] + [frames[half]] * round(pause_s * FPS) + frames[half:]


def push(stream, frames, *, start_s=0.0, fps=FPS):
    """Push the talker's frames as a camera at `fps` would catch them."""
    times_s = np.arange(0, len(frames) / FPS - 1e-6, 1 / fps)
    return [
        result
        for time_s in times_s
        for result in stream.push(frames[int(time_s * FPS + 1e-6)], start_s + time_s)
    ]
