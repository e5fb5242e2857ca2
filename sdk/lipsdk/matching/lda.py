"""A person's own measure of likeness between frames, by linear discriminant analysis.

A take and an augmented copy of it differ in light, pose and pace. Projecting the network's features
so that these differences shrink leaves the directions that tell mouth shapes apart. This needs no
labels, so a mislabelled take cannot spoil it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lipsdk.arrays import Doubles, Floats, Indices

_PRINCIPAL_WIDTH = 256
_PRINCIPAL_FRAMES = 2000
_WIDTH = 128
_RIDGE = 0.05
# Near 0.5 the kept directions vary equally, so the faint ones that part look-alikes count too.
_WHITENING_POWER = 0.45
_TINY = np.float32(1e-6)


class Copy(NamedTuple):
    """The features of an augmented copy of a take, and of the take itself."""

    features: Floats
    original: Floats
    frames: Indices
    """The original's frame that each of the copy's shows."""


@dataclass(frozen=True, eq=False)
class Metric:
    projections: tuple[Floats, ...]
    """One for each layer of the features."""
    centre: Floats | None = None
    """By default each utterance's own mean, which is mostly the day's face and light."""

    @property
    def widths(self) -> list[int]:
        """Of the layers of an embedding."""
        return [projection.shape[1] for projection in self.projections]

    def project(self, features: Floats) -> list[Floats]:
        """`[..., frame, feature]` to each layer's `[..., frame, width]`."""
        centred = features - (
            features.mean(-2, keepdims=True) if self.centre is None else self.centre
        )
        layers = split_layers(centred, [len(projection) for projection in self.projections])
        return [layer @ matrix for layer, matrix in zip(layers, self.projections, strict=True)]

    def embed(self, features: Floats) -> Floats:
        return join_layers(self.project(features))

    def appearance(self, features: Floats) -> Floats:
        """What removing the mean takes from the first layer, as a unit vector."""
        mean = features[:, : len(self.projections[0])].mean(0)
        return unit(mean - mean.mean())


def fit_metric(copies: Sequence[Copy], widths: Sequence[int], directions: int = _WIDTH) -> Metric:
    """`widths` are those of the layers that lie side by side in the features.

    Each keeps at most `directions`.
    """
    varied = np.concatenate([copy.features - copy.features.mean(0) for copy in copies])
    plain = np.concatenate([c.original[c.frames] - c.original.mean(0) for c in copies])
    layers = zip(split_layers(varied, widths), split_layers(plain, widths), strict=True)
    return Metric(tuple(_discriminants(*layer, min(directions, _WIDTH)) for layer in layers))


def split_layers(frames: Floats, widths: Sequence[int]) -> list[Floats]:
    return np.split(frames, np.cumsum(widths)[:-1], -1)


def join_layers(layers: Iterable[Floats]) -> Floats:
    """Unit vectors whose cosine is the mean of the layers' cosines."""
    units = [unit(layer) for layer in layers]
    joined: Floats = np.concatenate(units, -1) * np.float32(len(units) ** -0.5)
    return joined


def unit(vectors: Floats) -> Floats:
    units: Floats = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + _TINY)
    return units


def _discriminants(varied: Floats, plain: Floats, width: int) -> Floats:
    stride = 1 + 2 * len(varied) // _PRINCIPAL_FRAMES
    basis = _principal_basis(np.concatenate([varied[::stride], plain[::stride]]))
    varied, plain = varied @ basis, plain @ basis
    total = (2 * _covariance(varied) + _covariance(plain)) / 3
    ridge = (_RIDGE * np.trace(total) / len(total) + 1e-9) * np.eye(len(total))
    whitening = np.linalg.inv(np.linalg.cholesky(_covariance(varied - plain) / 2 + ridge)).T
    gains, axes = np.linalg.eigh(whitening.T @ total @ whitening)
    kept = axes[:, -width:] / np.maximum(gains[-width:], 0.1) ** _WHITENING_POWER
    projection: Floats = (basis @ whitening @ kept).astype(np.float32)
    return projection


def _covariance(frames: Floats) -> Doubles:
    covariance: Doubles = (frames.T @ frames).astype(np.float64) / len(frames)
    return covariance


def _principal_basis(frames: Floats) -> Floats:
    """Power iteration: a full decomposition would take longer than the rest of enrollment."""
    if (width := frames.shape[1]) <= _PRINCIPAL_WIDTH:
        return np.eye(width, dtype=np.float32)
    basis = np.random.default_rng(0).standard_normal((width, _PRINCIPAL_WIDTH), np.float32)
    for _ in range(2):
        basis = np.linalg.qr(frames.T @ (frames @ basis))[0]
    return basis
