"""Which way a pair's effect points, and a trial whose effects do not add up."""

import numpy as np
import pandas as pd
import pytest
from data.checks import CASES, notes, refused, warnings
from shared_files import shared

import nmakit as nk


def velotan(net):
    """Against placebo, in the network's one trial."""
    diff = dict(zip(net.treatments, net.values["diff"], strict=True))
    return diff["Velotan"] - diff["Placebo"]


@pytest.mark.parametrize(
    ("header", "sign"),
    [
        ("study,treatment,comparator,diff,se", 1),
        ("study,control,intervention,diff,se", -1),
        ("studlab,treat1,treat2,TE,seTE", 1),
        ("id,t1,t2,effect,se", 1),
        ("study,_t1,_t2,_y,_stderr", -1),
        ("study,t1,t2,y2,se2", -1),
    ],
)
def test_a_known_layout_has_its_programs_direction(header, sign, read_text):
    assert velotan(read_text(f"{header}\nA,Velotan,Placebo,-0.5,0.2\n")) == -0.5 * sign


@pytest.mark.parametrize(
    "header", ["t1,t2,logOR,se", "treat1,treat2,diff,se", "Arm A,Arm B,MD,SE", "t1,t2,logHR2,se2"]
)
def test_other_numbered_treatments_need_a_direction(header, read_text):
    text = f"study,{header}\nA,Velotan,Placebo,-0.5,0.2\n"
    with refused("-0.5 for Velotan against Placebo", "-0.5 for Placebo against Velotan"):
        read_text(text)
    assert velotan(read_text(text, direction="first-vs-second")) == -0.5
    assert velotan(read_text(text, direction="second-vs-first")) == 0.5


def test_a_stated_direction_is_followed_under_y2_too(read_text):
    net = read_text("study,t1,t2,y2,se2\nA,Velotan,Placebo,-0.5,0.2\n", direction="first-vs-second")
    assert velotan(net) == -0.5 and "means the reverse" in warnings(net)
    assert "read as Velotan against Placebo" in str(net.as_read)


def test_bugs_text_is_the_second_less_the_first_and_the_reverse_is_doubted(read_text):
    text = "t[,1] t[,2] y[] se[]\nPlacebo Velotan -0.5 0.2\n"
    assert velotan(read_text(text)) == -0.5
    assert "means the reverse" in warnings(read_text(text, direction="first-vs-second"))


def test_arm_results_beside_the_effects_show_the_direction(read_text):
    text = "study,t1,t2,r1,n1,r2,n2,logOR,se\nA,Placebo,Velotan,50,100,20,100,-1.386,0.32\n"
    assert velotan(read_text(text, prefer="contrasts")) == -1.386


def test_the_malaria_table_with_a_row_per_trial_gives_the_same_data():
    arms = pd.read_csv(shared("data/malaria.csv"))
    first, second = (rows.set_index("study") for _, rows in arms.groupby(arms["diff"].notna()))
    table = second.rename(columns={"treatment": "t2", "diff": "LOR"}).assign(t1=first["treatment"])
    with refused("direction"):
        nk.read(table)
    assert nk.read(table, direction="second-vs-first").digest == nk.read(arms).digest


def test_separately_adjusted_ratios_are_reconciled_on_request():
    path = CASES / "ratios_do_not_add.csv"
    with refused("Cotham", "must add up", "reconcile=True"):
        nk.read(path)
    net = nk.read(path, reconcile=True, drop_studies=["Dunsby"])
    assert "Cotham do not add up" in notes(net) and not warnings(net)
    # Weighted least squares, with each pair's weight the product of its arms' precisions.
    y, se = np.array([-1.204, -1.386, -0.083]), np.array([0.14, 0.17, 0.19])
    arms = np.array([[1, 1, 0], [1, 0, 1], [0, 1, 1]])
    root = np.exp(-arms @ np.log(np.linalg.solve(arms, se**2)) / 2)
    wanted = np.linalg.lstsq(np.array([[1, 0], [0, 1], [-1, 1]]) * root[:, None], y * root)[0]
    fit = nk.fit(net, effects="fixed", reference="Placebo", priors={"effect": "normal(0, 1000)"})
    means = fit.relative_effects().set_index("treatment")["mean"]
    assert means[["Velotan", "Miradex"]].to_numpy() == pytest.approx(wanted, abs=1e-4)
