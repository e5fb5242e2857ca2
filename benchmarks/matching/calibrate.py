"""Fit the constants that decide "unknown" and confidence on the tuning clips, and save them.

Run this whenever the starter or the matcher changes. Each episode is tried with several numbers of
its phrases enrolled, so that the others stand for speech that was never enrolled.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_expit, log_softmax

import lipsdk
from benchmarks.matching.episodes import Episode, episodes, impostors, takes, visitors
from lipsdk.arrays import Doubles
from lipsdk.folders import asset
from lipsdk.matching.building import build_matcher
from lipsdk.matching.recipe import Cue, Cues, current_recipe

PHRASE_CUES: tuple[Cue, ...] = (
    *("constant", "nearest", "second", "log_frames", "log_phrases"),
    *("spread", "single", "new_day", "new_day_spread", "new_day_single"),
)
SPEAKER_CUES: tuple[Cue, ...] = (
    *("constant", "nearest", "second", "log_frames", "log_phrases"),
    *("spread", "single", "change"),
)
# How often each kind of speech is taken to come, beside the person's enrolled phrases.
PRIORS = {"enrolled": 1.0, "unenrolled": 0.5, "visitor": 0.5, "impostor": 0.5}


class Trial(NamedTuple):
    episode: str
    kind: str
    cues: Cues
    distances: Doubles
    truth: int | None


def main() -> None:
    reader = lipsdk.load()
    trials = [trial for episode in episodes(tuning=True) for trial in trials_of(reader, episode)]
    own = [trial for trial in trials if trial.kind in ("enrolled", "unenrolled")]
    anyones = [trial for trial in trials if trial.kind != "unenrolled"]
    recipe = msgspec.structs.replace(
        current_recipe(),
        temperature=temperature([trial for trial in trials if trial.kind == "enrolled"]),
        tests=(regression(own, PHRASE_CUES), regression(anyones, SPEAKER_CUES)),
    )
    saved = msgspec.json.format(msgspec.json.encode(recipe)) + b"\n"
    asset("matching-recipe.json").write_bytes(saved)
    print(saved.decode())


def trials_of(reader: lipsdk.Reader, episode: Episode) -> Iterator[Trial]:
    person = reader.with_profile(reader.enroll(episode.takes_to_enroll(), own_phrases=True))
    view, rng = person._view, np.random.default_rng(len(episode.speaker + episode.name))
    whole = view.matcher
    groups = {
        "enrolled": episode.tested,
        "visitor": visitors(episode, tuning=True)[::2],
        "impostor": impostors(episode, tuning=True)[::2],
    }
    said = [(k, t.text, view.features(t)) for k, clips in groups.items() for t in takes(clips)]
    for share in (1, 0.5, 0.5, 0.2, 0.1):
        count = max(round(share * len(whole.phrases)), 2)
        phrases = rng.choice(whole.phrases, count, replace=False).tolist()
        templates = [template for template in whole.templates if template.text in phrases]
        matcher = build_matcher(whole.recipe, whole.metric, templates, whole)
        for kind, text, features in said:
            distances = matcher.distances(features)
            cues = matcher.cues(features, distances)
            if kind == "enrolled" and text in phrases:
                yield Trial(episode.name, kind, cues, distances, matcher.phrases.index(text))
            else:
                kind = "unenrolled" if kind == "enrolled" else kind
                yield Trial(episode.name, kind, cues, distances, None)


def weights(trials: Sequence[Trial]) -> Doubles:
    """Every kind of episode counts the same, however many clips it has."""
    counts = Counter((trial.episode, trial.kind) for trial in trials)
    return np.array([PRIORS[t.kind] / counts[t.episode, t.kind] for t in trials])


def regression(trials: Sequence[Trial], cues: Sequence[Cue]) -> dict[Cue, float]:
    values = np.array([[trial.cues[cue] for cue in cues] for trial in trials])
    signs = np.array([1 if trial.kind == "enrolled" else -1 for trial in trials])
    shares = weights(trials)
    fit = minimize(lambda w: -shares @ log_expit(signs * (values @ w)), np.zeros(len(cues)))
    return dict(zip(cues, fit.x.round(2).tolist(), strict=True))


def temperature(trials: Sequence[Trial]) -> float:
    def loss(value: float) -> float:
        return -weights(trials) @ [log_softmax(-t.distances / value)[t.truth] for t in trials]

    return round(float(minimize_scalar(loss, bounds=(0.005, 0.1)).x), 4)


if __name__ == "__main__":
    main()
