import logging
import os
import signal
import subprocess
import sys
from pathlib import Path

import hypothesis
import pytest

import lipsdk
from lipsdk.video import talker
from tests.support.scenes import PHRASES

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    suppress_health_check=[
        hypothesis.HealthCheck.too_slow,
        hypothesis.HealthCheck.function_scoped_fixture,
    ],
)
hypothesis.settings.load_profile("seeded")

# A shell's background jobs ignore Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Test processes already fill the cores, and torch's idle threads would spin on them.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Keeps every test's profiles out of the real data folder."""
    monkeypatch.setenv("LIPSDK_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("LIPSDK_CACHE", str(tmp_path / "cache"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("LIPSDK_DATA")
    if not folder:
        pytest.skip("needs real video: set LIPSDK_DATA")
    return Path(folder)


@pytest.fixture(scope="session")
def reader():
    return lipsdk.load()


@pytest.fixture(scope="session")
def talker_clips(tmp_path_factory):
    """Three rounds of the drawn talker's phrases: two to enroll, and the last to read."""
    folder = tmp_path_factory.mktemp("talker")
    return [
        lipsdk.Clip(talker.record(folder / f"{seed}.mp4", talker.talk([text], seed=seed)), text)
        for seed, text in enumerate(PHRASES * 3)
    ]


@pytest.fixture(scope="session")
def talker_profile(reader, talker_clips):
    return reader.enroll(talker_clips[: 2 * len(PHRASES)], own_phrases=True)


@pytest.fixture
def cli(capsys):
    """Runs the command in this process and gives what `subprocess.run` would."""
    from lipsdk.cli import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return subprocess.CompletedProcess(arguments, stop.value.code, *capsys.readouterr())

    yield run
    # The command's log handlers write to this test's captured output, which is about to close.
    for name in ("lipsdk", "lipsdk_export", "lipsdk_demo"):
        logging.getLogger(name).handlers = [logging.NullHandler()]


@pytest.fixture(scope="session")
def command():
    """The start of the command line that runs lipsdk in a process of its own."""
    return [sys.executable, "-m", "lipsdk"]
