"""Doubtful takes, the verdict on a profile, and subsets of its phrases."""

from dataclasses import replace

import numpy as np
import pytest

import lipsdk
from lipsdk.adaptation.transcript_checking import TranscriptChecker
from lipsdk.decoding.grammar import Grammar
from lipsdk.live.prompts import model_prompts
from lipsdk.matching import outliers
from lipsdk.matching.building import build_matcher
from lipsdk.matching.validation import held_out_distances
from tests.support.scenes import PHRASES

PAIN, WATER, FAMILY = PHRASES


@pytest.fixture(scope="module")
def personal(reader, talker_profile):
    return reader.with_profile(talker_profile)


@pytest.fixture(scope="module")
def unseen(talker_clips):
    return {c.text: lipsdk.take_from(c.path, text=c.text) for c in talker_clips[-3:]}


@pytest.fixture(scope="module")
def miscorrected(personal, unseen):
    """A take of PAIN was corrected to WATER."""
    return personal.with_profile(personal.add([unseen[PAIN].saying(WATER)], corrections=True))


def confidences(view, takes):
    return [a.confidence for take in takes.values() for a in view.read_take(take).alternatives]


def doubtful(profile):
    return [take.id for take in profile.takes if take.doubtful]


def test_good_takes_make_a_ready_profile_that_needs_nothing(talker_profile):
    assessment = talker_profile.assessment
    assert (assessment.ready, assessment.understood, assessment.doubts) == (True, 1, ())
    assert [(row.text, row.takes, row.advice) for row in assessment.phrases] == [
        (text, 2, "") for text in PHRASES
    ]
    assert talker_profile.without_takes().assessment == assessment


def test_a_misfiled_take_is_named_and_not_blamed_on_the_wording(reader, talker_profile, unseen):
    misfiled = unseen[PAIN].saying(WATER)
    profile = reader.enroll([misfiled, *talker_profile.takes], own_phrases=True)
    (doubt,) = profile.assessment.doubts
    assert (doubt.take.id, doubt.resembles) == (misfiled.id, PAIN)
    assert (profile.report.look_alikes, profile.report.error_after) == ((), 0)
    assert profile.assessment.ready
    assert reader.with_profile(profile).evaluate(unseen.values()).understood == 1


