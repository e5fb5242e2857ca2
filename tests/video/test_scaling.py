import numpy as np

from lipsdk.video.pictures import Picture
from lipsdk.video.scaling import SteadySize


def test_later_pictures_are_fitted_into_the_first_without_stretching():
    steady = SteadySize()
    first, half, upright = (
        Picture.of(np.full(shape, 200, np.uint8)) for shape in [(40, 80), (20, 40), (80, 40)]
    )
    assert steady(first) is first
    assert np.array_equal(steady(half).rgb(), first.rgb())
    assert np.array_equal(
        steady(upright).grey(), np.pad(np.full((40, 20), 200), [(0, 0), (30, 30)])
    )
