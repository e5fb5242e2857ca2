"""An experiment's errors, and the scores and confidence intervals that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, SupportsFloat

import numpy as np

type Metric = Literal["accuracy", "wer"]

_RESAMPLES = 2000
_INTERVAL = 0.025, 0.975


@dataclass(frozen=True)
class Trial:
    """One adaptation's test. For each clip: its errors, and how many it could have had."""

    speaker: str
    fold: int
    adaptation_clips: int
    errors: list[int]
    chances: list[int]
    clips: Sequence[str] = ()
    references: Sequence[str] = ()
    hypotheses: Sequence[str] = ()
    adapted_on: Sequence[str] = ()


@dataclass(frozen=True)
class Score:
    """A fraction, with its 95% interval and its value in each fold."""

    value: float
    low: float
    high: float
    folds: list[float]
    test_clips: int

    @classmethod
    def of(cls, trials: Sequence[Trial], metric: Metric) -> "Score":
        """Folds share their test clips, so the interval resamples clips, each over all folds."""
        folds = sorted({trial.fold for trial in trials})
        errors = np.array([[n for t in trials if t.fold == f for n in t.errors] for f in folds])
        chances = np.array([n for trial in trials if trial.fold == folds[0] for n in trial.chances])
        mean_errors, rng = errors.mean(0), np.random.default_rng(0)

        def scored(wrong: SupportsFloat, possible: SupportsFloat) -> float:
            share = float(wrong) / float(possible)
            return share if metric == "wer" else 1 - share

        draws = (rng.integers(len(chances), size=len(chances)) for _ in range(_RESAMPLES))
        resampled = [scored(mean_errors[rows].sum(), chances[rows].sum()) for rows in draws]
        low, high = np.quantile(resampled, _INTERVAL).tolist()
        by_fold = [scored(wrong, chances.sum()) for wrong in errors.sum(1)]
        return cls(scored(mean_errors.sum(), chances.sum()), low, high, by_fold, len(chances))

    def __str__(self) -> str:
        return f"{100 * self.value:.1f} ({100 * self.low:.1f} to {100 * self.high:.1f})"


@dataclass(frozen=True)
class Row:
    """One method at one amount. The amount is empty for a method that uses no labels."""

    method: str
    amount: str
    bytes_per_speaker: int
    trials: list[Trial]

    def overall(self, metric: Metric) -> Score:
        return Score.of(self.trials, metric)

    def by_speaker(self, metric: Metric) -> dict[str, Score]:
        names = dict.fromkeys(trial.speaker for trial in self.trials)
        return {n: Score.of([t for t in self.trials if t.speaker == n], metric) for n in names}
