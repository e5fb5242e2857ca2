"""Frames in, one person's face landmarks out."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from lipsdk.arrays import Pixels
from lipsdk.landmarks.face_mesh import BLANK, FaceMesh, Landmark, open_face_mesh
from lipsdk.landmarks.warping import Window
from lipsdk.takes import LIP_POINTS

# MediaPipe's numbers. Each lip ring starts at the image-left corner and goes over the top.
_OUTER_LIPS = (61, 185, 40, 39, 37, 0, 267, 269, 270, 409)
_OUTER_LIPS_BELOW = (291, 375, 321, 405, 314, 17, 84, 181, 91, 146)
_INNER_LIPS = (78, 191, 80, 81, 82, 13, 312, 311, 310, 415)
_INNER_LIPS_BELOW = (308, 324, 318, 402, 317, 14, 87, 178, 88, 95)
_LIPS = _OUTER_LIPS + _OUTER_LIPS_BELOW + _INNER_LIPS + _INNER_LIPS_BELOW
_NOSE = (168, 6, 197, 195, 98, 327, 129, 358)
_EYE_CORNERS = (33, 263)

_VIEW_PX = 256
_VIEW_EYE_SPANS = 3.6
_VIEW_FOLLOWS = 0.25
# A lost face keeps its place this long, so that a blink of the tracker does not hand over to
# someone else in the frame.
_LOYALTY_S = 1.0
_CLOSE_SEARCH_PERIOD_S = 0.5
_DIM_LEVEL = 70.0

Points = NDArray[np.complex128]


@dataclass(frozen=True)
class Face:
    """Landmarks in a frame's pixels, as `x + iy`."""

    lips: Points
    nose: complex
    eye_line: complex
    """From one outer eye corner to the other, as long as it would be seen from the front."""
    yaw_deg: float

    @property
    def mouth(self) -> complex:
        """Where the mouth lies from the nose, in units of the eye line."""
        return (complex(self.lips.sum()) / LIP_POINTS - self.nose) / self.eye_line

    def moved(self, shift: complex) -> "Face":
        return Face(self.lips + shift, self.nose + shift, self.eye_line, self.yaw_deg)

    def towards(self, later: "Face", share: float) -> "Face":
        return Face(
            self.lips + share * (later.lips - self.lips),
            self.nose + share * (later.nose - self.nose),
            self.eye_line + share * (later.eye_line - self.eye_line),
            self.yaw_deg + share * (later.yaw_deg - self.yaw_deg),
        )


class FaceTracker:
    """Finds the largest face and then follows it in a small view, whatever else enters."""

    def __init__(self) -> None:
        self._meshes = _borrow_meshes()
        self._view: Window | None = None
        self._seen_s = self._searched_closely_s = -np.inf

    def track(self, frame: Pixels, time_s: float) -> Face | None:
        face = self._follow(frame, self._view) if self._view else None
        if face is None and time_s - self._seen_s > _LOYALTY_S:
            face = self._acquire(frame, time_s)
        if face is not None and self._view is not None:
            self._seen_s = time_s
            self._view = _nudged(self._view, _view_around(face))
        return face

    def close(self) -> None:
        """Hand the meshes on to the next tracker: opening them takes longer than a short clip."""
        self._meshes.follower(BLANK)
        _idle_meshes.put(self._meshes)

    def _follow(self, frame: Pixels, view: Window) -> Face | None:
        # A second look at the same frame runs the detector, which finds a face that has jumped.
        faces = _faces(self._meshes.follower, frame, view) or _faces(
            self._meshes.follower, frame, view
        )
        return faces[0] if faces else None

    def _acquire(self, frame: Pixels, time_s: float) -> Face | None:
        self._view = None
        closely = time_s - self._searched_closely_s >= _CLOSE_SEARCH_PERIOD_S
        if closely:
            self._searched_closely_s = time_s
        for divisions in (1, 2, 4) if closely else (1,):
            views = _search_views(frame, divisions)
            if faces := [face for v in views for face in _faces(self._meshes.finder, frame, v)]:
                self._view = _view_around(max(faces, key=lambda face: abs(face.eye_line)))
                self._follow(frame, self._view)  # The first fit is rougher than those after it.
                return self._follow(frame, self._view)
        return None


@dataclass(frozen=True)
class _Meshes:
    finder: FaceMesh
    follower: FaceMesh


_idle_meshes: SimpleQueue[_Meshes] = SimpleQueue()


def _borrow_meshes() -> _Meshes:
    with suppress(Empty):
        return _idle_meshes.get_nowait()
    return _Meshes(
        open_face_mesh(max_faces=4, tracking=False), open_face_mesh(max_faces=1, tracking=True)
    )


def _faces(mesh: FaceMesh, frame: Pixels, view: Window) -> list[Face]:
    image = view.cut(frame)
    if (level := cv2.mean(image)[1]) < _DIM_LEVEL:
        image = cast(Pixels, cv2.convertScaleAbs(image, alpha=_DIM_LEVEL / max(level, 8)))
    return [_face(landmarks, view) for landmarks in mesh(image)]


def _face(landmarks: Sequence[Landmark], view: Window) -> Face:
    chosen = [landmarks[index] for index in _LIPS + _NOSE + _EYE_CORNERS]
    in_view = np.array([complex(point.x, point.y) for point in chosen]) * _VIEW_PX - (0.5 + 0.5j)
    points = view.origin + view.step * in_view
    eye_line = complex(points[-1] - points[-2])
    yaw = np.arctan2((chosen[-1].z - chosen[-2].z) * _VIEW_PX * abs(view.step), abs(eye_line))
    nose = complex(points[LIP_POINTS:-2].mean())
    return Face(points[:LIP_POINTS], nose, eye_line / np.cos(yaw), float(np.degrees(yaw)))


def _square_view(centre: complex, side_px: float) -> Window:
    return Window(centre - side_px * (0.5 + 0.5j), side_px / _VIEW_PX, _VIEW_PX, _VIEW_PX)


def _view_around(face: Face) -> Window:
    return _square_view(face.nose, abs(face.eye_line) * _VIEW_EYE_SPANS)


def _nudged(view: Window, target: Window) -> Window:
    """Move gently: MediaPipe looks for the face where it was in the last view."""
    origin = view.origin + _VIEW_FOLLOWS * (target.origin - view.origin)
    return Window(origin, view.step + _VIEW_FOLLOWS * (target.step - view.step), _VIEW_PX, _VIEW_PX)


def _search_views(frame: Pixels, divisions: int) -> Iterator[Window]:
    """Overlapping squares: the detector only sees a face that fills a good part of its image."""
    height, width = frame.shape[:2]
    side = max(height, width) / divisions

    def centres(length: int) -> list[float]:
        count = 1 + int(np.ceil(max(length - side, 0) / (0.7 * side)))
        return list(np.linspace(side / 2, length - side / 2, count)) if count > 1 else [length / 2]

    return (_square_view(complex(x, y), side) for y in centres(height) for x in centres(width))
