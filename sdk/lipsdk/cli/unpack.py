"""`lipsdk unpack`: a model and a profile to plain ONNX files."""

from pathlib import Path

import click

import lipsdk
from lipsdk.cli import options


@click.command()
@click.argument("model", type=options.PATH, required=False)
@click.option("--out", type=options.PATH, required=True, metavar="FOLDER")
@options.profile()
@click.option("--bake", is_flag=True, help="write one graph for reading, with the profile inside")
def command(model: Path | None, out: Path, profile: str | None, bake: bool) -> None:
    """Write MODEL (default: the bundled starter) and a profile as plain ONNX files."""
    print(*lipsdk.unpack(model, out, profile, bake=bake), sep="\n")
