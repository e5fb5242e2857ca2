"""One open page. All that matters outlives it, so a reload can begin with a new `Visit`."""

from collections.abc import Callable
from functools import lru_cache, partial

import lipsdk
from lipsdk_demo import people, requests
from lipsdk_demo.activities import Listening, Recording
from lipsdk_demo.people import Json, Person
from lipsdk_demo.sittings import Sittings


class Visit:
    """Answers one request at a time."""

    def __init__(
        self,
        reader: lipsdk.Reader,
        sittings: Sittings,
        progress: Callable[[lipsdk.LearningStep], None],
    ) -> None:
        self._reader, self._sittings, self._progress = reader, sittings, progress
        self._person = lru_cache(maxsize=1)(partial(Person, reader))
        self._activity: Recording | Listening | None = None

    def answer(self, request: requests.Request) -> Json | None:
        match request:
            case requests.Frame() if self._activity:
                return self._activity.see(request)
            case requests.Welcome():
                self._sittings.forget_the_deleted()
                return {
                    "people": people.summaries(),
                    "everyday": lipsdk.EVERYDAY_PHRASES,
                    "is_starter": self._reader.is_starter,
                }
            case requests.Find(name):
                return people.find(name)
            case requests.Describe(name, revision) if revision != self._person(name).revision:
                return self._person(name).describe()
            case requests.Watch(name, take, frames):
                return self._person(name).film(take, frames)
            case requests.PlanRefresh(name):
                return {"phrases": self._reader.refresh(self._person(name).path).prompts}
            case requests.Edit(name):
                self._edit(person := self._person(name), request)
                return person.describe()
            case requests.Correct(name, take, text):
                person = self._person(name)
                outcome = self._sittings.of(person).correct(person, take, text)
                return {"outcome": outcome, "person": person.describe()}
            case requests.Record(name, phrases, push_to_talk):
                self.close()
                self._activity = Recording(self._person(name), phrases, push_to_talk)
                return self._activity.progress()
            case requests.Pause(paused):
                return self._recording().pause(paused)
            case requests.Redo(done):
                return self._recording().redo(done)
            case requests.Listen(name, push_to_talk):
                self.close()
                person = self._person(name)
                self._activity = Listening(person, self._sittings.of(person), push_to_talk)
            case requests.Press() if self._activity:
                self._activity.press()
            case requests.Release() if self._activity:
                return self._activity.release()
            case requests.Interrupt() if self._activity:
                self._activity.interrupt()
            case requests.Stop():
                self.close()
        return None

    def close(self) -> None:
        activity, self._activity = self._activity, None
        if activity:
            activity.close()

    def _edit(self, person: Person, edit: requests.Edit) -> None:
        match edit:
            case requests.Delete():
                lipsdk.delete_profile(person.path)
            case requests.DiscardUnfinished():
                person.discard_unfinished()
            case requests.AddDrafts(_, phrases):
                person.add_drafts(phrases)
            case requests.Forget(_, phrase):
                person.forget(phrase)
            case requests.Drop(_, take):
                person.drop([take])
            case requests.Relabel(_, take, text):
                person.change(lambda own: own.relabel(take, text))
            case requests.Undo(_, revision):
                if revision != person.revision:
                    raise lipsdk.ProfileError(
                        "nothing was undone, as there has been a later change"
                    )
                lipsdk.undo_change(person.path)
            case requests.Learn(_, phrases):
                person.learn(phrases, self._progress)
            case requests.Refresh(_, phrases):
                person.refresh(phrases)
            case requests.Unlearn(_, take):
                self._sittings.of(person).unlearn(person, take)

    def _recording(self) -> Recording:
        if not isinstance(self._activity, Recording):
            raise lipsdk.EnrollmentError("recording has not begun")
        return self._activity
