"""Own phrases joined into streams: whether each comes out whole, understood and soon."""

import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from benchmarks.corpora import by_speaker, clips_of, cropped, print_header, print_row, take_number
from benchmarks.live.scenes import Placed, joined, lay_out
from lipsdk import Reader, Utterance


@dataclass(frozen=True)
class Protocol:
    corpus: str
    fps: int
    speakers: Sequence[str]
    enrolled: Collection[int]
    streamed: Collection[int]


TUNING = [
    Protocol("javanese", 30, ["j01", "j03", "j04"], {1, 2}, {3, 4, 5, 6}),
    Protocol("miracl-faces", 15, ["F01"], {1, 2}, {3}),
]
REPORTED = [
    Protocol("javanese", 30, ["j06", "j08", "j10"], {1, 2}, {3, 4, 5, 6}),
    Protocol("miracl-faces", 15, ["F01"], {1, 2, 3}, {4, 5, 6, 7}),
]


@dataclass(frozen=True)
class Outcome:
    """What became of one phrase."""

    is_whole: bool
    is_understood: bool
    is_wrong: bool
    delay_s: float | None
    """Of its text, if one was shown."""


def run(reader: Reader, *, report: bool) -> None:
    print_header(
        *("Corpus", "Speakers", "Clips", "Pauses inside", "Split, merged or missed", "Understood"),
        *("As files", "Wrong", "Texts between phrases", "Delay in ms, median and p95"),
    )
    for protocol in REPORTED if report else TUNING:
        _run(reader, protocol)


def _run(reader: Reader, protocol: Protocol) -> None:
    speakers = by_speaker(clips_of(protocol.corpus))
    outcomes, strays, as_files = {False: [], True: []}, {False: 0, True: 0}, []
    for clips in map(speakers.get, protocol.speakers):
        enrolled = [clip for clip in clips if take_number(clip) in protocol.enrolled]
        view = reader.with_profile(reader.enroll(enrolled, own_phrases=True))
        takes = cropped([clip for clip in clips if take_number(clip) in protocol.streamed])
        as_files += [view.read_take(take).text == clip.text for clip, take in takes.items()]
        for halting in outcomes:
            placed = lay_out(takes, protocol.fps, halting=halting)
            told_s = dict(_told(view, placed, protocol.fps))
            outcomes[halting] += [_outcome(one, placed, told_s) for one in placed]
            shown = (utterance for utterance in told_s if utterance.text)
            strays[halting] += sum(not any(_overlap(p, u) for p in placed) for u in shown)
    for halting, every in outcomes.items():
        delays_ms = [1000 * one.delay_s for one in every if one.delay_s is not None]
        print_row(
            *(protocol.corpus, len(protocol.speakers), len(every), "Yes" if halting else "No"),
            fmean(not one.is_whole for one in every),
            fmean(one.is_understood for one in every),
            fmean(as_files),
            fmean(one.is_wrong for one in every),
            strays[halting],
            "{:.0f} and {:.0f}".format(*np.percentile(delays_ms, [50, 95])),
        )


def _told(reader: Reader, placed: list[Placed], fps: int) -> Iterator[tuple[Utterance, float]]:
    """Each utterance, and when it came: the frame's time plus the processor time that it took."""
    with reader.stream() as stream:
        for frame, time_s in joined(placed, fps):
            before_s = time.process_time()
            found = stream.push(frame, time_s)
            yield from ((one, time_s + time.process_time() - before_s) for one in found)
        yield from ((one, time_s) for one in stream.flush())


def _outcome(phrase: Placed, placed: list[Placed], told_s: dict[Utterance, float]) -> Outcome:
    own = [utterance for utterance in told_s if _overlap(phrase, utterance)]
    shown = [utterance for utterance in own if utterance.text]
    texts = [utterance.text for utterance in shown]
    return Outcome(
        is_whole=len(own) == 1 and sum(_overlap(other, own[0]) for other in placed) == 1,
        is_understood=texts == [phrase.clip.text],
        is_wrong=any(text != phrase.clip.text for text in texts),
        delay_s=told_s[shown[-1]] - phrase.end_s if shown else None,
    )


def _overlap(phrase: Placed, utterance: Utterance) -> bool:
    return utterance.start_s < phrase.end_s and utterance.end_s > phrase.start_s
