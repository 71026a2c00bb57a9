"""One idea has one name, and one meaning, in Python and on the command line."""

import inspect
import shlex
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from commands import nmakit, parameters, refusal, results, write_trials

import nmakit as nk
from nmakit.cli import program
from nmakit.model.inconsistency import KINDS
from nmakit.model.measures import MEASURES
from nmakit.settings.flags import FLAGS, INCONSISTENCY_ARGUMENTS
from nmakit.settings.report import ReportOptions


def names(group):
    return {flag.name for flag in FLAGS[group]}


def test_every_keyword_has_a_flag():
    reading = set(inspect.signature(nk.read).parameters) - {"source", "measure"}
    assert names("read") == reading
    assert names("model") - set(INCONSISTENCY_ARGUMENTS) == {f.name for f in fields(nk.Model)}
    assert names("report") == {f.name for f in fields(ReportOptions)} - {"output"}
    departures = {field.name for kind in KINDS.values() for field in fields(kind)}
    assert departures - {"a", "b"} | {"split", "split_rule", "split_tau"} == names("check") | set(
        INCONSISTENCY_ARGUMENTS
    )


def test_the_help_lists_the_real_choices_with_the_default_first():
    listed = {p.name: (p.metavar or "").split("|") for p in parameters("fit")}
    real = {
        "effects": ("random", "fixed"),
        "interaction": ("common", "exchangeable", "independent", "class"),
        "class_effects": ("exchangeable", "common", "independent"),
        "method": ("ep", "inla", "mcmc"),
        "measure": [measure.name for measure in MEASURES],
        "inconsistency": KINDS,
    }
    for name, choices in real.items():
        assert set(listed[f"model_{name}"]) == set(choices)
    for group, settings in FLAGS.items():
        for setting in settings:
            if isinstance(setting.default, str) and f"{group}_{setting.name}" in listed:
                assert listed[f"{group}_{setting.name}"][0] == setting.default


@pytest.mark.parametrize("command", program.commands)
def test_each_command_has_help_and_no_flag_twice(command):
    assert "Usage:" in nmakit(command, "--help").stdout
    flags = [flag for param in parameters(command) for flag in param.opts]
    assert len(flags) == len(set(flags))


@pytest.mark.parametrize(
    ("flags", "reading", "keywords"),
    [
        ("--effects fixed --measure rr", {}, {"effects": "fixed", "measure": "RR"}),
        (
            "--covariate age --centre age=50 --interaction independent",
            {},
            {"covariates": ["age"], "centre": {"age": 50}, "interaction": "independent"},
        ),
        (
            "--prior 'tau=uniform(0,5)' --prior 'effect=normal(0,1)' --method inla",
            {},
            {"priors": nk.Priors(tau=nk.Uniform(0, 5), effect=nk.Normal(0, 1)), "method": "inla"},
        ),
        (
            "--split A B --rule baseline --separate-tau --order D",
            {},
            {"inconsistency": nk.NodeSplit("A", "B", "both", "baseline", True), "order": ["D"]},
        ),
        ("--inconsistency jackson --designs rob", {}, {"inconsistency": nk.Jackson("rob")}),
        (
            "--inconsistency design-by-treatment --on slope --covariate age",
            {},
            {"inconsistency": nk.DesignByTreatment("slope"), "covariates": ["age"]},
        ),
        ("--inconsistency unrelated-means", {}, {"inconsistency": nk.UnrelatedMeans()}),
        ("--heterogeneity-by comparator", {}, {"heterogeneity_by": "comparator"}),
        (
            "--drop-study S1 --rename 'B=A + C' --components --keep-connected",
            {"drop_studies": ["S1"], "rename": {"B": "A + C"}},
            {"components": True},
        ),
    ],
)
def test_flags_give_the_fit_of_their_keywords(tmp_path, flags, reading, keywords):
    path = write_trials(tmp_path / "trials.csv")
    found = results("fit", path, "--reference", "A", *shlex.split(flags))
    fit = nk.fit(nk.read(path, **reading), reference="A", **keywords)
    expected = fit.relative_effects()
    table = pd.DataFrame(found["relative_effects"])
    assert list(table["treatment"]) == list(expected["treatment"])
    np.testing.assert_allclose(table[["median", "sd"]], expected[["median", "sd"]], rtol=1e-12)
    assert [row["prior"] for row in found["priors"]] == list(fit.priors()["prior"])


def test_an_examples_defaults_can_be_overridden_or_turned_off():
    assert results("fit", "example:bcg")["model"]["covariates"] == ["latitude"]
    found = results("fit", "example:bcg", "--covariate", "", "--better", "", "--measure", "RR")
    assert found["model"]["measure"] == "RR"
    assert not {"slopes", "ranks"} & set(found)


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--reference Nobody", 1, "Nobody"),
        ("--effects mixed", 1, "effects must be one of"),
        ("--prior tau", 2, "NAME=PRIOR"),
        ("--prior 'tau=gamma(1,1)'", 1, "is not a prior"),
        ("--at age=3", 1, "no covariate called 'age'"),
        ("--level 95", 1, "such as 0.95"),
        ("--level nan", 1, "such as 0.95"),
        ("--better up", 1, '"lower" or "higher"'),
        ("--include leage", 1, "Did you mean 'league'"),
        ("--inconsistency node-split", 2, "--split A B"),
        ("--on slope", 2, "needs --inconsistency"),
        ("--rule baseline", 2, "node-split"),
        ("--baseline 15", 1, "between 0 and 1"),
        ("--seed -1 --baseline 0.1 --method mcmc --chains 0", 1, "Error"),
        ("-o out.pdf", 1, ".html"),
    ],
)
def test_bad_flags_get_a_message(flags, status, message):
    assert message in refusal("fit", "example:smoking", *shlex.split(flags), status=status)


def test_bad_files_get_a_message(tmp_path):
    (tmp_path / "bad.csv").write_text("study,treatment,events,n\nS,A,12,10\nS,B,1,10\n")
    assert "Line 2" in refusal("fit", tmp_path / "bad.csv")
    assert "Cannot open" in refusal("check", tmp_path / "absent.csv")
    assert "smoking" in refusal("describe", "example:absent")


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["trials.xlsx"], 'nmakit fit "trials.xlsx"'),
        (["fit", "example:smoking", "--reference", "No", "contact"], "Put quotes round"),
        (["fit", "example:bcg", "--at", "latitude", "50"], "age=60"),
    ],
)
def test_slips_at_the_terminal_get_advice(words, advice):
    assert advice in refusal(*words, status=2)
