"""Whether torch's two ONNX exporters keep a layer's length free. The newer needs `onnxscript`."""

import io
import logging
import time
import warnings
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import torch
from torch import nn

from benchmarks.corpora import print_header, print_row
from lipsdk.engines.runtime import open_session

WIDTH = 8
CASES = ("", "GRU", "LSTM", "GRU GRU", "LSTM GRU")


class Network(nn.Module):
    """Bidirectional layers of the named kinds, then a linear one."""

    def __init__(self, kinds: str) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            getattr(nn, kind)(WIDTH, WIDTH // 2, batch_first=True, bidirectional=True)
            for kind in kinds.split()
        )
        self.head = nn.Linear(WIDTH, WIDTH)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        for layer in self.layers:
            x, _ = layer(x)
        return self.head(x)


def exported(module: nn.Module, *, dynamo: bool) -> bytes:
    example = (torch.rand(2, 12, WIDTH),)
    if dynamo:
        shapes = (dict.fromkeys((0, 1), torch.export.Dim.DYNAMIC),)
        program = torch.onnx.export(
            module, example, input_names=["x"], dynamic_shapes=shapes, verbose=False
        )
        return program.model_proto.SerializeToString()
    file = io.BytesIO()
    axes = {"x": {0: "clips", 1: "frames"}}
    torch.onnx.export(module, example, file, dynamo=False, input_names=["x"], dynamic_axes=axes)
    return file.getvalue()


def outcome(kinds: str, dynamo: bool) -> str:
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)
    module = Network(kinds).eval()
    started_s, clips = time.process_time(), torch.rand(3, 75, WIDTH)
    try:
        graph = exported(module, dynamo=dynamo)
    except torch.onnx.OnnxExporterError as error:
        return f"Does not export ({type(error.__cause__).__name__})"
    export_s = time.process_time() - started_s
    try:
        (outputs,) = open_session(graph, 1).run(None, {"x": clips.numpy()})
        np.testing.assert_allclose(outputs, module(clips).detach(), atol=1e-5)
    except Exception:
        return "Exports, and fails at 75 frames"
    return f"Right at 75 frames; exports in {export_s:.2f} s"


def main() -> None:
    print_header("Bidirectional layers", "The tracer", "torch.export")
    for kinds in CASES:
        # Each has a process of its own, because one recurrent export can spoil the next.
        with ProcessPoolExecutor(1) as process:
            print_row(kinds or "None", *process.map(outcome, [kinds] * 2, [False, True]))


if __name__ == "__main__":
    main()