def test_a_scrambled_or_untestable_profile_is_not_ready(reader, talker_profile):
    takes = talker_profile.takes
    scrambled = [take.saying(PHRASES[n // 2]) for n, take in enumerate(takes)]
    assert "labels" in reader.enroll(scrambled, own_phrases=True).assessment.summary
    single = reader.with_profile(talker_profile).drop(takes[3:]).assessment
    assert (single.ready, single.understood) == (False, None)


def test_a_doubtful_correction_changes_no_answer(personal, miscorrected, unseen):
    assert doubtful(miscorrected.profile) == [unseen[PAIN].id]
    assert confidences(miscorrected, unseen) == pytest.approx(
        confidences(personal, unseen), abs=1e-4
    )


def test_a_doubtful_take_gets_in_when_confirmed_or_relabelled(miscorrected, unseen):
    assert not doubtful(miscorrected.confirm(unseen[PAIN]))
    assert not doubtful(miscorrected.relabel(unseen[PAIN], PAIN))


@pytest.mark.parametrize(("said", "kept_out"), [("Go away", set()), (PAIN, {6, 7})])
def test_takes_that_agree_get_in_unless_they_are_another_phrase(talker_profile, said, kept_out):
    matcher = talker_profile.matcher

    def outliers_with(count):
        labels, truths = [*PHRASES * 2, *[WATER] * count], np.array([*PHRASES * 2, *[said] * count])
        distances = np.where(truths[:, None] == truths, 0.2, 1.0).astype(np.float32)
        np.fill_diagonal(distances, 0)
        templates = tuple(replace(matcher.templates[0], text=t) for t in labels)
        return outliers.outliers(replace(matcher, templates=templates, pair_distances=distances))

    assert outliers_with(1) == {6}
    assert outliers_with(2) == kept_out


def test_a_correction_gives_way_to_a_phrases_only_take(personal, unseen):
    single = personal.with_profile(personal.drop(personal.profile.takes[3:]))
    changed = single.add([unseen[PAIN].saying(WATER)], corrections=True)
    assert doubtful(changed) == [unseen[PAIN].id]


def test_every_edit_leaves_the_matcher_as_a_fresh_start_would(miscorrected, unseen, tmp_path):
    take = unseen[PAIN]
    for edited in [
        miscorrected.confirm(take),
        miscorrected.relabel(take, PAIN),
        miscorrected.rename(WATER, "Tea"),
        miscorrected.drop(miscorrected.profile.takes[0]),
        miscorrected.add([take]),
        miscorrected.add([unseen[FAMILY]], corrections=True),
    ]:
        edited.save(path := tmp_path / "edited.lipprofile")
        profile = lipsdk.Profile.load(path)
        matcher = profile.matcher
        assert [(t.text, t.correction, t.doubtful) for t in matcher.templates] == [
            (t.text, t.correction, t.doubtful) for t in profile.takes
        ]
        fresh = build_matcher(matcher.recipe, matcher.metric, matcher.templates).scatter
        assert matcher.scatter.frames == fresh.frames
        np.testing.assert_allclose(matcher.scatter.sums[0], fresh.sums[0], atol=1e-3)


def test_a_subset_shows_only_its_phrases_and_takes_no_other_for_them(personal, unseen):
    screen = personal.expecting(phrases=["water please", FAMILY])
    readings = [screen.read_take(unseen[text]) for text in PHRASES]
    assert [reading.text for reading in readings] == [None, WATER, FAMILY]
    assert {guess.text for guess in readings[0].alternatives} == {WATER, FAMILY}
    assert screen.expecting().read_take(unseen[PAIN]).text == PAIN
    with pytest.raises(lipsdk.ProfileError, match="no phrase 'Tea'"):
        personal.expecting(phrases=["Tea"])


class Oracle:
    """A recogniser that reads what each take's `source` says."""

    def __init__(self, reader):
        self.decoder, self._grammar = (
            reader._recogniser.decoder,
            Grammar(reader.manifest.vocabulary),
        )

    def log_probs(self, take, paddings):
        tokens = [t for token in self._grammar.encode(take.source, "") for t in (token, 0)]
        chances = np.eye(len(self._grammar.vocabulary.tokens) + 1)[tokens + [0] * 20] + 1e-4
        return np.log(chances).astype(np.float32)


@pytest.fixture(scope="module")
def sentences(reader, talker_profile):
    texts = model_prompts(reader.manifest.vocabulary)[:10]
    return [replace(talker_profile.takes[0], text=text, source=text) for text in texts]


def test_a_sentence_that_fits_no_better_than_another_is_doubtful(reader, sentences):
    checker, wrong = TranscriptChecker(Oracle(reader), {}), sentences[0].saying(sentences[1].text)
    assert checker.outliers([wrong, *sentences[1:]]) == {wrong}
    assert not checker.doubts(replace(wrong, confirmed=True), sentences[1:])


def test_no_sentence_is_doubted_where_the_model_cannot_read_the_person(reader, sentences):
    shifted = [take.saying(sentences[n - 1].text) for n, take in enumerate(sentences)]
    assert not TranscriptChecker(Oracle(reader), {}).outliers(shifted)


def test_a_doubtful_sentence_is_kept_but_not_learned_from(reader, unseen, monkeypatch):
    texts = model_prompts(reader.manifest.vocabulary)
    first, second, wrong = (t.saying(texts[n]) for n, t in enumerate(unseen.values()))
    monkeypatch.setattr(
        TranscriptChecker, "outliers", lambda _, takes: {t for t in takes if t.id == wrong.id}
    )
    clean, enrolled = reader.enroll([first, second]), reader.enroll([first, wrong, second])
    corrected = reader.with_profile(clean).add([wrong], corrections=True)
    for profile in enrolled, corrected:
        assert doubtful(profile) == [wrong.id]
        assert all(np.array_equal(profile.paddings[k], v) for k, v in clean.paddings.items())


def test_a_lone_take_from_a_day_is_not_drawn_to_that_days_other_phrases(talker_profile):
    matcher = talker_profile.matcher
    first, second = matcher.templates[:3], matcher.templates[3:]
    later = [replace(one, appearance=-one.appearance) for one in second]
    one_day, two_days = (
        held_out_distances(replace(matcher, templates=(*first, *takes)))
        for takes in (second, later)
    )
    is_own = np.eye(3, dtype=bool)
    assert (two_days - one_day)[3:][is_own] == pytest.approx(0, abs=1e-6)
    assert (two_days - one_day)[3:][~is_own].min() > 0.01


def test_a_later_sitting_is_judged_more_leniently_than_a_stray_take(talker_profile):
    matcher = talker_profile.matcher
    first = matcher.templates[:3]
    later = [replace(one, appearance=-one.appearance) for one in first]
    stray, sitting = (
        outliers._limits(replace(matcher, templates=(*first, *later[:count]))) for count in (1, 3)
    )
    assert stray[3] == pytest.approx(stray[0], rel=0.5)
    assert sitting[3:].max() < sitting[:3].min() / 10
