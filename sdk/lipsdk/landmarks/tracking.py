"""Frames in, one person's face landmarks out."""

import cmath
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import cast

import cv2
import numpy as np

from lipsdk.arrays import Pixels
from lipsdk.landmarks.face import Face
from lipsdk.landmarks.face_mesh import BLANK, FaceMesh, open_face_mesh
from lipsdk.landmarks.warping import Window

_VIEW_PX = 256
_VIEW_EYE_SPANS = 3.6
_VIEW_FOLLOWS = 0.25
# A lost face keeps its place this long, so that a blink of the tracker does not hand over to
# someone else in the frame.
_LOYALTY_S = 1.0
_CLOSE_SEARCH_PERIOD_S = 0.5
_DIM_LEVEL = 70.0
# MediaPipe follows a smaller roll by itself.
_MAX_ROLL_IN_VIEW = math.radians(45)
# In eye spans: two fits to one face mostly agree within the first, and always within the second.
_FIRM_FIT, _LOOSE_FIT = 0.025, 0.08
# A false fit is at least this many times looser than the true one.
_LOOSER = 1.5
# A head does not change its size or roll by this share between two fits.
_MAX_POSE_CHANGE = 0.1
# A fit is checked when it is in doubt, and now and then in any case.
_DOUBT_CHECK_PERIOD_S, _ROUTINE_CHECK_PERIOD_S = 0.5, 5.0
_TRIAL_TURNS = [cmath.rect(1, math.radians(degrees)) for degrees in (25, -25)]
# Wider too, since a false fit lies off the face and is often too small.
_HALF_TURN = -1.5


class FaceTracker:
    """Finds the largest face and then follows it in a small view, whatever else enters.

    MediaPipe fits an upright face to one that is upside down, and reports no doubt. Such a fit
    differs from one look to the next, so an unsteady fit is compared with the one turned over.
    """

    def __init__(self) -> None:
        self._meshes = _borrow_meshes()
        self._view: Window | None = None
        self._face: Face | None = None
        self._shape: tuple[int, ...] = ()
        self._is_in_doubt = False
        self._seen_s = self._searched_closely_s = self._checked_s = -math.inf

    def track(self, frame: Pixels, time_s: float) -> Face | None:
        if frame.shape != self._shape:
            # The camera has turned or changed its resolution, so the old place means nothing.
            self._shape, self._view = frame.shape, None
            self._seen_s = self._searched_closely_s = -math.inf
        face = self._follow(frame, self._view) if self._view else None
        if face and self._face:
            self._is_in_doubt |= _pose_change(self._face, face) > _MAX_POSE_CHANGE
        if face is None and time_s - self._seen_s > _LOYALTY_S:
            face = self._acquire(frame, time_s)
            self._checked_s = -math.inf if self._is_in_doubt else time_s
        period_s = _DOUBT_CHECK_PERIOD_S if self._is_in_doubt else _ROUTINE_CHECK_PERIOD_S
        if face and time_s - self._checked_s >= period_s:
            self._is_in_doubt, self._checked_s = False, time_s
            if turned := self._turned_over(frame, face):
                face = self._lock_on(frame, turned)
        if face is not None and self._view is not None:
            self._face, self._seen_s = face, time_s
            self._view = _nudged(self._view, _view_around(face))
        return face

    def close(self) -> None:
        """Hand the meshes on to the next tracker: opening them takes longer than a short clip."""
        _idle_meshes.put(self._meshes)

    def _follow(self, frame: Pixels, view: Window) -> Face | None:
        if faces := _faces(self._meshes.follower, frame, view):
            return faces[0]
        # A second look at the same frame runs the detector, which finds a face that has jumped.
        self._is_in_doubt = True
        return _largest(_faces(self._meshes.follower, frame, view))

    def _acquire(self, frame: Pixels, time_s: float) -> Face | None:
        closely = time_s - self._searched_closely_s >= _CLOSE_SEARCH_PERIOD_S
        if closely:
            self._searched_closely_s = time_s
        for divisions in (1, 2, 4) if closely else (1,):
            # The detector finds a face that lies on its side, but often not one that is inverted.
            for turn in 1, -1:
                views = _search_views(frame, divisions, turn)
                found = [face for v in views for face in _faces(self._meshes.finder, frame, v)]
                if (largest := _largest(found)) and (face := self._lock_on(frame, largest)):
                    return face
        self._view = None
        return None

    def _lock_on(self, frame: Pixels, found: Face) -> Face | None:
        self._meshes.follower(BLANK)
        self._view = _view_around(found)
        rough = self._follow(frame, self._view)  # The first fit is rougher than those after it.
        self._is_in_doubt = False
        face = self._follow(frame, self._view)
        self._is_in_doubt |= max(_disagreement(found, face), _disagreement(rough, face)) > _FIRM_FIT
        return face

    def _turned_over(self, frame: Pixels, face: Face) -> Face | None:
        """The face that `face` is a false fit to, if it is one."""
        other = self._refit(frame, face, _HALF_TURN)
        if other is None or (other.eye_line / face.eye_line).real > 0:
            return None
        loosest = 0.0
        for wobble in self._wobbles(frame, other):
            if (loosest := max(loosest, wobble)) > _LOOSE_FIT:
                return None
        return (
            other
            if any(wobble > _LOOSER * loosest for wobble in self._wobbles(frame, face))
            else None
        )

    def _wobbles(self, frame: Pixels, face: Face) -> Iterator[float]:
        return (_disagreement(face, self._refit(frame, face, turn)) for turn in _TRIAL_TURNS)

    def _refit(self, frame: Pixels, face: Face, turn: complex) -> Face | None:
        """A fresh fit, in a view that is turned from the face's own roll."""
        view = _square_view(face.nose, face.eye_line * _VIEW_EYE_SPANS * turn)
        faces = _faces(self._meshes.finder, frame, view)
        return min(faces, key=lambda one: abs(one.nose - face.nose), default=None)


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
    size = _VIEW_PX, _VIEW_PX
    return [Face.of(landmarks, size).placed(view.origin, view.step) for landmarks in mesh(image)]


