import numpy as np

from lipsdk import Alternative, Evaluation, Failure, PhraseScore, Take, Utterance

TAKE = Take(np.array([2.0]), np.zeros((1, 2, 2), np.uint8), None, source="a.mp4")


def reading(guess, *, shown):
    return Utterance(guess if shown else None, 0.5, (), (Alternative(guess, 0.5),), TAKE)


def test_only_what_is_shown_counts_as_understood_or_wrong():
    scores = Evaluation.of(
        [
            ("Water", reading("Water", shown=True)),
            ("water!", reading("Water", shown=False)),
            ("Water", reading("Help", shown=True)),
            ("Help", reading("Water", shown=False)),
        ]
    )
    assert (scores.understood, scores.wrong, scores.unknown) == (0.25, 0.25, 0.5)
    assert scores.accuracy == 0.5
    assert scores.phrases == (
        PhraseScore("Water", 3, 1 / 3, 1 / 3, 1 / 3, ("Help",)),
        PhraseScore("Help", 1, 0, 0, 1, ("Water",)),
    )
    assert len(scores.failures) == 3
    assert scores.failures[1] == Failure("a.mp4", 2.0, "Water", "Help", "Help", 0.5)


def test_a_sign_makes_another_phrase_but_typed_digits_are_their_words():
    assert Evaluation.of([("-5", reading("5", shown=True))]).wrong == 1
    scores = Evaluation.of([("1-2-3", reading("one two three", shown=True))])
    assert (scores.understood, scores.wer) == (1, 0)
