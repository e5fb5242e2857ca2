"""The command line itself: parsing, help and completion."""

import subprocess
import sys

import pytest

import lipsdk


@pytest.fixture
def complete(cli, monkeypatch):
    """What bash is offered at the end of a line."""

    def offers(line):
        monkeypatch.setenv("_LIPSDK_COMPLETE", "bash_complete")
        monkeypatch.setenv("COMP_WORDS", line)
        monkeypatch.setenv("COMP_CWORD", str(line.count(" ")))
        return cli().stdout.split()

    return offers


def test_commands_options_profiles_and_files_are_completed(complete):
    for name in ("ana", "anil", "ben"):
        lipsdk.profile_path(name).parent.mkdir(parents=True, exist_ok=True)
        lipsdk.profile_path(name).touch()
    assert complete("lipsdk pr") == ["plain,prepare", "plain,profiles"]
    assert complete("lipsdk read --ho") == ["plain,--hot-words"]
    assert complete("lipsdk read --profile an") == ["plain,ana", "plain,anil"]
    assert complete("lipsdk profiles show b") == ["plain,ben"]
    assert complete("lipsdk read --profile ./") == ["file,./"]
    assert complete("lipsdk read cl") == ["file,cl"]


def test_help_lists_every_command_and_imports_nothing_heavy():
    line = [sys.executable, "-X", "importtime", "-m", "lipsdk", "-h"]
    result = subprocess.run(line, capture_output=True, text=True, check=True)
    imported = {row.split()[-1] for row in result.stderr.splitlines()}
    assert "train" in result.stdout and "click" in imported
    assert not imported & {"torch", "numpy", "cv2", "onnxruntime", "uvicorn"}


def test_a_missing_extra_is_one_line_that_says_how_to_install_it(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "lipsdk_export.commands.train", None)
    result = cli("train", "clips.csv")
    assert result.returncode == 1 and result.stderr.endswith('pip install ".[export]"\n')


@pytest.mark.parametrize("text", ["-5", "-5 hours"])
def test_a_phrase_may_start_with_a_minus(cli, text):
    result = cli("profiles", "remove", "nobody", text)
    assert result.returncode == 1 and "no such profile" in result.stderr


@pytest.mark.parametrize(
    "line",
    [
        "",
        "sing",
        "profiles",
        "enroll clips.csv",
        "enroll --profile me",
        "enroll --profile me --unlabelled",
        "enroll --profile me a.csv b.csv",
        "enroll --profile me a.csv --camera",
        "enroll --profile me a.csv --minutes 0",
        "enroll --profile me a.csv --minutes nan",
        "enroll --profile me --camera --phrases a.txt --model-prompts",
        "read a.mp4 --phrases a.txt --hot-words b.txt",
        "evaluate clips.csv --threads none",
        "evaluate a.csv \x07.csv",
    ],
)
def test_wrong_usage_exits_with_2(cli, line):
    result = cli(*line.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert "Usage: lipsdk" in result.stderr and "\x07" not in result.stderr