def _largest(faces: list[Face]) -> Face | None:
    return max(faces, key=lambda face: abs(face.eye_line), default=None)


def _disagreement(one: Face | None, other: Face | None) -> float:
    """How far apart two fits put the lips, in eye spans."""
    if one is None or other is None:
        return math.inf
    return float(np.abs(one.lips - other.lips).mean()) / abs(one.eye_line)


def _pose_change(earlier: Face, later: Face) -> float:
    return max(abs(later.eye_line / earlier.eye_line - 1), abs(later.mouth - earlier.mouth))


def _square_view(centre: complex, top_edge: complex) -> Window:
    return Window(centre - top_edge * (0.5 + 0.5j), top_edge / _VIEW_PX, _VIEW_PX, _VIEW_PX)


def _view_around(face: Face) -> Window:
    is_upright = abs(cmath.phase(face.eye_line)) <= _MAX_ROLL_IN_VIEW
    across = abs(face.eye_line) if is_upright else face.eye_line
    return _square_view(face.nose, across * _VIEW_EYE_SPANS)


def _nudged(view: Window, target: Window) -> Window:
    """Move gently: MediaPipe looks for the face where it was in the last view."""
    origin = view.origin + _VIEW_FOLLOWS * (target.origin - view.origin)
    return Window(origin, view.step + _VIEW_FOLLOWS * (target.step - view.step), _VIEW_PX, _VIEW_PX)


def _search_views(frame: Pixels, divisions: int, turn: complex) -> Iterator[Window]:
    """Overlapping squares: the detector only sees a face that fills a good part of its image."""
    height, width = frame.shape[:2]
    side = max(height, width) / divisions

    def centres(length: int) -> list[float]:
        count = 1 + int(np.ceil(max(length - side, 0) / (0.7 * side)))
        return list(np.linspace(side / 2, length - side / 2, count)) if count > 1 else [length / 2]

    return (
        _square_view(complex(x, y), side * turn) for y in centres(height) for x in centres(width)
    )
