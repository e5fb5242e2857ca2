"""The `lipsdk` command. Results go to standard output, messages to standard error."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from lipsdk.cli.terminal import printable
from lipsdk.errors import LipsdkError

# Each module has `configure(parser)` and `run(arguments)`. Only the one in use is imported.
_COMMANDS = {
    "try": ("lipsdk.cli.trial", "enroll and read a drawn sample talker, with no camera"),
    "read": ("lipsdk.cli.read", "read video files or a camera"),
    "enroll": ("lipsdk.cli.enroll", "learn one person from clips or at the camera"),
    "evaluate": ("lipsdk.cli.evaluate", "score readings of a clip list"),
    "profiles": ("lipsdk.cli.profiles", "list, show, change, export or delete profiles"),
    "demo": ("lipsdk_demo.command", "open the demo app in the browser"),
    "doctor": ("lipsdk.cli.doctor", "check the runtime, the cameras and the paths"),
    "unpack": ("lipsdk.cli.unpack", "write a model and a profile as plain ONNX files"),
    "prepare": ("lipsdk_export.commands.prepare", "turn a published corpus into a clip list"),
    "label-speakers": ("lipsdk_export.commands.label_speakers", "tell a list's speakers by face"),
    "train": ("lipsdk_export.commands.train", "train a model on a clip list"),
    "export": ("lipsdk_export.commands.export", "turn a checkpoint into a .lipmodel"),
    "experiment": ("lipsdk_export.commands.experiment", "compare ways of adapting to a speaker"),
}
_INTERRUPTED = 130

_log = logging.getLogger("lipsdk")


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    _set_up_output()
    _skip_mediapipe_drawing()
    # On pieces of a frame, OpenCV's threads add a third to the processor time and save none.
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    try:
        arguments = _parser(argv[0] if argv else "").parse_args(argv)
        return int(arguments.run(arguments) or 0)
    except LipsdkError as error:
        _log.error("%s", error)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # Python flushes once more on its way out, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 1


def _parser(chosen: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("lipsdk", description="On-device, personal lip reading.")
    parser.add_argument("--version", action="version", version=_version(chosen))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, (module_name, summary) in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == chosen:
            try:
                module = import_module(module_name)
            except ModuleNotFoundError as error:
                if not module_name.startswith("lipsdk_export"):
                    raise
                raise LipsdkError(
                    f"`lipsdk {name}` needs {error.name}; in lipsdk's folder, run:"
                    ' pip install ".[export]"'
                ) from error
            module.configure(command)
            command.set_defaults(run=module.run, usage_error=command.error)
    return parser


def _version(chosen: str) -> str:
    """Looking it up takes longer than reading a clip, so it is done only when asked for."""
    return import_module("importlib.metadata").version("lipsdk") if chosen.startswith("-") else ""


class _OneLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(record.getMessage())


def _skip_mediapipe_drawing() -> None:
    """They import matplotlib, half of a cold start. Only our own process may skip them."""
    for helper in ("drawing_utils", "drawing_styles"):
        sys.modules.setdefault(f"mediapipe.python.solutions.{helper}", ModuleType(helper))


def _set_up_output() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine())
    for name in ("lipsdk", "lipsdk_export", "lipsdk_demo"):
        logger = logging.getLogger(name)
        logger.handlers = [handler]
        logger.setLevel(logging.INFO)
