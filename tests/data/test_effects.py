"""Contrasts as papers print them, and their covariance."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from data.checks import refused, warnings

import nmakit as nk
from nmakit.network.warnings import unlogged_ratios

Z = 1.959964
PAIR = "study,treatment,comparator,"


def covariance_of(net):
    """For a network of one study: the covariance of the differences from its first arm."""
    arms = net.covariance.get(0, np.diag(net.values["variance"]))
    differences = np.eye(len(arms))[1:] - np.eye(len(arms))[0]
    return differences @ arms @ differences.T


def effect_of(net):
    return np.diff(net.values["diff"])[0], np.sqrt(covariance_of(net)[0, 0])


@pytest.mark.parametrize(
    ("text", "measure"),
    [
        (PAIR + "HR,lower,upper\nS,B,A,0.5,0.25,1", None),
        (PAIR + "effect,lower,upper\nS,B,A,0.5,0.25,1", "HR"),
        (PAIR + "ratio,95% CI\nS,A,B,2,1.00\u20134.00", "hr"),
        (PAIR + "HR (95% CI)\nS,B,A,0.50 (0.25 to 1.00)", None),
        (PAIR + 'Hazard ratio\nS,B,A,"0.50 [0.25, 1.00]"', None),
        ("study;treatment;comparator;HR\nS;B;A;0,50 (0,25-1,00)", None),
        ("study,treatment,HR,lower,upper\nS,A,,,\nS,B,0.5,0.25,1", None),
        ("study,treatment,HR,lower,upper\nS,A,1,1,1\nS,B,0.5,0.25,1", None),
        ("study,treatment,HR\nS,A,1.00 (ref)\nS,B,0.5 (0.25-1)", None),
        (PAIR + "HR,se_log\nS,B,A,0.5,0.353653", None),
        (PAIR + "logHR,variance\nS,B,A,-0.693147,0.125070", None),
        (PAIR + "TE,lower,upper\nS,B,A,-0.693147,-1.386294,0", "HR"),
    ],
)
def test_a_ratio_however_it_is_printed(text, measure, read_text):
    net = read_text(text, measure=measure)
    assert effect_of(net) == pytest.approx((np.log(0.5), np.log(2) / Z), abs=1e-5)
    assert (net.measure, warnings(net)) == ("HR", "")


def test_a_difference_with_its_interval(read_text):
    text = PAIR + "MD\nS,B,A,\u22122.0 (-3.0 to -1.0)"
    assert effect_of(read_text(text)) == pytest.approx((-2, 1 / Z))
    assert effect_of(read_text(text, ci_level=0.9)) == pytest.approx((-2, 1 / 1.644854))


@pytest.mark.parametrize(
    ("text", "options", "fragment"),
    [
        ("effect,lower,upper\nS,B,A,0.5,0.25,1", {}, "measure="),
        ("effect,lower,upper\nS,B,A,0.5,0.1,0.9", {"measure": "OR"}, "unclear"),
        ("ratio,lower,upper\nS,B,A,0.5,0.25,1", {}, "which kind"),
        ("OR,lower,upper\nS,B,A,0.5,0.25,1", {"measure": "RR"}, "holds the measure OR"),
        ("OR,lower,upper\nS,B,A,0.5,1,0.25", {}, "not inside"),
        ("OR,lower,upper\nS,B,A,0.5,0,1", {}, "above 0"),
        ("OR,lower,upper\nS,B,A,0.5,,1", {}, "only one limit"),
        ("OR,se\nS,B,A,0.5,0.2", {}, "se_log"),
        ("TE,seTE\nS,B,A,1,1\nS,A,B,-1,1", {}, "more than one row"),
        ("TE,seTE\nS,B,A,1,1\nS,C,A,2,1\nS,C,B,1,2.5", {}, "no covariance matrix"),
        ("TE,seTE\nS,B,A,1,1\nS,C,A,2,1", {"correlation": "arm-sizes"}, "needs the n"),
        ("TE,seTE\nS,B,A,1,1\nS,C,B,2,1\nS,D,C,2,1", {"correlation": 0.5}, "no row for A versus C"),
        ("TE,seTE\nS,B,A,1,1", {"correlation": 1}, "correlation must be"),
    ],
)
def test_unclear_or_impossible_effects(text, options, fragment, read_text):
    with refused(fragment):
        read_text(PAIR + text, **options)


def test_a_lopsided_interval_is_doubted(read_text):
    assert "far from the middle" in warnings(read_text(PAIR + "OR\nS,B,A,0.85 (0.25-1.00)"))


def test_unlogged_pairs_are_doubted_whichever_way_round(read_text):
    net = read_text(PAIR + "TE,seTE\n1,A,B,0.8,1\n2,C,B,1.1,1\n3,A,C,0.7,1")
    assert unlogged_ratios(net, "OR")


def test_a_true_zero_is_not_a_baseline(read_text):
    with refused("study T: there is no baseline row"):
        read_text("study,treatment,diff,se\nS,A,,\nS,B,1,1\nT,B,0,1\nT,C,1,1")


def test_correlation_from_arm_sizes_is_exact_when_patients_vary_alike():
    n = np.array([40, 100, 25, 60])
    variance = 9 / n
    rows = {"study": "S", "treatment": list("ABCD"), "n": n, "diff": [np.nan, 1, 2, 3]}
    se = np.append(np.nan, np.sqrt(variance[0] + variance[1:]))
    net = nk.read(pd.DataFrame(rows | {"se": se}), correlation="arm-sizes")
    np.testing.assert_allclose(net.values["variance"], variance)


def test_a_stated_correlation_holds_between_every_pair():
    se = np.array([0.2, 0.5, 1.0])
    rows = {"study": "S", "treatment": list("DCBA"), "diff": [1, 2, 3, None], "se": [*se, None]}
    net = nk.read(pd.DataFrame(rows), correlation="0.6")
    expected = np.outer(se, se) * (0.6 + 0.4 * np.eye(3))
    np.testing.assert_allclose(covariance_of(net), expected[::-1, ::-1])


def pairwise_rows(mean, covariance):
    rows = []
    for a, b in combinations(range(len(mean)), 2):
        weights = np.eye(len(mean))[a] - np.eye(len(mean))[b]
        rows.append(
            ("S", f"T{a}", f"T{b}", weights @ mean, np.sqrt(weights @ covariance @ weights))
        )
    return pd.DataFrame(rows, columns=["study", "treat1", "treat2", "TE", "seTE"])


@pytest.mark.parametrize("seed", range(5))
def test_any_valid_covariance_survives_reading_renaming_and_writing(seed):
    rng = np.random.default_rng(seed)
    root, mean = rng.normal(size=(5, 5)), rng.normal(size=5)
    net = nk.read(pairwise_rows(mean, root @ root.T).sample(frac=1, random_state=seed))
    order = rng.permutation(5)
    net = net.rename_treatments({f"T{old}": f"U{new}" for new, old in enumerate(order)})
    differences = np.eye(5)[order[1:]] - np.eye(5)[order[0]]
    for version in (net, nk.read(net.to_frame())):
        diff = version.values["diff"]
        np.testing.assert_allclose(diff[1:] - diff[0], differences @ mean)
        np.testing.assert_allclose(
            covariance_of(version), differences @ root @ root.T @ differences.T
        )
        assert version.covariance[0][diff == 0].tolist() == [[0] * 5]


@pytest.mark.parametrize("seed", range(20))
def test_rounding_is_allowed_for(seed):
    rng = np.random.default_rng(seed)
    variance = rng.uniform(0.01, 0.04, 4)
    net = nk.read(pairwise_rows(rng.normal(size=4), np.diag(variance)).round(2))
    np.testing.assert_allclose(net.values["variance"], variance, atol=0.004)
