"""`lipsdk read` and `lipsdk enroll --camera`, with a video file as the camera."""

import io
import itertools
import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager

import pytest

import lipsdk
from lipsdk.video import camera, talker
from tests.support.cameras import Capture, Hardware
from tests.support.scenes import EMPTY_ROOM, PHRASES, resting, saying


@pytest.fixture(autouse=True)
def patient_camera(monkeypatch):
    """A loaded machine must not cost these tests their frames."""
    monkeypatch.setattr(camera, "_STALE_S", 600)


@pytest.fixture
def ana(talker_profile):
    talker_profile.save(lipsdk.profile_path("ana"))
    return "--profile", "ana"


@pytest.fixture
def film(tmp_path):
    return lambda frames, name="camera.mp4": talker.record(tmp_path / name, frames)


@pytest.fixture
def phrase_file(tmp_path):
    (file := tmp_path / "phrases.txt").write_text("\n".join(PHRASES))
    return file


@pytest.fixture
def display(monkeypatch):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    with running("Xvfb", "-displayfd", "1", "-screen", "0", "800x700x24") as server:
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        yield


@contextmanager
def running(*arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(map(str, arguments), text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.terminate()


def best_guesses(lines):
    return [json.loads(line)["alternatives"][0]["text"] for line in lines.splitlines()]


def wait_for(text, output):
    said = ""
    while text not in said and (line := output.readline()):
        said += line
    assert text in said


def test_live_reading_loses_neither_the_first_utterance_nor_the_last(cli, ana, film):
    video = film(saying(*PHRASES[:2]))
    result = cli("read", "--live", "--camera", video, "--no-window", "--json", *ana)
    assert result.returncode == 0 and best_guesses(result.stdout) == list(PHRASES[:2])


def test_advice_to_refresh_names_the_command(cli, ana, film, monkeypatch):
    monkeypatch.setattr(lipsdk.Session, "needs_refresh", True)
    result = cli("read", "--live", "--camera", film(resting(0.5)), "--no-window", *ana)
    assert "lipsdk enroll --camera --profile ana --refresh" in result.stderr


def test_reading_goes_on_when_the_camera_is_plugged_in_again(cli, ana, monkeypatch, tmp_path):
    def filmed(frames):
        for index, frame in enumerate(frames):
            time.sleep(1 / talker.FPS)
            yield frame[..., ::-1] ^ (index % 2)

    back = Capture(filmed(itertools.chain(saying(PHRASES[0]), itertools.cycle(resting(1)))))
    Hardware(monkeypatch, tmp_path).plug_in(Capture(filmed(resting(0.3))), None, back)
    monkeypatch.setattr("lipsdk.cli.read.caption", lambda _: signal.raise_signal(signal.SIGINT))
    result = cli("read", "--live", "--no-window", "--json", *ana)
    assert result.returncode == 0 and len(best_guesses(result.stdout)) == 1
    assert "no new pictures" in result.stderr and "is back" in result.stderr


def test_lines_come_as_they_are_read_and_ctrl_c_stops_cleanly(command, ana, film):
    video = film(saying(*PHRASES * 4))
    with running(*command, "read", "--live", "--camera", video, "--no-window", *ana) as process:
        assert process.stdout.readline()
        process.send_signal(signal.SIGINT)
        rest, messages = process.communicate(timeout=60)
    assert process.returncode == 0 and "Traceback" not in messages
    assert len(rest.splitlines()) < 11


def test_a_real_window_opens_and_q_closes_it(command, ana, film, display):
    video = film(saying(*PHRASES * 4))
    with running(*command, "read", "--live", "--camera", video, *ana) as process:
        assert process.stdout.readline()
        window = subprocess.check_output(["xdotool", "search", "--name", "^lipsdk$"]).split()[-1]
        subprocess.run(["xdotool", "mousemove", "--window", window, "99", "99", "key", "q"])
        rest, messages = process.communicate(timeout=60)
    assert process.returncode == 0 and "Traceback" not in messages
    assert len(rest.splitlines()) < 11


def test_an_enrollment_that_is_cut_short_or_killed_goes_on(cli, command, film, phrase_file):
    enroll = "enroll", "--profile", "ben", "--phrases", phrase_file, "--takes", 1, "--no-window"
    ended = cli(*enroll, "--camera", film(saying(PHRASES[0])))
    assert ended.returncode == 1 and "1 of 3 takes are saved" in ended.stderr

    with running(*command, *enroll, "--camera", film(saying(PHRASES[1]) + resting(20))) as process:
        wait_for(f"3 of 3: {PHRASES[2]}", process.stderr)
        process.kill()

    result = cli(*enroll, "--camera", film(saying(PHRASES[2])), "--json")
    assert result.returncode == 0 and json.loads(result.stdout)["clips"] == 3
    read = cli("read", film(saying(PHRASES[1], seed=5)), "--profile", "ben", "--json")
    assert best_guesses(read.stdout) == [PHRASES[1]]


def test_enter_starts_and_ends_a_push_to_talk_utterance(command, ana, film):
    read = (
        "read",
        "--live",
        "--no-window",
        "--push-to-talk",
        "--camera",
        film(saying("a ba " * 100)),
    )
    with running(*command, *read, *ana) as process:
        print(file=process.stdin, flush=True)
        wait_for("Go ahead", process.stderr)
        time.sleep(1.5)
        lines, _ = process.communicate("\nq\n", timeout=60)
    assert process.returncode == 0 and len(lines.splitlines()) == 1


def test_the_everyday_phrases_can_be_edited_and_the_edit_is_kept(cli, film, monkeypatch):
    typed = io.StringIO("1\nJ'ai froid\n\n")
    monkeypatch.setattr("lipsdk.cli.camera_enrollment.is_interactive", lambda: True)
    monkeypatch.setattr("sys.stdin", typed)
    enroll = "enroll", "--camera", film(resting(0.2)), "--profile", "ben", "--no-window"
    cli(*enroll)
    assert lipsdk.unfinished_phrases("ben") == [*lipsdk.EVERYDAY_PHRASES[1:], "J'ai froid"]
    assert f"1 of 24: {lipsdk.EVERYDAY_PHRASES[1]}" in cli(*enroll).stderr


def test_model_prompts_come_from_the_vocabulary(cli, reader, film):
    video = film(resting(0.2))
    result = cli("enroll", "--camera", video, "--profile", "ben", "--model-prompts", "--no-window")
    assert f"1 of 25: {reader.guide('ben').prompt}" in result.stderr


def test_no_display_is_one_line_that_says_what_to_do(cli, film, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    result = cli("read", "--live", "--camera", film(resting(0.2)))
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and "--no-window" in line


def test_silence_is_a_result_and_a_faceless_file_a_failure(cli, ana, film):
    still, empty = film(resting(1), "still\x1b.mp4"), film([EMPTY_ROOM] * 5, "empty\x1b.mp4")
    silent = cli("read", still)
    assert (silent.returncode, silent.stdout) == (0, "") and "no speech" in silent.stderr
    mixed = cli("read", empty, film(saying(PHRASES[0])), "--json", *ana)
    assert mixed.returncode == 1 and best_guesses(mixed.stdout) == [PHRASES[0]]
    assert "no face" in mixed.stderr and "\x1b" not in silent.stderr + mixed.stderr


def test_speak_says_what_is_printed(cli, ana, talker_clips, tmp_path, monkeypatch):
    (program := tmp_path / "espeak-ng").write_text('#!/bin/sh\ncat > "$0.log"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    result = cli("read", talker_clips[0].path, "--speak", *ana)
    assert program.with_suffix(".log").read_text() == result.stdout == f"{PHRASES[0]}\n"


@pytest.mark.parametrize(
    "arguments",
    [
        "read",
        "read a.mp4 --live",
        "read a.mp4 --no-window",
        "read a.mp4 b.mp4 --format srt",
        "enroll a.csv --profile p --takes 2",
        "enroll --camera --profile p --mouth-crops",
    ],
)
def test_options_that_do_not_go_together_are_wrong_usage(cli, arguments):
    assert cli(*arguments.split()).returncode == 2
