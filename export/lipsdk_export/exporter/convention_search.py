"""Finding how a module is called, by running it on clips of several sizes."""

import inspect
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import msgspec
import torch
from torch import Tensor, nn

from lipsdk.manifest import Manifest, Vocabulary
from lipsdk_export.exporter.convention import (
    CLIPS,
    FIXED,
    MERGED,
    NO_FEATURES,
    STANDARD_LAYOUT,
    TIME,
    Convention,
    Place,
    Source,
    StandardModule,
)
from lipsdk_export.exporter.errors import ExportError, failing_as
from lipsdk_export.exporter.padded_module import PROBES, example_frames

_LAYOUTS = (STANDARD_LAYOUT, "BTCHW", "BTHW", "BTHWC", "TBCHW")
_LENGTHS_NAME = re.compile(r"len|frames|size", re.IGNORECASE)
_LOGITS_NAME = re.compile(r"0|.*(logit|log_?prob).*", re.IGNORECASE)
# Matching own phrases fits a covariance of the features, which grows as their width squared.
_MAX_INNER_WIDTH = 2048


class _Attempt(NamedTuple):
    """A way of calling the module that gave logits."""

    module: StandardModule
    logits: Tensor
    is_plausible: bool
    """Whether the logits depend on a clip's later frames, and not on the other clips."""


@torch.no_grad()
def standardise(
    module: nn.Module, manifest: Manifest, convention: Convention | None = None
) -> StandardModule:
    """Wrap a module, which is on the CPU in float32, and put it in evaluation mode."""
    module = module.module if isinstance(module, nn.DataParallel) else module
    given = convention or Convention()
    given = msgspec.structs.replace(given, lengths=given.lengths or _lengths_argument(module))
    attempts: list[_Attempt] = []
    failures: list[tuple[int, ExportError]] = []
    for candidate in _input_conventions(given):
        runs: list[dict[Place, Tensor]] = []
        try:
            attempts.append(_attempt(StandardModule(module, candidate).eval(), manifest, runs))
        except ExportError as error:
            failures.append((sum(map(len, runs)), error))
            continue
        if candidate.layout == STANDARD_LAYOUT and attempts[-1].is_plausible:
            return attempts[-1].module
    if not attempts:
        # The call that got furthest is the one that the author most likely meant.
        raise max(failures, key=lambda failure: failure[0])[1]
    plausible = [attempt for attempt in attempts if attempt.is_plausible]
    if plausible and all(_agree(other.logits, plausible[0].logits) for other in plausible):
        return plausible[0].module
    if not plausible and attempts[0].module.convention.layout == (given.layout or STANDARD_LAYOUT):
        return attempts[0].module
    ways = (attempt.module.convention for attempt in plausible or attempts)
    named = " or ".join(f"--layout {way.layout} --channels {way.channels}" for way in ways)
    raise ExportError(f"the module's input is uncertain; give {named}")


def required_arguments(function: Callable[..., object]) -> list[str]:
    return [
        name
        for name, parameter in inspect.signature(function).parameters.items()
        if parameter.default is parameter.empty
        and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    ]


def _lengths_argument(module: nn.Module) -> str | None:
    if isinstance(module, torch.jit.ScriptModule):
        return None
    required = required_arguments(module.forward)[1:]
    if len(required) > 1 or (required and not _LENGTHS_NAME.search(required[0])):
        raise ExportError(
            f"the module's forward also needs {', '.join(required)}; name the one that takes the"
            " clips' lengths with --lengths, and give any other a default"
        )
    return required[0] if required else None


def _input_conventions(given: Convention) -> Iterator[Convention]:
    stated = given.channels or max(len(given.mean), len(given.std))
    counts = [stated] if given.channels or stated > 1 else [1, 3]
    if given.layout and "C" not in given.layout and stated > 1:
        raise ExportError(f"the layout {given.layout} has no axis for {stated} channels")
    for layout in [given.layout] if given.layout else _LAYOUTS:
        for channels in counts:
            if "C" in layout or channels == 1:
                yield msgspec.structs.replace(given, layout=layout, channels=channels)


