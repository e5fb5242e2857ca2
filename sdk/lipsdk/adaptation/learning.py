"""The one loop that learns paddings, whatever the loss and whichever the engine."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple, Protocol

import numpy as np
from numpy.random import Generator

from lipsdk.arrays import Paddings
from lipsdk.engines import Engine
from lipsdk.model_file import Objective
from lipsdk.takes import Take

_SETTLING_STEPS = 8


class LearningStep(NamedTuple):
    """`step` reaches `steps` unless learning settles before."""

    step: int
    steps: int
    loss: float


type Progress = Callable[[LearningStep], None]
type Update = Callable[[Engine, float, Generator], float]
"""Draws a batch, moves the engine's paddings at the given rate, and returns the loss."""


class Score(NamedTuple):
    error: float
    loss: float


@dataclass(frozen=True)
class Schedule:
    steps: int
    rate: float
    settled_loss: float
    """Below this there is nothing left to learn from the takes."""


class Task(Protocol):
    """What the paddings are learned for."""

    objective: Objective

    def schedule(self, takes: Sequence[Take]) -> Schedule: ...

    def update(self, takes: Sequence[Take]) -> Update: ...

    def spare(self, takes: Sequence[Take]) -> list[Take]:
        """The takes that can be set aside for scoring."""

    def score(
        self, paddings: Paddings, learned: Sequence[Take], spare: Sequence[Take]
    ) -> Score: ...


class Learner:
    def __init__(self, engine: Engine, seed: int, progress: Progress | None = None) -> None:
        self.engine = engine
        self.losses: list[float] = []
        self.planned_steps = 0
        self._rng = np.random.default_rng(seed)
        self._progress = progress

    def fit(self, start: Paddings, update: Update, schedule: Schedule) -> Paddings:
        self.engine.reset(start)
        for step in range(schedule.steps):
            rate = schedule.rate * (1 + math.cos(math.pi * step / schedule.steps)) / 2
            self.losses.append(update(self.engine, rate, self._rng))
            if self._progress:
                done = len(self.losses)
                self._progress(LearningStep(done, max(self.planned_steps, done), self.losses[-1]))
            recent = self.losses[-_SETTLING_STEPS:]
            if step + 1 >= _SETTLING_STEPS and fmean(recent) < schedule.settled_loss:
                break
        return self.engine.paddings()
