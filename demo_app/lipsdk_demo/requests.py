"""What the page can ask for. In JSON, `type` holds the name of the class."""

from typing import Annotated

import msgspec

from lipsdk_demo.frames import MAX_SIDE_PX

_Pixel = Annotated[int, msgspec.Meta(ge=0, le=MAX_SIDE_PX)]
# As many as fit side by side in one JPEG.
_FilmFrames = Annotated[int, msgspec.Meta(ge=1, le=300)]


class _Request(msgspec.Struct, tag=True, frozen=True):
    pass


class Welcome(_Request, frozen=True):
    """Who is stored, and what a newcomer is offered."""


class Find(_Request, frozen=True):
    """Whether a typed name is taken."""

    name: str


class Describe(_Request, frozen=True):
    name: str
    revision: str | None = None
    """Of the description that the page has. If that still holds, the result is `null`."""


class Watch(_Request, frozen=True):
    name: str
    take: str
    frames: _FilmFrames


class PlanRefresh(_Request, frozen=True):
    """Which few phrases to record again on a new day."""

    name: str


class Edit(_Request, frozen=True):
    """A change to what is stored of a person. The result describes them afterwards."""

    name: str


class Delete(Edit, frozen=True):
    pass


class DiscardUnfinished(Edit, frozen=True):
    pass


class AddDrafts(Edit, frozen=True):
    phrases: list[str]


class Forget(Edit, frozen=True):
    phrase: str


class Drop(Edit, frozen=True):
    take: str


class Relabel(Edit, frozen=True):
    """What a doubtful take really says, which may be the text that it has."""

    take: str
    text: str


class Undo(Edit, frozen=True):
    revision: str
    """What the change to undo led to, so that a later change is never undone in its place."""


class Learn(Edit, frozen=True):
    phrases: list[str] | None
    """As given to `Record`."""


class Refresh(Edit, frozen=True):
    """Like `Learn`, for takes that are to make way for those of later days."""

    phrases: list[str]


class Unlearn(Edit, frozen=True):
    """Take back what was learned from a message."""

    take: str


class Correct(_Request, frozen=True):
    name: str
    take: str
    text: str


class Record(_Request, frozen=True):
    name: str
    phrases: list[str] | None
    """Drafts, or known phrases for one more take of each. `null` is the model's prompts."""
    push_to_talk: bool = False


class Pause(_Request, frozen=True):
    paused: bool


class Redo(_Request, frozen=True):
    done: int
    """The number of the take."""


class Listen(_Request, frozen=True):
    name: str
    push_to_talk: bool = False


class Frame(_Request, frozen=True):
    time_s: float
    """When the camera took it, on the browser's clock."""
    jpeg: Annotated[bytes, msgspec.Meta(min_length=1)]
    size: tuple[_Pixel, _Pixel]
    """The whole frame's width and height."""
    corner: tuple[_Pixel, _Pixel] = (0, 0)
    """Where in it the JPEG begins."""


class Press(_Request, frozen=True):
    """Start an utterance, with `push_to_talk`."""


class Release(_Request, frozen=True):
    """End it."""


class Interrupt(_Request, frozen=True):
    """The frames have stopped, so the utterance under way is incomplete."""


class Stop(_Request, frozen=True):
    """End what `Record` or `Listen` began."""


type _Questions = Welcome | Find | Describe | Watch | PlanRefresh
type _ListEdits = Delete | DiscardUnfinished | AddDrafts | Forget | Undo
type _TakeEdits = Drop | Relabel | Learn | Refresh | Unlearn | Correct
type _AtTheCamera = Record | Pause | Redo | Listen | Frame | Press | Release | Interrupt | Stop
type Request = _Questions | _ListEdits | _TakeEdits | _AtTheCamera

_DECODER: "msgspec.json.Decoder[Request]" = msgspec.json.Decoder(Request)


def decode_request(text: str) -> Request:
    return _DECODER.decode(text)
