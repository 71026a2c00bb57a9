"""A seeded part of validation/consistency_simulation.py."""

import pandas as pd
import pytest
from scipy.stats import binomtest

from validation import consistency_simulation as simulation


def bounds(alarms):
    """The exact one-sided 95% lower and upper confidence bounds on the rate."""
    return binomtest(int(alarms.sum()), len(alarms)).proportion_ci(0.9)


def test_false_alarms_are_under_five_percent():
    # The bound passes up to 12 alarms in 400. A true rate of 5% would fail 96 times in 100.
    runs = pd.DataFrame(map(simulation.false_alarm, range(400)))
    assert bounds(runs["either verdict"]).high < 0.05
    assert bounds(runs["any raw p < 0.05 in splits"]).low > 0.25
    assert 0 < runs["possible"].sum() < runs["any raw p < 0.05 in splits"].sum()


@pytest.mark.parametrize(("effects", "tau"), [("fixed", 0), ("random", 0.4)])
def test_the_global_test_is_calibrated(effects, tau):
    # A test at its nominal 5% cannot be shown to be under 5%, so this shows it to be near.
    runs = pd.DataFrame(simulation.global_p((seed, effects, tau, 0.25)) for seed in range(1000))
    low, high = bounds(runs["p < 0.05"].dropna())
    assert 0.025 < low < high < 0.075


@pytest.mark.parametrize("masked", [True, False])
def test_inconsistent_slopes_are_found(masked):
    runs = pd.DataFrame(simulation.detection((seed, masked, "random")) for seed in range(10))
    assert runs["slopes found"].mean() >= 0.95
