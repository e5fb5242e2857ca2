"""The two things done with the camera's frames: recording takes, and reading."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial

import lipsdk
from lipsdk_demo.frames import Frames
from lipsdk_demo.people import Json, Person
from lipsdk_demo.requests import Frame
from lipsdk_demo.sittings import Sitting

_OUTER_LIP_POINTS = 20


class _Activity[Result](ABC):
    def __init__(self, stream: lipsdk.Stream[Result]) -> None:
        self._stream, self._frames = stream, Frames()

    def see(self, sent: Frame) -> Json:
        frame = self._frames.paste(sent.jpeg, sent.size, sent.corner)
        results = self._described(self._stream.push(frame, sent.time_s))
        status = self._stream.status
        return {
            "speaking": status.speaking,
            "advice": status.advice,
            "lips": [] if status.lips is None else status.lips[:_OUTER_LIP_POINTS].tolist(),
            "window": self._frames.window(status.lips, speaking=status.speaking),
            "max_side_px": self._frames.max_side_px,
            "results": results,
        }

    def press(self) -> None:
        self._stream.press()

    def release(self) -> Json:
        return {"results": self._described(self._stream.release())}

    def interrupt(self) -> None:
        """Drop the utterance under way."""
        self._stream.flush()

    def close(self) -> None:
        self._stream.close()

    @abstractmethod
    def _described(self, results: list[Result]) -> list[Json]: ...


class Recording(_Activity[lipsdk.Verdict]):
    def __init__(self, person: Person, phrases: Sequence[str] | None, push_to_talk: bool) -> None:
        self._person, self._enrollment = person, person.guide(phrases)
        super().__init__(self._enrollment.stream(push_to_talk=push_to_talk))
        # Someone who has just sat down needs a moment to get into the picture.
        self._enrollment.paused = True
        self._just_saved: str | None = None

    def progress(self) -> Json:
        keys = "prompt", "done", "total", "rounds_done", "paused"
        return {key: getattr(self._enrollment, key) for key in keys} | {"saved": self._just_saved}

    def pause(self, paused: bool) -> Json:
        self._enrollment.paused = True
        self._stream.flush()
        self._enrollment.paused = paused
        return self.progress()

    def interrupt(self) -> None:
        self.pause(self._enrollment.paused)

    def redo(self, done: int) -> Json:
        """Delete the take that the page was offering to redo, if it still is the last attempt."""
        if not self._just_saved or done != self._enrollment.done:
            raise lipsdk.EnrollmentError("nothing was deleted, as that is no longer the last take")
        self.interrupt()
        self._enrollment.redo()
        self._just_saved = None
        return self.progress()

    def close(self) -> None:
        super().close()
        self._person.end_guide()

    def _described(self, results: list[lipsdk.Verdict]) -> list[Json]:
        described = []
        for verdict in results:
            if verdict.prompt is not None:
                self._just_saved = verdict.prompt if verdict.accepted else None
                described.append(self.progress() | {"fault": verdict.fault})
        return described


class Listening(_Activity[Json]):
    def __init__(self, person: Person, sitting: Sitting, push_to_talk: bool) -> None:
        def read(take: lipsdk.Take, faults: tuple[lipsdk.Advice, ...]) -> Json:
            return sitting.read(person, take) | {"fault": faults[0] if faults else None}

        # `Reader.stream` would keep reading with the profile as it was before any change.
        judge = partial(sitting.judge, person)
        super().__init__(lipsdk.Stream(read, push_to_talk=push_to_talk, judge=judge))

    def _described(self, results: list[Json]) -> list[Json]:
        return results
