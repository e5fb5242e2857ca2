"""Pretraining: a recipe's stages in turn, with validation, curves and checkpoints."""

import logging
import math
import random
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path

import msgspec
import torch
from accelerate import Accelerator
from accelerate.utils import broadcast
from torch import Tensor, nn
from tqdm import tqdm

from lipsdk.errors import ListError, ModelError
from lipsdk.evaluation import Evaluation
from lipsdk.lists import Clip
from lipsdk_export.datasets.splits import split
from lipsdk_export.exporter.convention import StandardModule
from lipsdk_export.models import ARCHITECTURES
from lipsdk_export.models.recipes import Stage
from lipsdk_export.training.architectures import find_architecture
from lipsdk_export.training.checkpoints import Checkpoint, Run
from lipsdk_export.training.crop_cache import CropCache
from lipsdk_export.training.curves import Curves
from lipsdk_export.training.dataset import Batches
from lipsdk_export.training.distributed import synchronised
from lipsdk_export.training.hardware import mixed_precision
from lipsdk_export.training.loop import open_accelerator, train_steps
from lipsdk_export.training.objectives import (
    ContrastiveReading,
    Reading,
    SpeakerInvariantReading,
    front_end_width,
    projection_heads,
    speaker_classifier,
)
from lipsdk_export.training.optimiser import Optimiser, hidden_weights
from lipsdk_export.training.pairs import PairedBatches
from lipsdk_export.training.planning import TrainingOptions as TrainingOptions
from lipsdk_export.training.planning import plan, resumed, started
from lipsdk_export.training.validation import EarlyStopping, as_input, evaluate

_VALIDATIONS = 5
_WARM_UP_SHARE = 0.05

_log = logging.getLogger(__name__)


def train(clips: Sequence[Clip], path: Path, options: TrainingOptions) -> Evaluation | None:
    """Train into the checkpoint at `path`, or go on from it. Return the validation scores."""
    stages = find_architecture(options.architecture).recipe.stages
    has_unused_weights = len(stages) > 1 or options.architecture not in ARCHITECTURES
    accelerator = open_accelerator(options.precision, unused_weights=has_unused_weights)
    cache = CropCache(options.mouth_crops)
    with accelerator.local_main_process_first():
        learning, validation = map(cache.fill, split(clips, options.held_out, options.seed))
        options = replace(options, unlabelled=cache.fill(options.unlabelled))
    trainer = _Trainer(accelerator, cache, learning, validation, path, options)
    with closing(trainer.curves):
        for stage, steps in _schedule(stages, trainer.run):
            if trainer.step < steps.stop:
                trainer.learn(stage, steps)
        scores = trainer.validate(trainer.module)
    accelerator.end_training()
    return scores


def stage_path(path: Path, architecture: str) -> Path:
    """Where the run at `path` leaves a part that it trained by itself."""
    return path.with_name(f"{path.stem}.{architecture}{path.suffix}")


def _schedule(stages: Sequence[Stage], run: Run) -> list[tuple[Stage, range]]:
    """Each stage's steps. An extension repeats the last stage, with a warm-up of its own."""
    if run.extends_steps:
        return [(replace(stages[-1], initialise=None), range(run.extends_steps, run.steps))]
    shares = accumulate((stage.step_share for stage in stages), initial=0.0)
    bounds = pairwise(round(share * run.steps) for share in shares)
    return [(stage, range(*ends)) for stage, ends in zip(stages, bounds, strict=True)]


