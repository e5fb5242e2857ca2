"""Whatever people have recorded in, the takes to learn from out."""

import logging
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from lipsdk.adaptation.enrollment import Enroller
from lipsdk.adaptation.likeness import Likeness
from lipsdk.adaptation.repeats import split_repeats
from lipsdk.adaptation.sessions import label_session
from lipsdk.arrays import StrPath
from lipsdk.endpointing.clips import (
    Labelled,
    as_given,
    first_minutes,
    in_rounds,
    recordings_of,
    session_of,
    source_of,
)
from lipsdk.endpointing.recordings import one_utterance, spoken_takes
from lipsdk.endpointing.vad import has_speech
from lipsdk.errors import EnrollmentError, ListError, ModelError
from lipsdk.phrases import check_phrases
from lipsdk.profiles.profile import Profile
from lipsdk.profiles.retention import merged
from lipsdk.recognition import Recogniser
from lipsdk.takes import Take
from lipsdk.text import phrase_key, tidy

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Intake:
    recogniser: Recogniser
    mouth_crops: bool = False

    def labelled(
        self,
        clips: Sequence[Labelled],
        earlier: Sequence[Take] = (),
        minutes: float | None = None,
        needed: Collection[str] = (),
    ) -> list[Take]:
        """A take for each time that a clip's text is said. A caller's own `Take` stays whole.

        `minutes` limits the video that is used, but not before each `needed` text has some.
        """
        clips = [as_given(clip) if isinstance(clip, Take) else clip for clip in clips]
        clips = in_rounds(clips) if minutes else clips
        given = {clip for clip in clips if isinstance(clip, Take)}
        cropped = recordings_of(clips, self.recogniser.threads, self.mouth_crops)
        recordings = list(
            map(_spoken, first_minutes(cropped, minutes, needed) if minutes else cropped)
        )
        whole = [one for one in recordings if one in given]
        filmed = [one for one in recordings if one not in given]
        try:
            repeats = split_repeats(filmed, [*earlier, *whole], Likeness(self.recogniser))
        except ModelError:
            # A model that gives no features cannot compare utterances.
            repeats = {one: [one] for one in filmed}
        return [
            take
            for one in recordings
            for take in (map(one_utterance, repeats[one]) if one in repeats else [one])
        ]

    def unlabelled(self, videos: Iterable[StrPath | Take]) -> Iterator[Take]:
        for video in videos:
            if isinstance(video, Take):
                video.check()
                yield video
            else:
                yield from spoken_takes(video, None, mouth_crops=self.mouth_crops, salvage=False)

    def session(self, video: StrPath, phrases: Sequence[str]) -> list[Take]:
        if isinstance(phrases, str):
            raise ListError("phrases are a list of texts, not one text")
        check_phrases(phrases := [tidy(phrase) for phrase in phrases])
        recording = session_of(video, mouth_crops=self.mouth_crops)
        return label_session(recording, phrases, Likeness(self.recogniser))


def enroll_clips(
    enroller: Enroller,
    intake: Intake,
    profile: Profile | None,
    clips: Sequence[Labelled],
    *,
    own_phrases: bool,
    minutes: float | None,
) -> Profile:
    earlier, phrases = (profile.takes, profile.phrases) if profile else ((), ())
    if own_phrases and earlier and not phrases:
        raise EnrollmentError(
            "this profile is for the model's own vocabulary; own phrases need another profile"
        )
    own_phrases = own_phrases or bool(phrases)
    if own_phrases:
        clips = one_spelling_each(clips, phrases)
    # Bad texts are refused before the slow part.
    labels = [(clip.text, source_of(clip)) for clip in clips]
    enroller.check([*labels, *((phrase, "") for phrase in phrases)], own_phrases=own_phrases)
    needed = {clip.text for clip in clips} - set(phrases) if own_phrases else set()
    takes = intake.labelled(clips, earlier, minutes, needed)
    if left_out := {tidy(clip.text) for clip in clips} - {take.text for take in takes}:
        _log.warning("That much video leaves %d texts with no new take.", len(left_out))
    return enroller.enroll(merged(earlier, takes), own_phrases=own_phrases)


def _spoken(take: Take) -> Take:
    """Refuse a take with nothing to learn from: it would make stillness read as its text."""
    if take.lips is not None and not has_speech(take):
        raise EnrollmentError(f"{take.source}: the lips do not move; record {take.text!r} again")
    return take


def one_spelling_each(clips: Sequence[Labelled], known: Sequence[str]) -> list[Labelled]:
    """Give texts that differ only in case, punctuation or Unicode form the first's spelling."""
    first = {phrase_key(phrase): phrase for phrase in known}
    spellings = {c.text: first.setdefault(phrase_key(c.text), tidy(c.text)) for c in clips}
    for text, spelling in spellings.items():
        if text != spelling:
            _log.warning("%r is the same phrase as %r; their takes are joined.", text, spelling)
    return [replace(clip, text=spellings[clip.text]) for clip in clips]
