"""The face landmarker of MediaPipe 0.10.32, through its C interface.

Its Python wrapper takes half a second to import, and makes a frame 40% dearer by building an
object for every point. The structures are those of mediapipe/tasks/c at that release.
"""

import ctypes
import weakref
from collections.abc import Sequence
from ctypes import POINTER, byref, c_bool, c_char_p, c_float, c_int, c_int64, c_uint32, c_void_p
from functools import cache
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from typing import cast

import numpy as np

from lipsdk.arrays import Pixels
from lipsdk.errors import SetupError
from lipsdk.landmarks.face import Landmark

RELEASE = "0.10.32"

_ADVICE = f"run `pip install mediapipe=={RELEASE}`"
_POINTS_WITHOUT_IRISES = 468
_IMAGE_MODE, _VIDEO_MODE = 1, 2
_SRGB = 1
_DEFAULT_CONFIDENCE = 0.5
# Video mode smooths landmarks over time, so lips would lag. Times this far apart prevent that.
_FRAME_STEP_MS = 1_000_000
# The smoothing counts nanoseconds in 64 bits.
_MAX_TIME_MS = 2**63 // 1_000_000


class _BaseOptions(ctypes.Structure):
    _fields_ = (
        ("model_asset_buffer", c_char_p),
        ("model_asset_buffer_count", c_uint32),
        ("model_asset_path", c_char_p),
        ("delegate", c_int),
    )


class _Options(ctypes.Structure):
    _fields_ = (
        ("base_options", _BaseOptions),
        ("running_mode", c_int),
        ("num_faces", c_int),
        ("min_face_detection_confidence", c_float),
        ("min_face_presence_confidence", c_float),
        ("min_tracking_confidence", c_float),
        ("output_face_blendshapes", c_bool),
        ("output_facial_transformation_matrixes", c_bool),
        ("result_callback", c_void_p),
    )


class _Landmark(ctypes.Structure):
    _fields_ = (
        ("x", c_float),
        ("y", c_float),
        ("z", c_float),
        ("has_visibility", c_bool),
        ("visibility", c_float),
        ("has_presence", c_bool),
        ("presence", c_float),
        ("name", c_void_p),
    )


_Mesh = _Landmark * _POINTS_WITHOUT_IRISES


class _Face(ctypes.Structure):
    _fields_ = (("landmarks", POINTER(_Mesh)), ("landmarks_count", c_uint32))


class _Result(ctypes.Structure):
    _fields_ = (
        ("face_landmarks", POINTER(_Face)),
        ("face_landmarks_count", c_uint32),
        ("face_blendshapes", c_void_p),
        ("face_blendshapes_count", c_uint32),
        ("facial_transformation_matrixes", c_void_p),
        ("facial_transformation_matrixes_count", c_uint32),
    )


class TasksMesh:
    def __init__(self, model: bytes, max_faces: int, tracking: bool) -> None:
        mode = _VIDEO_MODE if tracking else _IMAGE_MODE
        confidences = [_DEFAULT_CONFIDENCE] * 3
        self._options = _Options(_BaseOptions(model, len(model)), mode, max_faces, *confidences)
        self._open()

    def __call__(self, pixels: Pixels) -> list[Sequence[Landmark]]:
        pixels = np.ascontiguousarray(pixels, np.uint8)
        height, width, _ = pixels.shape
        image, result, data = c_void_p(), _Result(), pixels.ctypes.data_as(c_void_p)
        _call("MpImageCreateFromUint8Data", _SRGB, width, height, data, pixels.size, byref(image))
        try:
            self._detect(image, result)
            faces = result.face_landmarks[: result.face_landmarks_count]
            meshes = [_Mesh.from_buffer_copy(face.landmarks.contents) for face in faces]
            return cast(list[Sequence[Landmark]], meshes)
        finally:
            _library().MpFaceLandmarkerCloseResult(byref(result))
            _library().MpImageFree(image)

    def _open(self) -> None:
        self._handle, self._time_ms = c_void_p(), 0
        _call("MpFaceLandmarkerCreate", byref(self._options), byref(self._handle))
        self._close = weakref.finalize(self, _call, "MpFaceLandmarkerClose", self._handle)
        # A daemon thread may still be tracking then.
        self._close.atexit = False

    def _detect(self, image: c_void_p, result: _Result) -> None:
        if self._options.running_mode == _IMAGE_MODE:
            _call("MpFaceLandmarkerDetectImage", self._handle, image, None, byref(result))
            return
        if self._time_ms + _FRAME_STEP_MS > _MAX_TIME_MS:
            self._close()
            self._open()
        self._time_ms += _FRAME_STEP_MS
        time_ms = c_int64(self._time_ms)
        _call("MpFaceLandmarkerDetectForVideo", self._handle, image, None, time_ms, byref(result))


@cache
def installed_library() -> Path | None:
    """The native library, which releases up to 0.10.21 do not have."""
    try:
        installed = distribution("mediapipe")
    except PackageNotFoundError as error:
        raise SetupError(f"MediaPipe is missing; {_ADVICE}") from error
    folder = Path(str(installed.locate_file("mediapipe/tasks/c")))
    path = next(folder.glob("libmediapipe.*"), None)
    # Other releases lay the structures out differently, and later ones send usage metrics.
    if path and installed.version != RELEASE:
        raise SetupError(f"lipsdk does not run MediaPipe {installed.version}; {_ADVICE}")
    return path


@cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL(str(installed_library()))


def _call(function: str, *arguments: object) -> None:
    message = c_char_p()
    if getattr(_library(), function)(*arguments, byref(message)):
        cause = " ".join((message.value or b"").decode(errors="replace").split())
        _library().MpErrorFree(message)
        raise SetupError(f"MediaPipe failed in {function} ({cause})")
