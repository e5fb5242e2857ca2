"""`lipsdk export`: a checkpoint, a published model or any torch module to a `.lipmodel`."""

import logging
from pathlib import Path
from typing import Any

import click
import msgspec
from torch import nn

from lipsdk.cli import options
from lipsdk.errors import ModelError
from lipsdk.manifest import CropRecipe, Manifest, Vocabulary
from lipsdk_export.commands import module_options
from lipsdk_export.exporter import export_model
from lipsdk_export.loading.factories import load_factory, names_a_factory
from lipsdk_export.loading.token_lists import read_token_list
from lipsdk_export.presets import PRESETS, load_preset
from lipsdk_export.training.checkpoints import Checkpoint

_log = logging.getLogger(__name__)


@click.command()
@click.argument("source", type=options.PATH_AS_TYPED, metavar="CHECKPOINT")
@click.option("--out", type=options.PATH, required=True, metavar="MODEL")
@click.option("--from", "preset", type=click.Choice(PRESETS), help="whose checkpoint it is")
@click.option("--tokens", type=options.PATH, metavar="FILE", help="the outputs, one on each line")
@click.option("--int8", is_flag=True, help="a quarter of the size, and faster")
@click.option("--reading-only", is_flag=True, help="leave out the gradients")
@click.option("--paddings", type=options.COUNT, metavar="N", help="keep only the first so many")
@click.option(
    "--replaces",
    type=options.PATH,
    metavar="MODEL",
    help="an earlier export, whose profiles stay valid",
)
@click.option("--name", help="default: the architecture's")
@click.option("--licence", help="the weights' licence")
@click.option("--training-data", help="what it learned from, with credit")
@click.option("--weights", type=options.PATH, metavar="FILE", help="a state dict for your module")
@click.option("--words", is_flag=True, help="it gives one token a clip, not CTC")
@module_options.calling
@module_options.trusted_factory
def command(
    source: str,
    out: Path,
    preset: str | None,
    tokens: Path | None,
    int8: bool,
    reading_only: bool,
    paddings: int | None,
    replaces: Path | None,
    weights: Path | None,
    crop: CropRecipe | None,
    words: bool,
    factory: str | None,
    **settings: Any,
) -> None:
    """Turn a checkpoint into a .lipmodel.

    CHECKPOINT is a file, or package.module:factory for a module of your own.
    """
    if any(path and path.resolve() == out.resolve() for path in (Path(source), weights, tokens)):
        raise click.UsageError("--out would overwrite the checkpoint or its token list")
    convention = module_options.pop_convention(settings)
    if not preset and names_a_factory(source):
        options.refuse("--arch", because="goes with a checkpoint")
        module, manifest = _own_module(source, weights, tokens, crop, words)
    else:
        own_flags = "--weights", "--words", *module_options.FLAGS
        options.refuse(*own_flags, because=module_options.ONLY_FOR_FACTORIES)
        module, manifest = _checkpoint(Path(source), preset, tokens, factory)
    manifest = msgspec.structs.replace(manifest, **{k: v for k, v in settings.items() if v})
    report = export_model(
        module,
        manifest,
        out,
        reading_only=reading_only,
        int8=int8,
        paddings=paddings,
        replaces=replaces,
        convention=convention,
    )
    _log.info("The module %s.", report.convention)
    print(f"Saved {out}: {report}")


def _checkpoint(
    path: Path, preset: str | None, tokens: Path | None, factory: str | None
) -> tuple[nn.Module, Manifest]:
    if preset:
        options.refuse("--arch", because="does not go with --from")
        return load_preset(preset, path, tokens)
    options.refuse("--tokens", because="goes with --from or with package.module:factory")
    try:
        checkpoint = Checkpoint.load(path, factory)
    except ModelError as error:
        if not path.is_file():
            raise
        raise ModelError(f"{error}; for a published one, add --from {'|'.join(PRESETS)}") from error
    if checkpoint.step < checkpoint.run.steps:
        _log.warning("Training stopped at step %d of %d.", checkpoint.step, checkpoint.run.steps)
    return checkpoint.module(), checkpoint.run.manifest


def _own_module(
    factory: str, weights: Path | None, tokens: Path | None, crop: CropRecipe | None, words: bool
) -> tuple[nn.Module, Manifest]:
    vocabulary = None
    if tokens:
        vocabulary = Vocabulary("words" if words else "sentences", tuple(read_token_list(tokens)))
    module, manifest = load_factory(factory, weights, vocabulary=vocabulary, crop=crop)
    if manifest:
        crop, vocabulary = crop or manifest.crop, vocabulary or manifest.vocabulary
    if not crop or not vocabulary:
        raise click.UsageError(
            "give --crop and --tokens, or have the factory return a Manifest too"
        )
    manifest = manifest or Manifest(type(module).__name__, crop, vocabulary)
    return module, msgspec.structs.replace(manifest, crop=crop, vocabulary=vocabulary)
