"""Precisions that differ by many powers of ten give the right answer, or a refusal by name."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from shared_files import shared

import nmakit as nk
from nmakit.engine.gaussian import structure

CASES = Path(__file__).parent / "results"
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def least_squares(pairs, names):
    """Each effect against P and its SE, in exact arithmetic, by Gauss-Jordan elimination."""
    size = len(names)
    matrix = [[Fraction(j == size + i) for j in range(2 * size + 1)] for i in range(size)]
    for row in pairs.itertuples():
        x = [(name == row.treatment) - (name == row.comparator) for name in names]
        for i, own in enumerate(matrix):
            for j, value in [*enumerate(x), (-1, Fraction(row.diff))]:
                own[j] += x[i] * value / Fraction(row.se) ** 2
    for i in range(size):
        matrix[i] = pivot = [value / matrix[i][i] for value in matrix[i]]
        matrix = [
            own if k == i else [a - own[i] * b for a, b in zip(own, pivot, strict=True)]
            for k, own in enumerate(matrix)
        ]
    return np.array([[own[-1], float(own[size + i]) ** 0.5] for i, own in enumerate(matrix)], float)


def pairs_with(seed, smallest):
    rng = np.random.default_rng(seed)
    ends = [*zip("ABCD", "PABC", strict=True), ("D", "P"), ("C", "A"), ("B", "P"), ("D", "C")]
    pairs = pd.DataFrame(ends, columns=["treatment", "comparator"])
    se = np.where(rng.random(len(ends)) < 0.4, smallest ** rng.uniform(0.3, 1, len(ends)), 0.2)
    truth = dict(zip("PABCD", rng.normal(size=5), strict=True))
    diff = rng.normal(pairs["treatment"].map(truth) - pairs["comparator"].map(truth), se)
    return pairs.assign(study=[f"S{k}" for k in pairs.index], diff=diff, se=se)


@pytest.mark.parametrize("smallest", [1e-3, 1e-6, 1e-9, 1e-12])
@pytest.mark.parametrize("seed", range(5))
def test_fixed_effects_equal_exact_least_squares(seed, smallest):
    pairs = pairs_with(seed, smallest)
    fit = nk.fit(nk.read(pairs), reference="P", effects="fixed")
    found, (mean, se) = fit.relative_effects(), least_squares(pairs, "ABCD").T
    np.testing.assert_allclose((found["mean"] - mean) / se, 0, atol=0.02)
    np.testing.assert_allclose(found["sd"], se, rtol=0.002)


def test_one_tiny_standard_error_decides_its_comparison():
    found = nk.fit(
        nk.read(CASES / "tiny_se.csv"), reference="P", effects="fixed"
    ).relative_effects()
    # With X fixed at -0.75, Y has two estimates of equal weight: -0.55 and -0.3.
    assert found["mean"].tolist() == pytest.approx([-0.75, -0.425], abs=1e-3)
    assert found["sd"].tolist() == pytest.approx([1e-9, 0.2 / 2**0.5], rel=1e-3)


def test_studies_in_different_units_keep_their_own_results():
    fit = nk.fit(nk.read(CASES / "mixed_units.csv"), reference="Untreated", effects="fixed")
    found = fit.relative_effects().set_index("treatment").loc[["Mulch", "Gypsum"]]
    assert found["mean"].tolist() == pytest.approx([11000, 5e-7], rel=1e-3)
    assert found["sd"].tolist() == pytest.approx([46.1, 1.118e-7], rel=1e-3)


@pytest.mark.parametrize("effects", ["fixed", "random"])
def test_a_precision_beyond_floating_point_is_refused_by_name(effects):
    pairs = pairs_with(0, 1.0).assign(se=[1e-17, *[0.2] * 7])
    with pytest.raises(nk.NmakitError, match="S0"):
        nk.fit(nk.read(pairs), reference="P", effects=effects)


@pytest.mark.parametrize("effects", ["fixed", "random"])
def test_huge_arms_can_be_checked(effects):
    keywords = {"reference": "P", "effects": effects}
    huge = nk.read(CASES / "huge_arms.csv")
    check = nk.check_consistency(huge, measure="OR", covariates=["x"], **keywords)
    ordered = nk.read(CASES / "huge_arms_ordered.csv", ordered=["c0", "c1", "c2"])
    for each in (check, nk.check_consistency(ordered, **keywords)):
        assert np.isfinite(each.models["DIC"]).all()
        assert each.conclusion


def test_a_network_with_standard_errors_typed_as_sds_can_be_checked():
    arms = nk.simulate(
        studies=75, treatments=12, outcome="continuous", patients=3000, seed=3
    ).to_frame()
    mistaken = arms["study"].factorize()[0] % 3 == 0
    arms["sd"] = arms["sd"].where(~mistaken, arms["sd"] / arms["n"] ** 0.5)
    arms[["mean", "sd"]] *= np.where(arms["study"].factorize()[0] % 7 == 0, 1e-3, 1)[:, None]
    for effects in ("fixed", "random"):
        check = nk.check_consistency(nk.read(arms), effects=effects)
        assert np.isfinite(check.splits[["direct", "indirect", "p"]].to_numpy(float)).all()
        assert np.isfinite(check.models["DIC"]).all()


def test_blocks_of_one_column_under_a_wide_prior_equal_the_dense_solution(monkeypatch):
    net = nk.read(shared("corpus/nmadb_501392.csv"))
    wide = nk.Priors(effect=nk.Normal(0, 100), inconsistency=nk.Normal(0, 100))
    model = {"inconsistency": nk.DesignByTreatment(), "priors": wide}
    blocked = nk.fit(net, **model)
    monkeypatch.setattr(structure, "_UNBLOCKED_COLUMNS", np.inf)
    dense = nk.fit(net, **model)
    assert (blocked.posterior.structure.width, dense.posterior.structure.width) == (1, 0)
    pd.testing.assert_frame_equal(blocked.inconsistency(), dense.inconsistency(), atol=1e-4)
