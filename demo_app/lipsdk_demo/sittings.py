"""What is held in memory of a person's talking: today's look, and the latest messages' takes.

It belongs to the server, so that it outlives a reload or a visit to another screen.
"""

from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Literal

import lipsdk
from lipsdk_demo.people import Json, Person

# About 40 MB.
_CORRECTABLE_MESSAGES = 100

type Outcome = Literal["learned", "doubtful", "drafted"]


@dataclass
class _Message:
    take: lipsdk.Take
    draft: str | None = None
    """The draft that correcting it began."""


class Sitting:
    def __init__(self, reader: lipsdk.Reader) -> None:
        self._reader, self._session = reader, reader.session()
        self._recent: dict[str, _Message] = {}
        self._lock = Lock()

    def judge(self, person: Person, take: lipsdk.Take) -> lipsdk.Judgement:
        with self._lock:
            self._follow(person)
            return self._session.judge(take)

    def read(self, person: Person, take: lipsdk.Take) -> Json:
        with self._lock:
            self._follow(person)
            utterance = self._session.read(take)
            self._recent[take.id] = _Message(take)
            if len(self._recent) > _CORRECTABLE_MESSAGES:
                del self._recent[next(iter(self._recent))]
            return {
                "id": take.id,
                "text": utterance.text,
                "alternatives": [guess.text for guess in utterance.alternatives],
                "needs_refresh": self._session.needs_refresh,
            }

    def correct(self, person: Person, take_id: str, text: str) -> Outcome:
        message = self._recent.get(take_id) or _Message(person.take(take_id))
        self.unlearn(person, take_id)
        drafts = person.drafts()
        take = message.take.saying(lipsdk.spelled_like(text, [*person.phrases, *drafts]))
        if take.text in person.phrases or not person.phrases:
            person.change(lambda own: own.add([take], corrections=True))
            return "doubtful" if person.take(take_id).doubtful else "learned"
        # A phrase with a single take draws other speech in, so a new one waits for its others.
        person.guide([take.text]).offer(take)
        message.draft = None if take.text in drafts else take.text
        return "drafted"

    def unlearn(self, person: Person, take_id: str) -> None:
        """Take back all that was learned from a message: by correcting it, or by reading it."""
        person.drop([take_id])
        if (message := self._recent.get(take_id)) is None:
            return
        with self._lock:
            self._session.forget(message.take)
        if message.draft and all(take.text != message.draft for take in person.takes()):
            person.forget(message.draft)
        message.draft = None

    def _follow(self, person: Person) -> None:
        """Take up any change to the profile: a correction, or another program's."""
        if (reader := person.reader) is not self._reader:
            self._reader = reader
            self._session.use(reader)


class Sittings:
    def __init__(self) -> None:
        self._by_profile: dict[Path, Sitting] = {}

    def of(self, person: Person) -> Sitting:
        if person.profile is None:
            raise lipsdk.ProfileError(f"{person.name} has no profile")
        if (sitting := self._by_profile.get(person.path)) is None:
            sitting = self._by_profile[person.path] = Sitting(person.reader)
        return sitting

    def forget_the_deleted(self) -> None:
        for path in list(self._by_profile):
            if not path.exists():
                self._by_profile.pop(path, None)
