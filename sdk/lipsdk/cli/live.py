"""What `read --live` and `enroll --camera` share: a camera, a window or a terminal, and keys."""

import logging
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager

import lipsdk
from lipsdk.arrays import Pixels
from lipsdk.cli.lettering import font_for, is_misdrawn
from lipsdk.cli.live_options import LiveOptions
from lipsdk.cli.preview import Preview, Texts
from lipsdk.cli.terminal import TypedKeys, is_interactive

_ADVICE_REPEATS_S = 15.0
_FROZEN = "No new pictures: plug the camera in again, or uncover it"

_log = logging.getLogger(__name__)


class Studio:
    """A camera and the person in front of it."""

    def __init__(self, camera: "lipsdk.Camera", window: Preview | None, push_to_talk: bool) -> None:
        self.camera, self.window, self.push_to_talk = camera, window, push_to_talk
        self.texts = Texts()
        self.remedies: dict[lipsdk.Advice, str] = {}
        """What the terminal says in place of a piece of advice."""
        self._advised_s: dict[lipsdk.Advice, float] = {}

    def prepare(self, phrases: Sequence[str], keys: Mapping[str, str]) -> None:
        """Say what the keys do, and find the phrases' fonts while no frame is waiting."""
        keys = ({"Space": "start or end a phrase"} if self.push_to_talk else {}) | dict(keys)
        keys["Q"] = "stop"
        if self.window:
            self.texts.keys = "   |   ".join(f"{key}: {use}" for key, use in keys.items())
            for phrase in phrases:
                font_for(phrase)
            if any(map(is_misdrawn, phrases)):
                _log.warning(
                    "The window cannot shape this script until FriBiDi is installed. Read the"
                    " phrases here, or use `lipsdk demo`."
                )
        elif self._can_type:
            typed = {key: "Enter" if key == "Space" else f"{key} and Enter" for key in keys}
            _log.info("%s.", ". ".join(f"{typed[key]}: {use}" for key, use in keys.items()))

    def results[Result](
        self, stream: "lipsdk.Stream[Result]", on_key: Callable[[str], None] = lambda _: None
    ) -> Iterator[Result]:
        """Feed the stream until `q` or the end of a file, which also ends its last utterance."""
        keyboard = self.window or (TypedKeys() if self._can_type else None)
        while not self.camera.ended:
            timed = self.camera.poll()
            if self.camera.frozen:
                yield from stream.interrupt()
                if self.window:
                    self.window.show_message(_FROZEN, self.texts.keys)
            elif timed:
                yield from stream.push(*timed)
                self._show(*timed, stream.status)
            match keyboard.key() if keyboard else "":
                case "q":
                    return
                case " " if self.push_to_talk and stream.status.speaking:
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

    def _show(self, frame: Pixels, time_s: float, status: "lipsdk.Status") -> None:
        if self.window:
            self.window.show(frame, status, self.texts)
        advice = status.advice
        if advice and time_s - self._advised_s.get(advice[0], -math.inf) > _ADVICE_REPEATS_S:
            self._advised_s[advice[0]] = time_s
            _log.warning("%s", self.remedies.get(advice[0], advice[0]))


@contextmanager
def open_studio(live: LiveOptions) -> Iterator[Studio]:
    with ExitStack() as stack:
        camera = stack.enter_context(lipsdk.Camera(live.camera or 0, patience_s=math.inf))
        window = None if live.no_window else stack.enter_context(closing(Preview()))
        yield Studio(camera, window, live.push_to_talk)
