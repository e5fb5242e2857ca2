import numpy as np
import pytest

import lipsdk
from lipsdk.video import talker
from tests.support.scenes import PHRASES, push, resting, saying

OTHER_SPEECH = "Go away now, good bye to you"


def take_of(text, seed):
    return lipsdk.take_from(talker.talk([text], seed=seed), talker.FPS, text=text)


@pytest.fixture(scope="module")
def personal(reader, talker_profile):
    return reader.with_profile(talker_profile)


@pytest.fixture(scope="module")
def said():
    return [take_of(text, 70 + number) for number, text in enumerate(PHRASES)]


def confidences(read, take):
    return [alternative.confidence for alternative in read(take).alternatives]


def test_a_session_adapts_in_memory_and_can_forget(personal, said):
    session, before = personal.session(), confidences(personal.read_take, said[0])
    assert [session.read(take).text for take in said[1:]] == list(PHRASES[1:])
    assert confidences(session.read, said[0]) != before
    assert confidences(personal.read_take, said[0]) == before
    for take in said:
        session.forget(take)
    assert confidences(session.read, said[0]) == before


def test_a_session_goes_on_with_a_changed_profile(personal, said):
    session = personal.session()
    session.read(said[0])
    session.use(personal.with_profile(personal.rename(PHRASES[0], "Ouch")))
    assert session.read(said[0]).text == "Ouch"


def test_a_stream_advises_a_refresh_while_readings_fall_short(personal):
    scene = [*resting(0.6), *saying("Who woos Bob"), *resting(1)]
    with personal.with_min_confidence(1).stream(pause_s=0.35) as stream:
        advised = []
        for turn in range(5):
            assert [one.text for one in push(stream, scene, start_s=turn * len(scene) / 25)] == [
                None
            ]
            advised.append(lipsdk.Advice.REFRESH in stream.status.advice)
    assert advised == [False] * 4 + [True]


@pytest.mark.parametrize("is_personal", [True, False])
def test_one_setting_trades_unknown_for_wrong(reader, personal, is_personal):
    view, take = personal if is_personal else reader, take_of(OTHER_SPEECH, 50)
    reading = view.read_take(take)
    assert reading.text is None
    assert view.with_min_confidence(0).read_take(take).text == reading.best_guess
    stricter = np.nextafter(reading.confidence, 1)
    assert view.with_min_confidence(stricter).read_take(take).text is None
    with pytest.raises(lipsdk.LimitError, match="from 0 to 1"):
        view.with_min_confidence(float("nan"))
