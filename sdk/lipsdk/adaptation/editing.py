"""Changing a profile's takes: a few more, some fewer, or other labels."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from lipsdk.adaptation.enrollment import Enroller
from lipsdk.errors import EnrollmentError
from lipsdk.phrases import check_phrases, spelled_like
from lipsdk.profiles.profile import Profile
from lipsdk.profiles.retention import VOCABULARY_CORRECTIONS, thinned
from lipsdk.takes import Take
from lipsdk.text import tidy

TakeIds = Iterable[str | Take] | str | Take
"""Takes of a profile or their ids, one or several."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Editor:
    enroller: Enroller
    profile: Profile

    def add(self, takes: Sequence[Take], *, corrections: bool) -> Profile:
        if not takes:
            return self.profile
        if corrections:
            takes = [replace(take, correction=True) for take in takes]
        taught = self.enroller.teach(self.profile, takes)
        if taught.takes == self.profile.takes:
            return self.profile
        if taught.matcher:
            return taught
        return replace(taught, takes=tuple(thinned(taught.takes, VOCABULARY_CORRECTIONS)))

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
        return self.enroller.with_takes(
            self.profile, [take for take in self.profile.takes if take.text != phrase]
        )

    def rename(self, old: str, new: str) -> Profile:
        old, new, profile = self._phrase(old), tidy(new), self.profile
        others = [phrase for phrase in profile.phrases if phrase != old]
        if (taken := spelled_like(new, others)) in others:
            raise EnrollmentError(
                f"the profile has {taken!r} already; to join two phrases, relabel one's takes"
            )
        check_phrases([*others, new])
        takes = [replace(take, text=new) if take.text == old else take for take in profile.takes]
        return self.enroller.with_takes(profile, takes)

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
        changed = self.enroller.with_takes(self.profile, takes)
        for phrase in self.profile.phrases:
            if phrase not in changed.phrases:
                _log.warning("%r has no take left, and is no longer a phrase.", phrase)
        return changed

    def _chosen(self, ids: TakeIds) -> list[Take]:
        given = [ids] if isinstance(ids, str | Take) else ids
        return [self.profile.take(one.id if isinstance(one, Take) else str(one)) for one in given]

    def _phrase(self, text: str) -> str:
        if (phrase := spelled_like(str(text), self.profile.phrases)) not in self.profile.phrases:
            raise EnrollmentError(f"the profile has no phrase {phrase!r}")
        return phrase
