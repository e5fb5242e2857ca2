"""Takes in, a profile out: learn, check on takes set aside, and keep only what helps."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec

from lipsdk.adaptation.checking import checked
from lipsdk.adaptation.learning import Learner, Progress, Schedule, Score, Task
from lipsdk.adaptation.phrase_task import PhraseTask
from lipsdk.adaptation.transcript_task import TranscriptTask
from lipsdk.arrays import Paddings, is_zero
from lipsdk.engines import choose_engine, open_engine
from lipsdk.errors import EnrollmentError, LimitError
from lipsdk.limits import MAX_TAKES
from lipsdk.matching.building import build_matcher, template_of
from lipsdk.phrases import check_phrases, spelled_like
from lipsdk.profiles.profile import Profile, Report
from lipsdk.profiles.retention import merged
from lipsdk.recognition import Recogniser, View
from lipsdk.takes import Take

# The second fit starts from the first, to take in the takes that were set aside.
_SECOND_FIT_SHARE = 0.5
_CLEARLY_WORSE = 1.25
_CORRECTION = Schedule(steps=12, rate=0.02, settled_loss=0.0)
_CORRECTION_REPLAYS = 24

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Enroller:
    recogniser: Recogniser
    engine: str = "auto"
    seed: int = 0
    progress: Progress | None = None

    def enroll(self, takes: Sequence[Take], *, own_phrases: bool) -> Profile:
        started_s = time.perf_counter()
        self._check_takes(takes, own_phrases=own_phrases)
        model, engine = self.recogniser.model, choose_engine(self.engine)
        phrase_task = PhraseTask(self.recogniser) if own_phrases else None
        task: Task = phrase_task or TranscriptTask(self.recogniser)
        if phrase_task and not phrase_task.needs_paddings(takes):
            paddings, losses = model.zero_paddings(), []
            errors = (phrase_task.unpadded_error(takes),) * 2
        else:
            paddings, scores = self._learn(learner := self._learner(task), task, takes)
            errors = (scores[0].error, scores[1].error) if scores else (None, None)
            losses = learner.losses
        matcher = phrase_task.matcher(paddings, takes) if phrase_task else None
        report = Report(
            clips=len(takes),
            video_s=sum(take.duration_s for take in takes),
            learn_s=time.perf_counter() - started_s,
            engine=engine,
            error_before=errors[0],
            error_after=errors[1],
            paddings_kept=not is_zero(paddings),
            losses=tuple(losses),
        )
        return checked(
            Profile(model.content_hash, model.manifest.name, report, paddings, (*takes,), matcher)
        )

    def check(self, labels: Sequence[tuple[str, str]], *, own_phrases: bool) -> None:
        """Refuse texts that cannot make a profile. Each comes with the name of its source."""
        if not labels:
            raise EnrollmentError("there are no takes to learn from")
        if len(labels) > MAX_TAKES:
            raise LimitError(f"{len(labels)} takes are over the limit of {MAX_TAKES} in a profile")
        if own_phrases:
            check_phrases(dict.fromkeys(text for text, _ in labels))
        else:
            for text, source in labels:
                self.recogniser.decoder.grammar.encode(text, source)

    def teach(self, profile: Profile, new_takes: Sequence[Take]) -> Profile:
        """Take in a few takes at once, disturbing the rest as little as can be."""
        new_takes = [take.saying(spelled_like(take.text, profile.phrases)) for take in new_takes]
        takes = merged(profile.takes, new_takes)
        if profile.matcher:
            return self.with_takes(profile, takes)
        self._check_takes(takes, own_phrases=False)
        task = TranscriptTask(self.recogniser)
        replayed = takes[:: -(-len(takes) // _CORRECTION_REPLAYS)]
        update = task.update([*replayed, *new_takes * -(-len(replayed) // (2 * len(new_takes)))])
        paddings = self._learner(task).fit(profile.paddings, update, _CORRECTION)
        return replace(profile, paddings=paddings, takes=(*takes,), report=_counted(profile, takes))

    def with_takes(self, profile: Profile, takes: Sequence[Take]) -> Profile:
        """Change which takes an own-phrase profile matches against, and nothing else."""
        earlier = profile.matcher
        assert earlier
        if not earlier.is_validated:
            return self.enroll(takes, own_phrases=True)
        self._check_takes(takes, own_phrases=True)
        view = View(self.recogniser, profile.paddings)
        known = dict(zip((take.digest for take in profile.takes), earlier.templates, strict=True))
        templates = [
            replace(known[take.digest], text=take.text, correction=take.correction)
            if take.digest in known
            else template_of(take, view.features(take), earlier.metric)
            for take in takes
        ]
        matcher = build_matcher(earlier.recipe, earlier.metric, templates, earlier)
        report = _counted(profile, takes)
        return checked(replace(profile, takes=(*takes,), matcher=matcher, report=report))

    def _check_takes(self, takes: Sequence[Take], *, own_phrases: bool) -> None:
        """Corrections are bounded anyway, so a full profile still accepts them."""
        enrolled = [take for take in takes if not take.correction]
        corrected = {take.text: take for take in takes if take.correction}
        texts = {take.text for take in enrolled}
        counted = [*enrolled, *(take for text, take in corrected.items() if text not in texts)]
        self.check([(take.text, take.source) for take in counted], own_phrases=own_phrases)

    def _learner(self, task: Task) -> Learner:
        model, threads = self.recogniser.model, self.recogniser.threads
        engine = open_engine(model, task.objective, self.engine, threads)
        return Learner(engine, self.seed, self.progress)

    def _learn(
        self, learner: Learner, task: Task, takes: Sequence[Take]
    ) -> tuple[Paddings, tuple[Score, Score] | None]:
        zero, schedule = self.recogniser.model.zero_paddings(), task.schedule(takes)
        learner.planned_steps = schedule.steps
        if not (spare := task.spare(takes)):
            return learner.fit(zero, task.update(takes), schedule), None
        second = replace(
            schedule,
            steps=round(schedule.steps * _SECOND_FIT_SHARE),
            rate=schedule.rate * _SECOND_FIT_SHARE,
        )
        learner.planned_steps += second.steps
        learned = [take for take in takes if take not in spare]
        paddings = learner.fit(zero, task.update(learned), schedule)
        before, after = (task.score(values, learned, spare) for values in (zero, paddings))
        if _is_worse(after, before):
            _log.info("Learning did not help on the takes set aside, so the paddings stay zero.")
            return zero, (before, before)
        return learner.fit(paddings, task.update(takes), second), (before, after)


def _is_worse(after: Score, before: Score) -> bool:
    """A few takes make a coarse error rate, so the loss has to agree, and clearly at a tie."""
    if after.error == before.error:
        return after.loss > _CLEARLY_WORSE * before.loss
    return after.error > before.error and after.loss > before.loss


def _counted(profile: Profile, takes: Sequence[Take]) -> Report:
    video_s = sum(take.duration_s for take in takes)
    return msgspec.structs.replace(profile.report, clips=len(takes), video_s=video_s)
