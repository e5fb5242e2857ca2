"""A year of ten corrections a day: the file's size, and what saving one more costs.

    LIPSDK_DATA=... python -m benchmarks.profiles.years

Twenty of GRID's three-second sentences stand for the phrases, and each take is its clip with a
little noise, so this measures cost and not accuracy. Run it on an idle machine.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

import numpy as np

import lipsdk
from benchmarks.corpora import clips_of, cropped, print_header, print_row
from lipsdk import Take

PHRASES = 20
ENROLLED_TAKES = 3
A_DAY = 10
TIMED = 10


def variant(originals: Sequence[Take], number: int) -> Take:
    take = originals[number % len(originals)]
    noise = np.random.default_rng(number).integers(0, 4, take.pixels.shape, np.uint8)
    recorded_at = datetime(2027, 1, 1, tzinfo=UTC) + timedelta(days=number / A_DAY)
    return replace(take, pixels=take.pixels ^ noise, origin="", recorded_at=recorded_at)


def time_saving(path: Path, takes: Sequence[Take]) -> tuple[float, float, float]:
    """As an app would, which keeps the profile open. Gives seconds, processor seconds and MB."""
    view, times_s, cpu_times_s = lipsdk.load().with_profile(path), [], []
    for take in takes:
        utterance = view.read_take(take)
        started_s, cpu_s = time.perf_counter(), time.process_time()
        profile = view.update_profile(path, lambda own: own.correct(utterance, utterance.take.text))  # noqa: B023
        times_s.append(time.perf_counter() - started_s)
        cpu_times_s.append(time.process_time() - cpu_s)
        view = view.with_profile(profile)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return median(times_s), median(cpu_times_s), peak / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corrections", type=int, default=3650)
    total = parser.parse_args().corrections
    # Started while this process is small: a child inherits its parent's peak of memory.
    with multiprocessing.get_context("spawn").Pool(1) as pool, tempfile.TemporaryDirectory() as tmp:
        clips = {clip.text: clip for clip in clips_of("grid") if clip.speaker == "s1"}
        originals = list(cropped(list(clips.values())[:PHRASES]).values())
        reader, path, made = lipsdk.load(), Path(tmp, "years.lipprofile"), PHRASES * ENROLLED_TAKES
        profile = reader.enroll([variant(originals, n) for n in range(made)], own_phrases=True)
        profile.save(path)
        first_bytes = path.stat().st_size
        for number in range(made, made + total - TIMED):
            profile = reader.with_profile(profile).add(
                [variant(originals, number)], corrections=True
            )
        profile.save(path)
        last = [variant(originals, made + total - n) for n in range(TIMED, 0, -1)]
        time_s, cpu_s, peak_mb = pool.apply(time_saving, (path, last))
        size = path.stat().st_size
        print_header("Corrections", "Takes", "File", "A saved correction", "Peak memory")
        print_row(
            total,
            len(lipsdk.Profile.load(path).takes),
            f"{size / 1e6:.0f} MB, {size / first_bytes:.1f} times its first size",
            f"{time_s:.2f} s ({cpu_s:.2f} s of processor time)",
            f"{peak_mb:.0f} MB",
        )


if __name__ == "__main__":
    main()
