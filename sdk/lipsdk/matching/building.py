"""Making a matcher of templates, reusing what an earlier one has measured."""

from collections.abc import Iterable, Sequence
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

type _Pair = tuple[Floats, Floats]


def template_of(take: Take, features: Floats, metric: Metric) -> Template:
    return Template(
        take.text, metric.embed(features), metric.appearance(features), correction=take.correction
    )


def build_matcher(
    recipe: Recipe, metric: Metric, templates: Sequence[Template], earlier: Matcher | None = None
) -> Matcher:
    """Templates that share their `frames` with one of `earlier` are not measured again."""
    return with_scatter(compare_templates(recipe, metric, templates, earlier), earlier)


def compare_templates(
    recipe: Recipe, metric: Metric, templates: Sequence[Template], earlier: Matcher | None = None
) -> Matcher:
    """A matcher that is enough to check takes with. For reading, give it to `with_scatter`."""
    distances = _pair_distances(templates, recipe, earlier)
    return Matcher(recipe, metric, tuple(templates), Scatter.of([], metric.widths), distances)


def with_scatter(matcher: Matcher, earlier: Matcher | None = None) -> Matcher:
    """A scatter is a sum over pairs of takes, so that of `earlier` needs only the changes."""

    def scatter_of(pairs: Iterable[_Pair]) -> Scatter:
        return Scatter.of(list(pairs), matcher.metric.widths, matcher.recipe.warping)

    pairs = _repeats(matcher)
    if earlier and earlier.scatter.frames:
        old = _repeats(earlier)
        added = [pair for key, pair in pairs.items() if key not in old]
        removed = [pair for key, pair in old.items() if key not in pairs]
        if len(added) + len(removed) < len(pairs):
            total, lost = earlier.scatter + scatter_of(added), scatter_of(removed)
            sums = tuple(map(np.subtract, total.sums, lost.sums))
            return replace(matcher, scatter=Scatter(sums, total.frames - lost.frames))
    return replace(matcher, scatter=scatter_of(pairs.values()))


def _pair_distances(
    templates: Sequence[Template], recipe: Recipe, earlier: Matcher | None
) -> Floats:
    distances = np.full((len(templates),) * 2, np.nan, np.float32)
    if earlier and earlier.pair_distances is not None:
        places = {id(template.frames): place for place, template in enumerate(earlier.templates)}
        kept = [n for n, template in enumerate(templates) if id(template.frames) in places]
        old = [places[id(templates[n].frames)] for n in kept]
        distances[np.ix_(kept, kept)] = earlier.pair_distances[np.ix_(old, old)]
    new = np.flatnonzero(np.isnan(distances.diagonal())).tolist()
    # Blocks of like length waste the least on padding.
    by_length = np.argsort([len(template.frames) for template in templates]).tolist()
    for start in range(0, len(templates) if new else 0, _TEMPLATES_AT_ONCE):
        block = by_length[start : start + _TEMPLATES_AT_ONCE]
        layout = Templates([templates[n].frames for n in block], recipe.warping)
        for n in new:
            if np.isnan(distances[n, block]).any():
                distances[n, block] = distances[block, n] = layout.distances(templates[n].frames)
    np.fill_diagonal(distances, 0)
    return distances


def _repeats(matcher: Matcher) -> dict[tuple[int, int], _Pair]:
    """Each take with the two of its phrase before it, which pairs one day with another.

    A large profile has only each phrase's latest pairs. The keys are the arrays' identities.
    """
    repeats = {}
    for group in matcher.members:
        takes = [matcher.templates[n].frames for n in group]
        pairs = [
            (later, before) for n, later in enumerate(takes) for before in takes[max(n - 2, 0) : n]
        ]
        for later, before in pairs[-(_MAX_REPEATS // len(matcher.members)) :]:
            repeats[id(later), id(before)] = later, before
    return repeats
