import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipsdk.adaptation.phrase_task import pairing_loss
from lipsdk.matching.dtw import Templates, Warping, alignments
from lipsdk.matching.lda import Copy, Metric, fit_metric, unit
from lipsdk.matching.wccn import Scatter

WARPINGS = Warping(), Warping(0.35, 10, 4.5)


def slow_distance(first, second, warping=WARPINGS[0]):
    down, across = warping.weights(len(first)), warping.weights(len(second))
    totals = np.full((len(first) + 1, len(second) + 1), np.inf)
    totals[0, 0] = 0
    for (i, j), cost in np.ndenumerate(1 - first @ second.T):
        totals[i + 1, j + 1] = min(
            totals[i, j] + (down[i] + across[j]) * cost,
            totals[i, j + 1] + down[i] * (cost + warping.stall_cost),
            totals[i + 1, j] + across[j] * (cost + warping.stall_cost),
        )
    return totals[-1, -1] / (down.sum() + across.sum())


@given(
    st.lists(st.integers(1, 12), min_size=2, max_size=6),
    st.integers(0, 999),
    st.sampled_from(WARPINGS),
)
def test_warping_matches_the_plain_recursion(lengths, seed, warping):
    rng = np.random.default_rng(seed)
    query, *templates = (unit(rng.standard_normal((n, 5), np.float32)) for n in lengths)
    expected = [slow_distance(query, template, warping) for template in templates]
    np.testing.assert_allclose(Templates(templates, warping).distances(query), expected, atol=2e-3)
    paths = alignments([query] * len(templates), templates, warping)
    for template, shares, distance in zip(templates, paths, expected, strict=True):
        rows, columns = shares.nonzero()
        stalls = np.diff(rows, prepend=-1) != np.diff(columns, prepend=-1)
        costs = 1 - (query[rows] * template[columns]).sum(1) + warping.stall_cost * stalls
        assert shares[rows, columns] @ costs == pytest.approx(distance, abs=2e-3)


def test_how_a_mouth_opens_counts_for_less_than_the_phrase():
    rng = np.random.default_rng(0)
    phrase, other = unit(rng.standard_normal((2, 30, 50), np.float32))
    opening, middle = phrase.copy(), phrase.copy()
    opening[:5], middle[14:19] = other[:5], other[14:19]
    near, far = Templates([opening, middle], WARPINGS[1]).distances(phrase)
    assert near < far / 3


def test_the_pairing_gradient_is_the_slope_of_its_loss():
    rng = np.random.default_rng(0)
    metric = Metric(tuple(rng.standard_normal((n, 3), np.float32) for n in (4, 5)))
    features, direction = rng.standard_normal((2, 6, 5, 9), np.float32)
    _, gradients = pairing_loss(features, metric)
    above, below = (pairing_loss(features + s * direction, metric)[0] for s in (3e-4, -3e-4))
    assert (above - below) / 6e-4 == pytest.approx((gradients * direction).sum(), rel=0.02)


def flickering(phrase, rng):
    """Two of each layer's directions are noise, and far larger than the rest."""
    return phrase + np.tile([5, 5, 0, 0, 0, 0], 2) * rng.standard_normal(phrase.shape, np.float32)


def test_the_metric_ignores_a_constant_offset_and_what_differs_between_copies():
    rng = np.random.default_rng(0)
    phrases = rng.standard_normal((12, 20, 12), np.float32)
    copies = [Copy(flickering(one, rng), flickering(one, rng), np.arange(20)) for one in phrases]
    metric = fit_metric(copies, [6, 6])
    new, same, other = (metric.embed(flickering(phrases[n], rng)) for n in (0, 0, 1))
    assert slow_distance(new, same) < 0.5 < slow_distance(new, other)
    np.testing.assert_allclose(metric.embed(phrases[0] + 3), metric.embed(phrases[0]), atol=1e-4)


def test_normalising_shrinks_what_differs_between_takes():
    rng = np.random.default_rng(0)
    phrases = rng.standard_normal((60, 20, 12), np.float32)
    pairs = [tuple(unit(0.3 * flickering(p, rng) + 0.7 * p) for _ in "ab") for p in phrases]
    scatter, new = Scatter.of(pairs[1:], [6, 6]), pairs[0]
    assert slow_distance(*map(scatter.normalise, new)) < 0.8 * slow_distance(*new)
