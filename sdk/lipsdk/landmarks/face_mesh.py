"""MediaPipe's face mesh behind one call, with the same two networks on every release."""

import hashlib
import os
import re
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from lipsdk.arrays import Pixels
from lipsdk.errors import SetupError
from lipsdk.folders import asset, cache_folder
from lipsdk.landmarks.face import Landmark
from lipsdk.landmarks.mediapipe_tasks import TasksMesh, installed_library
from lipsdk.video.talker import draw

BUNDLED_MODEL = "face-mesh-0.10.21.task"
"""Made by scripts/build_hook.py as lipsdk is installed."""
FACE_MODEL_VARIABLE = "LIPSDK_FACE_MODEL"
FACE_LANDMARKER_SHA256 = "64184e229b263107bc2b804c6625db1341ff2bb731874b0bcc2fe6544e0bc9ff"
BLANK = np.zeros((32, 32, 3), np.uint8)

type FaceMesh = Callable[[Pixels], list[Sequence[Landmark]]]

_NATIVE_LOG_LINE = re.compile(
    rb"([IW]\d{4} \d\d:\d\d:|INFO: Created TensorFlow|WARNING: All log messages).*\n"
)
_stderr_lock = threading.Lock()


def open_face_mesh(*, max_faces: int, tracking: bool) -> FaceMesh:
    """Return a function from an RGB image to each face's landmarks."""
    mesh: FaceMesh
    model = face_model() if installed_library() else None
    with _native_log_hidden():
        if model is not None:
            mesh = TasksMesh(model, max_faces, tracking)
        else:
            from lipsdk.landmarks.mediapipe_solutions import SolutionsMesh

            mesh = SolutionsMesh(max_faces, tracking)
        # The graph logs when it starts and at its first face. The blank makes it forget that face.
        mesh(draw())
        mesh(BLANK)
    return mesh


def face_model() -> bytes:
    larger = larger_face_model()
    path = larger or asset(BUNDLED_MODEL)
    advice = f"delete it, or unset {FACE_MODEL_VARIABLE}" if larger else "install lipsdk again"
    try:
        model = path.read_bytes()
    except OSError as error:
        raise SetupError(f"{path}: no face model ({error.strerror}); {advice}") from error
    if larger and hashlib.sha256(model).hexdigest() != FACE_LANDMARKER_SHA256:
        raise SetupError(f"{path}: not MediaPipe's face_landmarker.task; {advice}")
    return model


def larger_face_model() -> Path | None:
    """The user's `face_landmarker.task`. Profiles made with it depend on its landmarks."""
    if own_copy := os.environ.get(FACE_MODEL_VARIABLE):
        return Path(own_copy)
    cached = cache_folder() / "face_landmarker.task"
    return cached if cached.exists() else None


@contextmanager
def _native_log_hidden() -> Iterator[None]:
    """MediaPipe writes straight to descriptor 2 and has no switch. Others' lines come out late."""
    if sys.stderr is None:
        yield
        return
    with _stderr_lock, tempfile.TemporaryFile() as held, os.fdopen(os.dup(2), "wb") as original:
        sys.stderr.flush()
        os.dup2(held.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(original.fileno(), 2)
            held.seek(0)
            original.write(_NATIVE_LOG_LINE.sub(b"", held.read()))
