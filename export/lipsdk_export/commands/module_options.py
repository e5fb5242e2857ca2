"""Options for a module of the user's own, which `export`, `train` and `experiment` share."""

from typing import Any

import click
import msgspec

from lipsdk.cli import options
from lipsdk.manifest import CropRecipe
from lipsdk_export.exporter import Convention, ExportError

FLAGS = ("--crop", *(f"--{field}" for field in Convention.__struct_fields__))
ONLY_FOR_FACTORIES = "goes with package.module:factory"


def _crop(text: str) -> CropRecipe:
    values = text.replace("x", ",", 1).split(",")
    try:
        fields = ("width_px", "height_px", "span", "drop", "fps")[: len(values)]
        return msgspec.convert(dict(zip(fields, values, strict=True)), CropRecipe, strict=False)
    except (ValueError, msgspec.ValidationError) as error:
        raise click.BadParameter(f"{text!r} is not a crop like 88x88,1.1 ({error})") from error


def _numbers(text: str) -> tuple[float, ...]:
    try:
        return tuple(map(float, text.split(",")))
    except ValueError as error:
        raise click.BadParameter(f"{text!r} is not like 0.42 or 0.48,0.46,0.41") from error


calling = options.together(
    click.option(
        "--crop", type=_crop, metavar="WxH[,SPAN[,DROP[,FPS]]]", help="what your module reads"
    ),
    click.option("--layout", type=str.upper, metavar="AXES", help="of its input, such as BTCHW"),
    click.option("--channels", type=options.COUNT, metavar="N", help="of its input"),
    click.option("--mean", type=_numbers, metavar="M[,M,M]", help="taken from pixels of 0 to 1"),
    click.option("--std", type=_numbers, metavar="S[,S,S]", help="what they are then divided by"),
    click.option("--lengths", metavar="NAME", help="its argument for the clips' lengths"),
    click.option("--logits", metavar="KEY", help="which of its outputs they are"),
    click.option("--features", metavar="NAME", help="an output, a layer or 'none'"),
)
trusted_factory = click.option(
    "--arch",
    "factory",
    metavar="package.module:factory",
    help="the code that the checkpoint was trained with, if your own",
)


def pop_convention(settings: dict[str, Any]) -> Convention:
    given = {field: settings.pop(field) for field in Convention.__struct_fields__}
    try:
        return Convention(**{field: value for field, value in given.items() if value is not None})
    except ExportError as error:
        raise click.UsageError(str(error)) from error
