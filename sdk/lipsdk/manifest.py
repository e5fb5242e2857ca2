"""What a model says about itself: how to crop for it, what it can say, where it came from."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

BLANK = "<blank>"

Side = Annotated[int, Meta(ge=8, le=512)]


class CropRecipe(Struct, frozen=True):
    """The grey mouth crop that a model reads.

    `span` is the crop's width and `drop` is how far its centre lies below the mouth's, both in
    units of the distance between the outer corners of the eyes.
    """

    width_px: Side
    height_px: Side
    fps: Annotated[float, Meta(ge=1, le=120)] = 25.0
    span: Annotated[float, Meta(gt=0, le=4)] = 1.0
    drop: Annotated[float, Meta(ge=-1, le=1)] = 0.0
    frames: Annotated[int, Meta(ge=4, le=1200)] | None = None
    """If given, every utterance is stretched to this many frames, whatever its pace."""


class Vocabulary(Struct, frozen=True):
    """The network's outputs and the texts that they may form.

    A `"words"` model gives one of `tokens` for a whole clip. A `"sentences"` model gives CTC
    tokens for each frame, blank first; `spellings` turns words into tokens, and `slots` lists the
    words allowed at each position of a sentence. With no slots, any word may follow any other.
    With no spellings either, the vocabulary is open: its tokens are letters or subwords.
    """

    task: Literal["sentences", "words"]
    tokens: tuple[str, ...]
    spellings: dict[str, tuple[str, ...]] = {}
    slots: tuple[tuple[str, ...], ...] = ()

    def __post_init__(self) -> None:
        if len(self.tokens) < 2:
            raise ValueError("a vocabulary needs at least two tokens")
        spoken = set(self.tokens[1:])
        if not all(tokens and spoken.issuperset(tokens) for tokens in self.spellings.values()):
            raise ValueError("a spelling is empty or uses an unknown token")
        if not all(slot and self.spellings.keys() >= set(slot) for slot in self.slots):
            raise ValueError("a slot is empty or holds a word with no spelling")

    @property
    def is_open(self) -> bool:
        return self.task == "sentences" and not self.spellings


class Manifest(Struct, frozen=True):
    name: str
    crop: CropRecipe
    vocabulary: Vocabulary
    paddings: dict[str, tuple[int, ...]] = {}
    """The shape of each padding input, by name, in the network's order."""
    licence: str = "not stated"
    training_data: str = "not stated"
    inherited_hash: Annotated[str, Meta(pattern="^[0-9a-f]{64}$")] | None = None
    """The content hash of an earlier export of the same network, whose profiles it takes over."""
    feature_widths: tuple[Annotated[int, Meta(ge=1)], ...] = ()
    """Where `features` holds several layers side by side, the width of each."""
