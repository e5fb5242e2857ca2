"""OuluVS2: 52 speakers who say ten phrases three times, read from its frontal mouth crops."""

import random
from collections.abc import Iterator

from lipsdk.lists import Clip
from lipsdk_export.datasets.corpus import Corpus, Entry, Source
from lipsdk_export.datasets.splits import TEST, TRAIN, VALIDATION

_PHRASES = (
    *("excuse me", "goodbye", "hello", "how are you", "nice to meet you"),
    *("see you", "i am sorry", "thank you", "have a good time", "you are welcome"),
)
_FIRST_PHRASE_UTTERANCE = 31
_TAKES = 3
_TEST_SPEAKERS = {6, 8, 9, 15, 26, 30, 34, 43, 44, 49, 51, 52}
# The corpus has no video of speaker 29.
_OTHER_SPEAKERS = sorted(set(range(1, 54)) - {29} - _TEST_SPEAKERS)
_VALIDATION_SPEAKERS = 5


def _read(source: Source) -> Iterator[Entry]:
    validation = random.Random(source.fold).sample(_OTHER_SPEAKERS, _VALIDATION_SPEAKERS)
    splits = dict.fromkeys(_TEST_SPEAKERS, TEST) | dict.fromkeys(validation, VALIDATION)
    for path, match in source.find(r"(\d+)/1/s\1_v1_u(\d+)\.mp4"):
        speaker = int(match[1])
        phrase, take = divmod(int(match[2]) - _FIRST_PHRASE_UTTERANCE, _TAKES)
        if 0 <= phrase < len(_PHRASES):
            columns = {"take": str(take + 1), "crop": "44x26"}
            yield Entry(
                Clip(path, _PHRASES[phrase], f"s{speaker}", splits.get(speaker, TRAIN), columns)
            )


OULUVS2 = Corpus(
    _read, "cropped_mouth_mp4_phrase/1/1/s1_v1_u31.mp4", "--arch two-stream --mouth-crops"
)
