"""The `lipsdk` command. Results go to standard output, messages to standard error."""

import io
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from importlib import import_module
from types import ModuleType
from typing import Any, NoReturn, TextIO, cast

import click

from lipsdk.cli.terminal import PrintableStream, printable
from lipsdk.errors import LipsdkError, SetupError

# Each module has a click command named `command`. Only the one in use is imported.
_COMMANDS = {
    "try": ("lipsdk.cli.trial", "enroll and read a drawn sample talker, with no camera"),
    "read": ("lipsdk.cli.read", "read video files or a camera"),
    "enroll": ("lipsdk.cli.enroll", "learn one person from clips or at the camera"),
    "evaluate": ("lipsdk.cli.evaluate", "score readings of a clip list"),
    "profiles": ("lipsdk.cli.profiles", "list, show, change, export or delete profiles"),
    "demo": ("lipsdk_demo.command", "open the demo app in the browser"),
    "doctor": ("lipsdk.cli.doctor", "check the runtime, the cameras and the paths"),
    "crop": ("lipsdk.cli.crop", "write the mouth crops that a model is fed"),
    "unpack": ("lipsdk.cli.unpack", "write a model and a profile as plain ONNX files"),
    "prepare": ("lipsdk_export.commands.prepare", "turn a published corpus into a clip list"),
    "label-speakers": ("lipsdk_export.commands.label_speakers", "tell a list's speakers by face"),
    "train": ("lipsdk_export.commands.train", "train a model on a clip list"),
    "export": ("lipsdk_export.commands.export", "turn a checkpoint into a .lipmodel"),
    "experiment": ("lipsdk_export.commands.experiment", "compare ways of adapting to a speaker"),
}
_INTERRUPTED = 130

_log = logging.getLogger("lipsdk")


class _LazyGroup(click.Group):
    """Help and completion list placeholders. A command is imported once it is chosen."""

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, placeholder, rest = super().resolve_command(ctx, args)
        if name is None:
            return name, placeholder, rest
        module, _ = _COMMANDS[name]
        try:
            return name, import_module(module).command, rest
        except ModuleNotFoundError as error:
            if not module.startswith("lipsdk_export"):
                raise
            if ctx.resilient_parsing:
                return name, placeholder, rest
            raise SetupError(
                f"`lipsdk {name}` needs {error.name}; in lipsdk's folder, run:"
                ' pip install ".[export]"'
            ) from error

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(_INTERRUPTED)
        except click.UsageError as error:
            # The plain kind quotes surplus arguments, such as file names, without escaping them.
            if type(error) is click.UsageError:
                raise click.UsageError(printable(error.message), error.ctx) from error
            raise


@click.group(
    cls=_LazyGroup,
    commands=[click.Command(name, short_help=summary) for name, (_, summary) in _COMMANDS.items()],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="lipsdk", message="%(version)s")
def _lipsdk() -> None:
    """On-device, personal lip reading."""


def main(argv: Sequence[str] | None = None) -> NoReturn:
    _set_up_output()
    _skip_mediapipe_drawing()
    # On pieces of a frame, OpenCV's threads add a third to the processor time and save none.
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    try:
        with redirect_stdout(cast(TextIO, sys.stdout and PrintableStream(sys.stdout))):
            # Expansion on Windows would also rewrite phrases that hold ? or %.
            _lipsdk.main(argv, prog_name="lipsdk", windows_expand_args=False)
    except LipsdkError as error:
        _log.error("%s", error)
    except OSError as error:
        _log.error("%s: %s", error.filename or "lipsdk", error.strerror or error)
    except UnicodeEncodeError as error:
        _log.error("%r: not UTF-8 text", error.object)
    _drop_unwritable_output()
    sys.exit(1)


def _drop_unwritable_output() -> None:
    """Python flushes once more on its way out, and would report a full disk again."""
    try:
        print(end="", flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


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
