"""Floors under the published figures, on video that the starter never saw."""

from itertools import batched

import numpy as np

import lipsdk


def clips_of(data, corpus, speaker):
    return [c for c in lipsdk.read_clip_list(data / corpus / "clips.csv") if c.speaker == speaker]


def test_the_starter_reads_and_times_a_seen_talkers_new_sentences(data, reader):
    clips = [clip for clip in clips_of(data, "grid", "s1") if clip.split == "test"][::5]
    assert reader.evaluate(clips).wer < 0.1
    (utterance,) = reader.read(clips[0].path)
    starts_s = [float(span.split("-")[0]) for span in clips[0].columns["word_times_s"].split()]
    np.testing.assert_allclose([word.start_s for word in utterance.words], starts_s, atol=0.2)


def test_enrollment_helps_an_unseen_talker(data, reader):
    clips = clips_of(data, "grid", "s2")
    tested = clips[::3]
    personal = reader.with_profile(reader.enroll(clip for clip in clips if clip not in tested))
    assert personal.evaluate(tested).wer < reader.evaluate(tested).wer


def test_own_phrases_in_another_language_are_read_and_unknown_to_the_grammar(data, reader):
    clips = clips_of(data, "javanese", "j06")
    tested = [clip for clip in clips if int(clip.columns["take"]) > 2]
    profile = reader.enroll((clip for clip in clips if clip not in tested), own_phrases=True)
    scores = reader.with_profile(profile).evaluate(tested)
    assert scores.accuracy > 0.85 and scores.understood > 0.8
    assert reader.evaluate(tested).unknown > 0.7


def test_profiles_of_only_two_phrases_are_understood(data, reader):
    own, understood = clips_of(data, "miracl-mouths", "F02"), []
    for pair in batched(sorted({clip.text for clip in own})[:8], 2):
        enrolled = [c for c in own if c.text in pair and int(c.columns["take"]) <= 3]
        tested = [c for c in own if c.text in pair and c not in enrolled]
        person = reader.with_profile(reader.enroll(enrolled, own_phrases=True, mouth_crops=True))
        understood.append(person.evaluate(tested, mouth_crops=True).understood)
    assert np.mean(understood) > 0.7
