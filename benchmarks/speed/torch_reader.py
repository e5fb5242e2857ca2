"""The baseline reader: decode, FaceMesh on every frame, PyTorch, beam search.

python -m benchmarks.speed.torch_reader CHECKPOINT VIDEO
"""

import sys
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
import torch

from lipsdk.decoding.beam_search import search
from lipsdk.decoding.grammar import Grammar
from lipsdk.landmarks.face_mesh import open_face_mesh
from lipsdk.manifest import Manifest
from lipsdk_export.training.checkpoints import Checkpoint

EYE_CORNERS = 33, 263
LIPS = 61, 291, 0, 17
SMOOTHING_FRAMES = 9
UTTERANCE_FRAMES = 75


class TorchReader:
    def __init__(self, module: torch.nn.Module, manifest: Manifest) -> None:
        self.module, self.crop, self.grammar = module, manifest.crop, Grammar(manifest.vocabulary)
        self.mesh = open_face_mesh(max_faces=1, tracking=True)

    def read(self, video: Path) -> str:
        with av.open(video) as container:
            container.streams.video[0].codec_context.thread_type = "AUTO"
            frames = (frame.to_ndarray(format="rgb24") for frame in container.decode(video=0))
            return self.read_frames(frames)

    def read_frames(self, frames: Iterable[np.ndarray]) -> str:
        """It cannot find pauses, so it is told for free that an utterance ends every 3 s."""
        frames, texts = iter(frames), []
        while len(crops := self.crops(islice(frames, UTTERANCE_FRAMES))):
            with torch.inference_mode():
                logits = self.module(torch.from_numpy(crops)[None, None] / 255)[0][0]
            if logits.ndim == 1:
                texts.append(self.grammar.vocabulary.tokens[logits.argmax()])
            else:
                best = search(logits.log_softmax(1).numpy(), self.grammar)[:1]
                texts += (word for hypothesis in best for word in hypothesis.words)
        return " ".join(texts)

    def crops(self, frames: Iterable[np.ndarray]) -> np.ndarray:
        greys, poses = [], []
        for rgb in frames:
            height, width, _ = rgb.shape
            for face in self.mesh(rgb):
                marks = [face[index] for index in EYE_CORNERS + LIPS]
                points = [complex(mark.x * width, mark.y * height) for mark in marks]
                poses.append((np.mean(points[2:]), points[1] - points[0]))
                greys.append(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))
        if not greys:
            return np.empty(0)
        held = np.pad(poses, [(SMOOTHING_FRAMES // 2,) * 2, (0, 0)], "edge")
        steady = np.lib.stride_tricks.sliding_window_view(held, SMOOTHING_FRAMES, 0).mean(2)
        return np.stack([self._cut(grey, *pose) for grey, pose in zip(greys, steady, strict=True)])

    def _cut(self, grey: np.ndarray, mouth: complex, eye_line: complex) -> np.ndarray:
        size = self.crop.width_px, self.crop.height_px
        step = eye_line * self.crop.span / size[0]
        origin = mouth + 1j * self.crop.drop * eye_line - step * complex(*size) / 2
        matrix = np.array(
            [[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]]
        )
        return cv2.warpAffine(grey, matrix, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)


if __name__ == "__main__":
    checkpoint = Checkpoint.load(Path(sys.argv[1]))
    print(TorchReader(checkpoint.module(), checkpoint.run.manifest).read(Path(sys.argv[2])))
