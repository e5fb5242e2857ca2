"""Takes in, a profile out: learn, check on takes set aside, and keep only what helps."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from lipsdk.adaptation.checking import screened, with_matcher
from lipsdk.adaptation.learning import Learner, Progress, Score, Task
from lipsdk.adaptation.phrase_task import PhraseTask
from lipsdk.adaptation.transcript_checking import TranscriptChecker
from lipsdk.adaptation.transcript_task import TranscriptTask
from lipsdk.arrays import Paddings, is_zero
from lipsdk.engines import choose_engine, open_engine
from lipsdk.errors import EnrollmentError, LimitError
from lipsdk.limits import MAX_TAKES
from lipsdk.matching.matcher import Matcher
from lipsdk.matching.validation import held_out_error
from lipsdk.phrases import check_phrases
from lipsdk.profiles.profile import Profile, Report
from lipsdk.recognition import Recogniser
from lipsdk.takes import Take

# The second fit starts from the first, to take in the takes that were set aside.
_SECOND_FIT_SHARE = 0.5
_CLEARLY_WORSE = 1.25

_log = logging.getLogger(__name__)


class _Fit(NamedTuple):
    paddings: Paddings
    error_before: float | None = None
    error_after: float | None = None
    losses: tuple[float, ...] = ()


@dataclass(frozen=True)
class Enroller:
    recogniser: Recogniser
    engine: str = "auto"
    seed: int = 0
    progress: Progress | None = None

    def enroll(self, takes: Sequence[Take], *, own_phrases: bool) -> Profile:
        started_s = time.perf_counter()
        self.check_takes(takes, own_phrases=own_phrases)
        model, engine = self.recogniser.model, choose_engine(self.engine)
        if own_phrases:
            fit, matcher = self._fit_phrases(takes)
        else:
            (fit, takes), matcher = self._fit_transcripts(takes), None
        report = Report(
            clips=len(takes),
            video_s=sum(take.duration_s for take in takes),
            learn_s=time.perf_counter() - started_s,
            engine=engine,
            error_before=fit.error_before,
            error_after=fit.error_after,
            paddings_kept=not is_zero(fit.paddings),
            losses=fit.losses,
        )
        profile = Profile(model.content_hash, model.manifest.name, report, fit.paddings, (*takes,))
        return with_matcher(profile, matcher) if matcher else profile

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

    def check_takes(self, takes: Sequence[Take], *, own_phrases: bool) -> None:
        """Corrections are bounded anyway, so a full profile still accepts them."""
        enrolled = [take for take in takes if not take.correction]
        corrected = {take.text: take for take in takes if take.correction}
        texts = {take.text for take in enrolled}
        counted = [*enrolled, *(take for text, take in corrected.items() if text not in texts)]
        self.check([(take.text, take.source) for take in counted], own_phrases=own_phrases)

    def learner(self, task: Task) -> Learner:
        model, threads = self.recogniser.model, self.recogniser.threads
        engine = open_engine(model, task.objective, self.engine, threads)
        return Learner(engine, self.seed, self.progress)

    def _fit_phrases(self, takes: Sequence[Take]) -> tuple[_Fit, Matcher]:
        task, zero = PhraseTask(self.recogniser), self.recogniser.model.zero_paddings()
        matcher = screened(task.matcher(zero, takes), takes)
        trusted = [t for t, one in zip(takes, matcher.templates, strict=True) if not one.doubtful]
        # The first costs nothing more. The second keeps bad labels from calling for paddings.
        if not (task.needs_paddings(takes) and task.needs_paddings(trusted)):
            error = held_out_error(matcher, {n for n, take in enumerate(takes) if take.guessed})
            return _Fit(zero, error, error), matcher
        fit = self._fit(task, trusted)
        return fit, screened(task.matcher(fit.paddings, takes), takes)

    def _fit_transcripts(self, takes: Sequence[Take]) -> tuple[_Fit, list[Take]]:
        """Only a take that learning could not fit is doubted: before it, good ones read badly."""
        task = TranscriptTask(self.recogniser)
        fit = self._fit(task, takes)
        if doubtful := TranscriptChecker(self.recogniser, fit.paddings).outliers(takes):
            fit = self._fit(task, [take for take in takes if take not in doubtful])
        return fit, [take.flagged(doubtful=take in doubtful) for take in takes]

    def _fit(self, task: Task, takes: Sequence[Take]) -> _Fit:
        learner = self.learner(task)
        zero, schedule = self.recogniser.model.zero_paddings(), task.schedule(takes)
        learner.planned_steps = schedule.steps
        if not (spare := task.spare(takes)):
            paddings = learner.fit(zero, task.update(takes), schedule)
            return _Fit(paddings, losses=tuple(learner.losses))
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
            return _Fit(zero, before.error, before.error, tuple(learner.losses))
        paddings = learner.fit(paddings, task.update(takes), second)
        return _Fit(paddings, before.error, after.error, tuple(learner.losses))


def _is_worse(after: Score, before: Score) -> bool:
    """A few takes make a coarse error rate, so the loss has to agree, and clearly at a tie."""
    if after.error == before.error:
        return after.loss > _CLEARLY_WORSE * before.loss
    return after.error > before.error and after.loss > before.loss
