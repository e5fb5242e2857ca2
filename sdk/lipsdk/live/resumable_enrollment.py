"""A guided enrollment whose takes are on disk from the start, so that it can go on later."""

import logging
from collections.abc import Sequence
from pathlib import Path

from lipsdk.adaptation.learning import Progress
from lipsdk.errors import EnrollmentError, LimitError
from lipsdk.limits import MAX_TAKES
from lipsdk.live.guided_enrollment import GuidedEnrollment, Learning, is_still
from lipsdk.live.prompts import SENTENCES_A_MINUTE, model_prompts
from lipsdk.phrases import check_phrases, spelled_like
from lipsdk.profiles.profile import Profile
from lipsdk.profiles.unfinished import UnfinishedTakes
from lipsdk.takes import Take
from lipsdk.text import tidy

_ROUNDS = 3

_log = logging.getLogger(__name__)


class ResumableEnrollment(GuidedEnrollment):
    """Made by `Reader.guide`."""

    def __init__(
        self, reader: Learning, path: Path, phrases: Sequence[str] | None, rounds: int | None
    ) -> None:
        super().__init__(reader, path, own_phrases=phrases is not None)
        stored = self._stored
        if phrases is None:
            self.prompts = tuple(model_prompts(reader.manifest.vocabulary))
            usual_rounds = min(-(-SENTENCES_A_MINUTE // len(self.prompts)), _ROUNDS)
        else:
            self.prompts = _checked(phrases, stored.phrases if stored else ())
            usual_rounds = _ROUNDS
        self.rounds = usual_rounds if rounds is None else rounds
        if self.rounds < 1:
            raise EnrollmentError(f"each prompt needs at least 1 take, not {self.rounds}")
        earlier = stored.takes if stored else ()
        if (count := self.total + sum(not take.correction for take in earlier)) > MAX_TAKES:
            raise LimitError(f"{count} takes are over the limit of {MAX_TAKES} in a profile")
        self._store = UnfinishedTakes(path)
        self._store.begin(self.prompts if self._own_phrases else ())
        self._files: dict[Take, Path] = {}
        self._resume()

    def finish(self, progress: Progress | None = None) -> Profile:
        def learn(reader: Learning) -> Profile:
            self._store.check_not_deleted()
            takes = [take for take in self._takes if self._files[take].exists()]
            return reader.enroll(takes, own_phrases=self._own_phrases, progress=progress)

        profile = self._reader.update_profile(self.path, learn)
        self._store.end(self._files.values())
        return profile

    def _keep(self, take: Take) -> None:
        self._files[take] = self._store.save(take)
        super()._keep(take)

    def _forget(self, take: Take) -> None:
        self._store.remove([self._files[take]])
        del self._files[take]
        super()._forget(take)

    def _resume(self) -> None:
        for file, take in self._store.load().items():
            if is_still(take):
                _log.warning("The lips do not move in a take of %r; it is asked again.", take.text)
                self._store.remove([file])
            elif (text := spelled_like(take.text, self.prompts)) in self.prompts:
                self._takes.append(take.saying(text))
                self._files[self._takes[-1]] = file
            else:
                self.set_aside += (text,)
        if self.set_aside:
            _log.warning(
                "Earlier takes of %s are not on this list. They stay in %s, and count again when"
                " their phrases are listed.",
                ", ".join(map(repr, dict.fromkeys(self.set_aside))),
                self._store.folder,
            )


def _checked(phrases: Sequence[str], known: Sequence[str]) -> tuple[str, ...]:
    if isinstance(phrases, str) or not phrases:
        raise EnrollmentError("give a list of the phrases to enroll")
    prompts = [tidy(phrase) for phrase in phrases]
    check_phrases([*prompts, *(old for old in known if spelled_like(old, prompts) not in prompts)])
    return tuple(spelled_like(prompt, known) for prompt in prompts)
