"""A take in, an utterance out: crops through the network, then the decoder or the matcher."""

from dataclasses import dataclass
from functools import cached_property

from lipsdk.arrays import Floats, Paddings
from lipsdk.crops.rendering import render
from lipsdk.decoding.decoder import Decoder
from lipsdk.endpointing.vad import trimmed
from lipsdk.engines.network import Network
from lipsdk.errors import ModelError
from lipsdk.matching.matcher import Matcher
from lipsdk.model_file import Model
from lipsdk.takes import Take
from lipsdk.utterances import Utterance


class Recogniser:
    """A loaded model. It holds nothing personal, so every profile and thread can share it."""

    def __init__(self, model: Model, threads: int | None) -> None:
        self.model, self.threads = model, threads
        self.crop = model.manifest.crop
        self.network = Network(model, threads)

    @cached_property
    def decoder(self) -> Decoder:
        return Decoder(self.model.manifest.vocabulary)

    def log_probs(self, take: Take, paddings: Paddings) -> Floats:
        crops = render(take, self.crop)
        log_probs: Floats = self.network.run(crops[None], paddings).log_probs[0]
        return log_probs

    def features(self, take: Take, paddings: Paddings) -> Floats:
        features: Floats = self.batch_features(render(take, self.crop)[None], paddings)[0]
        return features

    def batch_features(self, frames: Floats, paddings: Paddings) -> Floats:
        if (features := self.network.run(frames, paddings).features) is None:
            raise ModelError(f"{self.model.path}: gives no features, which own phrases need")
        return features


@dataclass(frozen=True, eq=False)
class View:
    """A model as it reads one person."""

    recogniser: Recogniser
    paddings: Paddings
    matcher: Matcher | None = None
    decoder: Decoder | None = None
    """In place of the model's own."""
    min_confidence: float | None = None

    @property
    def sentence_decoder(self) -> Decoder:
        return self.decoder or self.recogniser.decoder

    def read(self, take: Take) -> Utterance:
        return self.decode(self.encode(take), take)

    def encode(self, take: Take, *, is_trimmed: bool = False) -> Floats:
        """Run the network: features for a matcher, or else log probabilities."""
        if self.matcher is not None:
            return (
                self.recogniser.features(take, self.paddings) if is_trimmed else self.features(take)
            )
        return self.recogniser.log_probs(take, self.paddings)

    def decode(self, encoding: Floats, take: Take) -> Utterance:
        return (self.matcher or self.sentence_decoder).read(encoding, take, self.min_confidence)

    def features(self, take: Take) -> Floats:
        """What a matcher compares: those of the speech, without the stillness around it."""
        return self.recogniser.features(trimmed(take), self.paddings)
