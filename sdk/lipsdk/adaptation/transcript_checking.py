"""Checking takes in the model's vocabulary, whose texts seldom recur, against the network."""

from collections.abc import Sequence
from statistics import median

from lipsdk.arrays import Paddings
from lipsdk.profiles.assessment import MAX_DOUBTFUL_SHARE
from lipsdk.recognition import Recogniser
from lipsdk.takes import Take

_MIN_RIVALS = 5
_MAX_RIVALS = 12
_MAX_MISFIT = 0.45


class TranscriptChecker:
    """A take is doubtful if its own text fits it little better than the other takes' texts do."""

    def __init__(self, recogniser: Recogniser, paddings: Paddings) -> None:
        self._recogniser, self._paddings = recogniser, paddings
        self._misfits: dict[Take, float] = {}

    def doubts(self, take: Take, before: Sequence[Take]) -> bool:
        return take in self.outliers([*before, take])

    def outliers(self, takes: Sequence[Take]) -> set[Take]:
        """None if many do not fit: then the model cannot read this person well enough to judge."""
        texts = list(dict.fromkeys(take.text for take in takes))
        if len(texts) <= _MIN_RIVALS:
            return set()
        rivals = texts[:: -(-len(texts) // _MAX_RIVALS)]
        for take in takes:
            if take not in self._misfits:
                self._misfits[take] = 0 if take.confirmed else self._misfit(take, rivals)
        found = {take for take in takes if self._misfits[take] > _MAX_MISFIT}
        return found if len(found) <= MAX_DOUBTFUL_SHARE * len(takes) else set()

    def _misfit(self, take: Take, rivals: Sequence[str]) -> float:
        """0 if its text is as likely as the best reading, and 1 if it is as a typical rival."""
        decoder = self._recogniser.decoder
        log_probs = self._recogniser.log_probs(take, self._paddings)

        def loss(text: str) -> float:
            return decoder.loss(log_probs, take.saying(text))

        own, least = loss(take.text), loss(decoder.read(log_probs, take).best_guess or take.text)
        typical = median(loss(text) for text in rivals if text != take.text)
        return (own - least) / max(typical - least, 1e-6)
