import pytest

import lipsdk
from lipsdk import Advice, Verdict
from lipsdk.endpointing.recordings import whole_take
from lipsdk.profiles.store import unfinished_takes_folder
from tests.support.scenes import PHRASES, halting, push, resting, saying


@pytest.fixture(scope="module")
def takes(talker_clips):
    return [whole_take(clip.path) for clip in talker_clips]


def saved_files(enrollment):
    return list(unfinished_takes_folder(enrollment.path).glob("*.liptake"))


def test_prompts_come_in_rounds_and_a_new_enrollment_resumes(reader, takes):
    first = reader.guide("ana", PHRASES, takes=2)
    assert [first.offer(take).prompt for take in takes[:4]] == [*PHRASES, PHRASES[0]]
    assert [file.stat().st_mode & 0o777 for file in saved_files(first)] == [0o600] * 4
    assert lipsdk.unfinished_phrases("ana") == list(PHRASES)

    second = reader.guide("ana", PHRASES, takes=2)
    assert (second.done, second.total, second.prompt) == (4, 6, PHRASES[1])
    assert [second.offer(take).accepted for take in takes[4:7]] == [True, True, False]
    profile = second.finish()
    assert [take.text for take in profile.takes] == list(PHRASES * 2)
    assert reader.with_profile("ana").read_take(takes[7]).best_guess == PHRASES[1]
    assert not unfinished_takes_folder(second.path).exists()


def test_a_bad_take_is_asked_for_again(reader):
    enrollment, frames = reader.guide("ana", PHRASES), saying(PHRASES[0]) + resting(1.6)
    with enrollment.stream() as stream:
        assert push(stream, frames, fps=6) == [Verdict(PHRASES[0], Advice.TOO_FEW_FRAMES)]
        assert push(stream, frames, start_s=5) == [Verdict(PHRASES[0])]
    assert enrollment.done == 1


def test_a_repeated_recording_or_one_during_a_pause_is_not_kept(reader, takes):
    enrollment = reader.guide("ana", PHRASES)
    enrollment.offer(takes[0])
    assert enrollment.offer(takes[0]).fault is Advice.REPEATED
    enrollment.paused = True
    assert not enrollment.offer(takes[1]).accepted
    assert len(saved_files(enrollment)) == 1


def test_redo_deletes_the_last_take_also_after_resuming(reader, takes):
    enrollment = reader.guide("ana", PHRASES)
    assert enrollment.redo() is None
    for take in takes[:2]:
        enrollment.offer(take)
    assert reader.guide("ana", PHRASES).redo() == PHRASES[1]
    assert reader.guide("ana", PHRASES).prompt == PHRASES[1]


def test_takes_of_a_dropped_phrase_wait_and_can_join_the_profile_later(reader, takes, caplog):
    enrollment = reader.guide("ana", PHRASES, takes=1)
    for take in takes[:3]:
        enrollment.offer(take)
    shorter = reader.guide("ana", [PHRASES[0].upper(), PHRASES[1]], takes=1)
    assert shorter.set_aside == (PHRASES[2],) and PHRASES[2] in caplog.text
    assert len(shorter.finish().phrases) == 2

    later = reader.guide("ana", [PHRASES[2]], takes=1)
    assert later.prompt is None
    assert later.finish().phrases == (PHRASES[0].upper(), *PHRASES[1:])


def test_a_damaged_take_is_named_and_asked_for_again(reader, takes, caplog):
    enrollment = reader.guide("ana", PHRASES)
    enrollment.offer(takes[0])
    (file,) = saved_files(enrollment)
    file.write_bytes(file.read_bytes()[:1000])
    assert reader.guide("ana", PHRASES).done == 0
    assert file.name in caplog.text


@pytest.mark.parametrize("phrases", [[], ["yes"], ["yes", "Yes!"], ["yes", " "], "yes no"])
def test_bad_phrases_are_refused_before_recording(reader, phrases, home):
    with pytest.raises(lipsdk.EnrollmentError):
        reader.guide("ana", phrases)
    assert not home.exists()


