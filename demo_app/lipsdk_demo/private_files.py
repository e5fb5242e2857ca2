"""The app's few files of its own, hidden among the profiles and readable by their owner alone."""

from pathlib import Path

import lipsdk


def folder() -> Path:
    return lipsdk.profile_path("anyone").parent


def read(name: str) -> str:
    """Empty if there is no such file."""
    try:
        return (folder() / name).read_text("utf-8")
    except FileNotFoundError:
        return ""


def write(name: str, text: str) -> None:
    folder().mkdir(parents=True, exist_ok=True, mode=0o700)
    (path := folder() / name).touch(mode=0o600)
    path.write_text(text, "utf-8")
