"""How an export fails."""

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from torch import Tensor, nn

from lipsdk.errors import LipsdkError

READING_ONLY_OFFER = (
    "for a model that reads but cannot learn, use --reading-only (reading_only=True)"
)


class ExportError(LipsdkError, RuntimeError):
    """A module cannot be exported, or its export does not behave as it does."""


@contextmanager
def failing_as(summary: str, module: nn.Module | None = None) -> Iterator[None]:
    """Report whatever is raised as one line, with the layer of `module` that raised it."""
    try:
        yield
    except ExportError:
        raise
    except Exception as error:
        layer = _failed_layer(error, module) if module is not None else ""
        raise ExportError(f"{summary}{layer} ({cause_of(error)})") from error


def cause_of(error: Exception) -> str:
    # torch's exporter goes on to quote its graph and to ask for a pull request.
    text = re.split(r"\n|\[Caused by the value|Please feel free", str(error).strip())[0]
    return f"{type(error).__name__}: {text.strip()[:300]}"


def _failed_layer(error: Exception, module: nn.Module) -> str:
    names = {id(layer): name for name, layer in module.named_modules()}
    for frame, _ in reversed(list(traceback.walk_tb(error.__traceback__))):
        layer = frame.f_locals.get("self")
        if frame.f_code.co_name == "forward" and id(layer) in names:
            arguments = map(
                frame.f_locals.get, frame.f_code.co_varnames[: frame.f_code.co_argcount]
            )
            shapes = [str([*map(int, a.shape)]) for a in arguments if isinstance(a, Tensor)]
            place = names[id(layer)] or "its own forward"
            given = f" on {', '.join(shapes)}" if shapes else ""
            return f": it fails in {place} ({type(layer).__name__}){given}"
    return ""
