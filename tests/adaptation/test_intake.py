"""Enrolling from folders, repeats in a file and long videos."""

import json
import shutil

import pytest

import lipsdk
from lipsdk import Clip
from lipsdk.adaptation.intake import Intake
from lipsdk.adaptation.likeness import Likeness
from lipsdk.adaptation.sessions import label_session
from lipsdk.endpointing.clips import session_of, takes_of
from lipsdk.endpointing.vad import speech_in
from lipsdk.video import talker
from tests.support.scenes import PHRASES

PAIN, WATER, FAMILY = PHRASES
IN_BLOCKS = PAIN, PAIN, WATER, WATER, FAMILY, FAMILY


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    def record(*said):
        path = tmp_path_factory.mktemp("film") / "film.mp4"
        return talker.record(path, talker.talk(said, pause_s=0.9, seed=7))

    return record


@pytest.fixture(scope="module")
def session(film):
    return film(*IN_BLOCKS)


@pytest.fixture(scope="module")
def found(reader, session):
    return reader.find_takes(session, PHRASES)


def test_a_long_video_is_labelled_phrase_by_phrase_or_in_rounds(reader, found, film):
    assert tuple(take.text for take in found) == IN_BLOCKS
    assert len({take.origin for take in found}) == 6
    assert all(speech_in(take).start_s - take.start_s < 0.2 for take in found)
    in_rounds = reader.find_takes(film(PAIN, WATER, PAIN, WATER), [PAIN, WATER])
    assert [take.text for take in in_rounds] == [PAIN, WATER] * 2


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ((PAIN, PAIN, WATER, FAMILY, FAMILY), "found 5 utterances"),
        ((PAIN, PAIN, PAIN, WATER, FAMILY, FAMILY), "do not repeat|order is in doubt"),
    ],
)
def test_a_slip_in_a_long_video_is_not_guessed_at(reader, film, said, cause):
    with pytest.raises(lipsdk.EnrollmentError, match=cause):
        reader.find_takes(film(*said), PHRASES)


def test_a_list_that_is_too_short_for_the_video_is_refused(reader, session):
    recording = session_of(session, mouth_crops=False)
    with pytest.raises(lipsdk.EnrollmentError, match="seems to hold 3 phrases"):
        label_session(recording, PHRASES[:2], Likeness(reader._recogniser))


def test_repeats_in_a_file_are_parted_and_a_halting_phrase_is_not(reader, film, talker_profile):
    clips = [Clip(film(PAIN, PAIN, PAIN), PAIN), Clip(film("Water", "please"), WATER)]
    takes = Intake(reader._recogniser).labelled(clips, talker_profile.takes)
    assert [take.text for take in takes] == [PAIN, PAIN, PAIN, WATER]


def test_spans_are_cropped_in_any_order_and_must_lie_in_the_video(session, found):
    clips = [Clip(session, t.text, start_s=t.start_s, end_s=t.end_s) for t in found[::-2]]
    clips += [Clip(session, PAIN, start_s=500), Clip(session, PAIN, end_s=found[1].end_s)]
    faults = []
    takes = list(takes_of(clips, 1, False, faults.append))
    assert [take.start_s for take in takes] == pytest.approx([c.start_s for c in clips[:3]] + [0])
    assert takes[0].end_s == pytest.approx(clips[0].end_s)
    assert len({take.origin for take in takes}) == 4
    assert ["check that the times" in str(fault) for fault in faults] == [True]


def test_the_command_enrolls_subtitles_a_phrase_list_and_a_folder(
    cli, session, found, talker_clips, tmp_path
):
    cues = (f"00:{t.start_s:06.3f} --> 00:{t.end_s:06.3f}\n{t.text}\n\n" for t in found[::2])
    (subtitles := tmp_path / "a.vtt").write_text("".join(cues))
    result = cli("enroll", session, "--subtitles", subtitles, "--profile", "ana")
    assert f"Found 1 take: {WATER}" in result.stdout
    assert cli("read", talker_clips[1].path, "--profile", "ana").stdout == f"{WATER}\n"

    (phrases := tmp_path / "phrases.txt").write_text("\n".join(PHRASES))
    result = cli("enroll", session, "--phrases", phrases, "--profile", "bo", "--json")
    assert json.loads(result.stdout)["clips"] == 6

    (folder := tmp_path / "videos").mkdir()
    for clip in talker_clips[:2]:
        shutil.copy(clip.path, folder / f"{clip.text}.mp4")
    assert cli("enroll", folder, "--profile", "cy").returncode == 0
    assert lipsdk.Profile.load(lipsdk.profile_path("cy")).phrases == PHRASES[:2]


def test_minutes_drop_no_phrase(reader, talker_profile):
    assert reader.enroll(talker_profile.takes, own_phrases=True, minutes=0.001).phrases == PHRASES


def test_unlabelled_video_heeds_minutes_and_refuses_what_it_cannot(cli, talker_clips):
    enroll = "enroll", "--unlabelled", *(clip.path for clip in talker_clips), "--profile", "ana"
    assert "of 1 utterances" in cli(*enroll, "--minutes", 0.001).stderr
    assert [cli(*enroll, flag, "a").returncode for flag in ("--speaker", "--split")] == [2, 2]
