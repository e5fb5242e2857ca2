"""The public face of lipsdk: one loaded model, seen through one person's profile or none."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path

from lipsdk.adaptation.editing import Editor, TakeIds
from lipsdk.adaptation.enrollment import Enroller
from lipsdk.adaptation.intake import Intake, enroll_clips
from lipsdk.adaptation.learning import Progress
from lipsdk.adaptation.self_training import self_train
from lipsdk.arrays import StrPath
from lipsdk.decoding.decoder import Decoder
from lipsdk.endpointing.clips import Labelled, OnFault, first_minutes, takes_of
from lipsdk.endpointing.recordings import Video, spoken_takes
from lipsdk.errors import LimitError, ListError, ProfileError
from lipsdk.evaluation import Evaluation
from lipsdk.folders import asset
from lipsdk.live.advice import Advice
from lipsdk.live.guided_enrollment import GuidedEnrollment
from lipsdk.live.refresh import Refresh
from lipsdk.live.resumable_enrollment import ResumableEnrollment
from lipsdk.live.session import Session
from lipsdk.live.streaming import Stream
from lipsdk.manifest import Manifest
from lipsdk.model_file import Model
from lipsdk.phrases import spelled_like
from lipsdk.profiles.history import change_profile, upgrade_profile
from lipsdk.profiles.profile import Profile
from lipsdk.profiles.store import existing_profile_path, profile_path
from lipsdk.recognition import Recogniser, View
from lipsdk.takes import Take
from lipsdk.utterances import Utterance

STARTER_NAME = "lipsdk-starter"
# By their content hashes. A profile without takes cannot be learned again, so it keeps its own.
_EARLIER_STARTERS = {
    "698985a623ce3365e44a78f3a0c4e6d0308906d69e34419b7429a9e0077f2ea2": "starter-1.lipmodel"
}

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
    _min_confidence: float | None = None
    _expected: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self._biased_decoder and self.profile and self.profile.phrases:
            raise ProfileError("a profile of own phrases reads only those; bias one without them")
        own = self.profile.phrases if self.profile else ()
        if missing := [phrase for phrase in self._expected if phrase not in own]:
            raise ProfileError(
                f"the profile has no phrase {missing[0]!r}; add it, or take it off the list"
            )

    @property
    def manifest(self) -> Manifest:
        return self._view.recogniser.model.manifest

    @property
    def is_starter(self) -> bool:
        return self._recogniser.model.manifest.name == STARTER_NAME

    def with_profile(self, profile: Profile | StrPath | None) -> "Reader":
        """A view for one person: a profile, its name, or its path.

        A profile made with another starter is learned again from its takes, and saved if it was
        given by name or path.
        """
        if profile is None or isinstance(profile, Profile):
            return replace(self, profile=profile and self._fitting(profile, "profile"))
        path = existing_profile_path(profile)
        if self._is_outdated(stored := Profile.load(path)) and stored.takes:
            return replace(self, profile=upgrade_profile(path, partial(self._fitting, source=path)))
        return replace(self, profile=self._fitting(stored, path))

    def expecting(self, *, phrases: Sequence[str] = (), hot_words: Sequence[str] = ()) -> "Reader":
        """A view that reads only `phrases`, or that favours `hot_words`. Neither needs a take.

        With a profile of own phrases, `phrases` are some of those, and the rest come out unknown.
        """
        if isinstance(phrases, str) or isinstance(hot_words, str):
            raise ListError("phrases and hot words are lists of texts, not one text")
        if not phrases and not hot_words:
            return replace(self, _biased_decoder=None, _expected=())
        if self.profile and (own := self.profile.phrases):
            if hot_words:
                raise ProfileError("a profile of own phrases reads only those, and no hot words")
            expected = dict.fromkeys(spelled_like(phrase, own) for phrase in phrases)
            return replace(self, _expected=tuple(expected))
        return replace(self, _biased_decoder=Decoder(self.manifest.vocabulary, phrases, hot_words))

    def with_min_confidence(self, confidence: float | None) -> "Reader":
        """A view that says "unknown" below `confidence`: higher for fewer wrong readings."""
        if confidence is not None and not 0 <= confidence <= 1:
            raise LimitError(f"a confidence is from 0 to 1, not {confidence}")
        return replace(self, _min_confidence=confidence)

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
        takes = spoken_takes(video, fps, mouth_crops=mouth_crops, judge=self.session().judge)
        return map(self.read_take, takes)

    def stream(
        self, push_to_talk: bool = False, *, pause_s: float | None = None, source: str = "camera"
    ) -> Stream[Utterance]:
        """Read frames as they come. The phrase decides when it ends, unless `pause_s` is given."""
        session = self.session()
        return Stream(
            lambda take, _: session.read(take),
            push_to_talk=push_to_talk,
            pause_s=pause_s,
            source=source,
            advise=lambda: (Advice.REFRESH,) if session.needs_refresh else (),
            judge=session.judge if pause_s is None else None,
        )

    def session(self) -> Session:
        """Reads takes one after another, and adapts to the day as a stream does."""
        return Session(self)

    def read_take(self, take: Take) -> Utterance:
        return self._view.read(take)

    def evaluate(
        self,
        clips: Iterable[Labelled],
        *,
        mouth_crops: bool = False,
        on_fault: OnFault | None = None,
    ) -> Evaluation:
        """Score readings of labelled clips. With `on_fault`, bad clips go to it, unscored."""
        known = self.profile.takes if self.profile else ()
        own_takes: list[str] = []

        def reading(take: Take) -> tuple[str, Utterance]:
            if any(take.is_same_recording(other) for other in known):
                own_takes.append(take.source)
            return take.text, self.read_take(take)

        takes = takes_of(clips, self._recogniser.threads, mouth_crops, on_fault)
        evaluation = Evaluation.of(map(reading, takes))
        if not evaluation.clips:
            raise ListError("there is no clip that can be read")
        return replace(evaluation, own_takes=tuple(own_takes))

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
        self._check_has_takes()
        enroller = replace(self._enroller, seed=seed, progress=progress)
        intake = Intake(self._recogniser, mouth_crops)
        return enroll_clips(
            enroller, intake, self.profile, list(clips), own_phrases=own_phrases, minutes=minutes
        )

    def find_takes(
        self, video: StrPath, phrases: Sequence[str], *, mouth_crops: bool = False
    ) -> list[Take]:
        """The takes in one long video of `phrases`, each said equally often, AAABBB or in rounds.

        Where their count or order is in doubt, this raises `EnrollmentError`.
        """
        return Intake(self._recogniser, mouth_crops).session(video, phrases)

    def guide(
        self, profile: StrPath, phrases: Sequence[str] | None = None, *, takes: int | None = None
    ) -> GuidedEnrollment:
        """Begin or resume enrolling at a camera, with `takes` of each phrase.

        With no phrases, the prompts come from the model's vocabulary.
        """
        return ResumableEnrollment(self, profile_path(profile), phrases, takes)

    def refresh(self, profile: StrPath, everything: bool = False) -> GuidedEnrollment:
        """Ask once for the few own phrases that have gone longest without a take, or for all.

        The takes are kept as corrections are, so a refresh every day never fills the profile.
        """
        return Refresh(self, existing_profile_path(profile), everything=everything)

    def enroll_unlabelled(
        self,
        videos: Iterable[StrPath | Take],
        *,
        mouth_crops: bool = False,
        minutes: float | None = None,
        progress: Progress | None = None,
    ) -> Profile:
        """Learn a person from this reader's own confident readings of their videos."""
        self._check_has_takes()
        takes = Intake(self._recogniser, mouth_crops).unlabelled(videos)
        used = list(first_minutes(takes, minutes) if minutes else takes)
        return self_train(replace(self._enroller, progress=progress), used, self.profile)

    def correct(self, utterance: Utterance, text: str) -> Profile:
        """Learn at once that `utterance` was `text`. A new text becomes a new own phrase."""
        return self.add([utterance.take.saying(text)], corrections=True)

    def add(
        self, clips: Iterable[Labelled], *, mouth_crops: bool = False, corrections: bool = False
    ) -> Profile:
        """Add a few takes, of known phrases or new ones, without learning everything again.

        They are kept for good, unless they are `corrections`, which make way for later ones.
        """
        editor, intake = self._editor, Intake(self._recogniser, mouth_crops)
        takes = intake.labelled(list(clips), editor.profile.takes)
        return editor.add(takes, corrections=corrections)

    def remove(self, phrase: str | Take) -> Profile:
        """Forget an own phrase and its takes, or one take."""
        return self.drop(phrase) if isinstance(phrase, Take) else self._editor.remove(phrase)

    def rename(self, old: str, new: str) -> Profile:
        """Give an own phrase another text."""
        return self._editor.rename(old, new)

    def drop(self, takes: TakeIds) -> Profile:
        """Forget these of the profile's takes."""
        return self._editor.drop(takes)

    def relabel(self, takes: TakeIds, text: str) -> Profile:
        """Say that these of the profile's takes are really `text`."""
        return self._editor.relabel(takes, text)

    def confirm(self, takes: TakeIds) -> Profile:
        """Say that these of the profile's takes are right, though they may look doubtful."""
        return self._editor.confirm(takes)

    @property
    def _editor(self) -> Editor:
        if self.profile is None:
            raise ProfileError("there is no profile to change; enroll first")
        self._check_has_takes()
        return Editor(self._enroller, self.profile)

    @property
    def _enroller(self) -> Enroller:
        return Enroller(self._recogniser, self._engine)

    @cached_property
    def _view(self) -> View:
        recogniser, profile = self._recogniser_of(self.profile), self.profile
        paddings = profile.paddings if profile else recogniser.model.zero_paddings()
        matcher = profile.matcher if profile else None
        if matcher and self._expected:
            matcher = replace(matcher, expected=self._expected)
        return View(recogniser, paddings, matcher, self._biased_decoder, self._min_confidence)

    def _check_has_takes(self) -> None:
        if self.profile and not self.profile.takes:
            raise ProfileError("this profile was exported without its takes and can learn no more")

    def _is_outdated(self, profile: Profile) -> bool:
        is_other = profile.model_hash != self._recogniser.model.content_hash
        return is_other and self.is_starter and profile.model_name == STARTER_NAME

    def _recogniser_of(self, profile: Profile | None) -> Recogniser:
        if profile and self._is_outdated(profile) and profile.model_hash in _EARLIER_STARTERS:
            return _earlier_starter(profile.model_hash, self._recogniser.threads)
        return self._recogniser

    def _fitting(self, profile: Profile, source: object) -> Profile:
        if self._is_outdated(profile) and profile.takes:
            _log.warning("%s: made with another version of the starter; learning it again.", source)
            return self._enroller.enroll(profile.takes, own_phrases=bool(profile.phrases))
        model = self._recogniser_of(profile).model
        if profile.model_hash != model.content_hash:
            raise ProfileError(
                f"{source}: made for another model ({profile.model_name!r},"
                f" {profile.model_hash[:12]}), not for {model.path}"
            )
        shapes = {name: values.shape for name, values in profile.paddings.items()}
        if shapes != model.manifest.paddings:
            raise ProfileError(f"{source}: damaged (its paddings do not fit the model)")
        return profile


@cache
def _earlier_starter(content_hash: str, threads: int | None) -> Recogniser:
    return Recogniser(Model.load(asset(_EARLIER_STARTERS[content_hash])), threads)
