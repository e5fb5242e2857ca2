"""Crashes, full disks and races leave the old profile or the new one, whole."""

import os
import signal
import subprocess
import sys

import pytest

from lipsdk import Profile

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")

KILL_AT = """
import os, signal, sys, zipfile
import lipsdk.matching.wccn
from lipsdk.cli import main
{0} = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
main(sys.argv[1:])
"""
FULL_DISK = """
import resource, sys
from lipsdk.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
sys.exit(main(sys.argv[1:]))
"""


@pytest.fixture
def stored(talker_profile, tmp_path):
    talker_profile.save(path := tmp_path / "store" / "me.lipprofile")
    return path


def enrolling(clip, stored):
    (clips := stored.parents[1] / f"{clip.path.stem}.csv").write_text(
        f'path,text\n{clip.path},"{clip.text}"'
    )
    return ["enroll", str(clips), "--profile", str(stored), "--threads", "1"]


@pytest.mark.parametrize(
    "moment", ["lipsdk.matching.wccn.Scatter.of", "zipfile.ZipFile.writestr", "os.replace"]
)
def test_a_kill_leaves_the_old_profile_and_no_stale_lock(moment, stored, talker_clips, cli):
    before, arguments = stored.read_bytes(), enrolling(talker_clips[-1], stored)
    killed = subprocess.run([sys.executable, "-c", KILL_AT.format(moment), *arguments])
    assert killed.returncode == -signal.SIGKILL
    assert stored.read_bytes() == before
    assert cli(*arguments).returncode == 0
    assert len(Profile.load(stored).takes) == 7
    assert not list(stored.parent.glob("*.part"))


def test_a_full_disk_is_named_and_leaves_the_old_profile(stored, talker_clips):
    before, arguments = stored.read_bytes(), enrolling(talker_clips[-1], stored)
    result = subprocess.run(
        [sys.executable, "-c", FULL_DISK, *arguments], capture_output=True, text=True
    )
    assert result.returncode == 1
    assert "me.lipprofile: cannot be written" in result.stderr.splitlines()[-1]
    assert stored.read_bytes() == before
    assert not list(stored.parent.glob("*.part"))


def test_two_enrollments_at_once_both_keep_their_takes(stored, talker_clips, command):
    runs = [subprocess.Popen([*command, *enrolling(clip, stored)]) for clip in talker_clips[-2:]]
    assert [run.wait() for run in runs] == [0, 0]
    assert len(Profile.load(stored).takes) == 8


def test_a_full_disk_at_the_camera_is_one_line(talker_clips, tmp_path):
    (phrases := tmp_path / "phrases.txt").write_text("Yes\nNo")
    camera = "--camera", talker_clips[0].path, "--no-window", "--phrases", phrases
    result = subprocess.run(
        [sys.executable, "-c", FULL_DISK, "enroll", "--profile", "ana", *camera],
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert "cannot be written" in result.stderr.splitlines()[-1]
