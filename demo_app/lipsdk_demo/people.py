"""What is stored of each person. The disk has the last word, so another program may change it."""

from collections.abc import Callable, Collection, Sequence

import lipsdk
from lipsdk_demo import names
from lipsdk_demo.frames import film

type Json = dict[str, object]


def summaries() -> list[Json]:
    """Cheap enough to ask for every second: no profile is opened."""
    unfinished = lipsdk.list_unfinished()
    paths = {name: names.path_of(name) for name in names.everyone()}
    return [
        {
            "name": name,
            "has_profile": path.exists(),
            "unfinished": lipsdk.unfinished_phrases(path) if path.stem in unfinished else None,
        }
        for name, path in paths.items()
    ]


def find(name: str) -> Json:
    """The name as it would be stored, and who has it already in any letter case."""
    name = names.tidy(name)
    holders = (other for other in names.everyone() if names.is_same(name, other))
    return {"name": name, "holder": next(holders, None)}


class Person:
    """A name, which need not have a profile yet. A draft is a phrase that is not yet learned."""

    def __init__(self, reader: lipsdk.Reader, name: str) -> None:
        self.name, self.path = name, names.path_of(name)
        self._reader = reader
        self._loaded: tuple[object, lipsdk.Reader] | None = None
        self._takes: dict[str, lipsdk.Take] = {}

    @property
    def reader(self) -> lipsdk.Reader:
        """Has the profile as it is on disk now."""
        stamp = self._stamp()
        if self._loaded is None or self._loaded[0] != stamp:
            self._loaded = stamp, self._reader.with_profile(self.path)
        return self._loaded[1]

    @property
    def profile(self) -> lipsdk.Profile | None:
        return self.reader.profile if self.path.exists() else None

    @property
    def phrases(self) -> tuple[str, ...]:
        return profile.phrases if (profile := self.profile) else ()

    @property
    def revision(self) -> str:
        """Changes when the profile or the list of drafts does."""
        return str(hash((self._stamp(), *lipsdk.unfinished_phrases(self.path))))

    def describe(self) -> Json:
        revision, profile = self.revision, self.profile
        unlearned = lipsdk.unfinished_takes(self.path)
        drafts = self._drafts(unlearned)
        return {
            "name": self.name,
            "revision": revision,
            "phrases": self.phrases,
            "drafts": drafts,
            "takes": [_facts(take, learned=True) for take in (profile.takes if profile else ())]
            + [_facts(take, learned=False) for take in unlearned],
            "reads_vocabulary": bool(profile or unlearned) and not (self.phrases or drafts),
            "report": profile.report if profile else None,
            "verdict": _verdict(profile.assessment) if profile else None,
        }

    def drafts(self) -> list[str]:
        return self._drafts(lipsdk.unfinished_takes(self.path))

    def takes(self) -> list[lipsdk.Take]:
        """Learned or not."""
        learned = profile.takes if (profile := self.profile) else ()
        return [*learned, *lipsdk.unfinished_takes(self.path)]

    def film(self, take_id: str, frames: int) -> Json:
        """A screen asks for every take in turn, and an id always names the same pictures."""
        if take_id not in self._takes:
            self._takes = {take.id: take for take in self.takes()}
        return film(self._takes.get(take_id) or self.take(take_id), frames)

    def take(self, take_id: str) -> lipsdk.Take:
        for take in self.takes():
            if take.id == take_id:
                return take
        raise lipsdk.ProfileError("that recording is no longer kept")

    def change(self, edit: Callable[[lipsdk.Reader], lipsdk.Profile]) -> None:
        self._reader.update_profile(self.path, edit)

    def add_drafts(self, texts: Sequence[str]) -> None:
        drafts = self.drafts()
        for text in texts:
            listed = [*self.phrases, *drafts]
            if (text := lipsdk.spelled_like(text, listed)) in listed:
                raise lipsdk.EnrollmentError(f"“{text}” is on the list already")
            try:
                lipsdk.check_phrases([*listed, text])
            except lipsdk.EnrollmentError:
                # A list has to pass through having one phrase.
                if listed or not text:
                    raise
            drafts.append(text)
        self._plan(drafts)

    def forget(self, phrase: str) -> None:
        """Remove a phrase or a draft, with all its takes."""
        drafts = self.drafts()
        if phrase in self.phrases:
            self.change(lambda own: own.remove(phrase))
        self._drop_unlearned(lambda take: take.text == phrase)
        self._plan([draft for draft in drafts if draft != phrase])

    def drop(self, take_ids: Collection[str]) -> None:
        drafts, stored = self.drafts(), profile.takes if (profile := self.profile) else ()
        if learned := [take for take in stored if take.id in take_ids]:
            self.change(lambda own: own.drop(learned))
        self._drop_unlearned(lambda take: take.id in take_ids)
        self._plan(drafts)

    def discard_unfinished(self) -> None:
        self._drop_unlearned(lambda _: True)
        self._plan([])

    def guide(self, phrases: Sequence[str] | None) -> lipsdk.GuidedEnrollment:
        """Drafts get the usual number of takes, and known phrases get one more.

        The count follows from the list alone, so an enrollment that resumes asks for the same.
        """
        drafts, are_known = self.drafts(), phrases and set(phrases) <= set(self.phrases)
        enrollment = self._reader.guide(self.path, phrases, takes=1 if are_known else None)
        if phrases:
            # An enrollment lists its own prompts alone, and the other drafts must outlive it.
            self._plan(list(dict.fromkeys([*drafts, *enrollment.prompts])))
        names.keep(self.name)
        return enrollment

    def end_guide(self) -> None:
        """Leave only drafts on the list, so that an extra take that was never made is forgotten."""
        if lipsdk.unfinished_phrases(self.path):
            self._plan(self.drafts())

    def learn(
        self, phrases: Sequence[str] | None, progress: Callable[[lipsdk.LearningStep], None]
    ) -> None:
        drafts = self.drafts()
        learned = self.guide(phrases).finish(progress).phrases
        self._plan([draft for draft in drafts if draft not in learned])

    def refresh(self, phrases: Collection[str]) -> None:
        """As `Reader.refresh` ends, but from takes on disk, which could be watched and dropped."""
        takes = [take for take in lipsdk.unfinished_takes(self.path) if take.text in phrases]
        self.change(lambda own: own.add(takes, corrections=True))
        self._drop_unlearned(lambda take: take.text in phrases)
        self._plan(self.drafts())

    def _drafts(self, unlearned: Sequence[lipsdk.Take]) -> list[str]:
        listed, known = lipsdk.unfinished_phrases(self.path), self.phrases
        # Where there are no own phrases at all, the takes are of the model's prompts.
        recorded = [take.text for take in unlearned] if listed or known else []
        return [text for text in dict.fromkeys([*listed, *recorded]) if text not in known]

    def _drop_unlearned(self, is_chosen: Callable[[lipsdk.Take], bool]) -> None:
        chosen = filter(is_chosen, lipsdk.unfinished_takes(self.path))
        lipsdk.drop_unfinished_takes(self.path, [take.id for take in chosen])

    def _plan(self, phrases: Sequence[str]) -> None:
        lipsdk.set_unfinished_phrases(self.path, phrases)
        names.keep(self.name)

    def _stamp(self) -> tuple[int, ...]:
        try:
            status = self.path.stat()
        except FileNotFoundError:
            return ()
        return status.st_ino, status.st_mtime_ns, status.st_size


def _verdict(assessment: lipsdk.Assessment) -> Json:
    return {
        "ready": assessment.ready,
        "summary": assessment.summary,
        "phrases": assessment.phrases,
        "resembles": {doubt.take.id: doubt.resembles for doubt in assessment.doubts},
    }


def _facts(take: lipsdk.Take, *, learned: bool) -> Json:
    keys = "id", "text", "recorded_at", "correction", "doubtful"
    return {key: getattr(take, key) for key in keys} | {"learned": learned}
