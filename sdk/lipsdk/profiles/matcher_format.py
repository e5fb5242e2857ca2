"""A matcher as part of a profile's header, and its arrays."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from lipsdk.arrays import Floats
from lipsdk.matching.dtw import Warping
from lipsdk.matching.lda import Metric
from lipsdk.matching.matcher import Matcher, Template
from lipsdk.matching.recipe import Cue, Recipe
from lipsdk.matching.wccn import Scatter
from lipsdk.profiles.retention import MAX_STORED_TAKES

Size = Annotated[int, Meta(ge=1, le=1 << 24)]
type ArrayReader = Callable[..., NDArray[Any]]
"""From a member's name and its expected shape to its values."""

_Distance = Annotated[float, Meta(ge=-2, le=4)]
type _Shape = tuple[Size, Annotated[int, Meta(ge=1, le=1024)]]


class _Template(Struct, omit_defaults=True):
    text: str
    frames: Annotated[int, Meta(ge=1, le=2500)]
    doubtful: bool = False
    offset: _Distance = 0.0
    correction: bool = False
    crowding: _Distance = 0.0
    """In version 1, its mean distance to the nearest few other phrases."""


class MatcherHeader(Struct, omit_defaults=True):
    templates: Annotated[list[_Template], Meta(min_length=2, max_length=MAX_STORED_TAKES)]
    layers: Annotated[list[_Shape], Meta(max_length=16)] = []
    recipe: Recipe | None = None
    scatter_frames: Annotated[float, Meta(ge=0, le=1e9)] = 0.0
    fixed_centre: bool = True
    validated: bool = False
    """Whether the takes' appearances and their distances from each other are stored."""
    projection_shape: _Shape | None = None
    usual_distance: _Distance | None = None
    """Version 1 has these two in place of `layers` and `recipe`."""


def matcher_header(matcher: Matcher) -> MatcherHeader:
    return MatcherHeader(
        [
            _Template(t.text, len(t.frames), t.doubtful, t.offset, t.correction)
            for t in matcher.templates
        ],
        [(len(one), one.shape[1]) for one in matcher.metric.projections],
        matcher.recipe,
        matcher.scatter.frames,
        fixed_centre=matcher.metric.centre is not None,
        validated=matcher.is_validated,
    )


def matcher_arrays(matcher: Matcher) -> dict[str, Floats]:
    appearances = [t.appearance for t in matcher.templates if t.appearance is not None]
    arrays = {
        "centre": matcher.metric.centre,
        "projection": np.concatenate(matcher.metric.projections, None),
        "templates": np.concatenate([template.frames for template in matcher.templates]),
        "scatter": np.concatenate(matcher.scatter.sums, None) if matcher.scatter.frames else None,
        "appearances": np.array(appearances) if appearances else None,
        "distances": matcher.pair_distances,
    }
    return {_member(name): values for name, values in arrays.items() if values is not None}


def read_matcher(header: MatcherHeader, array: ArrayReader) -> Matcher:
    if not (shapes := [header.projection_shape] if header.projection_shape else header.layers):
        raise ValueError("its phrases have no metric")
    features, width = np.sum(shapes, 0).tolist()
    centre = array(_member("centre"), features) if header.fixed_centre else None
    metric = Metric(_matrices(array, "projection", shapes), centre)
    scatter = Scatter.of([], metric.widths)
    if header.scatter_frames:
        squares = [(side, side) for side in metric.widths]
        scatter = Scatter(_matrices(array, "scatter", squares), header.scatter_frames)

    entries, count = header.templates, len(header.templates)
    frames = _matrices(array, "templates", [(entry.frames, width) for entry in entries])
    if max(np.abs(one).max() for one in frames) > 1.001:
        raise ValueError("its templates are not unit vectors")
    appearances, distances = [None] * count, None
    if header.validated:
        appearances = list(array(_member("appearances"), count, shapes[0][0]))
        if not ((distances := array(_member("distances"), count, count)) > -1).all():
            raise ValueError("its takes have impossible distances")
    crowding = fmean(entry.crowding for entry in entries)
    templates = tuple(
        # Version 1 held back a take that lay near everything.
        Template(
            e.text,
            own,
            appearance,
            e.doubtful,
            e.offset + (crowding - e.crowding) / 2,
            e.correction,
        )
        for e, own, appearance in zip(entries, frames, appearances, strict=True)
    )
    recipe = header.recipe or _version_1_recipe(header.usual_distance, crowding)
    return Matcher(recipe, metric, templates, scatter, distances)


def _version_1_recipe(usual_distance: float | None, crowding: float) -> Recipe:
    """The nearest phrase had to lie within these limits. The second is for one take a phrase."""
    least = 0.264 + 0.245 * (0.6 if usual_distance is None else usual_distance)
    limits: list[dict[Cue, float]] = [{"constant": least, "second": 0.142, "log_frames": 0.051}]
    if usual_distance is None:
        limits.append({"constant": 0.9 * crowding})
    for limit in limits:
        limit["nearest"] = -1.0
    tests = tuple({cue: weight / 0.03 for cue, weight in limit.items()} for limit in limits)
    return Recipe(Warping(), 0.05, 0.025, tests, min_confidence=0.0)


def _matrices(
    array: ArrayReader, name: str, shapes: Sequence[tuple[int, int]]
) -> tuple[Floats, ...]:
    """Matrices that are stored end to end."""
    sizes = [rows * columns for rows, columns in shapes]
    parts = np.split(array(_member(name), sum(sizes)), np.cumsum(sizes)[:-1])
    return tuple(part.reshape(shape) for part, shape in zip(parts, shapes, strict=True))


def _member(name: str) -> str:
    return f"phrases/{name}.f32"
