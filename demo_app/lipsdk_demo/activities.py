"""The two things done with the camera's frames: recording takes, and reading."""

import io
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import lipsdk
from lipsdk_demo.people import Json

_MAX_SIDE_PX = 2048
_OUTER_LIP_POINTS = 20
_CORRECTABLE_UTTERANCES = 20


Result = TypeVar("Result")


class _Activity(ABC, Generic[Result]):
    _stream: lipsdk.Stream[Result]

    def see(self, jpeg: bytes, time_s: float) -> Json:
        frame = _decoded(jpeg)
        results = self._described(self._stream.push(frame, time_s))
        status = self._stream.status
        height, width = frame.shape[:2]
        lips = np.empty((0, 2)) if status.lips is None else status.lips[:_OUTER_LIP_POINTS]
        return {
            "speaking": status.speaking,
            "advice": status.advice,
            "lips": (lips / (width, height)).round(4).tolist(),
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
    def __init__(self, enrollment: lipsdk.GuidedEnrollment, push_to_talk: bool) -> None:
        self._enrollment, self._stream = enrollment, enrollment.stream(push_to_talk=push_to_talk)
        # Someone who has just sat down needs a moment to get into the picture.
        enrollment.paused = True

    def progress(self) -> Json:
        enrollment = self._enrollment
        keys = "prompt", "done", "total", "rounds", "paused"
        return {key: getattr(enrollment, key) for key in keys}

    def pause(self, paused: bool) -> Json:
        self._enrollment.paused = True
        self._stream.flush()
        self._enrollment.paused = paused
        return self.progress()

    def interrupt(self) -> None:
        self.pause(self._enrollment.paused)

    def redo(self) -> Json:
        self.interrupt()
        self._enrollment.redo()
        return self.progress()

    def _described(self, results: list[lipsdk.Verdict]) -> list[Json]:
        return [self.progress() | {"fault": v.fault} for v in results if v.prompt is not None]


class Listening(_Activity[Json]):
    def __init__(self, reader: lipsdk.Reader, path: Path, push_to_talk: bool) -> None:
        self._reader, self._path = reader.with_profile(path), path
        self._recent: dict[int, lipsdk.Utterance] = {}
        # `Reader.stream` would keep reading with the profile as it was before any correction.
        self._stream = lipsdk.Stream(self._read, push_to_talk=push_to_talk)

    def correct(self, number: int, text: str) -> Json:
        if (utterance := self._recent.get(number)) is None:
            raise lipsdk.EnrollmentError("that was too long ago to correct; mouth it again")
        profile = self._reader.update_profile(self._path, lambda r: r.correct(utterance, text))
        self._reader = self._reader.with_profile(profile)
        return {"phrases": profile.phrases}

    def _described(self, results: list[Json]) -> list[Json]:
        return results

    def _read(self, take: lipsdk.Take, faults: tuple[lipsdk.Advice, ...]) -> Json:
        number = max(self._recent, default=0) + 1
        utterance = self._recent[number] = self._reader.read_take(take)
        self._recent.pop(number - _CORRECTABLE_UTTERANCES, None)
        return {
            "number": number,
            "text": utterance.text,
            "alternatives": [guess.text for guess in utterance.alternatives],
            "fault": faults[0] if faults else None,
        }


def _decoded(jpeg: bytes) -> NDArray[np.uint8]:
    try:
        with Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as image:
            if max(image.size) > _MAX_SIDE_PX:
                raise lipsdk.LimitError(
                    f"a frame is over the limit of {_MAX_SIDE_PX} pixels a side"
                )
            return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
    except (OSError, Image.DecompressionBombError) as error:
        raise lipsdk.FrameError("a frame is not a readable JPEG") from error
