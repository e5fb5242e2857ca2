"""Checking takes of own phrases against each other, so that a bad one cannot spoil a profile."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec

from lipsdk.adaptation.metric_fitting import personal_metric
from lipsdk.endpointing.vad import trimmed
from lipsdk.matching.building import compare_templates, template_of, with_scatter
from lipsdk.matching.matcher import Matcher, Template
from lipsdk.matching.outliers import outliers
from lipsdk.matching.recipe import current_recipe
from lipsdk.matching.validation import look_alikes
from lipsdk.profiles.profile import Profile
from lipsdk.recognition import View
from lipsdk.takes import Take

# So that the wait after a take does not grow with the enrollment.
_RIVALS = 40


def screened(matcher: Matcher, takes: Sequence[Take], earlier: Matcher | None = None) -> Matcher:
    """The matcher of `takes` with its outliers kept out. `earlier` has a scatter to build on."""
    found = outliers(
        matcher,
        confirmed={n for n, take in enumerate(takes) if take.confirmed},
        newcomers={n for n, take in enumerate(takes) if take.correction or take.guessed},
    )
    return with_scatter(matcher.doubting(found), earlier or matcher)


def with_matcher(profile: Profile, matcher: Matcher) -> Profile:
    """The profile, with the doubtful takes and the look-alikes that `matcher` has."""
    pairs = zip(profile.takes, matcher.templates, strict=True)
    takes = tuple(take.flagged(doubtful=template.doubtful) for take, template in pairs)
    report = msgspec.structs.replace(profile.report, look_alikes=look_alikes(matcher))
    return replace(profile, takes=takes, matcher=matcher, report=report)


class PhraseChecker:
    """Checks takes of own phrases as they are recorded, before there is a profile of them."""

    def __init__(self, view: View) -> None:
        matcher = view.matcher if view.matcher and view.matcher.is_validated else None
        self._view, self._earlier = view, matcher
        self._stored = [one for one in matcher.templates if not one.doubtful] if matcher else []
        self._metric = matcher.metric if matcher else None
        self._recipe = matcher.recipe if matcher else current_recipe()
        self._templates: dict[Take, Template] = {}

    def doubts(self, take: Take, before: Sequence[Take]) -> bool:
        """Whether `take` is an outlier among the profile's takes and those recorded `before`."""
        rivals = [one for one in before if one.text != take.text][-_RIVALS:]
        takes = [*rivals, *(one for one in before if one.text == take.text), take]
        texts = [one.text for one in self._stored] + [one.text for one in takes]
        if texts.count(take.text) < 2 or len(set(texts)) < 2:
            return False
        templates = [*self._stored, *self._templates_of(takes)]
        assert self._metric
        self._earlier = compare_templates(self._recipe, self._metric, templates, self._earlier)
        last = len(templates) - 1
        return last in outliers(self._earlier, range(len(self._stored)), newcomers={last})

    def _templates_of(self, takes: Sequence[Take]) -> list[Template]:
        view = self._view
        new = {take: view.features(take) for take in takes if take not in self._templates}
        if self._metric is None:
            speech = {trimmed(take): features for take, features in new.items()}
            self._metric = personal_metric(view.recogniser, view.paddings, speech)
        for take, features in new.items():
            self._templates[take] = template_of(take, features, self._metric)
        return [self._templates[take] for take in takes]
