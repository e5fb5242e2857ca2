"""What the system refuses is one line and exit status 1, in any command."""

import logging
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import lipsdk

LONG = "x" * 300
NOT_UTF8 = "se\udcf1or"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("line", ["--help", "profiles list --json"])
def test_output_to_a_full_disk(line, command):
    with Path("/dev/full").open("w") as full:
        result = subprocess.run([*command, *line.split()], stdout=full, stderr=subprocess.PIPE)
    assert (result.returncode, result.stderr) == (1, b"lipsdk: No space left on device\n")


@pytest.mark.parametrize(
    "line",
    [
        "read {}.mp4",
        "read a.mp4 --profile {}.lipprofile",
        "read a.mp4 --model {}",
        "read a.mp4 --phrases {}",
        "enroll {}.csv --profile me",
        "profiles show {}.lipprofile",
        "profiles delete {}.lipprofile",
        "unpack {} --out out",
        "profiles show ~{}/me.lipprofile",
    ],
)
@pytest.mark.parametrize("name", [LONG, NOT_UTF8], ids=["long", "not UTF-8"])
def test_an_impossible_path(line, name, cli, tmp_path, monkeypatch):
    # pytest would put the raw record in its report, which xdist cannot send unless it is UTF-8.
    monkeypatch.setattr(logging.getLogger("lipsdk"), "propagate", False)
    monkeypatch.chdir(tmp_path)
    result = cli(*line.format(name).split())
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert name[:2] in result.stderr


def test_a_phrase_that_is_not_utf8(cli, talker_profile, talker_clips):
    talker_profile.save(lipsdk.profile_path("me"))
    result = cli("profiles", "add", "me", NOT_UTF8, talker_clips[-1].path)
    assert (result.returncode, result.stderr) == (1, f"{NOT_UTF8!r}: not UTF-8 text\n")


def test_no_command_prints_a_control_character(cli, home):
    (home / "profiles").mkdir(parents=True)
    (home / "profiles" / "a\x9b\u202eb.lipprofile").touch()
    assert cli("profiles", "list").stdout == "a b\n"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_video_whose_name_is_not_utf8_is_an_ordinary_take(
    cli, talker_profile, talker_clips, tmp_path
):
    talker_profile.save(lipsdk.profile_path("me"))
    clip = talker_clips[-1]
    video = shutil.copy(clip.path, tmp_path / f"{NOT_UTF8}.mp4")
    assert cli("profiles", "add", "me", clip.text, video).returncode == 0
    assert cli("read", video, "--profile", "me").stdout == f"{clip.text}\n"