def test_a_profile_that_cannot_take_the_takes_is_refused_before_recording(reader, talker_profile):
    talker_profile.save(lipsdk.profile_path("ana"))
    with pytest.raises(lipsdk.EnrollmentError, match="own phrases"):
        reader.guide("ana")
    talker_profile.without_takes().save(lipsdk.profile_path("ana"))
    with pytest.raises(lipsdk.ProfileError, match="without its takes"):
        reader.guide("ana", PHRASES)


def test_the_rest_of_a_halting_phrase_does_not_answer_the_next_prompt(reader):
    enrollment = reader.guide("ana", PHRASES)
    frames = (
        saying("I am in", "pain now", pause_s=1) + resting(2) + saying(PHRASES[1]) + resting(1.6)
    )
    with enrollment.stream() as stream:
        assert push(stream, frames)[1:] == [
            Verdict(PHRASES[1], Advice.TOO_SOON),
            Verdict(PHRASES[1]),
        ]


def test_a_take_that_halts_is_saved_whole_without_its_pause(reader):
    enrollment = reader.guide("ana", PHRASES[::-1])
    with enrollment.stream() as stream:
        assert push(stream, halting(PHRASES[2], 1.5) + resting(1)) == [Verdict(PHRASES[2])]
    (take,) = lipsdk.unfinished_takes("ana")
    assert 0 < take.duration_s - len(saying(PHRASES[2])) / 25 < 0.8


def test_a_still_take_is_not_kept(reader):
    enrollment = reader.guide("ana", PHRASES)
    assert not enrollment.offer(whole_take(resting(1), 25)).accepted
    assert not saved_files(enrollment)


@pytest.mark.parametrize("action", ["unpause", "redo"])
def test_speech_that_begins_as_a_prompt_comes_back_does_not_answer_it(reader, takes, action):
    enrollment = reader.guide("ana", PHRASES)
    enrollment.offer(takes[0])
    enrollment.paused = action == "unpause"
    with enrollment.stream() as stream:
        push(stream, resting(1))
        if action == "redo":
            enrollment.redo()
        enrollment.paused = False
        (verdict,) = push(stream, saying(enrollment.prompt) + resting(1.6), start_s=1)
    assert verdict.fault is Advice.TOO_SOON


def test_a_take_of_the_wrong_phrase_is_asked_for_again(reader, takes):
    enrollment = reader.guide("ana", PHRASES, takes=2)
    for take in takes[:3]:
        enrollment.offer(take)
    assert enrollment.offer(takes[4]) == Verdict(PHRASES[0], Advice.UNLIKE)
    assert enrollment.offer(takes[3]).accepted
    assert len(saved_files(enrollment)) == 4


def test_two_tries_that_agree_outvote_a_bad_first_take(reader, takes):
    enrollment = reader.guide("ana", PHRASES, takes=2)
    for take in takes[7], takes[1], takes[2]:
        enrollment.offer(take)
    assert [enrollment.offer(take).accepted for take in (takes[0], takes[3])] == [False, True]
    assert (enrollment.done, enrollment.rounds_done) == (4, 1)
    enrollment.offer(takes[4])
    enrollment.offer(takes[5])
    assert [doubt.take.id for doubt in enrollment.finish().assessment.doubts] == [takes[7].id]


def test_a_refresh_asks_for_the_stalest_phrases_and_can_be_undone(reader, talker_profile, takes):
    talker_profile.save(lipsdk.profile_path("ana"))
    refresh = reader.refresh("ana")
    assert refresh.offer(takes[7]).fault is Advice.UNLIKE
    assert refresh.offer(takes[6]).accepted
    assert [take.correction for take in refresh.finish().takes] == [False] * 6 + [True]
    assert reader.refresh("ana").prompts == (*PHRASES[1:], PHRASES[0])
    assert len(lipsdk.undo_change("ana").takes) == 6
