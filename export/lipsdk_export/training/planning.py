"""From a user's options and clips to everything that decides a run."""

import hashlib
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import msgspec

from lipsdk.crops.rendering import frame_count
from lipsdk.errors import ListError, ModelError
from lipsdk.lists import Clip
from lipsdk.manifest import CropRecipe, Manifest
from lipsdk_export.exporter import Convention
from lipsdk_export.loading.factories import load_factory
from lipsdk_export.models import ARCHITECTURES, Architecture
from lipsdk_export.training.architectures import find_architecture
from lipsdk_export.training.checkpoints import Checkpoint, Run
from lipsdk_export.training.crop_cache import CropCache
from lipsdk_export.training.vocabularies import Lexicon, infer_vocabulary

_OPTIONS = {
    "architecture": "--arch",
    "steps": "--steps",
    "batch_size": "--batch-size",
    "rate": "--rate",
    "seed": "--seed",
    "optimiser": "--optimiser",
    "variation": "--variation",
    "invariance": "--speaker-invariant",
}


@dataclass(frozen=True)
class TrainingOptions:
    """`None` leaves a choice to the architecture's recipe."""

    architecture: str = "starter"
    steps: int | None = None
    batch_size: int | None = None
    rate: float | None = None
    seed: int = 0
    held_out: Collection[str] | None = None
    lexicon: Lexicon | None = None
    mouth_crops: bool = False
    precision: str = "no"
    optimiser: str | None = None
    variation: float | None = None
    """How strongly the clips are augmented, from 0 to 1."""
    invariance: float = 0.0
    """The weight of a speaker classifier's reversed gradient."""
    initial: Path | None = None
    """A checkpoint whose weights a new run starts from."""
    unlabelled: Sequence[Clip] = ()
    """Clips with no text, for a contrastive recipe."""
    curves: Path | None = None
    """A folder for TensorBoard."""
    save_period_s: float = 60.0
    crop: CropRecipe | None = None
    convention: Convention | None = None
    """This and `crop` are for an architecture named as `package.module:factory`."""


def plan(clips: Sequence[Clip], cache: CropCache, options: TrainingOptions) -> Run:
    if not clips:
        raise ListError("none of the training clips can be read")
    architecture = find_architecture(options.architecture)
    recipe = architecture.recipe
    speakers = len({clip.speaker for clip in clips})
    if options.invariance and speakers < 2:
        raise ListError(
            "speaker-invariant training needs a 'speaker' column with two or more names"
        )
    if options.invariance and recipe.contrastive:
        raise ListError(f"--arch {options.architecture} cannot be trained --speaker-invariant")
    if options.unlabelled and not recipe.contrastive:
        raise ListError(f"--arch {options.architecture} cannot learn from --unlabelled video")
    texts = [clip.text for clip in clips]
    vocabulary = infer_vocabulary(texts, options.lexicon, word_tokens=recipe.word_tokens)
    crop = options.crop or _crop(architecture, clips[0])
    if options.architecture not in ARCHITECTURES:
        _, own = load_factory(options.architecture, vocabulary=vocabulary, crop=crop)
        if own:
            crop, vocabulary = options.crop or own.crop, own.vocabulary
    if recipe.evens_pace and vocabulary.task == "words":
        # Batched by length, a batch would hold few of the classes and mislead BatchNorm.
        usual_s = median(cache.take(clip).duration_s for clip in clips[:: 1 + len(clips) // 1000])
        crop = msgspec.structs.replace(crop, frames=4 * math.ceil(frame_count(usual_s, crop) / 4))
    manifest = Manifest(
        options.architecture,
        crop,
        vocabulary,
        training_data=f"{len(clips)} clips of {speakers} speakers",
        feature_widths=architecture.feature_widths,
    )
    seen = [*clips, *options.unlabelled]
    return Run(
        architecture=options.architecture,
        manifest=manifest,
        clips_digest=clips_digest(seen, options.mouth_crops),
        steps=options.steps or math.ceil(recipe.steps_per_clip * len(clips)),
        batch_size=options.batch_size or recipe.batch_size,
        rate=options.rate or recipe.rate,
        seed=options.seed,
        optimiser=options.optimiser or recipe.optimiser,
        variation=recipe.variation if options.variation is None else options.variation,
        invariance=options.invariance,
        convention=options.convention,
        speakers=tuple(sorted({clip.speaker for clip in seen})),
    )


def clips_digest(clips: Sequence[Clip], mouth_crops: bool) -> str:
    rows = [(Path(clip.path).name, clip.speaker, clip.text) for clip in clips]
    spans = [(c.start_s, c.end_s) for c in clips if (c.start_s, c.end_s) != (None, None)]
    return hashlib.sha256(repr((rows, mouth_crops, *spans)).encode()).hexdigest()


def resumed(path: Path, run: Run, options: TrainingOptions) -> Checkpoint:
    """The checkpoint at `path` as a part of `run`. Given more steps, a finished run goes on."""
    checkpoint = Checkpoint.load(path, run.architecture)
    stored = checkpoint.run
    if checkpoint.step == stored.steps < (options.steps or 0):
        stored = msgspec.structs.replace(stored, steps=run.steps, extends_steps=stored.steps)
    if stored.clips_digest != run.clips_digest:
        differences = ["other clips, texts, speakers, --hold-out or --mouth-crops"]
    else:
        was, now = _settings(stored), _settings(run)
        differences = [f"{o} {was[o]}, not {now[o]}" for o in was if was[o] != now[o]]
    if not differences and stored.manifest != run.manifest:
        same_crop = stored.manifest.crop == run.manifest.crop
        differences = ["another vocabulary or --lexicon" if same_crop else "another crop"]
    if differences:
        raise ModelError(
            f"{path}: holds a run with {'; '.join(differences)}; give its settings, or choose"
            " another --out"
        )
    run = msgspec.structs.replace(run, extends_steps=stored.extends_steps)
    return Checkpoint(_with_speakers_of(stored, run), checkpoint.step, checkpoint.tensors)


def started(run: Run, options: TrainingOptions) -> Checkpoint:
    """A new run, which has also seen whomever its initial weights have."""
    if options.initial:
        run = _with_speakers_of(Checkpoint.load(options.initial, run.architecture).run, run)
    return Checkpoint(run, 0, {})


def _with_speakers_of(earlier: Run, run: Run) -> Run:
    speakers = {*(earlier.speakers or ()), *(run.speakers or ())}
    return msgspec.structs.replace(run, speakers=tuple(sorted(speakers)))


def _settings(run: Run) -> dict[str, object]:
    """By the options that set them."""
    convention = msgspec.structs.asdict(run.convention or Convention())
    own = {f"--{name}": value for name, value in convention.items()}
    return {option: getattr(run, name) for name, option in _OPTIONS.items()} | own


def _crop(architecture: Architecture, clip: Clip) -> CropRecipe:
    if not architecture.any_size or not (size := clip.columns.get("crop")):
        return architecture.crop
    width, _, height = size.partition("x")
    fields = msgspec.structs.asdict(architecture.crop) | {"width_px": width, "height_px": height}
    try:
        return msgspec.convert(fields, CropRecipe, strict=False)
    except msgspec.ValidationError as error:
        raise ListError(f"{clip.path}: its crop, {size!r}, is not a size like 40x30") from error
