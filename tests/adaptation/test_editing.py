"""A take's life in a profile, and years of corrections."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from PIL import Image

import lipsdk
from lipsdk.profiles.retention import CORRECTIONS_A_TEXT, merged
from lipsdk.video import talker
from tests.support.scenes import PHRASES

PAIN, WATER, FAMILY = PHRASES


@pytest.fixture(scope="module")
def personal(reader, talker_profile):
    return reader.with_profile(talker_profile)


@pytest.fixture
def profiles(cli, talker_profile):
    talker_profile.save(lipsdk.profile_path("ana"))
    return lambda action, *arguments: cli("profiles", action, "ana", *arguments)


def listed(profiles):
    lines = profiles("takes", "--json").stdout.splitlines()
    return {take["id"]: take for take in map(json.loads, lines)}


def corrections(take, days):
    first_day = datetime(2027, 1, 1, tzinfo=UTC)
    return [
        replace(
            take,
            pixels=take.pixels ^ number,
            origin="",
            correction=True,
            recorded_at=first_day + timedelta(days=day),
        )
        for number, day in enumerate(days, 1)
    ]


def test_takes_are_listed_dropped_relabelled_and_keep_their_ids(profiles, talker_clips):
    before = listed(profiles)
    first, second, *_ = before
    assert before[first].items() >= {"text": PAIN, "doubtful": False, "source": "0.mp4"}.items()
    assert profiles("takes").stdout.startswith(first)
    assert profiles("relabel", second, "call my FAMILY").returncode == 0
    assert profiles("rename", PAIN, "-5 degrees").returncode == 0
    assert profiles("correct", WATER, talker_clips[-2].path).returncode == 0
    after = listed(profiles)
    assert (after[first]["text"], after[second]["text"]) == ("-5 degrees", FAMILY)
    assert [take["correction"] for id_, take in after.items() if id_ not in before] == [True]
    assert profiles("drop", first, second).returncode == 0
    assert set(after) - set(listed(profiles)) == {first, second}
    assert "no take" in profiles("drop", first).stderr
    assert profiles("undo").returncode == 0
    assert listed(profiles) == after


def test_a_take_is_previewed(profiles, talker_profile, tmp_path):
    take = talker_profile.takes[0]
    for name in "a.gif", "a.png":
        assert profiles("preview", take.id, tmp_path / name).returncode == 0
    with Image.open(tmp_path / "a.gif") as moving, Image.open(tmp_path / "a.png") as strip:
        assert moving.n_frames == len(take.pixels)
        assert strip.size == (12 * 96, 88)


def test_an_export_can_be_opened_and_says_that_it_is_no_backup(profiles, reader, cli, tmp_path):
    result = profiles("export", tmp_path / "copy.bin")
    assert "no backup" in result.stderr
    assert reader.with_profile(result.stdout.strip()).profile.phrases == PHRASES
    assert profiles("backup", tmp_path / "ana.bak").returncode == 0
    assert "6 takes" in cli("profiles", "restore", tmp_path / "ana.bak", "bo").stdout
    reader.guide("cy", PHRASES)
    assert cli("profiles", "list").stdout == "ana\nbo\ncy (unfinished enrollment)\n"


def test_renaming_joins_no_phrases_and_remove_takes_a_take(personal):
    with pytest.raises(lipsdk.EnrollmentError, match="already"):
        personal.rename(PAIN, "water please")
    assert "I AM IN PAIN" in personal.rename(PAIN, "I AM IN PAIN").phrases
    first, *rest = personal.profile.takes
    assert list(personal.remove(first).takes) == rest


def test_a_take_is_made_from_a_callers_frames(personal):
    take = lipsdk.take_from(talker.talk([WATER], seed=70), talker.FPS, text=WATER)
    assert personal.read_take(take).text == WATER
    assert personal.add([take]).take(take.id).text == WATER


def test_corrections_make_way_for_later_ones_and_enrolled_takes_stay(personal):
    view, enrolled = personal, personal.profile.takes
    made = corrections(enrolled[0], range(CORRECTIONS_A_TEXT + 2))
    for take in made:
        view = view.with_profile(view.add([take], corrections=True))
    assert [take.id for take in view.profile.takes] == [t.id for t in (*enrolled, *made[2:])]


def test_a_busy_day_does_not_push_out_the_other_days(talker_profile):
    made = corrections(talker_profile.takes[0], [1, 2, 3] + [9] * 10)
    assert merged([], made) == [*made[1:3], *made[-3:]]
    made[2] = replace(made[2], doubtful=True)
    assert merged([], made) == [*made[:2], *made[-3:]]
