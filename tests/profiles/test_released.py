"""Files that commit c1c4c33 wrote from the drawn talker. Every later release must open them."""

import json
import shutil
from pathlib import Path

import pytest

import lipsdk
from lipsdk.endpointing.recordings import whole_take
from lipsdk.video import talker

RELEASED = Path(__file__).with_name("c1c4c33")
ANSWERS = json.loads((RELEASED / "answers.json").read_text())
PHRASES = ("Help me", "Water", "Too cold")


@pytest.fixture
def folder(tmp_path):
    """A copy, since opening a profile may upgrade it in place."""
    return shutil.copytree(RELEASED, tmp_path / "released")


def read(view, answer):
    [utterance] = view.read(talker.talk([answer["said"]], seed=answer["seed"]), talker.FPS)
    return utterance


@pytest.mark.parametrize("kind", ANSWERS)
def test_a_profile_without_takes_gives_the_answers_that_it_gave(reader, folder, kind):
    view = reader.with_profile(folder / f"{kind}-without-takes.lipprofile")
    for answer in ANSWERS[kind]:
        utterance = read(view, answer)
        assert (utterance.text, utterance.best_guess) == (answer["text"], answer["best_guess"])
        assert utterance.confidence == pytest.approx(answer["confidence"], abs=0.05)


@pytest.mark.parametrize("kind", ANSWERS)
def test_a_profile_with_takes_keeps_them_all_and_is_learned_again(reader, folder, kind):
    stored = lipsdk.Profile.load(RELEASED / f"{kind}.lipprofile")
    view = reader.with_profile(folder / f"{kind}.lipprofile")
    kept = lipsdk.Profile.load(folder / f"{kind}.lipprofile")
    assert [(t.text, t.digest) for t in kept.takes] == [(t.text, t.digest) for t in stored.takes]
    assert len(kept.takes) == {"phrases": 6, "words": 2}[kind]
    assert view.evaluate(kept.takes).wer < 0.2
    for answer in ANSWERS[kind]:
        if answer["said"] in kept.phrases:
            assert read(view, answer).text == answer["text"]


def test_an_unfinished_enrollment_goes_on_where_it_stopped(reader, folder):
    path = folder / "unfinished.lipprofile"
    assert tuple(lipsdk.unfinished_phrases(path)) == PHRASES
    guide = reader.guide(path, PHRASES, takes=1)
    assert (guide.done, guide.prompt) == (2, "Too cold")
    assert guide.offer(whole_take(talker.talk(["Too cold"]), talker.FPS)).accepted
    assert tuple(take.text for take in guide.finish().takes) == PHRASES
