"""Bringing a profile of own phrases up to today's look, with one take each of some of them."""

from pathlib import Path

from lipsdk.adaptation.learning import Progress
from lipsdk.live.guided_enrollment import GuidedEnrollment, Learning
from lipsdk.profiles.profile import Profile

_FEW = 5


class Refresh(GuidedEnrollment):
    """Made by `Reader.refresh`. Its takes stay in memory until `finish`, which may come early."""

    def __init__(self, reader: Learning, path: Path, *, everything: bool) -> None:
        super().__init__(reader, path, own_phrases=True)
        takes = self._stored.takes if self._stored else ()
        latest = {take.text: place for place, take in enumerate(takes) if not take.doubtful}
        stalest = sorted(latest, key=latest.__getitem__)
        self.prompts, self.rounds = tuple(stalest if everything else stalest[:_FEW]), 1

    def finish(self, progress: Progress | None = None) -> Profile:
        return self._reader.update_profile(
            self.path, lambda reader: reader.add(self._takes, corrections=True)
        )
