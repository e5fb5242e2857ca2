import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipsdk import Take
from lipsdk.adaptation.bucketing import BucketSampler
from lipsdk.crops.augmentation import vary
from lipsdk.crops.rendering import render, resample
from lipsdk.manifest import CropRecipe

RECIPE = CropRecipe(16, 8)


def brightening(fps, seconds=2):
    times_s = np.arange(round(fps * seconds)) / fps
    pixels = np.broadcast_to((100 * times_s)[:, None, None], (len(times_s), 12, 20))
    return Take(times_s, pixels.round().astype(np.uint8), None)


@given(
    st.lists(st.floats(0.001, 1), min_size=1, max_size=20),
    st.lists(st.floats(-1, 21), min_size=1, max_size=20),
)
def test_resampling_is_linear_interpolation_by_time(gaps_s, wanted_s):
    times_s = np.cumsum(gaps_s)
    values = np.random.default_rng(0).random((len(times_s), 2), np.float32)
    expected = np.stack([np.interp(wanted_s, times_s, column) for column in values.T], 1)
    np.testing.assert_allclose(resample(values, times_s, np.array(wanted_s)), expected, atol=1e-5)


@pytest.mark.parametrize("fps", [10, 15, 24, 25, 30, 60])
def test_any_frame_rate_becomes_the_models(fps):
    crops = render(brightening(fps), RECIPE)
    assert crops.shape == (50, 8, 16)
    np.testing.assert_allclose(255 * crops[:, 0, 0], 4 * np.arange(50), atol=7)


def test_a_recipe_may_stretch_every_take_to_one_length():
    crops = render(brightening(15), CropRecipe(16, 8, frames=12))
    np.testing.assert_allclose(255 * crops[:, 0, 0], np.linspace(0, 193, 12), atol=1)


def test_variation_follows_its_seed_and_leaves_the_take_alone():
    take = brightening(25)
    before = take.pixels.copy()
    first, again, other = (vary(take, RECIPE, 31, np.random.default_rng(s)) for s in (1, 1, 2))
    assert (first.shape, first.dtype) == ((31, 8, 16), np.float32)
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)
    assert np.array_equal(take.pixels, before)


@given(st.lists(st.floats(0.1, 10), min_size=1, max_size=30), st.integers(0, 99))
def test_a_batch_holds_takes_of_similar_length(durations_s, seed):
    chosen, duration_s = BucketSampler(durations_s, RECIPE).draw(6, np.random.default_rng(seed))
    assert len(chosen) == 6
    assert all(1 / 1.31 < durations_s[index] / duration_s < 1.31 for index in chosen)
