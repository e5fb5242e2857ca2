"""Showing how an enrollment is going, and how it went."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tqdm import tqdm

from lipsdk import Assessment, LearningStep, Profile, Report, Take
from lipsdk.cli.terminal import printable

_LOOK_ALIKES_SHOWN = 5
_RIVALS_SHOWN = 3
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


def print_enrollment(
    profile: Profile, path: Path, *, as_json: bool, is_learned: bool = True
) -> None:
    report = profile.report
    if as_json:
        keys = "clips", "video_s", "learn_s", "engine", "error_before", "error_after"
        facts = {"profile": str(path)} | {key: getattr(report, key) for key in keys}
        print(json.dumps(facts | verdict_facts(profile.assessment)))
    else:
        print(f"Saved {path}")
        if is_learned:
            print(
                f"Learned from {report.clips} takes, {report.video_s:.0f} s of video,"
                f" in {report.learn_s:.1f} s ({report.engine})."
            )
        print_verdict(profile)
    warn_of_doubts(profile)
    warn_of_look_alikes(report)


def verdict_facts(assessment: Assessment) -> dict[str, object]:
    keys = "text", "takes", "doubtful", "understood", "confused_with", "advice"
    return {
        "ready": assessment.ready,
        "summary": assessment.summary,
        "doubtful": [doubt.take.source for doubt in assessment.doubts],
        "by_phrase": [{key: getattr(row, key) for key in keys} for row in assessment.phrases],
    }


def print_verdict(profile: Profile) -> None:
    assessment = profile.assessment
    if assessment.phrases:
        print("Takes  Understood  Phrase")
    else:
        print(describe_errors(profile.report))
    for row in assessment.phrases:
        understood = "?" if row.understood is None else f"{row.understood:.0%}"
        notes = describe_confusion(row.confused_with) + (row.advice and f"  -> {row.advice}")
        print(f"{row.takes:5}  {understood:>10}  {printable(row.text)}{notes}")
    print(assessment.summary)


def describe_confusion(rivals: Sequence[str]) -> str:
    return f" (confused with {', '.join(map(repr, rivals[:_RIVALS_SHOWN]))})" if rivals else ""


def warn_of_doubts(profile: Profile, earlier: Iterable[Take] = ()) -> None:
    """Name the doubtful takes, but for those that were so `earlier`."""
    known = {take.id for take in earlier if take.doubtful}
    doubts = [doubt for doubt in profile.assessment.doubts if doubt.take.id not in known]
    for doubt in doubts:
        source = printable(_place_of(doubt.take))
        _log.warning("%s: %s, so take %s is not used.", source, doubt, doubt.take.id)
    if doubts:
        _log.warning("See it with `lipsdk profiles preview`; then `confirm`, `relabel` or `drop`.")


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
    notes = ", ".join([_place_of(take), *(flag for flag in _TAKE_FLAGS if getattr(take, flag))])
    return f"{take.id}  {when:16}  {take.duration_s:4.1f} s  {printable(f'{take.text} ({notes})')}"


def _place_of(take: Take) -> str:
    is_part = take.origin and take.start_s
    return f"{take.source} at {take.start_s:.1f} s" if is_part else take.source