class _Trainer:
    def __init__(
        self,
        accelerator: Accelerator,
        cache: CropCache,
        learning: Sequence[Clip],
        validation: Sequence[Clip],
        path: Path,
        options: TrainingOptions,
    ) -> None:
        self._accelerator, self._cache, self._path = accelerator, cache, path
        self._learning, self._validation = learning, validation
        self._save_period_s = options.save_period_s
        self._is_main = accelerator.is_main_process
        self._resumed = self._start_or_resume(plan(learning, cache, options), options)
        self.run = run = self._resumed.run
        self._recipe = find_architecture(run.architecture).recipe
        paired = partial(PairedBatches, unlabelled=options.unlabelled)
        self._batches = (paired if self._recipe.contrastive else Batches)(
            learning,
            cache,
            run.manifest,
            size=run.batch_size,
            seed=run.seed,
            variation=run.variation,
            part=self._own_rows(),
        )
        self.step = self._resumed.step
        torch.manual_seed(run.seed)
        self.module = self._resumed.module() if self.step else run.new_module()
        if options.initial and not self.step:
            Checkpoint.load(options.initial, run.architecture).fill(self.module)
        if self._is_main and isinstance(self.module, StandardModule):
            _log.info("The module %s.", self.module.describe())
        if accelerator.num_processes > 1:
            self.module = synchronised(self.module, accelerator.device)
        self.module.to(accelerator.device)
        self.curves = Curves(options.curves if self._is_main else None, self.step)

    def learn(self, stage: Stage, steps: range) -> None:
        part = self.module.get_submodule(stage.part)
        # A checkpoint from between two stages holds only weights, so these groups are then empty.
        stored = self._resumed.group if self.step > steps.start else lambda _: {}
        objective, heads = self._objective(part, stored("adversary"))
        if stage.initialise and self.step == steps.start:
            self._initialise(stage, part)
        optimiser = Optimiser(self.run.optimiser, objective.parameters(), hidden_weights(part))
        optimiser.restore(stored("optimiser"))
        period, stopping = self._validation_plan(part, steps, stored("best"))

        def rate_at(done: int) -> float:
            progress = (done - steps.start) / len(steps)
            share = min(progress / _WARM_UP_SHARE, 1 - progress) if self._recipe.anneals else 1.0
            return self.run.rate * stage.rate_share * share

        left = range(self.step, steps.stop)
        progress = tqdm(
            train_steps(self._accelerator, objective, optimiser, self._batches, left, rate_at),
            stage.saved_as or "Training",
            len(steps),
            initial=self.step - steps.start,
            disable=None if self._is_main else True,
        )
        saved_s = time.monotonic()
        for self.step, own_loss in progress:
            loss = self._accelerator.reduce(own_loss, "mean").item()
            if not math.isfinite(loss):
                raise ModelError(f"training diverged at step {self.step}; try a lower --rate")
            progress.set_postfix(loss=f"{loss:.3f}", refresh=False)
            self.curves.add(self.step, {"train/loss": loss, "train/rate": rate_at(self.step)})
            is_last = self.step == steps.stop
            is_watched = stopping if is_last else not (self.step - steps.start) % period
            if self._validation and is_watched and self._should_stop(part, stopping):
                break
            if not is_last and time.monotonic() - saved_s > self._save_period_s:
                best = stopping.state if stopping else {}
                self._save(optimiser=optimiser.state(), adversary=heads.state_dict(), best=best)
                saved_s = time.monotonic()
        if stopping:
            stopping.restore_best()
        self.step = steps.stop
        if stage.saved_as and self._is_main:
            self._save_part(part, stage.saved_as)
        self._save()

    def validate(self, part: nn.Module) -> Evaluation | None:
        if not self._validation or not self._is_main:
            return None
        with mixed_precision(self._accelerator):
            scores = evaluate(part, self.run.manifest, map(self._cache.take, self._validation))
        curves = {"validation/wer": scores.wer, "validation/accuracy": scores.accuracy}
        self.curves.add(self.step, curves)
        return scores

    def _own_rows(self) -> slice:
        processes, index = self._accelerator.num_processes, self._accelerator.process_index
        rows, left_over = divmod(self.run.batch_size, processes)
        if left_over:
            raise ListError(f"give a --batch-size that divides among {processes} processes")
        if self._recipe.contrastive and rows % 2:
            raise ListError("give a --batch-size that leaves each process an even number of clips")
        return slice(index * rows, (index + 1) * rows)

    def _start_or_resume(self, run: Run, options: TrainingOptions) -> Checkpoint:
        path = self._path
        checkpoint = resumed(path, run, options) if path.exists() else started(run, options)
        if self._is_main:
            manifest = run.manifest
            _log.info("Learning %s from %s.", manifest.vocabulary.task, manifest.training_data)
            if checkpoint.step:
                _log.info("Going on from step %d of %d.", checkpoint.step, run.steps)
        return checkpoint

    def _initialise(self, stage: Stage, part: nn.Module) -> None:
        assert stage.initialise
        clips = random.Random(self.run.seed).sample(self._learning, len(self._learning))
        crops = (as_input(self._cache.take(clip), self.run.manifest.crop, part) for clip in clips)
        torch.manual_seed(hash((self.run.seed, self.step)))
        with mixed_precision(self._accelerator):
            stage.initialise(part, crops)

    def _objective(
        self, part: nn.Module, heads_state: Mapping[str, Tensor]
    ) -> tuple[nn.Module, nn.Module]:
        """The objective, and the layers of it that are not the network's."""
        reading = Reading(part, self._recipe.label_smoothing)
        if not self.run.invariance and not self._recipe.contrastive:
            return reading, nn.Identity()
        width = front_end_width(part, self.run.manifest.crop)
        objective: nn.Module
        heads: nn.Module
        if self._recipe.contrastive:
            objective = ContrastiveReading(reading, heads := projection_heads(width))
        else:
            heads = speaker_classifier(width, self._batches.speaker_count)
            objective = SpeakerInvariantReading(reading, heads, self.run.invariance)
        if heads_state:
            heads.load_state_dict(heads_state)
        return objective, heads.to(self._accelerator.device)

    def _validation_plan(
        self, part: nn.Module, steps: range, best: dict[str, Tensor]
    ) -> tuple[int, EarlyStopping | None]:
        """The steps from one validation to the next, and what may end the stage early."""
        if not self._validation or not self._recipe.patience_epochs:
            return math.ceil(len(steps) / _VALIDATIONS), None
        epoch = math.ceil(len(self._learning) / self.run.batch_size)
        return epoch, EarlyStopping(part, self._recipe.patience_epochs * epoch, best)

    def _should_stop(self, part: nn.Module, stopping: EarlyStopping | None) -> bool:
        if scores := self.validate(part):
            _log.info("Step %d: %s", self.step, scores)
        error = torch.tensor(scores.wer if scores else 0.0, device=self._accelerator.device)
        return stopping is not None and stopping.is_due(self.step, broadcast(error).item())

    def _save(self, **groups: Mapping[str, Tensor]) -> None:
        if self._is_main:
            self.curves.flush()
            Checkpoint.of(self.run, self.step, self.module, **groups).save(self._path)

    def _save_part(self, part: nn.Module, architecture: str) -> None:
        manifest = msgspec.structs.replace(self.run.manifest, name=architecture)
        run = msgspec.structs.replace(self.run, architecture=architecture, manifest=manifest)
        Checkpoint.of(run, run.steps, part).save(stage_path(self._path, architecture))
