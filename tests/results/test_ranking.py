import numpy as np
import pandas as pd
import pytest
from networks import trials
from results.trials import FLAT, by_treatment, fixed
from scipy.special import ndtr
from shared_files import INPUTS

import nmakit as nk
from nmakit.results import ranking


def test_two_treatments_have_the_normal_probability():
    fit = fixed(("B", "A", 0.3, 0.4))
    higher, lower = (by_treatment(fit.ranks(better=way)) for way in ("higher", "lower"))
    assert higher.loc["B", "prob_best"] == pytest.approx(ndtr(0.75), abs=0.005)
    assert higher.loc["B", "sucra"] == pytest.approx(higher.loc["B", "prob_best"])
    assert lower.loc["A", "prob_best"] == higher.loc["B", "prob_best"]


@pytest.mark.parametrize("cells", [ranking._CELLS_AT_ONCE, 50_000])
def test_sucra_is_the_mean_chance_of_beating_another(cells, monkeypatch):
    monkeypatch.setattr(ranking, "_CELLS_AT_ONCE", cells)
    means, se = np.array([0, 0.2, -0.3, 0.6]), np.array([0, 0.3, 0.2, 0.7])
    fit = fixed(*((name, "A", m, s) for name, m, s in zip("BCD", means[1:], se[1:], strict=True)))
    beats = ndtr((means[:, None] - means) / (np.hypot(se[:, None], se) + 1e-12))
    table = fit.ranks(better="higher")
    np.testing.assert_allclose(table["sucra"], (beats.sum(axis=1) - 0.5) / 3, atol=0.004)
    probabilities = fit.rank_probabilities(better="higher")
    assert list(probabilities.columns) == [1, 2, 3, 4]
    np.testing.assert_allclose([probabilities.sum(axis=0), probabilities.sum(axis=1)], 1)


def test_rank_intervals():
    # B is above A with probability 0.9, and C is far above both.
    fit = fixed(("B", "A", 1.2816, 1), ("C", "A", 50, 1))
    ends = ["rank_lower", "rank_median", "rank_upper"]
    assert fit.ranks(better="higher")[ends].to_numpy().tolist() == [[2, 3, 3], [2, 2, 3], [1, 1, 1]]
    assert fit.ranks(better="higher", level=0.5)[ends].iloc[1].tolist() == [2, 2, 2]


def test_a_subset_is_ranked_among_itself():
    fit = fixed(("B", "A", 0.5, 0.3), ("C", "A", 0.1, 0.4), ("D", "A", 9, 1))
    table = fit.ranks(better="higher", treatments=["C", "B"])
    assert table["treatment"].tolist() == ["C", "B"]
    assert table["prob_best"][1] == pytest.approx(ndtr(0.4 / 0.5), abs=0.005)


def test_ranks_follow_the_covariate():
    ages = np.array([30, 40, 60, 70])
    table = pd.DataFrame({"study": ages, "age": ages, "diff": (ages - 50) / 10, "se": 0.1})
    net = nk.read(table.assign(treatment="B", comparator="A"))
    fit = nk.fit(net, reference="A", covariates=["age"], effects="fixed", priors=FLAT)
    best = [fit.ranks(better="higher", at={"age": age})["prob_best"][1] for age in (35, 50, 65)]
    assert best == pytest.approx([0, 0.5, 1], abs=0.005)


def test_a_class_shares_its_ranks():
    table = pd.DataFrame({"study": [1, 1, 2, 2], "treatment": ["P", "X", "P", "Y"], "se": 0.5})
    net = nk.read(table.assign(mean=[0, 0.5, 0, 0.5], kind=["none", "drug"] * 2))
    fit = nk.fit(net, effects="fixed", classes="kind", class_effects="common", priors=FLAT)
    p = ndtr(1)
    expected = [[1 - p, 0, p], [p / 2, 0.5, (1 - p) / 2], [p / 2, 0.5, (1 - p) / 2]]
    np.testing.assert_allclose(fit.rank_probabilities(better="higher"), expected, atol=0.005)
    within = fit.ranks(better="lower", treatments=["X", "Y"])
    assert within["prob_best"].tolist() == [0.5, 0.5]
    assert not within["flag"].any()


def test_neither_the_reference_nor_the_labels_change_ranks():
    arms, names = trials(3), dict(zip("ABCDE", "ZYXWV", strict=True))
    one = by_treatment(nk.fit(nk.read(arms), reference="A").ranks(better="lower"))
    other = nk.fit(nk.read(arms.replace({"treatment": names})), reference="X")
    other = by_treatment(other.ranks(better="lower"))
    pd.testing.assert_frame_equal(one.rename(names).sort_index(), other.sort_index(), atol=1e-4)


def test_numeric_codes_keep_their_order():
    table = nk.fit(nk.read(INPUTS / "27_numeric_codes.csv")).ranks(better="lower")
    assert table["treatment"].tolist() == [str(code) for code in range(1, 14)]
    assert by_treatment(table)["mean_rank"].idxmin() == "13"


@pytest.mark.parametrize("reference", ["Placebo", "DrugX"])
def test_a_treatment_without_events_is_flagged(reference):
    fit = nk.fit(nk.read(INPUTS / "17_treatment_never_has_events.csv"), reference=reference)
    flags = by_treatment(fit.ranks(better="lower"))["flag"]
    assert flags[flags != ""].to_dict() == {"DrugX": "one-sided"}
    assert fit.ranks(better="lower", treatments=["DrugX", "DrugA"])["flag"].all()


def test_bad_requests():
    fit = nk.fit(nk.example("smoking"))
    with pytest.raises(TypeError, match="better"):
        fit.ranks()
    with pytest.raises(nk.ModelError, match='"lower" or "higher"'):
        fit.ranks(better="big")
    with pytest.raises(nk.ModelError, match="at least two"):
        fit.ranks(better="lower", treatments="Self-help")
    with pytest.raises(nk.ModelError, match="Did you mean 'Self-help'"):
        fit.ranks(better="lower", treatments=["Selfhelp", "No contact"])
    with pytest.raises(nk.ModelError, match="drops consistency"):
        fit.refit(inconsistency=nk.UnrelatedMeans()).ranks(better="lower")


def test_ranks_share_their_draws_until_the_question_changes(monkeypatch):
    calls, count = [], ranking._count_starts
    monkeypatch.setattr(ranking, "_count_starts", lambda *a: calls.append(a) or count(*a))
    fit = nk.fit(nk.example("bcg"), reference="Unvaccinated", covariates="latitude")
    at = {"latitude": 50}
    table = fit.rank_probabilities("lower", at)
    table.iloc[:, :] = 0.5
    assert fit.ranks("higher", at)["prob_best"].tolist() == pytest.approx([1, 0], abs=0.01)
    assert len(calls) == 1
    at["latitude"] = -20
    assert fit.ranks("higher", at)["prob_best"][0] < 0.5
    for other in {"seed": 1}, {"n": 100}, {"treatments": ["Vaccinated", "Unvaccinated"]}:
        fit.ranks("higher", at, **other)
    assert len(calls) == 5
