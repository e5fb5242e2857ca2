"""`lipsdk enroll --camera`: choose the phrases, prompt for each, and learn."""

import logging
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import lipsdk
from lipsdk.cli.live import Studio, open_studio
from lipsdk.cli.live_options import LiveOptions
from lipsdk.cli.reports import learning_bar
from lipsdk.cli.terminal import is_interactive, printable

_log = logging.getLogger(__name__)


def enroll_at_camera(
    reader: lipsdk.Reader,
    path: Path,
    live: LiveOptions,
    *,
    phrase_file: Path | None,
    model_prompts: bool,
    takes: int | None,
) -> lipsdk.Profile:
    phrases = None if model_prompts else _phrases(reader, path, phrase_file)
    enrollment = reader.guide(path, phrases, takes=takes)
    if enrollment.done:
        _log.info("Going on from %d saved takes.", enrollment.done)
    try:
        if enrollment.prompt is not None:
            with open_studio(live) as studio:
                _Prompter(enrollment, studio).record(live.pause_s)
        if enrollment.prompt is not None:
            raise lipsdk.EnrollmentError(f"{path}: not made yet; the recording ended too early")
        _log.info("That is all. Learning.")
        with learning_bar() as progress:
            return enrollment.finish(progress)
    except (lipsdk.LipsdkError, KeyboardInterrupt):
        if enrollment.done:
            saved = f"{enrollment.done} of {enrollment.total} takes are saved"
            _log.warning("%s; the same command goes on from there.", saved)
        raise


def refresh_at_camera(
    reader: lipsdk.Reader, path: Path, live: LiveOptions, *, everything: bool
) -> lipsdk.Profile:
    """Any takes help, so those so far are saved however the recording ends."""
    refresh = reader.refresh(path, everything)
    try:
        with suppress(KeyboardInterrupt), open_studio(live) as studio:
            _Prompter(refresh, studio).record(live.pause_s)
    finally:
        profile = refresh.finish() if refresh.done else None
    if profile is None:
        raise lipsdk.EnrollmentError(f"{path}: not refreshed; the recording ended too early")
    _log.info("Refreshed %d of %d phrases.", refresh.done, len(profile.phrases))
    if refresh.done < len(profile.phrases):
        _log.info("If that is not enough, `--refresh all` asks for every phrase.")
    return profile


class _Prompter:
    def __init__(self, enrollment: lipsdk.GuidedEnrollment, studio: Studio) -> None:
        self._enrollment, self._studio = enrollment, studio

    def record(self, pause_s: float | None) -> None:
        enrollment, studio = self._enrollment, self._studio
        keys = {} if studio.push_to_talk else {"Space": "pause or go on"}
        studio.prepare(enrollment.prompts, keys | {"R": "redo the last take"})
        # Someone who has just sat down needs a moment, and may still be talking to a helper.
        enrollment.paused = bool(studio.window and keys and not studio.camera.is_file)
        with enrollment.stream(push_to_talk=studio.push_to_talk, pause_s=pause_s) as self._stream:
            self._ask("Mouth each phrase once, then keep your lips still.")
            for verdict in studio.results(self._stream, self._on_key):
                if enrollment.prompt is None:
                    return
                if verdict.fault:
                    self._ask(f"Once more. {verdict.fault}")
                elif verdict.accepted:
                    self._ask()

    def _on_key(self, key: str) -> None:
        if key not in (" ", "r"):
            return
        # What the lips were doing as the key went down answers no prompt.
        was_paused, self._enrollment.paused = self._enrollment.paused, True
        self._stream.flush()
        self._enrollment.paused = was_paused != (key == " ")
        self._ask("The last take is deleted." if key == "r" and self._enrollment.redo() else "")

    def _ask(self, remark: str = "") -> None:
        enrollment, texts = self._enrollment, self._studio.texts
        texts.progress = enrollment.done / enrollment.total
        if remark:
            _log.info("%s", remark)
        if enrollment.paused:
            texts.main, texts.note = "Press Space when you are ready", remark
            _log.info("Paused.")
            return
        step = f"{enrollment.done + 1} of {enrollment.total}"
        texts.main = enrollment.prompt or ""
        texts.note = f"{step}. {remark or 'Mouth this phrase.'}"
        _log.info("%s: %s", step, printable(texts.main))


def _phrases(reader: lipsdk.Reader, path: Path, phrase_file: Path | None) -> Sequence[str] | None:
    """The person's own phrases, or `None` for the model's prompts."""
    if phrase_file:
        return lipsdk.read_phrase_file(phrase_file)
    if unfinished := lipsdk.unfinished_phrases(path):
        return _edited(unfinished)
    if path.exists():
        known = lipsdk.Profile.load(path).phrases
        return _edited(known) if known else None
    return _edited(lipsdk.EVERYDAY_PHRASES) if reader.is_starter else None


def _edited(offered: Sequence[str]) -> list[str]:
    phrases = list(offered)
    while True:
        _log.info("The phrases to record (--phrases FILE takes a list of your own):")
        for number, phrase in enumerate(phrases, 1):
            _log.info("%3d  %s", number, printable(phrase))
        if not is_interactive():
            return phrases
        _log.info("Type a phrase to add it, a number to remove one, or just Enter to begin.")
        if not (answer := sys.stdin.readline().strip()):
            return phrases
        if answer.isdecimal() and 1 <= int(answer) <= len(phrases):
            del phrases[int(answer) - 1]
        elif answer not in phrases:
            phrases.append(answer)
