"""A person's own measure of likeness between frames.

Two takes of one phrase differ in light, pose and effort. Projecting the network's features so that
these differences shrink leaves the directions that tell the phrases apart.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lipsdk.arrays import Floats
from lipsdk.matching.dtw import alignments

_PRINCIPAL_WIDTH = 256
_WIDTH = 96
_RIDGE = 0.05
_EVENING_POWER = 0.2
_COARSE_WIDTH = 24

Pairs = Sequence[tuple[int, int]]


@dataclass(frozen=True, eq=False)
class Metric:
    centre: Floats
    projection: Floats

    def project(self, features: Floats) -> Floats:
        return (features - self.centre) @ self.projection

    def embed(self, features: Floats) -> Floats:
        return unit(self.project(features))


def fit_metric(sequences: Sequence[Floats], kinds_of_pair: Sequence[Pairs]) -> Metric:
    """Each pair indexes two sequences that say the same. Every kind of pair counts equally."""
    frames = np.concatenate(sequences)
    centre = frames.mean(0)
    frames -= centre
    basis = _principal_basis(frames[:: 1 + len(frames) // 2000])
    frames = frames @ basis
    reduced = np.split(frames, np.cumsum([len(sequence) for sequence in sequences])[:-1])
    total = (frames.T @ frames).astype(np.float64) / len(frames)
    ridge = (_RIDGE * np.trace(total) / len(total) + 1e-9) * np.eye(len(total))
    spreads, axes = np.linalg.eigh(total + ridge)
    rough = (axes / spreads**0.25).astype(np.float32)
    guides = [unit(sequence @ rough) for sequence in reduced]
    nuisance = ridge + sum(_scatter(reduced, guides, pairs) for pairs in kinds_of_pair if pairs)
    whitening = np.linalg.inv(np.linalg.cholesky(nuisance)).T
    gains, axes = np.linalg.eigh(whitening.T @ total @ whitening)
    evened = axes[:, -_WIDTH:] / np.maximum(gains[-_WIDTH:], 0.1) ** _EVENING_POWER
    return Metric(centre, (basis @ whitening @ evened).astype(np.float32))


def coarse(embedded: Floats) -> Floats:
    """Only the strongest directions. The weak ones part even two takes of the same phrase."""
    return unit(embedded[:, -_COARSE_WIDTH:])


def _principal_basis(frames: Floats) -> Floats:
    """Power iteration: a full decomposition would take longer than the rest of enrollment."""
    width = min(_PRINCIPAL_WIDTH, frames.shape[1])
    basis = np.random.default_rng(0).standard_normal((frames.shape[1], width), np.float32)
    for _ in range(2):
        basis = np.linalg.qr(frames.T @ (frames @ basis))[0]
    return basis


def _scatter(sequences: Sequence[Floats], guides: Sequence[Floats], pairs: Pairs) -> Floats:
    """The covariance of what differs between the pairs' aligned frames."""
    shares = alignments([guides[a] for a, _ in pairs], [guides[b] for _, b in pairs])
    differences = []
    for (first, second), aligned in zip(pairs, shares, strict=True):
        rows, columns = aligned.nonzero()
        differences.append(sequences[first][rows] - sequences[second][columns])
    stacked = np.concatenate(differences)
    scatter: Floats = stacked.T @ stacked / (2 * len(stacked))
    return scatter


def unit(vectors: Floats) -> Floats:
    units: Floats = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + np.float32(1e-6))
    return units
