"""`lipsdk try`: the whole path, from video file to text, on a drawn talker."""

import logging
import sys
import tempfile
from pathlib import Path

import click

import lipsdk
from lipsdk.cli.reports import learning_bar
from lipsdk.video import talker

_PHRASES = lipsdk.EVERYDAY_PHRASES[:4]
_TAKES = 2

_log = logging.getLogger(__name__)


@click.command()
def command() -> None:
    """Enroll and read a drawn sample talker.

    It needs no camera, network or data, and stores nothing.
    """
    print("This talker is synthetic: a drawing. It shows that lipsdk runs, not how well it reads.")
    reader = lipsdk.load()
    with tempfile.TemporaryDirectory(prefix="lipsdk-") as folder:
        clips = [
            lipsdk.Clip(
                talker.record(Path(folder, f"{seed}.mp4"), talker.talk([text], seed=seed)), text
            )
            for seed, text in enumerate(_PHRASES * (_TAKES + 1))
        ]
        new_takes, enrolled = clips[: len(_PHRASES)], clips[len(_PHRASES) :]
        _log.info("Enrolling %d phrases, %d takes of each.", len(_PHRASES), _TAKES)
        with learning_bar() as progress:
            profile = reader.enroll(enrolled, own_phrases=True, progress=progress)
        rows = [
            (clip.text, _reading(reader, clip), _reading(reader.with_profile(profile), clip))
            for clip in new_takes
        ]
    for said, before, after in [("New take", "Before enrolling", "After"), *rows]:
        print(f"{said:22}{before:36}{after}")
    right = sum(said == after for said, _, after in rows)
    print(f"Read {right} of {len(rows)} correctly. Your turn: lipsdk enroll --camera --profile me")
    sys.exit(0 if right == len(rows) else 1)


def _reading(reader: lipsdk.Reader, clip: lipsdk.Clip) -> str:
    return " / ".join(utterance.text or "(unknown)" for utterance in reader.read(clip.path))
