"""A covariate that differs between a study's arms."""

import numpy as np
import pandas as pd
import pytest
from data.checks import CASES, notes, refused

import nmakit as nk

TRIALS = pd.read_csv(CASES / "clean_counts.csv")
TRIALS["age"] = np.random.default_rng(1).uniform(40, 70, len(TRIALS)).round(1)
MODEL = {"reference": "Placebo", "effects": "fixed"}


def test_it_is_averaged_by_size_with_a_note():
    sums = TRIALS.assign(years=TRIALS["age"] * TRIALS["n"]).groupby("study").transform("sum")
    by_hand = nk.read(TRIALS.assign(age=sums["years"] / sums["n"]))
    ours, theirs = (nk.fit(net, covariates=["age"], **MODEL) for net in (nk.read(TRIALS), by_hand))
    pd.testing.assert_frame_equal(ours.slopes(), theirs.slopes())
    pd.testing.assert_frame_equal(ours.net.describe().covariates, by_hand.describe().covariates)
    assert "averaged over them by size" in notes(ours) and "averaged" not in notes(theirs)


@pytest.mark.parametrize("name", ["dose", "potency"])
def test_a_number_that_describes_the_treatments_is_not_averaged(name):
    values = TRIALS["age"] if name == "dose" else TRIALS["treatment"].factorize()[0]
    with refused("one value for each study"):
        nk.fit(nk.read(TRIALS.assign(**{name: values})), covariates=[name], **MODEL)


def test_labels_are_not_averaged():
    with refused("one value for each study"):
        nk.fit(nk.read(TRIALS), heterogeneity_by="age")
