"""A clip in, one embedding of its face out, by a face-recognition model that the user supplies."""

from contextlib import closing
from pathlib import Path

import numpy as np

from lipsdk.arrays import Floats, Pixels
from lipsdk.engines.runtime import blaming, open_session
from lipsdk.errors import LimitError, ModelError, NoFaceError
from lipsdk.landmarks.face import Face
from lipsdk.landmarks.tracking import FaceTracker
from lipsdk.landmarks.warping import Window
from lipsdk.limits import MAX_UTTERANCE_S
from lipsdk.matching.lda import unit
from lipsdk.video.files import decode

_FRAMES = 5
# Where ArcFace's alignment puts the tracker's nose and outer eye corners.
_SIDE_PX = 112
_NOSE = 56 + 65j
_EYE_SPAN_PX = 51
# Far-apart times make the tracker look for the face afresh.
_FRAME_GAP_S = 10.0


class FaceEmbedder:
    """The model takes one aligned RGB face, channels first or last, and gives a vector."""

    def __init__(self, model: Path, *, raw_pixels: bool = False) -> None:
        self._model, self._raw_pixels = model, raw_pixels
        try:
            graph = model.read_bytes()
        except OSError as error:
            raise ModelError(f"{model}: cannot be opened ({error.strerror})") from error
        with blaming(model):
            self._session = open_session(graph, threads=1)
        inputs = self._session.get_inputs()
        if len(inputs) != 1 or len(shape := inputs[0].shape) != 4 or 3 not in (shape[1], shape[3]):
            raise ModelError(f"{model}: a face model takes one input like [1, 3, 112, 112]")
        self._input, self._channels_first = inputs[0].name, shape[1] == 3
        self._side_px = shape[2] if isinstance(shape[2], int) else _SIDE_PX

    def embed(self, video: Path) -> Floats:
        """The mean over five evenly spaced frames, at unit length."""
        with closing(FaceTracker()) as tracker:
            vectors = [
                self._vector(self.align(frame, face))
                for number, frame in enumerate(_spaced_frames(video))
                if (face := tracker.track(frame, number * _FRAME_GAP_S))
            ]
        if not vectors:
            raise NoFaceError(f"{video}: no face found")
        return unit(np.mean(vectors, 0))

    def align(self, frame: Pixels, face: Face) -> Pixels:
        step = face.eye_line / _EYE_SPAN_PX
        side_px = self._side_px
        return Window(face.nose - step * _NOSE, step * _SIDE_PX / side_px, side_px, side_px).cut(
            frame
        )

    def _vector(self, face: Pixels) -> Floats:
        image = face.astype(np.float32) if self._raw_pixels else face / np.float32(127.5) - 1
        image = image.transpose(2, 0, 1) if self._channels_first else image
        with blaming(self._model):
            vector = self._session.run(None, {self._input: np.ascontiguousarray(image[None])})[0]
        if not np.isfinite(vector).all():
            raise ModelError(f"{self._model}: gives NaN for a face")
        return unit(vector.ravel().astype(np.float32))


def _spaced_frames(video: Path) -> list[Pixels]:
    frames = []
    for frame, time_s in decode(video):
        if time_s > MAX_UTTERANCE_S:
            raise LimitError(f"{video}: over the limit of {MAX_UTTERANCE_S:g} s for one utterance")
        frames.append(frame)
    places = np.unique(np.linspace(0, len(frames) - 1, _FRAMES).round().astype(int))
    return [np.ascontiguousarray(frames[place]) for place in places]
