"""Trying each thing that lipsdk needs from this machine."""

import platform
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from importlib.metadata import version
from typing import Literal

from lipsdk.errors import LipsdkError, SetupError, StorageError, VideoError
from lipsdk.folders import cache_folder, data_folder

_CAMERAS_TRIED = 4


@dataclass(frozen=True)
class Finding:
    name: str
    status: Literal["ok", "warning", "failed"]
    """A warning is for something that reading files can do without."""
    detail: str
    """What was found, or what is wrong and how to mend it."""


def diagnose() -> Iterator[Finding]:
    """Each check imports what it tries, so that one broken library does not hide the rest."""
    yield Finding("lipsdk", "ok", f"{version('lipsdk')}, Python {platform.python_version()}")
    for check in (_runtime, _engine, _model, _tracker, _video, _profiles):
        yield _finding(check, "failed")
    yield Finding("cache", "ok", str(cache_folder()))
    for check in (_cameras, _window, _voice):
        yield _finding(check, "warning")


def _finding(check: Callable[[], str], failure: Literal["warning", "failed"]) -> Finding:
    name = check.__name__.lstrip("_")
    try:
        return Finding(name, "ok", check())
    except LipsdkError as error:
        return Finding(name, failure, str(error))
    except Exception as error:
        cause = " ".join(str(error).split())
        remedy = "install lipsdk again in a new environment"
        if "libGL" in cause or "libglib" in cause:
            remedy = "run `sudo apt install libgl1 libglib2.0-0`"
        return Finding(name, failure, f"{cause}; {remedy}")


def _runtime() -> str:
    from lipsdk.engines import runtime

    return f"onnxruntime {vars(runtime)['onnxruntime'].__version__}, telemetry off"


def _engine() -> str:
    from lipsdk.engines import installed_engine

    return installed_engine()


def _model() -> str:
    from lipsdk.reader import load

    return load().manifest.name


def _tracker() -> str:
    from lipsdk.landmarks.face_mesh import larger_face_model
    from lipsdk.landmarks.mediapipe_tasks import installed_library
    from lipsdk.landmarks.tracking import FaceTracker
    from lipsdk.video.talker import draw

    with closing(FaceTracker()) as tracker:
        if tracker.track(draw(), 0) is None:
            raise SetupError("MediaPipe finds no face in a test picture; install it again")
    found = f"MediaPipe {version('mediapipe')}"
    if installed_library() and (larger := larger_face_model()):
        return f"{found}, slowed by {larger}; without it, enroll again"
    return found


def _video() -> str:
    import cv2  # noqa: I001 (The other order can hang cv2.imshow.)
    import av

    return f"PyAV {av.__version__}, OpenCV {cv2.__version__}"


def _profiles() -> str:
    folder = data_folder().absolute()
    try:
        nearest = next(path for path in (folder, *folder.parents) if path.exists())
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise StorageError(
            f"{folder}: cannot be written ({error.strerror}); set LIPSDK_HOME to another folder"
        ) from error
    return str(folder)


def _cameras() -> str:
    from lipsdk.video.camera import Camera

    found, faults = [], []
    for index in range(_CAMERAS_TRIED):
        try:
            with Camera(index) as camera:
                frame, _ = next(iter(camera))
            found.append(f"{index} ({frame.shape[1]}x{frame.shape[0]})")
        except VideoError as fault:
            faults.append(fault)
    if not found:
        raise faults[0]
    return ", ".join(found)


def _window() -> str:
    from lipsdk.live.display import check_display

    check_display()
    return "a preview can be shown"


def _voice() -> str:
    from lipsdk.live.speech import Voice

    with Voice() as voice:
        return voice.program
