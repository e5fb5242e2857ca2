"""A matcher as part of a profile's header, and its arrays."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from lipsdk.arrays import Floats
from lipsdk.limits import MAX_TAKES
from lipsdk.matching.lda import Metric
from lipsdk.matching.matcher import Matcher, Template

Size = Annotated[int, Meta(ge=1, le=1 << 24)]
Distance = Annotated[float, Meta(ge=-0.01, le=3)]
ArrayReader = Callable[..., NDArray[Any]]
"""From a member's name and its expected shape to its values."""


class _Template(Struct):
    text: str
    frames: Annotated[int, Meta(ge=1, le=2500)]
    crowding: Distance
    rival: str
    rival_margin: Annotated[float, Meta(ge=-1, le=100)]


class MatcherHeader(Struct):
    projection_shape: Annotated[tuple[Size, ...], Meta(min_length=2, max_length=2)]
    templates: Annotated[list[_Template], Meta(max_length=MAX_TAKES)]
    usual_distance: Annotated[float, Meta(ge=-2, le=4)] | None


def matcher_header(matcher: Matcher) -> MatcherHeader:
    templates = [
        _Template(t.text, len(t.frames), t.crowding, t.rival, t.rival_margin)
        for t in matcher.templates
    ]
    return MatcherHeader(matcher.metric.projection.shape, templates, matcher.usual_distance)


def matcher_arrays(matcher: Matcher) -> dict[str, Floats]:
    return {
        "phrases/centre.f32": matcher.metric.centre,
        "phrases/projection.f32": matcher.metric.projection,
        "phrases/templates.f32": np.concatenate([t.frames for t in matcher.templates]),
    }


def read_matcher(entry: MatcherHeader, array: ArrayReader) -> Matcher:
    features, width = entry.projection_shape
    lengths = [template.frames for template in entry.templates]
    frames = array("phrases/templates.f32", sum(lengths), width)
    if np.abs(frames).max() > 1.001:
        raise ValueError("its templates are not unit vectors")
    metric = Metric(
        array("phrases/centre.f32", features), array("phrases/projection.f32", features, width)
    )
    templates = zip(entry.templates, np.split(frames, np.cumsum(lengths)[:-1]), strict=True)
    return Matcher(
        metric,
        tuple(Template(t.text, f, t.crowding, t.rival, t.rival_margin) for t, f in templates),
        entry.usual_distance,
    )
