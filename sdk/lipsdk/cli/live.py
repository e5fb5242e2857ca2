"""What `read --live` and `enroll --camera` share: a camera, a window or a terminal, and keys."""

import logging
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from typing import TypeVar

import lipsdk
from lipsdk.cli.lettering import font_for
from lipsdk.cli.live_options import LiveOptions
from lipsdk.cli.preview import Preview, Texts
from lipsdk.cli.terminal import TypedKeys, is_interactive

Result = TypeVar("Result")

_ADVICE_REPEATS_S = 15.0

_log = logging.getLogger(__name__)


class Studio:
    """A camera and the person in front of it."""

    def __init__(self, camera: "lipsdk.Camera", window: Preview | None, push_to_talk: bool) -> None:
        self.camera, self.window, self.push_to_talk = camera, window, push_to_talk
        self.texts = Texts()
        self._advised_s: dict[lipsdk.Advice, float] = {}

    def prepare(self, phrases: Iterable[str], keys: Mapping[str, str]) -> None:
        """Say what the keys do, and find the phrases' fonts while no frame is waiting."""
        keys = ({"Space": "start or end a phrase"} if self.push_to_talk else {}) | dict(keys)
        keys["Q"] = "stop"
        if self.window:
            self.texts.keys = "   |   ".join(f"{key}: {use}" for key, use in keys.items())
            for phrase in phrases:
                font_for(phrase)
        elif self._can_type:
            typed = {key: "Enter" if key == "Space" else f"{key} and Enter" for key in keys}
            _log.info("%s.", ". ".join(f"{typed[key]}: {use}" for key, use in keys.items()))

    def results(
        self, stream: "lipsdk.Stream[Result]", on_key: Callable[[str], None] = lambda _: None
    ) -> Iterator[Result]:
        """Feed the stream until `q` or the end of a file, which also ends its last utterance."""
        keyboard = self.window or (TypedKeys() if self._can_type else None)
        for frame, time_s in self.camera:
            yield from stream.push(frame, time_s)
            status = stream.status
            self._advise(status.advice, time_s)
            if self.window:
                self.window.show(frame, status, self.texts)
            match keyboard.key() if keyboard else "":
                case "q":
                    return
                case " " if self.push_to_talk and status.speaking:
                    yield from stream.release()
                case " " if self.push_to_talk:
                    stream.press()
                    _log.info("Go ahead.")
                case key if key:
                    on_key(key)
        yield from stream.flush()

    @property
    def _can_type(self) -> bool:
        return self.push_to_talk or is_interactive()

    def _advise(self, advice: "tuple[lipsdk.Advice, ...]", time_s: float) -> None:
        if advice and time_s - self._advised_s.get(advice[0], -math.inf) > _ADVICE_REPEATS_S:
            self._advised_s[advice[0]] = time_s
            _log.warning("%s", advice[0])


@contextmanager
def open_studio(live: LiveOptions) -> Iterator[Studio]:
    with ExitStack() as stack:
        camera = stack.enter_context(lipsdk.Camera(live.camera or 0))
        window = None if live.no_window else stack.enter_context(closing(Preview()))
        yield Studio(camera, window, live.push_to_talk)
