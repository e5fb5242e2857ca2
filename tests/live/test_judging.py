import numpy as np
import pytest

import lipsdk
from lipsdk.decoding.decoder import Decoder
from lipsdk.live.judging import judge_answer
from lipsdk.recognition import View
from lipsdk.video import talker
from tests.support.scenes import PHRASES, halting, push, resting, saying

SENTENCE = "bin blue at f two now"


@pytest.fixture(scope="module")
def me(reader, talker_profile):
    return reader.with_profile(talker_profile)


def take_of(frames, text=""):
    return lipsdk.take_from(frames, talker.FPS, text=text or "unknown")


def test_a_halting_phrase_is_read_whole_and_at_once_with_no_further_run(me, monkeypatch):
    encoded, encode = [], View.encode
    monkeypatch.setattr(
        View, "encode", lambda view, take, **how: encoded.append(take) or encode(view, take, **how)
    )
    with me.stream() as stream:
        (utterance,) = push(stream, resting(0.5) + halting(PHRASES[2], 1.5) + resting(0.36))
    assert utterance.best_guess == PHRASES[2]
    assert encoded.count(utterance.take) == 1


def test_an_explicit_pause_ends_every_utterance(me):
    with me.stream(pause_s=0.5) as stream:
        assert len(push(stream, resting(0.5) + halting(PHRASES[2], 1.5) + resting(1))) == 2


def test_a_long_recording_keeps_a_halting_phrase_whole(me):
    frames = halting(PHRASES[2], 1.2) + resting(0.3) + saying(PHRASES[0]) + resting(7)
    assert [one.best_guess for one in me.read(frames, talker.FPS)] == [PHRASES[2], PHRASES[0]]


def test_a_phrase_whose_words_begin_another_may_go_on(me):
    take = take_of(resting(0.3) + saying(PHRASES[1]) + resting(0.2))
    assert not me.session().judge(take).may_go_on
    longer = me.with_profile(me.rename(PHRASES[0], f"{PHRASES[1]}, with ice"))
    assert longer.session().judge(take).may_go_on


def spelling(decoder, text):
    """Log probabilities that clearly spell a text."""
    tokens = [one for token in decoder.grammar.encode(text, "test") for one in (token, 0, 0)]
    chances = np.full((len(tokens), len(decoder.grammar.vocabulary.tokens)), 1e-5, np.float32)
    chances[range(len(tokens)), tokens] = 1
    return np.log(chances)


@pytest.mark.parametrize(
    ("phrases", "said", "is_whole", "may_go_on"),
    [
        ((), SENTENCE, True, False),
        ((), "bin blue at f two", None, True),
        ((), "bin", False, True),
        (("bin blue", SENTENCE), "bin blue", True, True),
        (("bin blue", SENTENCE), SENTENCE, True, False),
    ],
)
def test_a_grammar_knows_a_sentence_from_its_beginning(reader, phrases, said, is_whole, may_go_on):
    decoder = Decoder(reader.manifest.vocabulary, phrases)
    judgement = lipsdk.Judgement(None, *decoder.whole_and_begun(spelling(decoder, said)))
    assert judgement.may_go_on == may_go_on
    assert is_whole in (None, judgement.whole > 0)


def test_an_answer_that_is_short_for_its_prompt_may_go_on():
    earlier, frames = [take_of(saying(PHRASES[0]), PHRASES[0])], saying(PHRASES[2])
    whole, half = take_of(frames), take_of(frames[: len(frames) // 2])
    assert not judge_answer(whole, PHRASES[2], earlier).may_go_on
    assert judge_answer(half, PHRASES[2], earlier).may_go_on
    assert not judge_answer(half, "Congratulations", earlier).may_go_on
