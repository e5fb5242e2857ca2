"""Running every method on every speaker, amount and fold."""

import logging
import math
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import torch
from torch import nn

from lipsdk.adaptation.self_training import PAPER_RULE, SelfTraining, pseudo_label
from lipsdk.arrays import Floats
from lipsdk.decoding.grammar import Grammar
from lipsdk.errors import EnrollmentError, ListError, ModelError
from lipsdk.evaluation import Evaluation
from lipsdk.lists import Clip
from lipsdk.manifest import Manifest, Vocabulary
from lipsdk.text import words_of
from lipsdk.utterances import Utterance
from lipsdk_export.datasets.splits import split
from lipsdk_export.protocol import adapters
from lipsdk_export.protocol.adapters import Adapter, CodedNetwork, CodeLearning
from lipsdk_export.protocol.pools import Amount, Speaker, refuse_seen_speakers, unseen_speakers
from lipsdk_export.protocol.results import Row, Trial
from lipsdk_export.training.architectures import find_architecture
from lipsdk_export.training.checkpoints import Checkpoint
from lipsdk_export.training.crop_cache import CropCache
from lipsdk_export.training.dataset import Batches
from lipsdk_export.training.loop import open_accelerator, train_steps
from lipsdk_export.training.objectives import Reading, front_end_width
from lipsdk_export.training.optimiser import Optimiser
from lipsdk_export.training.validation import log_probs_of, read_takes

METHODS = (
    "none",
    "invariant",
    "speaker-code",
    "fine-tuning",
    "paddings",
    "paddings+invariant",
    "unsupervised",
    "self-training",
)
_UNLABELLED = {"unsupervised": PAPER_RULE, "self-training": SelfTraining()}

_VARIATION = 0.4
_FINE_TUNING_RATE_SHARE = 0.01
_CODE_NETWORK_RATE = 0.001
_CODE_NETWORK_EPOCHS = 5

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Protocol:
    """The defaults are the paper's."""

    methods: Sequence[str] = ("none", "paddings")
    amounts: Sequence[Amount] = tuple(Amount(size, "minutes") for size in (1, 3, 5))
    layers: Sequence[int | None] = (None,)
    """How many of the first convolutions get a padding; `None` is all."""
    folds: int = 5
    speakers: Sequence[str] | None = None
    test_on_all: bool = False
    """Whether the pool is tested too, for the methods that use no labels."""
    steps: int | None = None
    batch_size: int = 55
    rate: float = 0.01
    seed: int = 0
    mouth_crops: bool = False
    precision: str = "no"

    def steps_for(self, minutes: float) -> int:
        """The paper's 200, 300 and 400 for 1, 3 and 5 minutes, and the line through them."""
        return self.steps or round(150 + 50 * minutes)


class _Method(NamedTuple):
    name: str
    new_adapter: Callable[[], Adapter]
    rate: float


@dataclass
class _Student:
    """A torch network in the device's self-training loop."""

    network: nn.Module
    manifest: Manifest
    clips: Sequence[Clip]
    cache: CropCache
    adapt: Callable[[Sequence[Clip]], nn.Module]
    labelled: Sequence[Clip] = ()

    @property
    def vocabulary(self) -> Vocabulary:
        return self.manifest.vocabulary

    def readings(self) -> list[Utterance]:
        return list(read_takes(self.network, self.manifest, map(self.cache.take, self.clips)))

    def log_probs(self) -> list[Floats]:
        takes = map(self.cache.take, self.clips)
        return [log_probs_of(self.network, self.manifest.crop, take) for take in takes]

    def learn(self, labels: Mapping[int, str]) -> None:
        self.labelled = [replace(self.clips[n], text=text) for n, text in labels.items()]
        self.network = self.adapt(self.labelled)


