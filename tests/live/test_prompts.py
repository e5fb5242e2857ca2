from lipsdk.live.prompts import model_prompts
from lipsdk.manifest import Vocabulary


def test_a_grammars_prompts_use_every_word_in_its_place(reader):
    vocabulary = reader.manifest.vocabulary
    prompts = model_prompts(vocabulary)
    columns = zip(*(prompt.split() for prompt in prompts), strict=True)
    assert [set(column) for column in columns] == [set(slot) for slot in vocabulary.slots]
    assert prompts == model_prompts(vocabulary) and len(set(prompts)) <= 25


def test_a_word_models_prompts_are_its_words_up_to_a_minutes_worth():
    assert model_prompts(Vocabulary("words", ("yes", "no"))) == ["yes", "no"]
    assert len(set(model_prompts(Vocabulary("words", tuple(map(str, range(500))))))) == 50


def test_free_sentences_use_even_the_rarest_token():
    spellings = {f"word{index}": ("a", "b") for index in range(300)} | {"zed": ("z",)}
    prompts = model_prompts(Vocabulary("sentences", ("", "a", "b", "z"), spellings))
    assert "zed" in " ".join(prompts).split() and len(prompts) == 25
