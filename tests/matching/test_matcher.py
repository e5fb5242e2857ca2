from dataclasses import replace

import msgspec
import numpy as np
import pytest

import lipsdk
from lipsdk.adaptation import phrase_task
from lipsdk.matching.building import build_matcher
from lipsdk.matching.dtw import Templates


@pytest.fixture(scope="module")
def personal(reader, talker_profile):
    return reader.with_profile(talker_profile)


def test_an_edit_measures_only_the_new_takes_and_ends_where_a_fresh_start_would(
    talker_profile, monkeypatch
):
    whole, measured, distances = talker_profile.matcher, [], Templates.distances
    part = build_matcher(whole.recipe, whole.metric, whole.templates[1:-1])
    monkeypatch.setattr(Templates, "distances", lambda *a: measured.append(a) or distances(*a))
    grown = build_matcher(whole.recipe, whole.metric, whole.templates, part)
    assert len(measured) == 2
    np.testing.assert_allclose(grown.pair_distances, whole.pair_distances, atol=1e-4)


def test_renaming_and_saving_change_no_number(personal, talker_clips, tmp_path):
    take = lipsdk.take_from(talker_clips[-1].path)
    personal.rename(personal.profile.phrases[0], "Ouch").save(path := tmp_path / "a.lipprofile")
    before, after = (view.read_take(take) for view in (personal, personal.with_profile(path)))
    assert [a.confidence for a in after.alternatives] == [a.confidence for a in before.alternatives]


def test_a_mirrored_take_is_understood(personal, talker_clips):
    take = lipsdk.take_from(talker_clips[-1].path)
    mirrored = replace(take, pixels=np.ascontiguousarray(take.pixels[:, :, ::-1]))
    assert personal.read_take(mirrored).text == talker_clips[-1].text


def test_a_lone_correction_from_another_day_gets_no_head_start(personal):
    matcher, features = personal.profile.matcher, personal._view.features(personal.profile.takes[0])
    earlier = [replace(t, appearance=-t.appearance) for t in matcher.templates]
    today = replace(matcher.templates[0], correction=True)

    def penalty(templates):
        recipes = matcher.recipe, msgspec.structs.replace(matcher.recipe, same_day_penalty=0.0)
        first, second = (build_matcher(r, matcher.metric, templates) for r in recipes)
        return (first.distances(features) - second.distances(features)).max()

    assert penalty([*earlier, today]) > 0.03
    assert penalty([*matcher.templates[1:], today]) < 0.01


def test_paddings_are_tried_only_where_takes_left_out_are_misread(
    reader, talker_profile, monkeypatch
):
    assert (talker_profile.report.error_before, talker_profile.report.losses) == (0, ())
    monkeypatch.setattr(phrase_task, "held_out_error", lambda _: 0.5)
    tried = reader.enroll(talker_profile.takes, own_phrases=True)
    assert tried.report.losses
    assert reader.with_profile(tried).evaluate(tried.takes).understood == 1
