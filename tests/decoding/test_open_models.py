"""A subword model from export to enrollment and reading, through the public API."""

import json
from string import ascii_uppercase

import pytest
import torch

import lipsdk
from lipsdk.decoding.grammar import Grammar
from lipsdk.live.prompts import model_prompts
from lipsdk.manifest import CropRecipe, Manifest, Vocabulary
from lipsdk_export.exporter import export_model
from lipsdk_export.presets import auto_avsr

VOCABULARY = auto_avsr.PRESET.vocabulary(["<unk>", "▁", "▁THE", "▁MY", "▁IN", *ascii_uppercase])


@pytest.fixture(scope="module")
def model_path(tmp_path_factory):
    torch.manual_seed(0)
    module = auto_avsr.AutoAvsr(VOCABULARY, auto_avsr.Sizes((16,), width=32, heads=2, blocks=1))
    path = tmp_path_factory.mktemp("open") / "open.lipmodel"
    export_model(module, Manifest("open", CropRecipe(24, 24), VOCABULARY), path, int8=True)
    return path


@pytest.fixture(scope="module")
def open_reader(model_path):
    return lipsdk.load(model_path, threads=1)


def test_prompts_are_english_that_the_model_can_write():
    prompts = model_prompts(VOCABULARY)
    used = {token for text in prompts for token in Grammar(VOCABULARY).encode(text, "prompt")}
    assert len(prompts) == 25
    assert {VOCABULARY.tokens[token] for token in used} >= set(ascii_uppercase)
    with pytest.raises(lipsdk.EnrollmentError, match="clip list"):
        model_prompts(Vocabulary("sentences", ("_", "你", "好")))


def test_it_reads_free_text_with_word_times(open_reader, talker_clips):
    (utterance,) = open_reader.read(talker_clips[0].path)
    assert utterance.text == " ".join(word.text for word in utterance.words)
    starts_s = [word.start_s for word in utterance.words]
    assert starts_s and starts_s == sorted(starts_s)


def test_it_learns_from_any_transcript(open_reader, talker_clips):
    profile = open_reader.enroll(talker_clips[:3])
    assert profile.report.paddings_kept and not profile.phrases
    assert open_reader.with_profile(profile).read(talker_clips[0].path)


def test_own_phrases_work_on_its_features(open_reader, talker_clips):
    ana = open_reader.with_profile(open_reader.enroll(talker_clips[:6], own_phrases=True))
    assert ana.evaluate(talker_clips[6:]).accuracy == 1
    with pytest.raises(lipsdk.ProfileError, match="own phrases"):
        ana.expecting(hot_words=["pain"])


def test_the_command_reads_from_a_phrase_list(model_path, talker_clips, cli, tmp_path):
    (tmp_path / "phrases.txt").write_text("Open the door\nStop\n")
    options = ["--model", model_path, "--phrases", tmp_path / "phrases.txt", "--json"]
    result = json.loads(cli("read", talker_clips[0].path, *options).stdout)
    assert {guess["text"] for guess in result["alternatives"]} == {"open the door", "stop"}
