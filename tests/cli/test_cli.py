import json

import numpy as np
import pytest

import lipsdk
from lipsdk.video import talker


def write_list(path, clips):
    path.write_text("path,text\n" + "".join(f'{clip.path},"{clip.text}"\n' for clip in clips))
    return path


@pytest.fixture
def me(talker_profile):
    talker_profile.save(path := lipsdk.profile_path("me"))
    return path


@pytest.fixture
def faceless(tmp_path):
    return talker.record(tmp_path / "wall.mp4", [np.zeros_like(talker.draw())] * 10)


def test_try_reads_the_drawn_talker_and_stores_nothing(cli, home):
    result = cli("try")
    assert result.returncode == 0
    assert "synthetic" in result.stdout
    assert "Read 4 of 4 correctly" in result.stdout
    assert not home.exists()


def test_enroll_read_and_evaluate_print_the_fixed_json(cli, talker_clips, tmp_path):
    clips = write_list(tmp_path / "clips.csv", talker_clips[:6])
    enrolled = json.loads(cli("enroll", clips, "--own-phrases", "--profile", "me", "--json").stdout)
    keys = "profile clips video_s learn_s engine error_before error_after ready doubtful"
    assert enrolled.keys() >= set(keys.split())
    assert (enrolled["clips"], enrolled["error_after"]) == (6, 0)
    read = json.loads(cli("read", talker_clips[-1].path, "--profile", "me", "--json").stdout)
    assert " ".join(read) == "source text confidence start_s end_s words alternatives"
    assert read["alternatives"][0] == {
        "text": talker_clips[-1].text,
        "confidence": read["confidence"],
    }
    new = write_list(tmp_path / "new.csv", talker_clips[6:])
    scores = json.loads(cli("evaluate", new, "--profile", enrolled["profile"], "--json").stdout)
    scored = scores
    assert [" ".join(one) for one in scored.pop("phrases")] == [
        "text clips understood wrong unknown confused_with"
    ] * 3
    assert scored == {
        "failures": [],
        "own_takes": [],
        "clips": 3,
        "wer": 0,
        "accuracy": 1,
        "unknown": 0,
        "understood": 1,
        "wrong": 0,
    }


def test_a_bad_file_among_many_is_named_and_the_rest_are_read(
    cli, me, talker_clips, faceless, tmp_path
):
    clips = [lipsdk.Clip(faceless, "a"), lipsdk.Clip(tmp_path / "gone.mp4", "b"), talker_clips[-1]]
    read = cli("read", *(clip.path for clip in clips), "--profile", "me")
    scored = cli("evaluate", write_list(tmp_path / "l.csv", clips), "--profile", "me", "--json")
    for result in (read, scored):
        first, second = result.stderr.splitlines()
        assert (result.returncode, "wall.mp4: no face" in first, "gone.mp4" in second) == (
            1,
            True,
            True,
        )
    assert talker_clips[-1].text in read.stdout
    assert json.loads(scored.stdout)["clips"] == 1


def test_a_failed_enrollment_is_one_line_and_touches_no_profile(cli, me, faceless, tmp_path):
    before = me.read_bytes()
    result = cli(
        "enroll", write_list(tmp_path / "l.csv", [lipsdk.Clip(faceless, "Help")]), "--profile", "me"
    )
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert "wall.mp4" in result.stderr
    assert me.read_bytes() == before


def test_profiles_are_listed_shown_changed_exported_and_deleted(cli, me, talker_clips, tmp_path):
    assert cli("profiles", "list").stdout == "me\n"
    video = talker.record(tmp_path / "new.mp4", talker.talk(["Gracias"]))
    assert cli("profiles", "add", "me", "Gracias", video).returncode == 0
    assert cli("profiles", "correct", "me", "i am in pain", talker_clips[-3].path).returncode == 0
    assert cli("profiles", "remove", "me", "Water, please").returncode == 0
    shown = json.loads(cli("profiles", "show", "me", "--json").stdout)
    assert (shown["phrases"], shown["takes"]) == (["I am in pain", "Call my family", "Gracias"], 6)
    assert "1           ?  Gracias" in cli("profiles", "show", "me").stdout
    copy = tmp_path / "copy.lipprofile"
    assert [cli("profiles", "export", "me", copy).returncode for _ in range(2)] == [0, 1]
    assert lipsdk.Profile.load(copy).takes == ()
    assert cli("read", video, "--profile", copy).stdout == "Gracias\n"
    assert [cli("profiles", "delete", "me").returncode for _ in range(2)] == [0, 1]
    assert not me.exists()


def test_messages_hold_no_control_characters(cli):
    result = cli("evaluate", "a\x1b[2J\nb.csv")
    assert result.stderr.startswith("a [2J b.csv: cannot be opened")
