"""Showing how an enrollment is going, and how it went."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tqdm import tqdm

from lipsdk import LearningStep, Profile, Report, Take
from lipsdk.cli.terminal import printable

_LOOK_ALIKES_SHOWN = 5
_TAKE_FLAGS = "doubtful", "confirmed", "correction", "guessed"

_log = logging.getLogger(__name__)


@contextmanager
def learning_bar() -> Iterator[Callable[[LearningStep], None]]:
    with tqdm(desc="Learning", unit="step", disable=None, leave=False, delay=0.01) as bar:

        def show(step: LearningStep) -> None:
            bar.total = step.steps
            bar.update()

        yield show


def print_found(profile: Profile, earlier: Iterable[Take]) -> None:
    """How many new takes each own phrase got."""
    known = {(take.id, take.text) for take in earlier}
    counts = Counter(take.text for take in profile.takes if (take.id, take.text) not in known)
    for phrase in profile.phrases:
        if count := counts[phrase]:
            print(f"Found {count} take{'s' if count > 1 else ''}: {phrase}")


def print_enrollment(profile: Profile, path: Path, *, as_json: bool) -> None:
    report = profile.report
    if as_json:
        keys = "clips", "video_s", "learn_s", "engine", "error_before", "error_after"
        print(json.dumps({"profile": str(path)} | {key: getattr(report, key) for key in keys}))
    else:
        print(f"Saved {path}")
        print(
            f"Learned from {report.clips} takes, {report.video_s:.0f} s of video,"
            f" in {report.learn_s:.1f} s ({report.engine})."
        )
        print(describe_errors(report))
    warn_of_look_alikes(report)


def describe_errors(report: Report) -> str:
    if report.error_before is None or report.error_after is None:
        return "There were too few takes to set some aside and measure the error."
    return (
        f"Error on takes set aside: {report.error_before:.1%} before learning,"
        f" {report.error_after:.1%} after."
    )


def warn_of_look_alikes(report: Report) -> None:
    for pair in report.look_alikes[:_LOOK_ALIKES_SHOWN]:
        _log.warning("%r and %r look alike on the lips: add a take of each, or reword one.", *pair)
    if (more := len(report.look_alikes) - _LOOK_ALIKES_SHOWN) > 0:
        _log.warning("`lipsdk profiles show` names %d more such pairs.", more)


def take_facts(take: Take) -> dict[str, object]:
    recorded_at = take.recorded_at and take.recorded_at.isoformat(timespec="seconds")
    return {
        "id": take.id,
        "text": take.text,
        **{flag: getattr(take, flag) for flag in _TAKE_FLAGS},
        "source": take.source,
        "start_s": round(take.start_s, 3),
        "duration_s": round(take.duration_s, 3),
        "recorded_at": recorded_at,
    }


def describe_take(take: Take) -> str:
    when = f"{take.recorded_at.astimezone():%Y-%m-%d %H:%M}" if take.recorded_at else "undated"
    source = (
        f"{take.source} at {take.start_s:.1f} s" if take.origin and take.start_s else take.source
    )
    notes = ", ".join([source, *(flag for flag in _TAKE_FLAGS if getattr(take, flag))])
    return f"{take.id}  {when:16}  {take.duration_s:4.1f} s  {printable(f'{take.text} ({notes})')}"
