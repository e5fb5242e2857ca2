"""Changing a profile's takes: a few more, some fewer, or other labels."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import msgspec

from lipsdk.adaptation.checking import screened, with_matcher
from lipsdk.adaptation.enrollment import Enroller
from lipsdk.adaptation.learning import Schedule
from lipsdk.adaptation.transcript_checking import TranscriptChecker
from lipsdk.adaptation.transcript_task import TranscriptTask
from lipsdk.errors import EnrollmentError
from lipsdk.matching.building import compare_templates, template_of
from lipsdk.phrases import check_phrases, spelled_like
from lipsdk.profiles.profile import Profile
from lipsdk.profiles.retention import VOCABULARY_CORRECTIONS, merged, thinned
from lipsdk.recognition import View
from lipsdk.takes import Take
from lipsdk.text import tidy

type TakeIds = Iterable[str | Take] | str | Take
"""Takes of a profile or their ids, one or several."""

_CORRECTION = Schedule(steps=12, rate=0.02, settled_loss=0.0)
_REPLAYS = 24

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Editor:
    enroller: Enroller
    profile: Profile

    def add(self, takes: Sequence[Take], *, corrections: bool) -> Profile:
        """Take in a few takes at once, disturbing the rest as little as can be."""
        profile = self.profile
        new = [take.saying(spelled_like(take.text, profile.phrases)) for take in takes]
        if corrections:
            new = [replace(take, correction=True) for take in new]
        if tuple(kept := merged(profile.takes, new)) == profile.takes:
            return profile
        if profile.matcher:
            return self._matching(kept)
        return self._taught(thinned(kept, VOCABULARY_CORRECTIONS))

    def drop(self, ids: TakeIds) -> Profile:
        chosen = self._chosen(ids)
        return self._with([take for take in self.profile.takes if take not in chosen])

    def relabel(self, ids: TakeIds, text: str) -> Profile:
        text = spelled_like(text, self.profile.phrases)
        return self._vouched(dict.fromkeys(self._chosen(ids), text))

    def confirm(self, ids: TakeIds) -> Profile:
        return self._vouched({take: take.text for take in self._chosen(ids)})

    def remove(self, phrase: str) -> Profile:
        phrase = self._phrase(phrase)
        return self._matching([take for take in self.profile.takes if take.text != phrase])

    def rename(self, old: str, new: str) -> Profile:
        old, new, profile = self._phrase(old), tidy(new), self.profile
        others = [phrase for phrase in profile.phrases if phrase != old]
        if (taken := spelled_like(new, others)) in others:
            raise EnrollmentError(
                f"the profile has {taken!r} already; to join two phrases, relabel one's takes"
            )
        check_phrases([*others, new])
        takes = [replace(take, text=new) if take.text == old else take for take in profile.takes]
        return self._matching(takes)

    def _vouched(self, texts: dict[Take, str]) -> Profile:
        return self._with(
            [
                replace(take.saying(texts[take]), doubtful=False, confirmed=True)
                if take in texts
                else take
                for take in self.profile.takes
            ]
        )

    def _with(self, takes: Sequence[Take]) -> Profile:
        """For the model's vocabulary all is in the paddings, so those are learned again."""
        if not self.profile.matcher:
            return self.enroller.enroll(takes, own_phrases=False)
        changed = self._matching(takes)
        for phrase in self.profile.phrases:
            if phrase not in changed.phrases:
                _log.warning("%r has no take left, and is no longer a phrase.", phrase)
        return changed

    def _matching(self, takes: Sequence[Take]) -> Profile:
        """Change which takes an own-phrase profile matches against, and nothing else."""
        profile, earlier = self.profile, self.profile.matcher
        assert earlier
        if not earlier.is_validated:
            return self.enroller.enroll(takes, own_phrases=True)
        self.enroller.check_takes(takes, own_phrases=True)
        view = View(self.enroller.recogniser, profile.paddings)
        known = dict(zip((take.digest for take in profile.takes), earlier.templates, strict=True))
        templates = [
            replace(known[take.digest], text=take.text, correction=take.correction)
            if take.digest in known
            else template_of(take, view.features(take), earlier.metric)
            for take in takes
        ]
        matcher = compare_templates(earlier.recipe, earlier.metric, templates, earlier)
        return with_matcher(self._holding(takes), screened(matcher, takes, earlier))

    def _taught(self, takes: Sequence[Take]) -> Profile:
        """Move the paddings a little towards the new takes, replaying some of the others."""
        recogniser, paddings = self.enroller.recogniser, self.profile.paddings
        self.enroller.check_takes(takes, own_phrases=False)
        new = [take for take in takes if take not in self.profile.takes]
        trusted = [take for take in takes if take not in new and not take.doubtful]
        replayed = trusted[:: 1 + len(trusted) // (_REPLAYS + 1)]
        doubtful = TranscriptChecker(recogniser, paddings).outliers([*replayed, *new])
        if taught := [take for take in new if take not in doubtful]:
            task, copies = TranscriptTask(recogniser), 1 + len(replayed) // (2 * len(taught))
            update = task.update([*replayed, *taught * copies])
            paddings = self.enroller.learner(task).fit(paddings, update, _CORRECTION)
        takes = [take.flagged(doubtful=take in doubtful) if take in new else take for take in takes]
        return replace(self._holding(takes), paddings=paddings)

    def _holding(self, takes: Sequence[Take]) -> Profile:
        video_s = sum(take.duration_s for take in takes)
        report = msgspec.structs.replace(self.profile.report, clips=len(takes), video_s=video_s)
        return replace(self.profile, takes=(*takes,), report=report)

    def _chosen(self, ids: TakeIds) -> list[Take]:
        given = [ids] if isinstance(ids, str | Take) else ids
        return [self.profile.take(one.id if isinstance(one, Take) else str(one)) for one in given]

    def _phrase(self, text: str) -> str:
        if (phrase := spelled_like(str(text), self.profile.phrases)) not in self.profile.phrases:
            raise EnrollmentError(f"the profile has no phrase {phrase!r}")
        return phrase
