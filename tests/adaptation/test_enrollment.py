import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import lipsdk
from lipsdk.adaptation.learning import Score
from lipsdk.adaptation.transcript_task import TranscriptTask
from lipsdk.endpointing.recordings import whole_take
from lipsdk.folders import asset
from lipsdk.profiles.retention import merged
from lipsdk.video import talker

SENTENCES = "bin blue at f two now", "set white by p five soon"


def take_of(text, seed):
    return whole_take(talker.talk([text], seed=seed), talker.FPS).saying(text)


@pytest.fixture(scope="module")
def personal(reader, talker_profile):
    return reader.with_profile(talker_profile)


@pytest.fixture(scope="module")
def sentence_takes():
    return [take_of(text, seed) for seed, text in enumerate(SENTENCES * 3)]


@pytest.fixture(scope="module")
def sentence_profile(reader, sentence_takes):
    return reader.enroll(sentence_takes)


def test_new_takes_of_own_phrases_are_read(personal, talker_clips):
    scores = personal.evaluate(talker_clips[-3:])
    assert (scores.clips, scores.accuracy, scores.unknown) == (3, 1, 0)


def test_another_phrase_is_unknown(personal):
    utterance = personal.read_take(take_of("Go away now, good bye to you", 50))
    assert utterance.text is None
    assert len(utterance.alternatives) == 3


def test_paddings_lower_the_error_and_leave_the_model_as_it_was(reader, sentence_takes):
    before, steps = asset("starter.lipmodel").read_bytes(), []
    report = reader.enroll(sentence_takes, progress=steps.append).report
    assert report.paddings_kept
    assert report.error_after <= report.error_before
    assert np.mean(report.losses[-5:]) < 0.7 * report.losses[0]
    assert [step.loss for step in steps] == list(report.losses)
    assert asset("starter.lipmodel").read_bytes() == before


def test_the_same_takes_give_the_same_paddings(reader, sentence_takes, sentence_profile):
    again = reader.enroll(sentence_takes)
    assert all(np.array_equal(again.paddings[k], v) for k, v in sentence_profile.paddings.items())


def test_scored_takes_are_not_learned_from_and_unhelpful_paddings_are_dropped(
    reader, sentence_takes, monkeypatch
):
    learned, scored, update = set(), set(), TranscriptTask.update

    def note_learning(self, takes):
        learned.update(take.digest for take in takes)
        return update(self, takes)

    def prefer_zero(self, paddings, _, spare):
        scored.update(take.digest for take in spare)
        return Score(*[0.9 if any(v.any() for v in paddings.values()) else 0.1] * 2)

    monkeypatch.setattr(TranscriptTask, "update", note_learning)
    monkeypatch.setattr(TranscriptTask, "score", prefer_zero)
    profile = reader.enroll(sentence_takes)
    assert scored and not scored & learned
    assert not any(values.any() for values in profile.paddings.values())
    assert (profile.report.paddings_kept, len(profile.takes)) == (False, 6)


def test_too_few_takes_report_no_error(reader, talker_clips):
    report = reader.enroll(talker_clips[:3], own_phrases=True).report
    assert (report.error_before, report.error_after) == (None, None)


def test_enrolling_again_keeps_earlier_takes_and_counts_each_once(personal, talker_clips):
    assert len(personal.enroll(talker_clips[-5:]).takes) == 9


def test_minutes_cut_the_list_evenly(reader, talker_clips):
    clips = sorted(talker_clips, key=lambda clip: clip.text)
    profile = reader.enroll(clips, own_phrases=True, minutes=0.1)
    assert len(profile.takes) == len(profile.phrases) == 3


def test_a_phrase_is_added_and_removed_without_disturbing_the_rest(personal, talker_clips):
    wider = personal.with_profile(personal.add([take_of("¿Dónde está mamá?", 20)]))
    assert wider.read_take(take_of("¿Dónde está mamá?", 21)).text == "¿Dónde está mamá?"
    assert wider.evaluate(talker_clips[-3:]).accuracy == 1
    narrower = wider.remove("i am in PAIN")
    assert narrower.phrases == ("Water, please", "Call my family", "¿Dónde está mamá?")
    assert {take.text for take in narrower.takes} == set(narrower.phrases)


def test_a_correction_takes_effect_at_once(personal):
    reading, later = personal.read_take(take_of("Water, pal", 30)), take_of("Water, pal", 31)
    corrected = personal.with_profile(personal.correct(reading, "water please"))
    assert corrected.read_take(later).text == "Water, please"
    assert corrected.read_take(later).confidence > personal.read_take(later).confidence
    assert corrected.profile.phrases == personal.profile.phrases


def test_a_sentence_can_be_corrected(reader, sentence_profile):
    view, take = reader.with_profile(sentence_profile), take_of("lay red with o four again", 9)
    corrected = view.correct(view.read_take(take), take.text)
    recogniser = reader._recogniser
    before, after = (
        recogniser.decoder.loss(recogniser.log_probs(take, profile.paddings), take)
        for profile in (sentence_profile, corrected)
    )
    assert after < before
    assert len(corrected.takes) == 7


def test_look_alikes_are_named(reader, talker_profile):
    texts = ["Move back", "Bove pack", "Bove pack", "Move back"]
    twins = [take_of("Move back", 40 + n).saying(text) for n, text in enumerate(texts)]
    report = reader.enroll([*talker_profile.takes, *twins], own_phrases=True).report
    assert report.look_alikes == (("Move back", "Bove pack"),)


