import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipsdk.adaptation.phrase_task import pairing_loss
from lipsdk.matching.dtw import Templates, alignments
from lipsdk.matching.lda import Metric, fit_metric, unit

STALL = 0.2


def slow_distance(first, second):
    totals = np.full((len(first) + 1, len(second) + 1), np.inf)
    totals[0, 0] = 0
    for (i, j), cost in np.ndenumerate(1 - first @ second.T):
        stalled = min(totals[i, j + 1], totals[i + 1, j]) + cost + STALL
        totals[i + 1, j + 1] = min(totals[i, j] + 2 * cost, stalled)
    return totals[-1, -1] / (len(first) + len(second))


@given(st.lists(st.integers(1, 12), min_size=2, max_size=6), st.integers(0, 999))
def test_warping_matches_the_plain_recursion(lengths, seed):
    rng = np.random.default_rng(seed)
    query, *templates = (unit(rng.standard_normal((n, 5), np.float32)) for n in lengths)
    expected = [slow_distance(query, template) for template in templates]
    np.testing.assert_allclose(Templates(templates).distances(query), expected, atol=1e-3)
    paths = alignments([query] * len(templates), templates)
    for template, shares, distance in zip(templates, paths, expected, strict=True):
        shares = shares[:, : len(template)]
        stalls = np.isclose(shares, 1 / (len(query) + len(template)))
        along = (shares * (1 - query @ template.T + STALL * stalls)).sum()
        assert along == pytest.approx(distance, abs=1e-3)


def test_the_pairing_gradient_is_the_slope_of_its_loss():
    rng = np.random.default_rng(0)
    metric = Metric(rng.standard_normal(9, np.float32), rng.standard_normal((9, 4), np.float32))
    features, direction = rng.standard_normal((2, 6, 5, 9), np.float32)
    _, gradients = pairing_loss(features, metric)
    above, below = (pairing_loss(features + s * direction, metric)[0] for s in (3e-4, -3e-4))
    assert (above - below) / 6e-4 == pytest.approx((gradients * direction).sum(), rel=0.02)


def test_the_metric_ignores_what_differs_between_takes_of_one_phrase():
    rng = np.random.default_rng(0)
    phrases = rng.standard_normal((12, 20, 10), np.float32)

    def take(phrase):
        return np.hstack([phrase, np.tile(5 * rng.standard_normal(2, np.float32), (20, 1))])

    takes = [take(phrase) for phrase in phrases for _ in range(2)]
    metric = fit_metric(takes, [[(2 * n, 2 * n + 1) for n in range(12)]])
    new = take(phrases[0])
    assert slow_distance(metric.embed(new), metric.embed(takes[0])) < 0.1
    assert slow_distance(metric.embed(new), metric.embed(takes[2])) > 0.5
