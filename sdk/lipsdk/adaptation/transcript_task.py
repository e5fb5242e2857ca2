"""Learning paddings from takes whose words are in the model's vocabulary."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
from numpy.random import Generator

from lipsdk.adaptation.bucketing import BucketSampler
from lipsdk.adaptation.learning import Schedule, Score, Update
from lipsdk.arrays import Paddings
from lipsdk.crops.augmentation import vary
from lipsdk.crops.rendering import frame_count
from lipsdk.endpointing.vad import trimmed
from lipsdk.engines import Engine
from lipsdk.evaluation import Evaluation
from lipsdk.model_file import Objective
from lipsdk.recognition import Recogniser
from lipsdk.takes import Take

_BATCH_FRAMES = 150
_RATE = 0.15
_STRENGTH = 0.3
_STEPS_FOR_A_MINUTE = 130
_SETTLED_LOSS = 0.002
_GUESS_DISTRUST = 0.6
_SPARE_EVERY = 4
_MIN_SPARE = 2
_MAX_SPARE = 60


class TranscriptTask:
    objective: Objective = "transcripts"

    def __init__(self, recogniser: Recogniser) -> None:
        self._recogniser = recogniser
        self._decoder = recogniser.decoder

    def schedule(self, takes: Sequence[Take]) -> Schedule:
        minutes = sum(take.duration_s for take in takes) / 60
        steps = max(_STEPS_FOR_A_MINUTE * minutes**0.6, 12)
        # Some guesses are wrong, and a long or hard fit would learn those too.
        trust = 1 - _GUESS_DISTRUST * fmean(take.guessed for take in takes)
        return Schedule(round(trust * steps), trust * _RATE, _SETTLED_LOSS)

    def update(self, takes: Sequence[Take]) -> Update:
        grammar, crop = self._decoder.grammar, self._recogniser.crop
        transcripts = [grammar.encode(take.text, take.source) for take in takes]
        takes = [trimmed(take) for take in takes]
        lengths = BucketSampler([take.duration_s for take in takes], crop)
        size = max(_BATCH_FRAMES // frame_count(fmean(take.duration_s for take in takes), crop), 2)

        def update(engine: Engine, rate: float, rng: Generator) -> float:
            chosen, duration_s = lengths.draw(size, rng)
            frames = frame_count(duration_s * rng.uniform(0.9, 1.1), crop)
            crops = np.stack([vary(takes[i], crop, frames, rng, _STRENGTH) for i in chosen])
            targets = grammar.targets([transcripts[i] for i in chosen])
            return engine.step({"frames": crops, **targets}, rate)

        return update

    def spare(self, takes: Sequence[Take]) -> list[Take]:
        # In text order, an even stride leaves every text with takes to learn from.
        labelled = sorted((take for take in takes if not take.guessed), key=lambda take: take.text)
        spare = labelled[1 :: max(_SPARE_EVERY, len(labelled) // _MAX_SPARE)]
        return spare if len(spare) >= _MIN_SPARE else []

    def score(self, paddings: Paddings, learned: Sequence[Take], spare: Sequence[Take]) -> Score:
        outputs = [(self._recogniser.log_probs(take, paddings), take) for take in spare]
        scores = Evaluation.of((pair[1].text, self._decoder.read(*pair)) for pair in outputs)
        reads_words = self._decoder.grammar.vocabulary.task == "words"
        loss = fmean(self._decoder.loss(*pair) for pair in outputs)
        return Score(1 - scores.accuracy if reads_words else scores.wer, loss)
