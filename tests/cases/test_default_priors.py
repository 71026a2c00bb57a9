"""The scale of the default priors comes from the studies that carry information."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from networks import as_contrasts, trials

import nmakit as nk
from nmakit.model.build import build
from nmakit.model.spec import Model

CASES = Path(__file__).parent / "results"
ENDS = ["lower", "median", "upper"]


def widths(source, **model):
    """Each default prior's upper end, which is in proportion to its scale."""
    priors = build(nk.read(source), Model(**model)).priors
    return {each.parameter: np.ptp(each.prior.span) for each in priors}


def test_a_study_without_information_changes_no_conclusion():
    frame = pd.read_csv(CASES / "uninformative_study.csv")
    fewer = frame[frame["study"] != "C"]
    assert widths(frame) == pytest.approx(widths(fewer), rel=0.001)
    both = [nk.fit(nk.read(each), reference="P").relative_effects() for each in (frame, fewer)]
    # Under one prior the study still weighs a little where tau is large.
    np.testing.assert_allclose(both[0][ENDS], both[1][ENDS], atol=0.02)
    assert both[0]["upper"][0] < -0.15


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("se", [5, 100, 1e6])
@pytest.mark.parametrize("layout", ["arms", "contrasts", "baseline risk"])
def test_noise_of_any_size_leaves_the_priors_as_they_are(seed, se, layout):
    frame = trials(seed).drop(columns=["age", "setting"])
    mean = np.random.default_rng(seed).normal(0, se, 2)
    noise = {"study": "Noise", "treatment": ["A", "B"], "mean": mean, "sd": se * 2.0, "n": 4}
    frames = [frame, pd.concat([frame, pd.DataFrame(noise)], ignore_index=True)]
    if layout == "contrasts":
        frames = [as_contrasts(each) for each in frames]
    model = {"reference": "A", "baseline_risk": layout == "baseline risk"}
    assert widths(frames[1], **model) == pytest.approx(widths(frames[0], **model), rel=0.005)


@pytest.mark.parametrize("se", [0.01, 1e-9])
def test_one_very_precise_study_does_not_set_the_scale(se):
    frame = pd.read_csv(CASES / "uninformative_study.csv").query("study != 'C'")
    exact = {"study": ["E"], "treat1": "X", "treat2": "P", "TE": 0.0, "seTE": se}
    # It counts as one study of four in the mean square.
    expected = {name: width * (3 / 4) ** 0.5 for name, width in widths(frame).items()}
    assert widths(pd.concat([frame, pd.DataFrame(exact)])) == pytest.approx(expected, rel=0.1)


def test_the_prior_shrinks_neither_of_two_effects_in_different_units():
    bound = build(nk.read(CASES / "mixed_units.csv"), Model(effects="fixed"))
    (effect,) = (each.prior for each in bound.priors)
    se = np.hypot(60, 70) / 2
    assert 11_000 * se**2 / (se**2 + effect.sd**2) < 0.02 * se


def test_a_treatment_known_only_from_a_vague_study_keeps_its_estimate():
    frame = pd.read_csv(CASES / "uninformative_study.csv")
    frame.loc[frame["study"] == "C", ["treat1", "TE"]] = "Y", 4.0
    ours = nk.fit(nk.read(frame), reference="P", effects="fixed").relative_effects().iloc[1]
    assert ours["flag"] == ""
    assert [ours["mean"], ours["sd"]] == pytest.approx([4, 3], abs=0.1)
