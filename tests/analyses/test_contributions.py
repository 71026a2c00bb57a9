import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from netmeta.contrasts import pairwise_contrasts
from shared_files import shared

import nmakit as nk
from nmakit.analyses.contributions import flows

NETMETA = json.loads((Path(__file__).parents[1] / "netmeta/contributions.json").read_text())
FLAT = nk.Priors(effect=nk.Normal(0, 1e5), slope=nk.Normal(0, 1e5))


def gap_to_netmeta(name, matrix, **options):
    record = NETMETA["networks"][name]
    fit = nk.fit(nk.read(pairwise_contrasts(shared(name))), effects="fixed", priors=FLAT)
    ours = {
        (frozenset(row[1:3]), frozenset((row.direct_treatment, row.direct_versus))): row.share
        for row in fit.contributions("comparison", versus="all", **options).itertuples()
    }
    found = [[ours[frozenset(r), frozenset(c)] for c in record["columns"]] for r in record["rows"]]
    return np.abs(np.array(found) - record[matrix]).max()


@pytest.mark.parametrize("name", NETMETA["networks"])
def test_comparisons_agree_with_netmeta(name):
    assert gap_to_netmeta(name, "shortestpath", ties="names") < 1e-6
    assert gap_to_netmeta(name, "randomwalk", method="random-walk") < 1e-6


@pytest.mark.parametrize("by", ["study", "comparison"])
def test_labels_and_baselines_change_no_share(by):
    net = nk.simulate(studies=25, treatments=7, outcome="contrast", multi_arm=0.4, seed=2)
    names = {f"T{k}": f"U{8 - k}" for k in range(1, 8)}
    ours = nk.fit(net, reference="T1").contributions(by)
    theirs = nk.fit(net.rename_treatments(names), reference="U7").contributions(by)
    for old, new in list(names.items())[1:]:
        assert sorted(ours.share[ours.treatment == old]) == pytest.approx(
            sorted(theirs.share[theirs.treatment == new]), abs=1e-7
        )


def test_studies_shares_in_a_slope_are_those_of_weighted_least_squares():
    net = nk.simulate(studies=9, treatments=2, outcome="contrast", covariate="age")
    fit = nk.fit(net, reference="T1", covariates="age", effects="fixed", priors=FLAT)
    x = np.column_stack([np.ones(9), net.attributes["age"][::2] - fit.centre["age"]])
    weighted = x.T / net.values["variance"][::2]
    effect, slope = np.abs(np.linalg.solve(weighted @ x, weighted))
    assert fit.contributions().share.tolist() == pytest.approx(effect / effect.sum())
    assert fit.contributions(slope="age").share.tolist() == pytest.approx(slope / slope.sum())
    with pytest.raises(nk.ModelError, match="no paths"):
        fit.contributions("comparison", method="shortest-path")


def test_a_slope_that_the_model_fixes_has_no_shares():
    fit = nk.fit(nk.simulate(covariate=True), reference="T1", covariates="x")
    table = fit.contributions(slope=True, versus="T2").query("treatment == 'T3'")
    assert table.share.isna().all()
    assert set(table.flag) == {"fixed"}


def test_components_carry_evidence_between_unconnected_studies():
    rows = [("a", "A", "P", 1.0, 1.0), ("b", "A + B", "B", 1.0, 0.5), ("c", "B", "P", 0.0, 1e3)]
    net = nk.read(pd.DataFrame(rows, columns=["study", "treatment", "comparator", "diff", "se"]))
    fit = nk.fit(net, reference="P", components=True, inactive="P", effects="fixed")
    shares = fit.contributions().query("treatment == 'A'").share
    assert shares.tolist() == pytest.approx([0.2, 0.8, 0], abs=1e-6)


def test_a_long_path_of_small_flows_is_shared_equally():
    flow = np.diag(np.full(99, 1e-6), 1)
    assert np.diag(flows.shortest_paths(flow, 0, 99), 1) == pytest.approx(1e-6 / 99, rel=1e-9)


def test_equally_short_paths_are_drained_in_proportion_to_their_products():
    # Paths 0-1-3-4 and 0-2-3-4 compete, 3 to 1, for an edge that carries 0.4.
    flow = np.zeros((5, 5))
    flow[[0, 1, 0, 2, 3], [1, 3, 2, 3, 4]] = 0.6, 0.5, 0.2, 0.5, 0.4
    credit = flows.shortest_paths(flow, 0, 4)
    assert 3 * credit[[0, 0, 3], [1, 2, 4]] == pytest.approx([0.3, 0.1, 0.4])


def test_too_many_shortest_paths_are_refused_with_the_remedy():
    net = nk.simulate(studies=1500, treatments=100, outcome="contrast")
    with pytest.raises(nk.ModelError, match=r'4,950 estimates .* method="random-walk", or give'):
        nk.fit(net, effects="fixed").contributions("comparison", "all")
