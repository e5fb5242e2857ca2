import numpy as np

from lipsdk.adaptation.self_training import PAPER_RULE, SelfTraining, pseudo_label
from lipsdk.manifest import Vocabulary
from lipsdk.utterances import Utterance


class BiasedStudent:
    """Its takes alternate "yes" and "no". It favours "yes", and is surer after each lesson."""

    vocabulary = Vocabulary("words", ("yes", "no"))

    def __init__(self):
        self.lessons = []

    def log_probs(self):
        last_pair = [0.999, 0.6] if self.lessons else [0.97, 0.97]
        return [np.log([yes, 1 - yes]) for yes in [0.999, 0.6] * 3 + last_pair]

    def readings(self):
        return [Utterance("yes", np.exp(yes), (), (), None) for yes, _ in self.log_probs()]

    def learn(self, labels):
        self.lessons.append(labels)


def test_the_papers_rule_learns_once_from_the_plain_readings():
    student = BiasedStudent()
    assert pseudo_label(student, PAPER_RULE) == 5
    assert student.lessons == [dict.fromkeys([0, 2, 4, 6, 7], "yes")]


def test_the_default_balances_the_words_and_labels_more_in_a_second_round():
    student = BiasedStudent()
    assert pseudo_label(student, SelfTraining()) == 8
    assert [list(labels.values()) for labels in student.lessons] == [
        ["yes", "no"] * pairs for pairs in (3, 4)
    ]
