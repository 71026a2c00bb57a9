import pickle

import numpy as np
import pytest
from results.trials import fixed
from shared_files import INPUTS

import nmakit as nk


def test_cells_are_the_row_against_the_column():
    league = fixed(("B", "A", np.log(2), 0.1), ("C", "A", 0, 0.2), measure="OR").league()
    assert league.median.loc["B", "A"] == pytest.approx(np.log(2))
    assert league.lower.loc["A", "B"] == pytest.approx(-np.log(2) - 0.196, abs=1e-4)
    assert league.table().loc["B", "A"] == "2.00 (1.64, 2.43)"
    assert league.table().loc["A", "B"] == "0.50 (0.41, 0.61)"
    assert league.table().loc["A", "A"] == ""
    assert "odds ratio of the row's treatment against the column's" in league.orientation


def test_order_level_and_covariates():
    fit = nk.fit(nk.example("bcg"), reference="Unvaccinated", covariates=["latitude"])
    at = {"latitude": 50}
    league = fit.league(at=at, level=0.8, treatments=["Vaccinated", "Unvaccinated"])
    assert league.treatments == ("Vaccinated", "Unvaccinated")
    assert league.upper.iloc[0, 1] == pytest.approx(fit.relative_effects(at=at, level=0.8).upper[0])
    assert "latitude = 50" in league.orientation
    assert "80%" in league.orientation


def test_flags_are_in_the_cells():
    table = nk.fit(nk.read(INPUTS / "17_treatment_never_has_events.csv")).league().table()
    assert table.loc["DrugX", "DrugA"].endswith("[one-sided]")
    assert table.loc["DrugA", "DrugX"].endswith("[one-sided]")
    assert "[" not in table.loc["DrugA", "Placebo"]


def test_names_stay_text_and_the_value_pickles():
    league = pickle.loads(pickle.dumps(fixed(("<b>", "A", 1, 0.1)).league()))
    assert "<b>" in repr(league)
    assert "&lt;b&gt;" in league._repr_html_()
    assert "<b>" not in league._repr_html_()
