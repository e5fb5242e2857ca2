"""The few of MediaPipe's landmarks that lip reading needs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from lipsdk.errors import FrameError
from lipsdk.takes import LIP_POINTS

# MediaPipe's numbers. Each lip ring starts at the image-left corner and goes over the top.
_OUTER_LIPS = (61, 185, 40, 39, 37, 0, 267, 269, 270, 409)
_OUTER_LIPS_BELOW = (291, 375, 321, 405, 314, 17, 84, 181, 91, 146)
_INNER_LIPS = (78, 191, 80, 81, 82, 13, 312, 311, 310, 415)
_INNER_LIPS_BELOW = (308, 324, 318, 402, 317, 14, 87, 178, 88, 95)
_LIPS = _OUTER_LIPS + _OUTER_LIPS_BELOW + _INNER_LIPS + _INNER_LIPS_BELOW
_NOSE = (168, 6, 197, 195, 98, 327, 129, 358)
_EYE_CORNERS = (33, 263)
# Without the irises, and with them.
_MESH_POINTS = 468, 478
# A face may reach out of the picture, but not by this many of its sides.
_MAX_FRACTION = 3

type Points = NDArray[np.complex128]


class Landmark(Protocol):
    """A point in fractions of the image's sides. Depth is in fractions of its width."""

    @property
    def x(self) -> float: ...

    @property
    def y(self) -> float: ...

    @property
    def z(self) -> float: ...


type Landmarks = Sequence[Landmark] | NDArray[np.floating[Any]]


@dataclass(frozen=True)
class Face:
    """Landmarks in a frame's pixels, as `x + iy`."""

    lips: Points
    nose: complex
    eye_line: complex
    """From one outer eye corner to the other, as long as it would be seen from the front."""
    yaw_deg: float

    @classmethod
    def of(cls, landmarks: Sequence[Landmark], size_px: tuple[int, int]) -> "Face":
        """From MediaPipe's mesh for an image of this width and height."""
        return cls._of_points(_chosen(landmarks), size_px)

    @classmethod
    def checked(cls, landmarks: Landmarks, size_px: tuple[int, int]) -> "Face | None":
        """Like `of`, for a caller's mesh, which may be an array. An empty one is no face."""
        mesh = getattr(landmarks, "landmark", landmarks)
        try:
            if not len(mesh):
                return None
            points = _chosen(mesh) if len(mesh) in _MESH_POINTS else np.empty(0)
        except (AttributeError, TypeError, ValueError):
            points = np.empty(0)
        if points.shape[1:] != (3,):
            raise FrameError("landmarks must be one face's 468 or 478 points, each with x, y and z")
        is_in_range = (np.abs(points) <= _MAX_FRACTION).all()
        if not is_in_range or abs(points[-1, :2] - points[-2, :2]) @ size_px < 1:
            raise FrameError("landmarks must show a face in fractions of the frame, not in pixels")
        return cls._of_points(points, size_px)

    @classmethod
    def _of_points(cls, xyz: NDArray[np.float64], size_px: tuple[int, int]) -> "Face":
        width, height = size_px
        points = xyz[:, 0] * width + 1j * xyz[:, 1] * height - (0.5 + 0.5j)
        eye_line = complex(points[-1] - points[-2])
        yaw = math.atan2((xyz[-1, 2] - xyz[-2, 2]) * width, abs(eye_line))
        nose = complex(points[LIP_POINTS:-2].mean())
        return cls(points[:LIP_POINTS], nose, eye_line / math.cos(yaw), math.degrees(yaw))

    @property
    def mouth(self) -> complex:
        """Where the mouth lies from the nose, in units of the eye line."""
        return (complex(self.lips.sum()) / LIP_POINTS - self.nose) / self.eye_line

    def moved(self, shift: complex) -> "Face":
        return Face(self.lips + shift, self.nose + shift, self.eye_line, self.yaw_deg)

    def placed(self, origin: complex, step: complex) -> "Face":
        """From a window's pixels to the frame's."""
        lips, nose = origin + step * self.lips, origin + step * self.nose
        return Face(lips, nose, step * self.eye_line, self.yaw_deg)

    def towards(self, later: "Face", share: float) -> "Face":
        return Face(
            self.lips + share * (later.lips - self.lips),
            self.nose + share * (later.nose - self.nose),
            self.eye_line + share * (later.eye_line - self.eye_line),
            self.yaw_deg + share * (later.yaw_deg - self.yaw_deg),
        )


def _chosen(mesh: Landmarks) -> NDArray[np.float64]:
    indices = [*_LIPS, *_NOSE, *_EYE_CORNERS]
    if isinstance(mesh, np.ndarray):
        return mesh[indices].astype(np.float64)
    return np.array([(p.x, p.y, p.z) for p in map(mesh.__getitem__, indices)], np.float64)
