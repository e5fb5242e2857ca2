"""Timing several ways of doing one job in turn, so that a noisy moment harms them all alike."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence

from benchmarks.corpora import print_row

type Work = Callable[[], object]

LIPSDK = [sys.executable, "-m", "lipsdk"]
# PyTorch's threads spin on after their work, and would take a core from whatever comes next.
SETTLING_S = 0.05


def medians_s(*works: Work, rounds: int = 9, repeats: int = 1) -> list[float]:
    """In each round, each is run `repeats` times in a row. A first round is not counted."""
    times_s: list[list[float]] = [[] for _ in works]
    for _ in range(1 + rounds):
        for work, own_s in zip(works, times_s, strict=True):
            time.sleep(SETTLING_S)
            own_s += [once_s(work) for _ in range(repeats)]
    return [statistics.median(own_s[repeats:]) for own_s in times_s]


def once_s(work: Work, clock: Callable[[], float] = time.perf_counter) -> float:
    started_s = clock()
    work()
    return clock() - started_s


def running(*command: object) -> Work:
    return lambda: subprocess.run([*map(str, command)], check=True, capture_output=True)


def print_ratio(path: str, baseline_s: float, ours_s: float, note: str = "") -> None:
    print_row(path, duration(baseline_s), duration(ours_s), f"{baseline_s / ours_s:.1f}x", note)


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{1000 * seconds:.1f} ms"


def peak_mb(command: Sequence[object]) -> int:
    """A child starts with its parent's peak, so a small process stands between. Linux only."""
    parent = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return int(subprocess.check_output([sys.executable, "-c", parent, *map(str, command)])) // 1024
