"""A drawn talker, for trying lipsdk and testing its plumbing where there is no camera or video.

No model is trained on it, and how well it is read says nothing about real faces.
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from lipsdk.arrays import Doubles, Pixels

FPS = 25
SIZE_PX = 320, 240

_LETTER_S = 0.1
_REST = 0.0, 1.0, 0.0
# How open, how wide and how toothy the mouth is for each group of letters.
_SHAPES = {
    "bmp": (0.0, 0.95, 0.0),
    "fv": (0.15, 1.05, 1.0),
    "ah": (1.0, 1.0, 0.3),
    "eiy": (0.5, 1.2, 0.6),
    "oquw": (0.6, 0.65, 0.0),
    "cjsxz": (0.25, 1.15, 1.0),
    "dgklnrt": (0.4, 0.95, 0.4),
}
_SHAPE_OF = {letter: shape for letters, shape in _SHAPES.items() for letter in letters}
_SKIN, _HAIR, _LIPS = (224, 178, 150), (60, 42, 32), (176, 84, 88)
_SUBPIXEL_BITS = 4


def talk(phrases: Sequence[str], *, pause_s: float = 0.5, seed: int = 0) -> Iterator[Pixels]:
    """RGB frames of the talker mouthing each phrase, with a pause before, between and after."""
    rng = np.random.default_rng(seed)
    durations_s, shapes = [0.0, pause_s], [_REST, _REST]
    for phrase in phrases:
        letters = [letter for letter in phrase.casefold() if not letter.isspace()]
        pace_s = _LETTER_S * rng.uniform(0.85, 1.15)
        durations_s += [*pace_s * rng.uniform(0.85, 1.15, len(letters) + 1), pause_s]
        shapes += [*map(_shape, letters), _REST, _REST]
    keys_s = np.cumsum(durations_s)
    times_s = np.arange(0, keys_s[-1], 1 / FPS)
    mouths = np.stack([np.interp(times_s, keys_s, column) for column in np.transpose(shapes)], 1)
    sways = np.sin(np.outer(times_s, [0.9, 0.6]) + rng.uniform(0, 7, 2)) * 3
    return map(draw, mouths, sways)


def record(path: Path, frames: Iterable[Pixels]) -> Path:
    """Write the talker's frames to a video file."""
    import av

    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", FPS, {"b": "1M"})
        stream.codec_context.width, stream.codec_context.height = SIZE_PX
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())
    return path


def draw(
    mouth: Sequence[float] | Doubles = _REST, sway: Sequence[float] | Doubles = (0, 0)
) -> Pixels:
    image = np.full((*SIZE_PX[::-1], 3), (96, 120, 140), np.uint8)

    def oval(x: float, y: float, width: float, height: float, colour: Sequence[int]) -> None:
        place = np.array([160 + sway[0] + x, 115 + sway[1] + y, width, height]) * 2**_SUBPIXEL_BITS
        x, y, width, height = place.round().astype(int).tolist()
        cv2.ellipse(
            image, (x, y), (width, height), 0, 0, 360, colour, -1, cv2.LINE_AA, _SUBPIXEL_BITS
        )

    opening, width, teeth = mouth
    gap = 9 * opening
    oval(0, 135, 95, 45, (50, 70, 90))
    oval(0, -18, 70, 78, _HAIR)
    oval(0, 5 + gap / 3, 62, 82 + gap / 3, _SKIN)
    for side in (-25, 25):
        oval(side, -28, 15, 3, _HAIR)
        oval(side, -14, 13, 6.5, (245, 245, 245))
        oval(side, -14, 5.5, 5.5, (50, 40, 35))
    oval(0, 8, 6, 17, (210, 160, 134))
    oval(0, 21, 12, 5, (186, 134, 112))
    oval(0, 47 + gap / 2, 24 * width, 7 + gap, _LIPS)
    oval(0, 47 + gap / 2, 20 * width, 0.5 + gap, (50, 20, 26))
    if gap * teeth > 0.5:
        oval(0, 47 - gap / 2 + gap * teeth * 0.7, 12 * width, gap * teeth * 0.6, (240, 238, 230))
    return image


def _shape(letter: str) -> tuple[float, float, float]:
    return _SHAPE_OF.get(letter) or list(_SHAPES.values())[ord(letter) % len(_SHAPES)]
