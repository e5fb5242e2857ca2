"""Keeping one frame size through a video, whose size follows the bandwidth in a recorded call."""

import cv2
import numpy as np

from lipsdk.video.pictures import Picture


class SteadySize:
    """Fits each picture into the first one's size, as a player does."""

    def __init__(self) -> None:
        self._shape: tuple[int, ...] = ()

    def __call__(self, picture: Picture) -> Picture:
        shape = picture.pixels.shape[:2]
        self._shape = self._shape or shape
        if shape == self._shape:
            return picture
        scale = min(np.divide(self._shape, shape))
        height, width = (max(round(side * scale), 1) for side in shape)
        top, left = (self._shape[0] - height) // 2, (self._shape[1] - width) // 2
        fitted = np.zeros((*self._shape, 3), np.uint8)
        fitted[top : top + height, left : left + width] = cv2.resize(
            picture.rgb(),
            (width, height),
            interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC,
        )
        return Picture.of(fitted)
