"""MediaPipe's two landmark APIs behind one call.

Up to Python 3.12 the wheel holds its own face model. From 3.13 only the Tasks API is left, and its
model is downloaded once.
"""

import hashlib
import itertools
import logging
import os
import platform
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from lipsdk.arrays import Pixels
from lipsdk.atomic import replacing
from lipsdk.errors import SetupError
from lipsdk.folders import cache_folder
from lipsdk.landmarks.face import Landmark
from lipsdk.video.talker import draw

FACE_MODEL_URL = (
    "https://storage.googleapis.com/mediapipe-models/face_landmarker/face_landmarker/float16/1/"
    "face_landmarker.task"
)
FACE_MODEL_SHA256 = "64184e229b263107bc2b804c6625db1341ff2bb731874b0bcc2fe6544e0bc9ff"
FACE_MODEL_VARIABLE = "LIPSDK_FACE_MODEL"
_MAX_FACE_MODEL_BYTES = 8 << 20
_WHEEL_MODELS = (
    "mediapipe/modules/face_detection/face_detection_short_range.tflite",
    "mediapipe/modules/face_landmark/face_landmark.tflite",
)

BLANK = np.zeros((32, 32, 3), np.uint8)
# What `solutions.face_mesh` runs, but on the caller's thread, which takes a quarter less time.
_GRAPH = """
    input_stream: "image"
    output_stream: "faces"
    executor { type: "ApplicationThreadExecutor" }
    node {
        calculator: "FaceLandmarkFrontCpu"
        input_stream: "IMAGE:image"
        input_side_packet: "NUM_FACES:max_faces"
        input_side_packet: "USE_PREV_LANDMARKS:tracking"
        input_side_packet: "WITH_ATTENTION:attention"
        output_stream: "LANDMARKS:faces"
    }
"""

_log = logging.getLogger(__name__)
_stderr_lock = threading.Lock()


FaceMesh = Callable[[Pixels], list[Sequence[Landmark]]]


def open_face_mesh(*, max_faces: int, tracking: bool) -> FaceMesh:
    """Return a function from an RGB image to each face's landmarks."""
    with _native_log_hidden():
        import mediapipe

    model = None if hasattr(mediapipe, "solutions") else face_model()
    with _native_log_hidden(), ExitStack() as loading:
        if model is None:
            installed = Path(mediapipe.__file__).parents[1]
            mediapipe.resource_util.set_resource_dir(loading.enter_context(_openable(installed)))
            mesh = _solutions_mesh(mediapipe, max_faces, tracking)
        else:
            mesh = _tasks_mesh(mediapipe, model, max_faces, tracking)
        # The graph logs when it starts and at its first face. The blank makes it forget that face.
        mesh(draw())
        mesh(BLANK)
    return mesh


def face_model(url: str = FACE_MODEL_URL) -> bytes:
    """The Tasks API's model: the user's copy, the cached one, or a new download."""
    own_copy = os.environ.get(FACE_MODEL_VARIABLE)
    path = Path(own_copy) if own_copy else cache_folder() / "face_landmarker.task"
    download = not own_copy and not path.exists()
    source = url if download else path
    advice = f"save {url} and set {FACE_MODEL_VARIABLE} to its path"
    try:
        model = _download(url) if download else path.read_bytes()
    except OSError as error:
        raise SetupError(f"{source}: cannot get the face model ({error}); {advice}") from error
    if hashlib.sha256(model).hexdigest() != FACE_MODEL_SHA256:
        raise SetupError(f"{source}: not the expected face model; {advice}")
    if download:
        with replacing(path, private=False) as file:
            file.write(model)
    return model


def _download(url: str) -> bytes:
    from urllib.request import urlopen

    _log.info("Downloading MediaPipe's face model (3.7 MB), once.")
    with urlopen(url, timeout=30) as response:
        return bytes(response.read(_MAX_FACE_MODEL_BYTES))


@contextmanager
def _openable(installed: Path) -> Iterator[str]:
    """A folder with the wheel's models. On Windows, MediaPipe opens only ASCII paths."""
    if platform.system() != "Windows" or str(installed).isascii():
        yield str(installed)
        return
    # The usual temporary folder lies under the user's name, as the install probably does.
    places = tempfile.gettempdir(), os.environ.get("PROGRAMDATA", "")
    if not (place := next((one for one in places if one and one.isascii()), None)):
        raise SetupError(f"{installed}: MediaPipe needs an ASCII path; set TEMP to such a folder")
    with tempfile.TemporaryDirectory(dir=place, ignore_cleanup_errors=True) as folder:
        for name in _WHEEL_MODELS:
            Path(folder, name).parent.mkdir(parents=True)
            shutil.copyfile(installed / name, Path(folder, name))
        yield folder


def _solutions_mesh(mediapipe: Any, max_faces: int, tracking: bool) -> FaceMesh:
    graph, packets = mediapipe.CalculatorGraph(graph_config=_GRAPH), mediapipe.packet_creator
    found: list[Any] = []
    graph.observe_output_stream("faces", lambda _, packet: found.append(packet))
    settings = {"tracking": packets.create_bool(tracking), "attention": packets.create_bool(False)}
    graph.start_run(settings | {"max_faces": packets.create_int(max_faces)})
    clock = itertools.count()

    def mesh(pixels: Pixels) -> list[Sequence[Landmark]]:
        found.clear()
        image = packets.create_image_frame(pixels, image_format=mediapipe.ImageFormat.SRGB)
        graph.add_packet_to_input_stream("image", image, next(clock))
        graph.wait_until_idle()
        faces = mediapipe.packet_getter.get_proto_list(found[0]) if found else ()
        return [face.landmark for face in faces]

    return mesh


def _tasks_mesh(mediapipe: Any, model: bytes, max_faces: int, tracking: bool) -> FaceMesh:
    vision = mediapipe.tasks.vision
    landmarker = vision.FaceLandmarker.create_from_options(
        vision.FaceLandmarkerOptions(
            mediapipe.tasks.BaseOptions(model_asset_buffer=model),
            vision.RunningMode.VIDEO if tracking else vision.RunningMode.IMAGE,
            max_faces,
        )
    )
    # It closes on a thread pool, and prints a traceback if that has stopped. `atexit` is too late.
    threading._register_atexit(landmarker.close)  # type: ignore[attr-defined]
    # This mode smooths landmarks by time. Far-apart times turn that off, so the lips do not lag.
    clock_ms = itertools.count(step=1000)

    def mesh(pixels: Pixels) -> list[Sequence[Landmark]]:
        image = mediapipe.Image(mediapipe.ImageFormat.SRGB, pixels)
        if tracking:
            return list(landmarker.detect_for_video(image, next(clock_ms)).face_landmarks)
        return list(landmarker.detect(image).face_landmarks)

    return mesh


@contextmanager
def _native_log_hidden() -> Iterator[None]:
    """MediaPipe's native code writes straight to descriptor 2 and has no switch."""
    if sys.stderr is None:
        yield
        return
    with _stderr_lock, Path(os.devnull).open("w") as nowhere:
        sys.stderr.flush()
        original = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(original, 2)
            os.close(original)
