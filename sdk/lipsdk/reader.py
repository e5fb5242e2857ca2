"""The public face of lipsdk: one loaded model, seen through one person's profile or none."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from lipsdk.adaptation.enrollment import Enroller
from lipsdk.adaptation.learning import Progress
from lipsdk.adaptation.self_training import self_train
from lipsdk.arrays import Paddings, StrPath
from lipsdk.decoding.decoder import Decoder
from lipsdk.endpointing.clips import (
    Labelled,
    OnFault,
    first_minutes,
    in_rounds,
    one_spelling_each,
    source_of,
    spoken,
    takes_of,
)
from lipsdk.endpointing.recordings import Video, spoken_takes
from lipsdk.errors import EnrollmentError, ListError, ProfileError
from lipsdk.evaluation import Evaluation
from lipsdk.folders import asset
from lipsdk.live.guided_enrollment import GuidedEnrollment
from lipsdk.live.streaming import Stream
from lipsdk.manifest import Manifest
from lipsdk.model_file import Model
from lipsdk.phrases import spelled_like
from lipsdk.profiles.history import change_profile, upgrade_profile
from lipsdk.profiles.profile import Profile
from lipsdk.profiles.retention import merged
from lipsdk.profiles.store import existing_profile_path, profile_path
from lipsdk.recognition import Recogniser
from lipsdk.takes import Take
from lipsdk.utterances import Utterance

STARTER_NAME = "lipsdk-starter"

_log = logging.getLogger(__name__)


def load(
    model: StrPath | None = None, *, threads: int | None = None, engine: str = "auto"
) -> "Reader":
    """Open a `.lipmodel`, or the bundled starter. `engine` is the one that will learn."""
    path = asset("starter.lipmodel") if model is None else Path(model)
    return Reader(Recogniser(Model.load(path), threads), engine)


@dataclass(frozen=True, eq=False)
class Reader:
    """Immutable and safe to share between threads. Learning returns a new, unsaved profile."""

    _recogniser: Recogniser
    _engine: str
    profile: Profile | None = None
    _biased_decoder: Decoder | None = None

    def __post_init__(self) -> None:
        if self._biased_decoder and self.profile and self.profile.phrases:
            raise ProfileError("a profile of own phrases reads only those; bias one without them")

    @property
    def manifest(self) -> Manifest:
        return self._recogniser.model.manifest

    @property
    def is_starter(self) -> bool:
        return self.manifest.name == STARTER_NAME

    def with_profile(self, profile: Profile | StrPath | None) -> "Reader":
        """A view for one person: a profile, its name, or its path.

        A profile made with another starter is learned again from its takes, and saved if it was
        given by name or path.
        """
        if profile is None or isinstance(profile, Profile):
            return replace(self, profile=profile and self._fitting(profile, "profile"))
        path = existing_profile_path(profile)
        if self._is_outdated(stored := Profile.load(path)):
            return replace(self, profile=upgrade_profile(path, partial(self._fitting, source=path)))
        return replace(self, profile=self._fitting(stored, path))

    def expecting(self, *, phrases: Sequence[str] = (), hot_words: Sequence[str] = ()) -> "Reader":
        """A view that reads only `phrases`, or that favours `hot_words`. Neither needs a take."""
        if isinstance(phrases, str) or isinstance(hot_words, str):
            raise ListError("phrases and hot words are lists of texts, not one text")
        if not phrases and not hot_words:
            return replace(self, _biased_decoder=None)
        return replace(self, _biased_decoder=Decoder(self.manifest.vocabulary, phrases, hot_words))

    def update_profile(self, profile: StrPath, change: Callable[["Reader"], Profile]) -> Profile:
        """Save `change(reader)`, where `reader` has the stored profile if there is one.

        The profile is locked meanwhile, so two changes at once both take effect.
        `lipsdk.undo_change` takes the change back.
        """
        fit = partial(self._fitting, source=(path := profile_path(profile)))
        return change_profile(path, fit, lambda stored: change(replace(self, profile=stored)))

    def read(
        self, video: Video, fps: float | None = None, *, mouth_crops: bool = False
    ) -> list[Utterance]:
        """Read a file, or RGB frames at `fps`. A still face gives no utterance."""
        return list(self.iter_read(video, fps, mouth_crops=mouth_crops))

    def iter_read(
        self, video: Video, fps: float | None = None, *, mouth_crops: bool = False
    ) -> Iterator[Utterance]:
        """Like `read`, but each utterance comes as it is found, in constant memory."""
        return map(self.read_take, spoken_takes(video, fps, mouth_crops=mouth_crops))

    def stream(
        self, push_to_talk: bool = False, *, pause_s: float | None = None, source: str = "camera"
    ) -> Stream[Utterance]:
        """Read frames as they come. Stillness of `pause_s` ends an utterance."""
        return Stream(
            lambda take, _: self.read_take(take),
            push_to_talk=push_to_talk,
            pause_s=pause_s,
            source=source,
        )

    def read_take(self, take: Take) -> Utterance:
        matcher = self.profile.matcher if self.profile else None
        return self._recogniser.read(take, self._paddings, matcher, self._biased_decoder)

    def evaluate(
        self,
        clips: Iterable[Labelled],
        *,
        mouth_crops: bool = False,
        on_fault: OnFault | None = None,
    ) -> Evaluation:
        """Score readings of labelled clips. With `on_fault`, bad clips go to it, unscored."""
        takes = takes_of(clips, self._recogniser.threads, mouth_crops, on_fault)
        evaluation = Evaluation.of((take.text, self.read_take(take)) for take in takes)
        if not evaluation.clips:
            raise ListError("there is no clip that can be read")
        return evaluation

    def enroll(
        self,
        clips: Iterable[Labelled],
        *,
        own_phrases: bool = False,
        mouth_crops: bool = False,
        minutes: float | None = None,
        seed: int = 0,
        progress: Progress | None = None,
    ) -> Profile:
        """Learn a person from labelled clips, together with this reader's profile's takes."""
        clips, earlier = list(clips), self._earlier_takes()
        phrases = self.profile.phrases if self.profile else ()
        if own_phrases and earlier and not phrases:
            raise EnrollmentError(
                "this profile is for the model's own vocabulary; own phrases need another profile"
            )
        own_phrases = own_phrases or bool(phrases)
        spellings = one_spelling_each((clip.text for clip in clips), phrases) if own_phrases else {}
        clips = [replace(clip, text=spellings.get(clip.text, clip.text)) for clip in clips]
        enroller = replace(self._enroller, seed=seed, progress=progress)
        # Bad texts are refused before the slow part.
        labels = [(clip.text, source_of(clip)) for clip in clips]
        enroller.check([*labels, *((phrase, "") for phrase in phrases)], own_phrases=own_phrases)
        threads = self._recogniser.threads
        takes = takes_of(in_rounds(clips) if minutes else clips, threads, mouth_crops, None)
        new_takes = first_minutes(takes, minutes) if minutes else takes
        return enroller.enroll(merged(earlier, spoken(new_takes)), own_phrases=own_phrases)

    def guide(
        self, profile: StrPath, phrases: Sequence[str] | None = None, *, takes: int | None = None
    ) -> GuidedEnrollment:
        """Begin or resume enrolling at a camera, with `takes` of each phrase.

        With no phrases, the prompts come from the model's vocabulary.
        """
        return GuidedEnrollment(self, profile_path(profile), phrases, takes)

    def enroll_unlabelled(
        self,
        videos: Iterable[StrPath | Take],
        *,
        mouth_crops: bool = False,
        progress: Progress | None = None,
    ) -> Profile:
        """Learn a person from this reader's own confident readings of their videos."""
        self._earlier_takes()
        takes: list[Take] = []
        for video in videos:
            if isinstance(video, Take):
                takes.append(video)
            else:
                takes += spoken_takes(video, None, mouth_crops=mouth_crops)
        return self_train(replace(self._enroller, progress=progress), takes, self.profile)

    def correct(self, utterance: Utterance, text: str) -> Profile:
        """Learn at once that `utterance` was `text`. A new text becomes a new own phrase."""
        return self.add([utterance.take.saying(text)])

    def add(self, clips: Iterable[Labelled], *, mouth_crops: bool = False) -> Profile:
        """Add a few takes, of known phrases or new ones, without learning everything again."""
        self._earlier_takes()
        profile = self._own_profile()
        takes = list(spoken(takes_of(clips, self._recogniser.threads, mouth_crops, None)))
        return self._enroller.teach(profile, takes) if takes else profile

    def remove(self, phrase: str) -> Profile:
        """Forget an own phrase and its takes."""
        takes, profile = self._earlier_takes(), self._own_profile()
        if (phrase := spelled_like(phrase, profile.phrases)) not in profile.phrases:
            raise EnrollmentError(f"the profile has no phrase {phrase!r}")
        return self._enroller.with_takes(profile, [take for take in takes if take.text != phrase])

    @property
    def _enroller(self) -> Enroller:
        return Enroller(self._recogniser, self._engine)

    @cached_property
    def _paddings(self) -> Paddings:
        return self.profile.paddings if self.profile else self._recogniser.model.zero_paddings()

    def _own_profile(self) -> Profile:
        if self.profile is None:
            raise ProfileError("there is no profile to change; enroll first")
        return self.profile

    def _earlier_takes(self) -> tuple[Take, ...]:
        if self.profile and not self.profile.takes:
            raise ProfileError("this profile was exported without its takes and can learn no more")
        return self.profile.takes if self.profile else ()

    def _is_outdated(self, profile: Profile) -> bool:
        is_other = profile.model_hash != self._recogniser.model.content_hash
        return is_other and self.is_starter and profile.model_name == STARTER_NAME

    def _fitting(self, profile: Profile, source: object) -> Profile:
        if self._is_outdated(profile) and profile.takes:
            _log.warning("%s: made with another version of the starter; learning it again.", source)
            return self._enroller.enroll(profile.takes, own_phrases=bool(profile.phrases))
        if profile.model_hash != self._recogniser.model.content_hash:
            raise ProfileError(
                f"{source}: made for another model ({profile.model_name!r},"
                f" {profile.model_hash[:12]}), not for {self._recogniser.model.path}"
            )
        shapes = {name: values.shape for name, values in profile.paddings.items()}
        if shapes != self.manifest.paddings:
            raise ProfileError(f"{source}: damaged (its paddings do not fit the model)")
        return profile
