"""What a network is trained to do. An objective is a module from a batch to its loss."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.nn import functional

from lipsdk.errors import ModelError
from lipsdk.manifest import CropRecipe
from lipsdk_export.training.dataset import Batch

INVARIANCE = 0.1

_FORBIDDEN = -30.0
_ADVERSARY_WIDTH = 256
_PROJECTION_WIDTH = 96
_CONTRASTIVE_TEMPERATURE = 0.1
_SAME_MOMENT_S = 0.03
_READING_WEIGHT = 0.5


class Reading(nn.Module):
    """Cross-entropy for words, on the clip or on each of its frames; CTC for sentences."""

    def __init__(self, network: nn.Module, label_smoothing: float = 0.0) -> None:
        super().__init__()
        self.network, self._smoothing = network, label_smoothing

    def forward(self, batch: Batch) -> Tensor:
        return self.loss(self.network(batch["frames"])[0], batch)

    def loss(self, logits: Tensor, batch: Batch) -> Tensor:
        logits, targets = logits.float(), batch["targets"]
        if "target_lengths" in batch:
            return _ctc(logits, batch)
        if logits.ndim == 3:
            logits, targets = logits.flatten(0, 1), targets.repeat_interleave(logits.shape[1])
        return functional.cross_entropy(logits, targets, label_smoothing=self._smoothing)


class SpeakerInvariantReading(nn.Module):
    """Reading, while the front end learns to hide the speaker from a classifier."""

    def __init__(self, reading: Reading, adversary: nn.Module, strength: float) -> None:
        super().__init__()
        self.reading, self.adversary, self._strength = reading, adversary, strength

    def forward(self, batch: Batch) -> Tensor:
        seen: list[Tensor] = []
        with after_front_end(self.reading.network, seen.append):
            loss: Tensor = self.reading(batch)
        logits = self.adversary(reverse_gradient(seen[0], self._strength)).float()
        speakers = batch["speakers"].repeat_interleave(batch["frames"].shape[2])
        return loss + functional.cross_entropy(logits, speakers)


class ContrastiveReading(nn.Module):
    """Reading, while each frame learns to find its moment in another view of the same speech.

    The InfoNCE loss keeps what tells mouth shapes apart beyond the training words, and drops what
    the views differ in. It is taken after the front end and on the last layer of the features.
    """

    def __init__(self, reading: Reading, heads: nn.ModuleList) -> None:
        super().__init__()
        self.reading, self.heads = reading, heads

    def forward(self, batch: Batch) -> Tensor:
        seen: list[Tensor] = []
        with after_front_end(self.reading.network, seen.append):
            logits, features = self.reading.network(batch["frames"])
        layers = seen[0], features[..., -seen[0].shape[1] :].flatten(0, 1)
        # A process may draw no labelled row, and must still give every weight a gradient.
        loss: Tensor = 0 * logits.float().sum()
        if (labelled := batch["labelled"]).any():
            rows = {name: values[labelled] for name, values in batch.items()}
            loss = _READING_WEIGHT * self.reading.loss(logits[labelled], rows)
        for head, layer in zip(self.heads, layers, strict=True):
            loss = loss + info_nce(head(layer), batch["times_s"])
        return loss


def projection_heads(width: int) -> nn.ModuleList:
    return nn.ModuleList(nn.Linear(width, _PROJECTION_WIDTH) for _ in range(2))


def info_nce(embeddings: Tensor, times_s: Tensor) -> Tensor:
    """`embeddings` is `[clip * frame, width]`, and clips `2n` and `2n + 1` are a pair."""
    with torch.autocast(embeddings.device.type, enabled=False):
        units = functional.normalize(embeddings.float()).unflatten(0, times_s.shape)
        scores = units[0::2].flatten(0, 1) @ units[1::2].flatten(0, 1).T / _CONTRASTIVE_TEMPERATURE
        apart = (times_s[0::2, :, None] - times_s[1::2, None]) / _SAME_MOMENT_S
        closeness = -0.5 * apart * apart
        forth = functional.cross_entropy(scores, torch.block_diag(*closeness.softmax(2)))
        back = functional.cross_entropy(scores.T, torch.block_diag(*closeness.softmax(1)).T)
    return (forth + back) / 2


def speaker_classifier(width: int, speakers: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(width, _ADVERSARY_WIDTH), nn.ReLU(), nn.Linear(_ADVERSARY_WIDTH, speakers)
    )


def reverse_gradient(values: Tensor, strength: float) -> Tensor:
    """The same values, whose gradient goes back times `-strength`."""
    return values.detach() - strength * (values - values.detach())


@contextmanager
def after_front_end(network: nn.Module, visit: Callable[[Tensor], Tensor | None]) -> Iterator[None]:
    """Show `visit` the `[clip * frame, width]` that `embed` gives. It may return others."""
    if not hasattr(network, "embed"):
        raise ModelError(
            "speaker-invariant training and speaker codes need a convolutional front end;"
            " use starter, sentence-gru or word-resnet"
        )
    with network.get_submodule("embed").register_forward_hook(lambda _, __, out: visit(out)):
        yield


@torch.no_grad()
def front_end_width(network: nn.Module, crop: CropRecipe) -> int:
    seen: list[Tensor] = []
    with after_front_end(network, seen.append):
        network.eval()(next(network.parameters()).new_zeros(1, 1, 4, crop.height_px, crop.width_px))
    return seen[0].shape[1]


def _ctc(logits: Tensor, batch: Batch) -> Tensor:
    clips, frames, _ = logits.shape
    # A network may have a stride in time.
    allowed = functional.adaptive_max_pool1d(batch["allowed"].float().mT, frames).mT > 0
    log_probs = logits.log_softmax(2).masked_fill(~allowed, _FORBIDDEN)
    # torch's CTC gradient holds only for normalised input, so the forbidden share is added apart.
    allowed_share = log_probs.logsumexp(2, keepdim=True)
    losses = functional.ctc_loss(
        (log_probs - allowed_share).transpose(0, 1),
        batch["targets"],
        torch.full((clips,), frames),
        batch["target_lengths"],
        reduction="none",
        zero_infinity=True,
    )
    return ((losses - allowed_share.sum((1, 2))) / batch["target_lengths"]).mean()
