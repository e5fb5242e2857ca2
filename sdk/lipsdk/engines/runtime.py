"""The one place that imports onnxruntime, so that it stays silent and never calls home."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lipsdk.errors import LipsdkError, ModelError

# Read once, as the library loads. The switch in its API comes too late for the first event.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime
from onnxruntime.capi import _pybind_state

# On Windows, an older channel of telemetry ignores the variable.
onnxruntime.disable_telemetry_events()

LOG_FATAL_ONLY = 4

_QUICK_S = 0.2


def session_options(threads: int | None, *, frugal: bool = False) -> Any:
    """A frugal session is a fifth slower, and holds no memory that it is not using."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or 0
    options.log_severity_level = LOG_FATAL_ONLY
    # A memory plan is made for each clip length, and doubles the peak for no gain in speed.
    options.enable_mem_pattern = False
    # The model file was vetted as ONNX, so it may not be taken for any other format.
    options.add_session_config_entry("session.load_model_format", "ONNX")
    # Workers spin between a run's operators, which is fast, but must not hold a core after it.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # A longer spin gains nothing, and takes up to half as long again on a busy machine.
    options.add_session_config_entry("session.intra_op.spin_duration_us", "20")
    if frugal:
        # Packing copies a weight for each operator that uses it, and the arena never shrinks.
        options.add_session_config_entry("session.disable_prepacking", "1")
        options.enable_cpu_mem_arena = False
    return options


def open_session(
    graph: bytes, threads: int | None, *, optimised: bool = True, frugal: bool = False
) -> Any:
    options = session_options(threads, frugal=frugal)
    if not optimised:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # With the fallback on, a failure is printed to standard output and tried again.
    session = onnxruntime.InferenceSession(
        graph, options, providers=["CPUExecutionProvider"], enable_fallback=0
    )
    # It would keep a whole copy of the graph, only to reload it on a change of provider.
    session._model_bytes = None
    return session


class Interruptible:
    """A session that Ctrl-C can stop, even in an endless loop.

    Python handles no signal during a native call, so the call goes to another thread. That costs
    half a millisecond, which a graph is spared while its runs are quick.
    """

    def __init__(self, session: Any) -> None:
        self._session, self._is_quick = session, False

    def run(self, outputs: Sequence[str], inputs: Mapping[str, Any]) -> Any:
        start_s = time.monotonic()
        results = (self._session.run if self._is_quick else self._run_aside)(outputs, inputs)
        self._is_quick = time.monotonic() - start_s < _QUICK_S
        return results

    def _run_aside(self, outputs: Sequence[str], inputs: Mapping[str, Any]) -> Any:
        options = onnxruntime.RunOptions()
        with ThreadPoolExecutor(1, "lipsdk-network") as pool:
            try:
                running = pool.submit(self._session.run, outputs, inputs, options)
                # Windows delivers Ctrl-C only between waits.
                while not wait([running], _QUICK_S).done:
                    pass
                return running.result()
            finally:
                options.terminate = True


def training_api() -> Any | None:
    """The native training classes, if installed. Their Python wrappers would import torch."""
    return _pybind_state if hasattr(_pybind_state, "Optimizer") else None


@contextmanager
def blaming(model_path: Path) -> Iterator[None]:
    """Report a failure of onnxruntime, whose errors share no base class, as the model's."""
    try:
        yield
    except (LipsdkError, MemoryError):
        raise
    except Exception as error:
        # The message may quote the file, so it is not trusted to be short or printable.
        detail = " ".join(str(error).rpartition("[ONNXRuntimeError] :")[2].split())
        cause = "".join(filter(str.isprintable, detail[:300]))
        raise ModelError(f"{model_path}: its graph cannot be run ({cause})") from error
