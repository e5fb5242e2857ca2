"""Making a matcher of templates, reusing what an earlier one has measured."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lipsdk.arrays import Floats
from lipsdk.matching.dtw import Templates
from lipsdk.matching.lda import Metric
from lipsdk.matching.matcher import Matcher, Template
from lipsdk.matching.recipe import Recipe
from lipsdk.matching.wccn import Scatter
from lipsdk.takes import Take

_TEMPLATES_AT_ONCE = 100
_MAX_REPEATS = 300


def template_of(take: Take, features: Floats, metric: Metric) -> Template:
    return Template(
        take.text, metric.embed(features), metric.appearance(features), correction=take.correction
    )


def build_matcher(
    recipe: Recipe, metric: Metric, templates: Sequence[Template], earlier: Matcher | None = None
) -> Matcher:
    """Templates that share their `frames` with one of `earlier` are not compared again."""
    distances = _pair_distances(templates, recipe, earlier)
    matcher = Matcher(recipe, metric, tuple(templates), Scatter.of([], metric.widths), distances)
    return replace(matcher, scatter=Scatter.of(_repeats(matcher), metric.widths, recipe.warping))


def _pair_distances(
    templates: Sequence[Template], recipe: Recipe, earlier: Matcher | None
) -> Floats:
    distances = np.full((len(templates),) * 2, np.nan, np.float32)
    if earlier and earlier.pair_distances is not None:
        places = {id(template.frames): place for place, template in enumerate(earlier.templates)}
        kept = [n for n, template in enumerate(templates) if id(template.frames) in places]
        old = [places[id(templates[n].frames)] for n in kept]
        distances[np.ix_(kept, kept)] = earlier.pair_distances[np.ix_(old, old)]
    new = np.flatnonzero(np.isnan(distances.diagonal()))
    # Blocks of like length waste the least on padding.
    by_length = np.argsort([len(template.frames) for template in templates])
    for start in range(0, len(templates) if len(new) else 0, _TEMPLATES_AT_ONCE):
        block = by_length[start : start + _TEMPLATES_AT_ONCE]
        layout = Templates([templates[n].frames for n in block], recipe.warping)
        for n in new:
            if np.isnan(distances[n, block]).any():
                distances[n, block] = distances[block, n] = layout.distances(templates[n].frames)
    np.fill_diagonal(distances, 0)
    return distances


def _repeats(matcher: Matcher) -> list[tuple[Floats, Floats]]:
    """Each take with the two of its phrase before it, which pairs one day with another."""
    pairs = [
        (matcher.templates[later].frames, matcher.templates[before].frames)
        for group in matcher.members
        for place, later in enumerate(group)
        for before in group[max(place - 2, 0) : place]
    ]
    return pairs[:: 1 + len(pairs) // (_MAX_REPEATS + 1)]
