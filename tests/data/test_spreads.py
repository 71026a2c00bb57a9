"""The warning of an SD and an SE confused fires on that slip, and not on another scale."""

import numpy as np
import pytest
from data.checks import notes, warnings
from data.writers import random_arms

import nmakit as nk


def trials(seed):
    """Pain scores, in trials of 40 to 200 patients an arm whose SDs differ as real ones do."""
    rng = np.random.default_rng(seed)
    arms = random_arms(seed, 12, ["Placebo", "Velotan", "Miradex"])
    sd = 20 * rng.lognormal(0, 0.2, 13)[arms["id"]] * rng.lognormal(0, 0.05, len(arms))
    n, mean = rng.integers(40, 200, len(arms)), rng.normal(45, 5, len(arms))
    return arms[["study", "treatment"]].assign(mean=mean, sd=sd, n=n)


@pytest.mark.parametrize("seed", range(10))
def test_a_slip_in_one_trial_is_named(seed):
    table = trials(seed)
    own, se = table["study"] == "Trial 3", table["sd"] / np.sqrt(table["n"])
    assert "Trial 3 is" in notes(nk.read(table.assign(sd=table["sd"].mask(own, se))), "se-as-sd")
    swapped = table.assign(se=se.mask(own, table["sd"])).drop(columns="sd")
    assert "Trial 3 is" in notes(nk.read(swapped), "sd-as-se")


@pytest.mark.parametrize("seed", range(10))
def test_a_slip_is_named_among_changes_near_zero_and_in_one_arm(seed):
    """The size of a mean change says little about its scale."""
    table = trials(seed)
    own, se = table["study"] == "Trial 3", table["sd"] / np.sqrt(table["n"])
    table["mean"] -= 48
    for wrong in (own, table.index == own.argmax()):
        slipped = table.assign(sd=table["sd"].mask(wrong, se))
        assert "Trial 3 is" in notes(nk.read(slipped), "se-as-sd")


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("factor", [1, 0.1, 10])
def test_a_trial_on_another_scale_is_no_slip(seed, factor):
    table = trials(seed)
    table.loc[table["study"] == "Trial 3", ["mean", "sd"]] *= factor
    assert not warnings(nk.read(table))
