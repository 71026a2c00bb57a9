"""Risk differences and SMDs are unbiased, and their intervals hold the truth."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from shared_files import require

import nmakit as nk
from validation.measures import NETWORK, Scenario, meets, run

CASES = Path(__file__).parent / "results"
RUNS = 300


@pytest.mark.parametrize("effects", ["fixed", "random"])
def test_rare_events_give_the_mantel_haenszel_risk_difference(effects):
    frame = pd.read_csv(CASES / "rare_risk_difference.csv")
    fit = nk.fit(nk.read(frame), measure="RD", reference="P", effects=effects)
    # All arms are the same size, so that is the difference of the totals.
    total = frame.groupby("treatment")[["events", "n"]].sum()
    risk = total["events"] / total["n"]
    ours = fit.relative_effects().iloc[0]
    assert ours["median"] == pytest.approx(risk["X"] - risk["P"], rel=0.02)
    assert ours["sd"] == pytest.approx((risk * (1 - risk) / total["n"]).sum() ** 0.5, rel=0.1)


@pytest.mark.parametrize(
    "scenario",
    [
        Scenario("RD", 0.01, 30, 200),
        Scenario("RD", 0.005, 20, 400, ratio=3, control=(0.002, 0.015)),
        Scenario("RD", 0.012, 30, 200, designs=NETWORK, control=(0.002, 0.008)),
        Scenario("RD", 0.1, 10, 50, control=(0.05, 0.6)),
        Scenario("SMD", 2, 4, 50),
        Scenario("SMD", 2, 30, 6, designs=NETWORK),
    ],
    ids=str,
)
def test_simulated_trials_meet_the_targets(scenario):
    found = run(scenario, RUNS)
    assert meets(scenario, found, RUNS), found


@pytest.mark.parametrize(
    "scenario",
    [Scenario("RD", 0.01, 10, 300), Scenario("SMD", 2, 10, 20, designs=NETWORK, tau=0.3)],
    ids=str,
)
def test_mcmc_agrees(scenario):
    require(find_spec("nutpie"), "the mcmc extra")
    fit = nk.fit(scenario.draw(np.random.default_rng(0))[0], measure=scenario.measure)
    ours, sampled = fit.relative_effects(), fit.refit(method="mcmc", draws=4000).relative_effects()
    for name in ("median", "sd"):
        assert ((sampled[name] - ours[name]).abs() < 0.1 * ours["sd"]).all()