def test_spellings_of_one_phrase_are_joined_with_a_message(reader, talker_profile, caplog):
    takes = [*talker_profile.takes[:3], talker_profile.takes[3].saying("i am in pain!")]
    profile = reader.enroll(takes, own_phrases=True)
    assert (len(profile.phrases), len(profile.takes)) == (3, 4)
    assert "same phrase" in caplog.text


@pytest.mark.parametrize(
    ("texts", "own_phrases", "error", "cause"),
    [
        ([], False, lipsdk.EnrollmentError, "no takes"),
        (["Yes", "yes"], True, lipsdk.EnrollmentError, "at least 2"),
        (["Yes", " "], True, lipsdk.EnrollmentError, "empty"),
        ([f"phrase {n}" for n in range(101)], True, lipsdk.LimitError, "limit of 100"),
        (["a", "b"] * 1001, True, lipsdk.LimitError, "limit of 2000"),
        (["bin purple"], False, lipsdk.TranscriptError, "unread.mp4.*'purple'"),
    ],
)
def test_bad_texts_are_refused_before_any_video_is_opened(reader, texts, own_phrases, error, cause):
    with pytest.raises(error, match=cause):
        reader.enroll([lipsdk.Clip("unread.mp4", text) for text in texts], own_phrases=own_phrases)


def test_a_take_with_still_lips_is_refused(reader, talker_clips, tmp_path):
    still = lipsdk.Clip(talker.record(tmp_path / "still.mp4", talker.talk([], pause_s=1)), "Help")
    with pytest.raises(lipsdk.EnrollmentError, match=r"still\.mp4.*'Help'"):
        reader.enroll([*talker_clips[:2], still], own_phrases=True)


def test_changes_that_would_lose_takes_are_refused(
    reader, personal, sentence_profile, talker_clips
):
    with pytest.raises(lipsdk.EnrollmentError, match="another profile"):
        reader.with_profile(sentence_profile).enroll(talker_clips, own_phrases=True)
    with pytest.raises(lipsdk.ProfileError, match="without its takes"):
        reader.with_profile(personal.profile.without_takes()).enroll(talker_clips)
    with pytest.raises(lipsdk.EnrollmentError, match="at least 2"):
        reader.with_profile(personal.remove("Water, please")).remove("I am in pain")


def test_unlabelled_video_teaches_by_its_confident_readings(personal):
    said = [take_of(text, 60 + n) for n, text in enumerate(personal.profile.phrases * 2)]
    profile = personal.enroll_unlabelled([replace(take, text="") for take in said])
    guessed = {take.digest: take.text for take in profile.takes if take.guessed}
    assert guessed == {take.digest: take.text for take in said}
    assert len(profile.takes) == 12
    assert [len(row.shown_as) for row in profile.assessment.phrases] == [2, 2, 2]


def test_unlabelled_video_of_other_speech_or_another_day_is_declined(personal):
    takes, matcher = personal.profile.takes, personal.profile.matcher
    others = [take_of("Go away now, good bye to you", seed) for seed in (50, 51, 52)]
    with pytest.raises(lipsdk.EnrollmentError, match="3 of 9 utterances are not surely"):
        personal.enroll_unlabelled([*takes, *others])
    changed = tuple(replace(one, appearance=-one.appearance) for one in matcher.templates)
    older = replace(personal.profile, matcher=replace(matcher, templates=changed))
    with pytest.raises(lipsdk.EnrollmentError, match="another day"):
        personal.with_profile(older).enroll_unlabelled(takes)


def test_unlabelled_video_is_declined_where_too_little_is_confident(reader, talker_clips):
    with pytest.raises(lipsdk.EnrollmentError, match=r"of 3 utterances.*over 0\.9"):
        reader.enroll_unlabelled([clip.path for clip in talker_clips[:3]])


def test_a_recording_is_known_by_its_file_or_its_pixels_and_keeps_its_id(talker_clips, tmp_path):
    clip = talker_clips[0]
    take = lipsdk.take_from(shutil.copy(clip.path, tmp_path / "copy.mp4"), text="New")
    earlier = replace(lipsdk.take_from(clip.path, text="Old"), pixels=take.pixels // 2)
    assert [(t.id, t.text) for t in merged([earlier], [take])] == [(earlier.id, "New")]
    assert len(merged([whole_take(clip.path)], [take])) == 1
    assert len(merged([replace(earlier, origin="")], [take])) == 2


def test_a_word_models_tilt_is_evened_out_before_it_learns_from_itself(sentence_takes, monkeypatch):
    reader = lipsdk.load(Path(__file__).parents[1] / "profiles" / "version-1.lipmodel")
    yes_chances = dict(zip(sentence_takes, [0.999, 0.6] * 3, strict=True))

    def log_probs(take, _):
        return np.log([yes_chances[take], 1 - yes_chances[take]])

    monkeypatch.setattr(reader._recogniser, "log_probs", log_probs)
    profile = reader.enroll_unlabelled(sentence_takes)
    assert [take.text for take in profile.takes] == ["yes", "no"] * 3
    with pytest.raises(lipsdk.EnrollmentError, match="record each word"):
        reader.enroll_unlabelled(sentence_takes[:1])
