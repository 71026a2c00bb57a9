"""A small, seeded part of validation/consistency_simulation.py."""

import pandas as pd
import pytest
from scipy.special import bdtrc

from validation import consistency_simulation as simulation


def plausible_at_five_percent(alarms):
    return bdtrc(alarms.sum() - 1, len(alarms), 0.05) > 0.02


def test_false_alarms():
    runs = pd.DataFrame(map(simulation.false_alarm, range(32)))
    assert plausible_at_five_percent(runs["either verdict"])
    assert not plausible_at_five_percent(runs["any raw p < 0.05 in splits"])
    assert 0 < runs["possible"].sum() < runs["any raw p < 0.05 in splits"].sum()


@pytest.mark.parametrize(("effects", "tau"), [("fixed", 0), ("random", 0.4)])
def test_the_global_test_is_calibrated(effects, tau):
    runs = pd.DataFrame(simulation.global_p((seed, effects, tau, 0.25)) for seed in range(100))
    assert plausible_at_five_percent(runs["p < 0.05"])
    assert runs["p < 0.05"].any()


@pytest.mark.parametrize("masked", [True, False])
def test_inconsistent_slopes_are_found(masked):
    runs = pd.DataFrame(simulation.detection((seed, masked, "random")) for seed in range(10))
    assert runs["slopes found"].mean() >= 0.95
