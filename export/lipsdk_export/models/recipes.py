"""How an architecture is trained unless the user says otherwise."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from torch import Tensor


@dataclass(frozen=True)
class Stage:
    """A stretch of a run in which one part of the network learns, with an optimiser of its own."""

    part: str = ""
    """The submodule that learns; by default, the whole network."""
    step_share: float = 1.0
    rate_share: float = 1.0
    initialise: Callable[[Any, Iterable[Tensor]], None] | None = None
    """Gives the part its first weights, from the training clips' crops."""
    saved_as: str | None = None
    """The architecture that the part is by itself, if it is worth a checkpoint of its own."""


@dataclass(frozen=True)
class Recipe:
    """The defaults are the starter's, but for `evens_pace`."""

    optimiser: str = "muon"
    batch_size: int = 16
    rate: float = 0.003
    steps_per_clip: float = 12
    anneals: bool = True
    variation: float = 1.0
    label_smoothing: float = 0.1
    word_tokens: bool = False
    evens_pace: bool = False
    """Whether a closed set's clips are all stretched to their usual length."""
    contrastive: bool = False
    """Whether it also learns to match two views of each clip, frame by frame."""
    patience_epochs: int | None = None
    """With validation clips, a stage ends after this many epochs without a better score."""
    stages: tuple[Stage, ...] = (Stage(),)
