"""The window: the person as in a mirror, the crop that is read, and large text below."""

import math
import platform
import time
from dataclasses import dataclass

import cv2
import numpy as np

import lipsdk
from lipsdk.arrays import Pixels
from lipsdk.cli.lettering import BACKGROUND, banner, is_misdrawn

TITLE = "lipsdk"

_WIDTH_PX, _PICTURE_HEIGHT_PX = 720, 405
_INSET_SCALE, _INSET_MARGIN_PX = 1.5, 10
_BAR_HEIGHT_PX = 6
_OUTER_LIP_POINTS = 20
_WHITE, _GREY, _GREEN, _AMBER = (245, 245, 245), (165, 173, 184), (80, 220, 130), (255, 196, 70)
_MISDRAWN = "This script cannot be drawn properly here: read the text in the terminal."
_ESCAPE = "\x1b"
# A key that is held down repeats, first after about half a second, and must count once.
_KEY_REPEAT_S = 0.7


@dataclass
class Texts:
    """What the window says. Advice takes the place of `note` while there is any."""

    main: str = ""
    note: str = ""
    keys: str = ""
    progress: float = 0.0


class Preview:
    def __init__(self) -> None:
        lipsdk.check_display()
        cv2.namedWindow(TITLE, cv2.WINDOW_AUTOSIZE | cv2.WINDOW_GUI_NORMAL)
        self._was_visible = False
        self._pressed_s: dict[str, float] = {}
        # The first drawing is slow, and must not cost the first utterance its frames.
        self.show_message("Starting")
        cv2.waitKey(1)

    def show(self, frame: Pixels, status: "lipsdk.Status", texts: Texts) -> None:
        cv2.imshow(TITLE, cv2.cvtColor(compose(frame, status, texts), cv2.COLOR_RGB2BGR))

    def show_message(self, text: str, keys: str = "") -> None:
        """Text alone, while there is no picture."""
        blank = np.full((_PICTURE_HEIGHT_PX, _WIDTH_PX, 3), BACKGROUND, np.uint8)
        self.show(blank, lipsdk.Status(False, (), None), Texts(text, keys=keys))

    def key(self) -> str:
        """The key just pressed, if any. Escape and closing the window count as `q`."""
        # GTK puts the modifier keys above these bits. `waitKey` would turn Up into R.
        code = cv2.waitKeyEx(1) & 0xFFFF
        key = chr(code).lower() if code and chr(code).isascii() else ""
        if key == _ESCAPE or self._is_closed():
            return "q"
        before_s, self._pressed_s[key] = self._pressed_s.get(key, -math.inf), time.monotonic()
        return key if self._pressed_s[key] - before_s > _KEY_REPEAT_S else ""

    def close(self) -> None:
        cv2.destroyAllWindows()
        cv2.waitKey(1)

    def _is_closed(self) -> bool:
        # On macOS the window has no close button, and is invisible while it is minimised.
        if platform.system() == "Darwin":
            return False
        try:
            is_visible = cv2.getWindowProperty(TITLE, cv2.WND_PROP_VISIBLE) >= 1
        except cv2.error:
            is_visible = False
        self._was_visible |= is_visible
        return self._was_visible and not is_visible


def compose(frame: Pixels, status: "lipsdk.Status", texts: Texts) -> Pixels:
    bar = np.full((_BAR_HEIGHT_PX, _WIDTH_PX, 3), BACKGROUND, np.uint8)
    bar[:, : round(texts.progress * _WIDTH_PX)] = _GREEN
    note, colour = (status.advice[0], _AMBER) if status.advice else (texts.note, _GREY)
    if is_misdrawn(texts.main):
        note, colour = _MISDRAWN, _AMBER
    return np.concatenate(
        [
            _picture(frame, status),
            bar,
            banner(texts.main, _WIDTH_PX, 110, 44, _WHITE),
            banner(note, _WIDTH_PX, 48, 22, colour),
            banner(texts.keys, _WIDTH_PX, 36, 16, _GREY),
        ]
    )


def _picture(frame: Pixels, status: "lipsdk.Status") -> Pixels:
    height, width = frame.shape[:2]
    scale = min(_WIDTH_PX / width, _PICTURE_HEIGHT_PX / height)
    small = cv2.resize(np.ascontiguousarray(frame), None, fx=scale, fy=scale)
    colour = _GREEN if status.speaking else _WHITE
    if status.lips is not None:
        outline = np.round(status.lips[:_OUTER_LIP_POINTS] * scale).astype(np.int32)
        cv2.polylines(small, [outline], True, colour, 1, cv2.LINE_AA)
    spare_y, spare_x = _PICTURE_HEIGHT_PX - small.shape[0], _WIDTH_PX - small.shape[1]
    borders = spare_y // 2, spare_y - spare_y // 2, spare_x // 2, spare_x - spare_x // 2
    picture = cv2.copyMakeBorder(
        cv2.flip(small, 1), *borders, cv2.BORDER_CONSTANT, value=BACKGROUND
    )
    if status.crop is not None:
        crop = cv2.resize(cv2.flip(status.crop, 1), None, fx=_INSET_SCALE, fy=_INSET_SCALE)
        left = top = _INSET_MARGIN_PX
        right, bottom = left + crop.shape[1], top + crop.shape[0]
        picture[top:bottom, left:right] = crop[..., None]
        cv2.rectangle(picture, (left, top), (right, bottom), colour, 4 if status.speaking else 1)
    return np.asarray(picture, np.uint8)
