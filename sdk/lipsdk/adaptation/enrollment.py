"""Takes in, a profile out: learn, check on takes set aside, and keep only what helps."""

import logging
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import msgspec

from lipsdk.adaptation.learning import Learner, Progress, Schedule, Score, Task
from lipsdk.adaptation.phrase_task import PhraseTask
from lipsdk.adaptation.transcript_task import TranscriptTask
from lipsdk.arrays import Paddings, is_zero
from lipsdk.engines import open_engine
from lipsdk.errors import EnrollmentError, LimitError
from lipsdk.limits import MAX_TAKES
from lipsdk.matching.matcher import Matcher
from lipsdk.phrases import check_phrases, spelled_like
from lipsdk.profiles.profile import Profile, Report
from lipsdk.profiles.retention import merged
from lipsdk.recognition import Recogniser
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
        self.check(_labels(takes), own_phrases=own_phrases)
        phrase_task = PhraseTask(self.recogniser) if own_phrases else None
        task: Task = phrase_task or TranscriptTask(self.recogniser)
        learner = self._learner(task)
        paddings, scores = self._learn(learner, task, takes)
        matcher = phrase_task.matcher(paddings, takes) if phrase_task else None
        if matcher and scores:
            matcher = replace(matcher, usual_distance=scores[1].usual_distance)
        look_alikes = matcher.look_alikes() if matcher else ()
        report = Report(
            clips=len(takes),
            video_s=sum(take.duration_s for take in takes),
            learn_s=time.perf_counter() - started_s,
            engine=learner.engine.name,
            error_before=scores[0].error if scores else None,
            error_after=scores[1].error if scores else None,
            paddings_kept=not is_zero(paddings),
            losses=tuple(learner.losses),
            look_alikes=look_alikes,
        )
        model = self.recogniser.model
        return Profile(
            model.content_hash, model.manifest.name, report, paddings, (*takes,), matcher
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
        self.check(_labels(takes), own_phrases=False)
        task = TranscriptTask(self.recogniser)
        replayed = takes[:: -(-len(takes) // _CORRECTION_REPLAYS)]
        update = task.update([*replayed, *new_takes * -(-len(replayed) // (2 * len(new_takes)))])
        paddings = self._learner(task).fit(profile.paddings, update, _CORRECTION)
        return replace(profile, paddings=paddings, takes=(*takes,), report=_counted(profile, takes))

    def with_takes(self, profile: Profile, takes: Sequence[Take]) -> Profile:
        """Change which takes an own-phrase profile matches against, and nothing else."""
        self.check(_labels(takes), own_phrases=True)
        assert profile.matcher
        earlier = dict(zip(profile.takes, profile.matcher.templates, strict=True))
        new = [take for take in takes if take not in earlier]
        takes = [*(take for take in takes if take in earlier), *new]
        matcher = Matcher.of(
            profile.matcher.metric,
            [(take.text, self.recogniser.phrase_features(take, profile.paddings)) for take in new],
            [earlier[take] for take in takes if take in earlier],
        )
        matcher = replace(matcher, usual_distance=profile.matcher.usual_distance)
        report = msgspec.structs.replace(
            _counted(profile, takes), look_alikes=matcher.look_alikes()
        )
        return replace(profile, takes=(*takes,), matcher=matcher, report=report)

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


def _labels(takes: Iterable[Take]) -> list[tuple[str, str]]:
    return [(take.text, take.source) for take in takes]


def _counted(profile: Profile, takes: Sequence[Take]) -> Report:
    video_s = sum(take.duration_s for take in takes)
    return msgspec.structs.replace(profile.report, clips=len(takes), video_s=video_s)
