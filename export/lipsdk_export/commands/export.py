"""`lipsdk export`: a checkpoint, a published model or any torch module to a `.lipmodel`."""

import logging
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

import msgspec
from torch import nn

from lipsdk.cli.options import count
from lipsdk.errors import ModelError
from lipsdk.manifest import CropRecipe, Manifest, Vocabulary
from lipsdk_export.exporter import export_model
from lipsdk_export.loading.factories import load_factory, names_a_factory
from lipsdk_export.loading.token_lists import read_token_list
from lipsdk_export.presets import PRESETS, load_preset
from lipsdk_export.training.checkpoints import Checkpoint

_log = logging.getLogger(__name__)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source", metavar="CHECKPOINT", help="a file, or package.module:factory for your own code"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL")
    parser.add_argument("--from", dest="preset", choices=PRESETS, help="whose checkpoint it is")
    parser.add_argument("--tokens", type=Path, metavar="FILE", help="the outputs, one on each line")
    parser.add_argument("--int8", action="store_true", help="a quarter of the size, and faster")
    parser.add_argument("--reading-only", action="store_true", help="leave out the gradients")
    parser.add_argument("--paddings", type=count, metavar="N", help="keep only the first so many")
    parser.add_argument(
        "--replaces",
        type=Path,
        metavar="MODEL",
        help="an earlier export, whose profiles stay valid",
    )
    parser.add_argument("--name", help="default: the architecture's")
    parser.add_argument("--licence", help="the weights' licence")
    parser.add_argument("--training-data", metavar="TEXT", help="what it learned from, with credit")
    own = parser.add_argument_group("for package.module:factory")
    own.add_argument("--weights", type=Path, metavar="FILE", help="a state dict to load")
    own.add_argument("--crop", type=_crop, metavar="WxH[,SPAN[,DROP[,FPS]]]", help="what it reads")
    own.add_argument("--words", action="store_true", help="it gives one token a clip, not CTC")


def run(arguments: Namespace) -> None:
    inputs = (Path(arguments.source), arguments.weights, arguments.tokens)
    if any(path and path.resolve() == arguments.out.resolve() for path in inputs):
        arguments.usage_error("--out would overwrite the checkpoint or its token list")
    module, manifest = _load(arguments)
    given = {key: getattr(arguments, key) for key in ("name", "licence", "training_data")}
    manifest = msgspec.structs.replace(manifest, **{k: v for k, v in given.items() if v})
    report = export_model(
        module,
        manifest,
        arguments.out,
        reading_only=arguments.reading_only,
        int8=arguments.int8,
        paddings=arguments.paddings,
        replaces=arguments.replaces,
    )
    print(f"Saved {arguments.out}: {report}")


def _load(arguments: Namespace) -> tuple[nn.Module, Manifest]:
    if not arguments.preset and names_a_factory(arguments.source):
        return _own_module(arguments)
    if arguments.weights or arguments.crop or arguments.words:
        arguments.usage_error("--weights, --crop and --words go with package.module:factory")
    if arguments.preset:
        return load_preset(arguments.preset, Path(arguments.source), arguments.tokens)
    if arguments.tokens:
        arguments.usage_error("--tokens goes with --from or with package.module:factory")
    try:
        checkpoint = Checkpoint.load(Path(arguments.source))
    except ModelError as error:
        if not Path(arguments.source).is_file():
            raise
        raise ModelError(f"{error}; for a published one, add --from {'|'.join(PRESETS)}") from error
    if checkpoint.step < checkpoint.run.steps:
        _log.warning("Training stopped at step %d of %d.", checkpoint.step, checkpoint.run.steps)
    return checkpoint.module(), checkpoint.run.manifest


def _own_module(arguments: Namespace) -> tuple[nn.Module, Manifest]:
    module, manifest = load_factory(arguments.source, arguments.weights)
    crop, vocabulary = (manifest.crop, manifest.vocabulary) if manifest else (None, None)
    if arguments.tokens:
        tokens = tuple(read_token_list(arguments.tokens))
        vocabulary = Vocabulary("words" if arguments.words else "sentences", tokens)
    crop = arguments.crop or crop
    if not crop or not vocabulary:
        arguments.usage_error("give --crop and --tokens, or have the factory return a Manifest too")
    assert crop and vocabulary
    manifest = manifest or Manifest(type(module).__name__, crop, vocabulary)
    return module, msgspec.structs.replace(manifest, crop=crop, vocabulary=vocabulary)


def _crop(text: str) -> CropRecipe:
    values = text.replace("x", ",", 1).split(",")
    try:
        fields = ("width_px", "height_px", "span", "drop", "fps")[: len(values)]
        return msgspec.convert(dict(zip(fields, values, strict=True)), CropRecipe, strict=False)
    except (ValueError, msgspec.ValidationError) as error:
        raise ArgumentTypeError(f"{text!r} is not a crop like 88x88,1.1 ({error})") from error
