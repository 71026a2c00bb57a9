"""Tables, sentences, figures and exports write the same thing in the same way."""

import re

import pandas as pd
import pytest
from matplotlib.text import Text

import nmakit as nk
from nmakit.text.flags import Flag, legend, marks
from nmakit.text.numbers import covariate_value, p_value


def figure_text(figure):
    return " ".join(text.get_text() for text in figure.findobj(Text))


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (435 / 13, "33.46"),
        (60.0, "60"),
        (0.1 + 0.2, "0.3"),
        (-0.0, "0"),
        (1 / 3000, "0.0003333"),
        (25561 / 13, "1966.2"),
        (1995.25, "1995.25"),
        (1234567.0, "1234567"),
        ("home", "home"),
    ],
)
def test_a_covariates_value_is_rounded_unless_it_could_have_been_typed(value, text):
    assert covariate_value(value) == text


@pytest.mark.parametrize(
    ("p", "text"), [(0.0312, "p = 0.031"), (1e-9, "p < 0.001"), (1.0, "p > 0.999")]
)
def test_p_is_never_rounded_to_certainty(p, text):
    assert p_value(p) == text


@pytest.mark.parametrize(
    ("name", "model", "title"),
    [
        ("bcg", {"covariates": "latitude", "reference": "Unvaccinated"}, "latitude"),
        ("malaria", {"covariates": "age", "reference": "Artesunate"}, "age"),
        ("smoking", {"baseline_risk": True, "reference": "No contact"}, "baseline[a-z ]*"),
    ],
)
def test_every_output_writes_the_centre_one_way(name, model, title, tmp_path):
    net = nk.example(name)
    fit = nk.fit(net.drop_missing("age") if name == "malaria" else net, **model)
    (path,) = nk.report(fit, tmp_path / "report.txt", better="lower")
    texts = [path.read_text("utf-8"), repr(fit), fit.league().orientation]
    texts += [figure_text(plot(fit)) for plot in (nk.plots.forest, nk.plots.league)]
    found = [re.findall(rf"({title}) = (\d+\.\d+)", " ".join(text.split())) for text in texts]
    assert all(found)
    (spelling,) = {each for own in found for each in own}
    assert spelling[1] == f"{next(iter(fit.centre.values())):.4g}"


def test_a_description_writes_a_covariates_mean_as_a_fit_writes_its_centre():
    assert " 33.46 " in repr(nk.example("bcg").describe())  # The 13 latitudes add up to 435.


@pytest.mark.parametrize("kind", [nk.DesignByTreatment(), nk.Jackson()])
@pytest.mark.parametrize("reference", ["Group counselling", "No contact", "Self-help"])
def test_a_design_has_one_label_whatever_the_reference(kind, reference):
    net = nk.example("smoking")
    designs, fit = net.describe().designs, nk.fit(net, reference=reference, inconsistency=kind)
    terms = fit.inconsistency()
    assert "Group counselling / Individual counselling / No contact" in set(designs["design"])
    assert len(terms.merge(designs, on="design", validate="many_to_one")) == len(terms)
    names = {f"omega[{t.design}: {t.treatment} vs {t.versus}]" for t in terms.itertuples()}
    assert names == set(fit.draws(2).filter(like="omega"))
    exported = " ".join(fit.to_jags().model.replace("#", "").split())
    assert all(design in exported for design in terms["design"])


def test_each_flag_has_a_mark_of_its_own_and_a_line_of_the_legend():
    flags = [flag for flag in Flag if flag]
    assert len(set(marks(*flags))) == len(legend(flags)) == len(flags)
    assert (marks(Flag.NONE), legend([Flag.NONE])) == ("", [])


def test_a_dagger_in_a_name_is_not_explained_as_a_flag():
    names = {"Self-help": "Self-help†", "No contact": "No contact§"}
    fit = nk.fit(nk.example("smoking").rename_treatments(names))
    for text in repr(fit), repr(fit.league()), figure_text(nk.plots.forest(fit)):
        assert not [line for line in legend(Flag) if line in " ".join(text.split())]


def test_every_mark_in_a_reports_tables_is_explained_below_it(tmp_path):
    studies = [
        {"P": (20, 100), "X": (10, 100)},
        {"P": (6, 100), "Y": (0, 100)},
        {"X": (6, 100), "Y": (0, 100)},
        {"P": (500, 1000), "Z": (1, 1000)},
    ]
    rows = [(k, name, *arm) for k, arms in enumerate(studies) for name, arm in arms.items()]
    net = nk.read(pd.DataFrame(rows, columns=["study", "treatment", "events", "n"]))
    asked = {"better": "lower", "baseline": 0.3, "threshold": 0.8, "skip": "figures"}
    asked["include"] = ["sensitivity", "leave-one-out", "contributions", "thresholds"]
    (path,) = nk.report(nk.fit(net, effects="fixed"), tmp_path / "report.html", **asked)
    pieces = " ".join(path.read_text("utf-8").split()).split("<table")[1:]
    assert sum("‡" in piece for piece in pieces) > 5
    for piece in pieces:
        cells, below = piece.split("</table>")
        assert all(f"{mark} " in below for mark in marks(*Flag) if mark in cells)
