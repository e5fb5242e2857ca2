"""Running a model's inference graph on mouth crops."""

from typing import NamedTuple

import numpy as np

from lipsdk.arrays import Floats, Paddings
from lipsdk.engines.runtime import Interruptible, blaming, open_session
from lipsdk.errors import FrameError, ModelError
from lipsdk.model_file import INFERENCE, Model


class Outputs(NamedTuple):
    log_probs: Floats
    """[clips, frames, tokens] for sentences, [clips, tokens] for words."""
    features: Floats | None
    """[clips, frames, width], where the model gives features."""


class Network:
    """Holds no state between runs, so one serves any number of threads and profiles."""

    def __init__(self, model: Model, threads: int | None = None) -> None:
        self.model = model
        self._output_shapes = model.signatures[INFERENCE].outputs
        with blaming(model.path):
            self._session = Interruptible(open_session(model.inference_graph(), threads))

    def run(self, frames: Floats, paddings: Paddings) -> Outputs:
        """Read `frames`: [clips, frames, height, width], from 0 to 1."""
        check_frames(self.model, frames)
        self.model.check_paddings(paddings)
        names = list(self._output_shapes)
        with blaming(self.model.path):
            results = self._session.run(names, {"frames": frames, **paddings})
        outputs = dict(zip(names, results, strict=True))
        for name, values in outputs.items():
            # onnxruntime does not hold a graph to the shapes that it declares.
            shape = self._output_shapes[name]
            if (values.ndim, len(values), values.shape[-1]) != (len(shape), len(frames), shape[-1]):
                raise ModelError(f"{self.model.path}: its graph gives {name} of the wrong shape")
            if np.isnan(values).any():
                raise ModelError(f"{self.model.path}: its graph gives NaN for these frames")
        return Outputs(outputs["log_probs"], outputs.get("features"))


def check_frames(model: Model, frames: Floats) -> None:
    size = (model.manifest.crop.height_px, model.manifest.crop.width_px)
    if frames.dtype != np.float32 or frames.shape[2:] != size or not frames.size:
        raise FrameError(
            f"{model.path}: takes float32 crops of shape [clips, frames, {size[0]}, {size[1]}],"
            f" not {frames.dtype} {list(frames.shape)}"
        )
    if not np.isfinite(frames).all():
        raise FrameError(f"{model.path}: was given crops that are NaN or infinite")