def _attempt(
    standard: StandardModule, manifest: Manifest, runs: list[dict[Place, Tensor]]
) -> _Attempt:
    """Set the module's sources. `runs` receives the tensors of each run, as far as it got."""
    (few, short), (many, long) = PROBES
    video = example_frames(manifest.crop, many, long)
    # The further clip goes first, where even a causal layer across the batch would show it.
    base = video[-few:, :, :short]
    same_start = torch.cat([base[:, :, :1], video[-few:, :, 1 - short :]], 2)
    layers = [
        name
        for name, layer in standard.module.named_modules()
        if name and not isinstance(layer, torch.jit.ScriptModule)
    ]
    batches = base, video[:, :, :short], video[-few:], same_start
    for frames in batches:
        runs.append({})
        summary = f"the module cannot read frames of shape {list(standard.as_input(frames).shape)}"
        with failing_as(summary, standard.module), warnings.catch_warnings(action="ignore"):
            standard.run(frames.clone(), layers, runs[-1], shapes_only=True)

    def arranged(source: Source, number: int) -> Tensor:
        found = runs[number]
        if source.place.side:
            standard.run(batches[number].clone(), [source.place.name], found := {})
        return source.arranged(found[source.place], len(batches[number]))

    def keeps_clips_apart(source: Source) -> bool:
        return _agree(arranged(source, 0), arranged(source, 1)[-few:])

    sources = [source for place in runs[0] if (source := _source(place, runs[:3]))]
    standard.logits = _logits(sources, standard.convention.logits, manifest.vocabulary, runs[0])
    sequences = [source for source in sources if source.has_time]
    candidates = _features(sequences, standard.convention.features, standard.logits)
    # Shapes alone do not show whether merged frames go clip by clip.
    standard.features = next(
        (s for s in candidates if MERGED not in s.axes or keeps_clips_apart(s)), None
    )
    if not standard.features and (name := standard.convention.features) not in (None, NO_FEATURES):
        raise ExportError(f"no output or layer named {name!r} has a vector for each frame")
    logits = arranged(standard.logits, 0)
    standard.gives_probabilities = bool(logits.min() >= 0) and _agree(logits.sum(-1), 1.0)
    sees_later_frames = not torch.equal(logits, arranged(standard.logits, 3))
    return _Attempt(standard, logits, sees_later_frames and keeps_clips_apart(standard.logits))


def _source(place: Place, runs: Sequence[Mapping[Place, Tensor]]) -> Source | None:
    """What each axis counts, from a base run, a run with more clips and one with more frames."""
    shapes = [run[place].shape for run in runs if place in run]
    if len(shapes) < len(runs) or len(set(map(len, shapes))) > 1:
        return None
    (few, _), (many, _) = PROBES
    axes, fixed = "", []
    for size, with_clips, with_frames in zip(*shapes, strict=True):
        if size == with_clips == with_frames:
            axes += FIXED
            fixed.append(size)
        elif size == with_clips:
            axes += TIME
        elif (size, with_clips, with_frames) == (few, many, few):
            axes += CLIPS
        elif size != with_frames and size * many == with_clips * few:
            axes += MERGED
        else:
            return None
    is_per_clip = axes.replace(FIXED, "") in (CLIPS, CLIPS + TIME, TIME + CLIPS, MERGED)
    return Source(place, axes, tuple(fixed)) if is_per_clip else None


def _logits(
    sources: Sequence[Source], name: str | None, vocabulary: Vocabulary, run: Mapping[Place, Tensor]
) -> Source:
    outputs = {source.place: source for source in sources if not source.place.side}
    tokens, needs_time = len(vocabulary.tokens), vocabulary.task == "sentences"
    fitting = [
        source
        for source in outputs.values()
        if (source.width, source.has_time) == (tokens, needs_time)
        and name in (None, source.place.name)
    ]
    if not fitting:
        given = (outputs.get(p) or f"{p} {list(run[p].shape)}" for p in run if not p.side)
        raise ExportError(
            f"a model of {vocabulary.task} with {tokens} tokens gives logits with the axes"
            f" [B, {'T, ' * needs_time}{tokens}]{f' as output {name}' if name else ''}, but the"
            f" module gives {', '.join(map(str, given)) or 'no tensor of floats'}"
        )
    named = [source for source in fitting if _LOGITS_NAME.fullmatch(source.place.name)]
    if len(fitting) > 1 and len(named) != 1:
        choices = " or ".join(source.place.name for source in fitting)
        raise ExportError(f"several outputs could be the logits; give --logits {choices}")
    return (named or fitting)[0]


def _features(sequences: Sequence[Source], name: str | None, logits: Source) -> list[Source]:
    """The named sequence, else the only one that is returned, else the front end's, best first."""
    if name == NO_FEATURES:
        return []
    if name:
        return [s for s in reversed(sequences) if s.place in (Place(name), Place(name, "output"))]
    returned = [s for s in sequences if not s.place.side and s != logits and s.width > 1]
    if len(returned) == 1:
        return returned
    # The front end ends with the last feature map. Later layers narrow to the trained words.
    inner = [s for s in sequences if s.place.side and s.width > 1]
    maps = [n for n, source in enumerate(inner) if sum(size > 1 for size in source.shape) > 1]
    after_maps = inner[maps[-1] + 1 :] + inner[maps[-1] : maps[-1] + 1] if maps else inner
    return [source for source in after_maps if source.width <= _MAX_INNER_WIDTH]


def _agree(ours: Tensor, theirs: Tensor | float) -> bool:
    if isinstance(theirs, Tensor) and ours.shape != theirs.shape:
        return False
    return bool((ours - theirs).abs().max() <= 1e-4 * ours.abs().max())
