"""A change is judged by its size. With a fixed effect, every estimate here has a closed form."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nmakit as nk

Z = 1.959964


def network(*trials, measure="OR", unit=1.0):
    """Each trial is a treatment against P: its name, its effect and the standard error."""
    rows = [
        (f"S{k}", treatment, "P", effect * unit, se * unit)
        for k, (treatment, effect, se) in enumerate(trials, 1)
    ]
    table = pd.DataFrame(rows, columns=["study", "treat1", "treat2", "TE", "seTE"])
    return nk.read(table, measure=measure)


def fitted(*trials, **keywords):
    return nk.fit(network(*trials, **keywords), reference="P", effects="fixed")


def without(result, study):
    return result.changes[result.changes.analysis == f"Without {study}"]


def moving(se):
    """The odds ratio is 2.7, and 4.7 without the last of four equal trials."""
    return *[("A", np.log(4.7), se)] * 3, ("A", 4 * np.log(2.7) - 3 * np.log(4.7), se)


@pytest.mark.parametrize(("se", "verdict"), [(0.4, "higher"), (2.6, "unclear")])
def test_a_large_move_is_reported_though_it_crosses_nothing(se, verdict):
    result = fitted(*moving(se)).sensitivity()
    (change,) = without(result, "S4").itertuples()
    assert (change.what, change.before, change.after) == ("moved", verdict, verdict)
    assert np.exp([change.main_median, change.other_median]) == pytest.approx([2.7, 4.7], rel=0.04)
    assert result.analyses.set_index("analysis").changes["Without S4"] == 1
    assert result.table.set_index("analysis").changed["Without S4"]


def test_the_before_and_after_are_shown(monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    result = fitted(*moving(0.4)).sensitivity()
    assert "from 2.70 (1.82, 3.99) to 4.70 (2.99, 7.38)" in without(result, "S4").text.item()
    studies = result.changes.query("kind == 'study'").analysis
    assert list(studies) == [f"Without S{k}" for k in (4, 1, 2, 3)]
    assert f'largest change is in "{result.changes.analysis[0]}"' in result.conclusion
    row = next(line for line in repr(result).splitlines() if line.endswith("moves"))
    assert row.split()[:5] == ["Without", "S4", "A", "vs", "P"]
    assert row.index("2.70 (") < row.index("4.70 (")


@pytest.mark.parametrize("measure", ["OR", "MD"])
def test_a_trivial_crossing_is_not_reported(measure):
    fit = fitted(*[("A", np.log(1.01) + Z * 0.2, 0.2 * 10**0.5)] * 10, measure=measure)
    result = fit.sensitivity()
    rows = result.table.set_index("analysis").loc[["Main analysis", "Without S1"]]
    assert list(np.exp(rows.lower)) == pytest.approx([1.01, 0.99], abs=0.002)
    assert list(rows.verdict) == ["higher", "unclear"]
    assert not rows.changed.any()
    assert without(result, "S1").empty
    assert not fit.leave_one_out().changed.any()


def test_a_limit_that_crosses_by_much_is_reported_though_the_median_stays():
    result = fitted(("A", 0.5, 0.25), ("A", 0.5, 0.3)).sensitivity()
    (change,) = without(result, "S1").itertuples()
    assert (change.what, change.before, change.after) == ("crossed", "higher", "unclear")


def test_a_much_wider_interval_is_reported():
    result = fitted(("A", 0, 0.1), ("A", 0, 0.3)).sensitivity()
    assert list(without(result, "S1").what) == ["wider"]
    assert without(result, "S2").empty


@pytest.mark.parametrize("unit", [1e-5, 1e4])
def test_units_change_nothing(unit):
    one, other = (fitted(*moving(1), measure="MD", unit=u).sensitivity() for u in (1, unit))
    assert list(without(other, "S4").what) == ["moved"]
    assert list(other.changes["size"]) == pytest.approx(list(one.changes["size"]), rel=0.01)


def test_a_precise_ratio_that_moves_by_little_is_not_reported():
    """Without S4 the estimate moves by 0.75 SD, which is 1.5%."""
    trials = *[("A", -0.3, 0.04)] * 3, ("A", -0.24, 0.04)
    assert without(fitted(*trials).sensitivity(), "S4").empty
    assert len(without(fitted(*trials, measure="MD").sensitivity(), "S4")) == 1


def rivals(last):
    return fitted(*[("A", -1, 0.4)] * 4, *[("B", -1.01, 0.4)] * 3, ("B", last, 0.4))


def test_a_near_tie_for_best_is_no_change():
    result = rivals(-0.9).sensitivity("lower")
    assert list(result.analyses.best.iloc[[0, -1]]) == ["A", "B"]
    assert "best" not in set(result.changes.quantity)
    assert "B comes first, but the data hardly tell it from A" in result.conclusion


def test_a_clear_best_that_is_overtaken_is_a_change():
    change = without(rivals(1).sensitivity("lower"), "S8").query("quantity == 'best'").iloc[0]
    assert (change.before, change.after) == ("A", "B")
    assert [change.main_median, change.other_median] == pytest.approx([0.4925, -0.01], abs=0.005)


def test_a_number_that_rests_on_the_prior_is_never_reported():
    rows = [("S1", "P", 5, 50), ("S1", "A", 0, 50), ("S2", "P", 6, 50), ("S2", "A", 0, 50)]
    rows += [("S3", "P", 9, 50), ("S3", "B", 7, 50), ("S4", "P", 6, 50), ("S4", "B", 0, 50)]
    net = nk.read(pd.DataFrame(rows, columns=["study", "treatment", "events", "n"]))
    result = nk.fit(net, reference="P", effects="fixed").sensitivity()
    assert result.table.query("treatment == 'A'")["median"].min() < -20
    assert "A" not in set(result.changes.treatment)
    (change,) = without(result, "S3").itertuples()
    assert change.what == "not estimable" and np.isnan(change.other_median)
    assert np.isnan(change.other_lower)
    assert change.text.endswith(f"to below {np.exp(change.other_upper):.2f}.")


def test_leaving_out_marks_the_same_changes():
    table = fitted(*moving(2.6)).leave_one_out(exponentiate=True)
    assert list(table.study[table.changed]) == ["S4"]


def test_a_choice_of_model_says_whether_it_matters():
    alike = nk.compare_models(network(*[("A", 0.5, 0.2)] * 8), reference="P")
    assert "No model with a similar DIC changes an estimate materially" in alike.conclusion
    two = nk.compare_models(network(("A", 0.4, 0.1), ("A", 0.6, 0.1)), reference="P")
    assert two.chosen.model.effects == "fixed"
    assert "choice matters: the odds ratio for A vs P is 1.65 (1.44, 1.89), but" in two.conclusion


def test_a_simpler_model_that_just_misses_is_named():
    """Two trials with z = 1.65 each way give the fixed effect a DIC of 2 z^2 + 2."""
    comparison = nk.compare_models(network(("A", -0.165, 0.1), ("A", 0.165, 0.1)), reference="P")
    assert 3 < comparison.table.delta_DIC[0] < 4
    assert "The choice is close: the simpler fixed-effect model" in comparison.conclusion


def test_a_treatment_without_events_is_never_the_best():
    net = nk.read(Path(__file__).parent / "results/no_events_ranked_best.csv")
    fit = nk.fit(net, reference="P", effects="fixed")
    result = fit.sensitivity("lower")
    assert result.analyses.best[0] == "X"
    assert "Y" not in {*result.analyses.best, *result.changes.treatment}
    assert set(fit.thresholds("lower").best) == {"X"}
