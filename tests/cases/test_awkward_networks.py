"""Small awkward networks: a seeded part of the sweep, and the files that once strained memory."""

import tracemalloc
from pathlib import Path

import pytest
from scipy.special import expit

import nmakit as nk
from validation import awkward_sweep
from validation.awkward_networks import awkward

CASES = Path(__file__).parent / "results"
RUNAWAY_SITES = (360, 386)
COUNTS_OF_TWO = [
    case.seed
    for case in map(awkward, range(300))
    if case.model == "plain" and case.frame["treatment"].nunique() == 2 and "events" in case.frame
]


@pytest.mark.parametrize("seed", sorted({*range(26, 46), *COUNTS_OF_TWO[:12], *RUNAWAY_SITES}))
def test_every_output_is_sound_and_two_treatments_match_quadrature(seed):
    result = awkward_sweep.examine(seed)
    assert (result.faults, result.warnings) == ([], ())
    assert result.error is None or result.error < 0.05


@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("memory_baseline_risk", {"baseline_risk": True}),
        ("memory_grouped_tau", {"heterogeneity_by": "lev"}),
    ],
)
def test_a_few_rows_take_little_memory(name, keywords):
    tracemalloc.start()
    try:
        fit = nk.fit(nk.read(CASES / f"{name}.csv"), reference="P", measure="RR", **keywords)
        fit.relative_effects("all"), fit.goodness_of_fit(), fit.draws()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    # Python and the libraries take about 150 MB of the 300 that are allowed.
    assert peak < 150e6
    assert not fit.posterior.warnings


def test_baseline_risk_on_six_ordinary_studies_matches_jags():
    # Three million iterations of a separately written model: quantiles, SD and Monte Carlo error.
    jags = {
        "effect": ((-1.294, -0.485, 0.270), 0.402, 0.021),
        "tau": ((0.013, 0.277, 1.161), 0.311, 0.019),
        "baseline_slope": ((-0.803, 1.090, 6.497), 2.085, 0.046),
        "baseline_mean": ((-1.675, -1.167, -0.673), 0.245, 0.028),
        "baseline_sd": ((0.090, 0.417, 1.191), 0.286, 0.037),
    }
    net, centre = nk.read(CASES / "baseline_risk_doubt.csv"), {"baseline": expit(-1.2)}
    fit = nk.fit(net, reference="T1", baseline_risk=True, centre=centre)
    found = dict(fit.hyperparameters().iterrows()) | {"effect": fit.relative_effects().iloc[0]}
    assert not [note for note in fit.notes if note.warning]
    for name, (quantiles, sd, error) in jags.items():
        own = found[name][["lower", "median", "upper"]].tolist()
        assert own == pytest.approx(quantiles, abs=(0.05 + 2 * error) * sd), name
