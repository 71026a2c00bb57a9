"""Values that differ only by rounding are one value."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nmakit as nk

FILE = Path(__file__).parent / "results" / "nearly_constant_covariate.csv"
MODEL = {"reference": "P", "covariates": ["a"], "effects": "fixed"}


def test_a_covariate_that_is_constant_but_for_rounding_has_no_slope():
    with pytest.raises(nk.ModelError, match=r"a is 0\.3 in every study"):
        nk.fit(nk.read(FILE), **MODEL)


def test_a_small_spread_about_a_large_value_is_real():
    frame, steps = pd.read_csv(FILE), np.arange(5.0).repeat(2)
    near, far = (nk.fit(nk.read(frame.assign(a=a)), **MODEL).slopes() for a in (steps, steps + 1e9))
    assert far["median"][0] == pytest.approx(near["median"][0], rel=1e-5)


def test_rounding_between_the_arms_of_a_study_is_no_variation():
    frame, steps = pd.read_csv(FILE), np.arange(1, 6).repeat(2) / 10
    rounded = np.nextafter(steps, steps + np.tile([0, 1], 5))
    exact, ours = (nk.fit(nk.read(frame.assign(a=a)), **MODEL).slopes() for a in (steps, rounded))
    assert ours["median"][0] == pytest.approx(exact["median"][0])
