"""docs/papers.md: both papers' tables and figures, from the bundled examples."""

import json
from functools import cache, partial
from pathlib import Path

import pandas as pd
import pytest
from consistency.least_squares import Oracle
from references import page

import nmakit as nk

TEXT = page.sections()
TABLES = [title for title, text in TEXT.items() if "| Ours |" in text]
FIGURES = {"Donegan Figures 1 to 4": 7, "Donegan Figure 5": 4, "Günhan Figures 1 to 6": 10}
DICS = "Günhan The DICs in the text"
run = cache(partial(page.run, draw=False))
run_with_figures = cache(page.run)


def after(title, name):
    """A variable of the page, at the end of that section."""
    return run()[title].names[name]


def compared(section):
    return [number for number in section.numbers if number.compared]


def test_no_table_is_missing():
    wanted = [f"Donegan Table {k}" for k in range(2, 8)]
    wanted += [f"Günhan Table {k}" for k in range(1, 6)]
    assert set(wanted) <= set(TABLES)


@pytest.mark.parametrize("title", TABLES)
def test_ours_is_what_the_code_gives(title):
    section = run()[title]
    assert section.numbers
    assert not section.unshown
    # A little over the rounding, for a value on the edge that another machine rounds the other way.
    stale = [
        number
        for number in section.numbers
        if abs(number.computed - float(number.shown)) > 1.1 * page.rounding(number.shown)
    ]
    assert stale == []


@pytest.mark.parametrize("title", TABLES)
def test_printed_numbers_agree_unless_marked(title):
    numbers = compared(run()[title])
    assert [number for number in numbers if number.agrees() == number.excepted] == []
    assert ("\n† " in TEXT[title]) == any(number.excepted for number in numbers)


@pytest.mark.parametrize(("title", "count"), FIGURES.items())
def test_figures_are_drawn(title, count):
    figures = run_with_figures()[title].figures
    assert len(figures) == count
    for figure in figures:
        assert any(axes.has_data() for axes in figure.axes)
        assert b"<svg" in nk.plots.render(figure, "svg")


def test_inla_reproduces_gunhans_tables_too(monkeypatch):
    monkeypatch.setattr(nk, "fit", partial(nk.fit, method="inla"))
    sections = page.run(draw=False)
    assert sections[DICS].names["stroke"]["Jackson"].model.method == "inla"
    for title in (f"Günhan Table {k}" for k in range(1, 6)):
        for number in compared(sections[title]):
            # INLA is known to be poorer in the tails of the stroke data, whose events are few.
            tail = title.endswith("4") and number.statistic != "median"
            assert number.excepted or number.agrees(widened=1.5 if tail else 1), number


def test_gunhans_dics_once_the_plug_in_is_allowed_for():
    plug_in = json.loads(Path(__file__).with_name("plug_in.json").read_text("utf-8"))
    numbers = [number for number in run()[DICS].numbers if number.excepted]
    assert len(numbers) == 8
    for number in numbers:
        (data,) = number.labels
        # The printed DICs are INLA's approximations, and the stroke data have few events.
        expected = pytest.approx(float(number.printed), abs=0.1 if data == "smoking" else 0.6)
        assert number.computed + plug_in[data][number.statistic] == expected, number


@pytest.mark.parametrize(("treatment", "design"), [("AR", "AB"), ("QU", "AC")])
def test_the_splits_that_rest_on_two_trials_have_their_closed_form(treatment, design):
    check = after("Donegan setup", "check")
    rows = check.fit.net.to_frame()
    arms = rows.assign(
        treatment=rows.treatment.map({"AS": "A", "AR": "B", "QU": "C"}),
        mean=rows["diff"].fillna(0),
        se=rows.se.where(rows["diff"].notna(), 0),
    )
    oracle = Oracle(arms, tuple(design), covariates=["age"])
    sides = {"direct": (design,), "indirect": ("",), "difference": (design, "")}
    for row in check.split_fit(treatment, "AS", on="both").split().itertuples():
        mean, sd = oracle.estimate(row.quantity, design[1], "A", *sides[row.evidence])
        expected = pytest.approx([mean, mean - 1.96 * sd, mean + 1.96 * sd], abs=0.001 * sd)
        assert [row.median, row.lower, row.upper] == expected


def test_the_checks_own_table_of_splits_is_table_3():
    table = after("Donegan Table 3", "table").sort_index()
    splits = after("Donegan setup", "check").splits
    assert len(splits) == 12
    for _, row in splits.iterrows():
        for side in ("direct", "indirect", "difference"):
            expected = table.loc[row.on, row.quantity, side, f"{row.treatment} vs {row.versus}"]
            found = [row[side + end] for end in ("", "_lower", "_upper")]
            assert found == pytest.approx(list(expected[["median", "lower", "upper"]]), abs=1e-6)
        assert row.p == pytest.approx(expected.p)


def test_the_choice_among_six_models():
    comparison = after("Donegan The choice of model", "comparison")
    assert len(comparison.table) == 6
    model = comparison.chosen.model
    assert (model.effects, model.interaction) == ("fixed", "common")


def test_unrelated_means_depend_on_the_order_and_say_so():
    check = after("Donegan setup", "check")
    swapped = check.fit.refit(order=["QU", "AR"], inconsistency=nk.UnrelatedMeans(on="slope"))
    assert swapped.goodness_of_fit()["DIC"] == pytest.approx(29.40, abs=0.01)
    assert check.models.query(
        "model == 'unrelated-means' and on == 'slope'"
    ).depends_on_order.item()
    assert check.verdict == "not detected"


def test_design_by_treatment_on_a_triangle_is_the_split_without_the_reference():
    models = after("Donegan setup", "check").models.set_index("on")
    design = models.query("model == 'design-by-treatment'").DIC
    split = models.query("treatment == 'QU' and versus == 'AR'").DIC
    assert len(design) == 3
    assert design.to_dict() == pytest.approx(split.to_dict(), abs=1e-6)


def test_the_marked_misfit_of_table_5_is_as_near_as_the_page_says():
    for number in run()["Donegan Table 5"].numbers:
        assert number.agrees() or number.computed == pytest.approx(float(number.printed), rel=0.001)


@cache
def as_bundled(number):
    net = nk.example(f"fabricated{number}").rename_treatments(after("Donegan setup", "SHORT"))
    return nk.check_consistency(net, **after("Donegan Table 5", "at_zero"))


@pytest.mark.parametrize("number", [1, 2, 3, 4])
def test_the_bundled_ages_give_the_same_estimates(number):
    def estimates(check):
        fits = [check.unrelated_means] if number > 2 else [check.unrelated_means, check.fit]
        tables = [after("Donegan Table 3", "splits")(check, "both")]
        tables += [after("Donegan Table 3", "pooled")(fit) for fit in fits]
        return pd.concat([table["median"] for table in tables]).tolist()

    moved = after("Donegan Table 5", "checks")[number]
    assert estimates(as_bundled(number)) == pytest.approx(estimates(moved), abs=1e-4)


@pytest.mark.parametrize(("number", "scenario"), [(1, "A"), (2, "B"), (3, "D"), (4, "C")])
def test_the_four_conclusions(number, scenario):
    for check in as_bundled(number), after("Donegan Table 5", "checks")[number]:
        assert check.verdict == ("inconsistent" if number > 2 else "not detected")
        assert list(check.scenarios.query("versus == 'AS'").scenario) == [scenario] * 2
        splits = check.models.query("model == 'node-split' and on == 'both'")
        assert (splits.delta_DIC < -3).all() == (number > 2)
