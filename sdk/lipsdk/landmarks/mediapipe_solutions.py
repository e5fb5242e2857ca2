"""The face mesh of MediaPipe up to 0.10.21, whose wheel holds its own models.

These are the last releases for Linux ARM and Intel Macs, and an app may be held to them.
"""

import itertools
import os
import platform
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import mediapipe

from lipsdk.arrays import Pixels
from lipsdk.errors import SetupError
from lipsdk.landmarks.face import Landmark

_WHEEL_MODELS = (
    "mediapipe/modules/face_detection/face_detection_short_range.tflite",
    "mediapipe/modules/face_landmark/face_landmark.tflite",
)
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


class SolutionsMesh:
    def __init__(self, max_faces: int, tracking: bool) -> None:
        self._found: list[Any] = []
        self._clock = itertools.count()
        found, packets = self._found, mediapipe.packet_creator
        settings = {
            "max_faces": packets.create_int(max_faces),
            "tracking": packets.create_bool(tracking),
            "attention": packets.create_bool(False),
        }
        with _openable(Path(mediapipe.__file__).parents[1]) as folder:
            mediapipe.resource_util.set_resource_dir(folder)
            self._graph = mediapipe.CalculatorGraph(graph_config=_GRAPH)
            self._graph.observe_output_stream("faces", lambda _, packet: found.append(packet))
            self._graph.start_run(settings)
            self._graph.wait_until_idle()

    def __call__(self, pixels: Pixels) -> list[Sequence[Landmark]]:
        self._found.clear()
        image = mediapipe.packet_creator.create_image_frame(
            pixels, image_format=mediapipe.ImageFormat.SRGB
        )
        self._graph.add_packet_to_input_stream("image", image, next(self._clock))
        self._graph.wait_until_idle()
        faces = mediapipe.packet_getter.get_proto_list(self._found[0]) if self._found else ()
        return [face.landmark for face in faces]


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