class Experiment:
    def __init__(
        self,
        clips: Sequence[Clip],
        checkpoint: Checkpoint,
        invariant: Checkpoint | None,
        protocol: Protocol,
    ) -> None:
        self._clips, self._protocol = clips, protocol
        self._run, self._manifest = checkpoint.run, checkpoint.run.manifest
        self._accelerator = open_accelerator(protocol.precision)
        self._cache = CropCache(protocol.mouth_crops)
        self._plain = checkpoint.module().to(self._accelerator.device)
        self._invariant = self._plain
        if any("invariant" in name for name in protocol.methods):
            self._invariant = self._invariant_module(invariant).to(self._accelerator.device)
        self._speakers = unseen_speakers(clips, protocol.speakers, self._cache)
        for trained in filter(None, (checkpoint, invariant)):
            refuse_seen_speakers(trained.run, clips, self._speakers)
        if protocol.test_on_all:
            self._speakers = [Speaker(s.name, [], s.pool + s.tested) for s in self._speakers]

    def rows(self) -> Iterator[Row]:
        """Each row of the table, as it is finished."""
        self._check()
        for name in self._protocol.methods:
            if name in ("none", "invariant"):
                network = self._plain if name == "none" else self._invariant
                yield Row(name, "", 0, [self._test(network, s, 0, []) for s in self._speakers])
                continue
            for method in self._variants(name):
                size = method.new_adapter().stored_bytes()
                if rule := _UNLABELLED.get(name):
                    trials = [self._self_train(method, s, rule) for s in self._speakers]
                    yield Row(method.name, "", size, trials)
                    continue
                for amount in self._protocol.amounts:
                    yield Row(method.name, str(amount), size, list(self._folds(method, amount)))

    def _invariant_module(self, invariant: Checkpoint | None) -> nn.Module:
        if invariant is None or not invariant.run.invariance:
            raise ModelError("give --invariant a checkpoint of `lipsdk train --speaker-invariant`")
        ours, theirs = self._manifest, invariant.run.manifest
        if (ours.crop, ours.vocabulary) != (theirs.crop, theirs.vocabulary):
            raise ModelError("the --invariant checkpoint must have the same crop and vocabulary")
        return invariant.module()

    def _check(self) -> None:
        """Refuse now what would otherwise fail hours into the run."""
        for layers in filter(None, self._protocol.layers):
            adapters.with_paddings(self._plain, self._manifest.crop, layers)
        if "speaker-code" in self._protocol.methods:
            front_end_width(self._plain, self._manifest.crop)
        if not set(self._protocol.methods) - {"none", "invariant", *_UNLABELLED}:
            return
        if self._protocol.test_on_all:
            raise ListError("--test-on-all leaves no labels; use methods that need none")
        grammar = Grammar(self._manifest.vocabulary)
        for speaker in self._speakers:
            for clip in speaker.pool:
                grammar.encode(clip.text, str(clip.path))
            for amount in self._protocol.amounts:
                speaker.draw(amount, [self._protocol.seed, 0], self._cache)

    def _variants(self, name: str) -> Iterator[_Method]:
        rate = self._protocol.rate
        if name == "speaker-code":
            yield _Method(name, self._coded.for_new_speaker, rate)
        elif name == "fine-tuning":
            new = partial(adapters.fine_tuned, self._plain)
            yield _Method(name, new, rate * _FINE_TUNING_RATE_SHARE)
        else:
            network = self._invariant if "invariant" in name else self._plain
            for layers in self._protocol.layers:
                new = partial(adapters.with_paddings, network, self._manifest.crop, layers)
                yield _Method(f"{name}, first {layers}" if layers else name, new, rate)

    @cached_property
    def _coded(self) -> CodedNetwork:
        """Its added layers learn from the training speakers, once."""
        unseen = {speaker.name for speaker in self._speakers}
        known = [clip for clip in self._clips if clip.speaker not in unseen]
        clips = self._cache.fill(split(known, (), self._protocol.seed)[0])
        _log.info("Learning the speaker-code network from %d clips.", len(clips))
        batches = self._batches(clips, self._run.batch_size, self._run.variation, 0)
        torch.manual_seed(self._protocol.seed)
        widths = find_architecture(self._run.architecture).code_widths
        coded = CodedNetwork(self._plain, self._manifest.crop, widths, batches.speaker_count)
        steps = math.ceil(_CODE_NETWORK_EPOCHS * len(clips) / self._run.batch_size)
        self._fit(CodeLearning(coded), batches, steps, _CODE_NETWORK_RATE)
        return coded

    def _folds(self, method: _Method, amount: Amount) -> Iterator[Trial]:
        for speaker in self._speakers:
            for fold in range(self._protocol.folds):
                clips = speaker.draw(amount, [self._protocol.seed, fold], self._cache)
                yield self._test(self._adapted(method, clips, fold), speaker, fold, clips)

    def _self_train(self, method: _Method, speaker: Speaker, rule: SelfTraining) -> Trial:
        adapt = partial(self._adapted, method, fold=0)
        student = _Student(self._plain, self._manifest, speaker.tested, self._cache, adapt)
        try:
            pseudo_label(student, rule)
        except EnrollmentError as error:
            _log.warning("%s is tested without adaptation: %s", speaker.name, error)
            return self._test(self._plain, speaker, 0, [])
        return self._test(student.network, speaker, 0, student.labelled)

    def _adapted(self, method: _Method, clips: Sequence[Clip], fold: int) -> Adapter:
        adapter = method.new_adapter()
        # An enrollment has no word times, so the protocol may not use them.
        clips = [replace(clip, columns={}) for clip in clips]
        minutes = sum(self._cache.take(clip).duration_s for clip in clips) / 60
        batches = self._batches(clips, self._protocol.batch_size, _VARIATION, fold)
        self._fit(Reading(adapter), batches, self._protocol.steps_for(minutes), method.rate)
        return adapter

    def _batches(self, clips: Sequence[Clip], size: int, variation: float, fold: int) -> Batches:
        seed = self._protocol.seed * self._protocol.folds + fold
        size = min(size, len(clips))
        return Batches(
            clips, self._cache, self._manifest, size=size, seed=seed, variation=variation
        )

    def _fit(self, objective: nn.Module, batches: Batches, steps: int, rate: float) -> None:
        optimiser = Optimiser("adamw", objective.to(self._accelerator.device).parameters())
        losses = train_steps(
            self._accelerator, objective, optimiser, batches, range(steps), lambda _: rate
        )
        deque(losses, maxlen=0)

    def _test(
        self, network: nn.Module, speaker: Speaker, fold: int, learned: Sequence[Clip]
    ) -> Trial:
        readings = list(read_takes(network, self._manifest, map(self._cache.take, speaker.tested)))
        scores = [Evaluation.of([(reading.take.text, reading)]) for reading in readings]
        if self._manifest.vocabulary.task == "words":
            errors, chances = [round(1 - score.accuracy) for score in scores], [1] * len(scores)
        else:
            chances = [len(words_of(reading.take.text)) for reading in readings]
            errors = [round(score.wer * n) for score, n in zip(scores, chances, strict=True)]
        return Trial(
            speaker.name,
            fold,
            len(learned),
            errors,
            chances,
            clips=[str(clip.path) for clip in speaker.tested],
            references=[clip.text for clip in speaker.tested],
            hypotheses=[reading.best_guess for reading in readings],
            adapted_on=[str(clip.path) for clip in learned],
        )
