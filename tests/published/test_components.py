"""Additive components, against netmeta's and against least squares by hand."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from netmeta.contrasts import pairwise_contrasts
from shared_files import shared

import nmakit as nk

FLAT = {"effect": nk.Normal(0, 1e4)}
FILE = "data/linde2016_pairwise.csv"


def test_linde2016_agrees_with_netmeta():
    stored = Path(__file__).parents[1] / "netmeta/components.json"
    theirs = json.loads(stored.read_text())["networks"][FILE]
    net = nk.read(pairwise_contrasts(shared(FILE)))
    fit = nk.fit(
        net, reference="Placebo", effects="fixed", components=True, inactive="Placebo", priors=FLAT
    )
    tables = {
        "components": fit.group_effects().set_index("component"),
        "treatments": fit.relative_effects().set_index("treatment"),
    }
    for kind, ours in tables.items():
        expected = pd.DataFrame(theirs[kind]).T.drop("Placebo", errors="ignore")
        assert set(ours.index) == set(expected.index)
        np.testing.assert_allclose(ours.loc[expected.index, ["mean", "sd"]], expected, atol=1e-6)
    goodness = fit.goodness_of_fit()
    assert goodness["residual_deviance"] - goodness["pD"] == pytest.approx(theirs["Q"], abs=1e-4)
    assert goodness["data_points"] - goodness["pD"] == pytest.approx(theirs["df"], abs=1e-4)


def apart(*comparisons):
    columns = ["treatment", "comparator", "diff", "se"]
    trials = pd.DataFrame(comparisons, columns=columns).reset_index(names="study")
    net = nk.read(trials, allow_disconnected=True)
    return nk.fit(net, reference="Placebo", effects="fixed", components=True, inactive="Placebo")


def test_components_connect_a_network_in_two_parts():
    # The second part gives C - B, and so C = B + (C - B).
    fit = apart(("A", "Placebo", 1, 0.03), ("B", "Placebo", 2, 0.04), ("A + C", "A + B", 0.5, 0.12))
    effects = fit.relative_effects().set_index("treatment")
    assert effects.loc["A + B", ["mean", "sd"]].tolist() == pytest.approx([3, 0.05], rel=1e-3)
    assert effects.loc["A + C", ["mean", "sd"]].tolist() == pytest.approx([3.5, 0.13], rel=1e-3)
    assert not effects["flag"].any()
    assert fit.ranks(better="higher").set_index("treatment")["prob_best"].idxmax() == "A + C"


def test_parts_that_components_do_not_connect_are_flagged():
    fit = apart(("A", "Placebo", 1, 0.1), ("A", "Placebo", 1.2, 0.1), ("A + C", "C", 0.9, 0.1))
    flags = fit.relative_effects().set_index("treatment")["flag"]
    assert flags.to_dict() == {"A": "", "A + C": "prior only", "C": "prior only"}
    assert fit.league().flag.loc["A + C", "C"] == ""
    assert fit.ranks(better="higher").set_index("treatment").loc["C", "flag"] == "prior only"
