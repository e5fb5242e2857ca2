"""The options that `read --live` and `enroll --camera` share."""

from dataclasses import dataclass

import click

from lipsdk.cli import options

FLAGS = "--no-window", "--push-to-talk", "--pause"

add = options.together(
    click.option("--no-window", is_flag=True, help="at a camera, use the terminal alone"),
    click.option("--push-to-talk", is_flag=True, help="a key starts and ends each utterance"),
    click.option(
        "--pause",
        "pause_s",
        type=options.AMOUNT,
        metavar="S",
        help="seconds of stillness that end one",
    ),
)


@dataclass(frozen=True)
class LiveOptions:
    camera: str | None
    no_window: bool
    push_to_talk: bool
    pause_s: float | None
