"""Draws of different data are independent under one seed, and those of the same data are equal."""

import re
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import nmakit
from networks import as_contrasts, as_pairwise, trials
from shared_files import require

import nmakit as nk
from nmakit.model.fingerprint import fingerprint

FILES = [Path(__file__).parent / "results" / f"outcome_{k}.csv" for k in ("one", "two")]
MODEL = {"reference": "SoC", "effects": "fixed"}
N = 4000


def from_arviz(fit):
    require(find_spec("arviz"), "the arviz extra")
    return fit.to_arviz(N // 4).posterior["d"].to_numpy().reshape(-1, 3)


ROUTES = {
    "effects": lambda fit: fit.draws(N),
    "known baseline": lambda fit: fit.absolute_draws(0.3, n=N).drop(columns="SoC"),
    "given baseline": lambda fit: fit.absolute_draws(nk.Normal(-1, 0.3), n=N),
    "pooled": lambda fit: fit.absolute_draws("pooled", n=N),
    "predictive": lambda fit: fit.absolute_draws("predictive", n=N),
    "arviz": from_arviz,
}


def assert_independent(first, second, errors=4):
    """No column of one has a rank correlation with any of the other, nor has its spread."""
    ranks = [pd.DataFrame(each).rank(pct=True).to_numpy() - 0.5 for each in (first, second)]
    for one, other in ranks, np.abs(ranks[0:2]):
        between = np.corrcoef(one.T, other.T)[: one.shape[1], one.shape[1] :]
        assert np.abs(between).max() < errors / len(one) ** 0.5


@pytest.mark.parametrize("effects", ["fixed", "random"])
@pytest.mark.parametrize("route", ROUTES)
def test_two_outcomes_have_independent_draws(route, effects):
    fits = [nk.fit(nk.read(file), reference="SoC", effects=effects) for file in FILES]
    assert_independent(*map(ROUTES[route], fits))


def test_so_have_draws_taken_one_at_a_time():
    fits = [nk.fit(nk.read(file), **MODEL) for file in FILES]
    assert_independent(*(pd.concat(f.draws(1, seed) for seed in range(100)) for f in fits))


def test_so_have_their_markov_chains():
    require(find_spec("nutpie"), "the mcmc extra")
    fits = [nk.fit(nk.read(file), method="mcmc", draws=1200, **MODEL) for file in FILES]
    # Successive draws are correlated, which widens the error.
    assert_independent(*(fit.chains().filter(like="d[") for fit in fits), errors=6)
    assert_independent(*(fit.draws(1000) for fit in fits), errors=6)


def test_so_have_their_exports(tmp_path):
    written = [tmp_path / file.name for file in FILES]
    for file, path in zip(FILES, written, strict=True):
        nmakit("draws", file, "--reference", "SoC", "--effects", "fixed", "-o", path)
    assert_independent(*map(pd.read_csv, written))
    inits = "".join("".join(nk.fit(nk.read(file), **MODEL).to_jags().inits) for file in FILES)
    assert len(set(re.findall(r"RNG.seed <- (\d+)", inits))) == 8


@pytest.mark.parametrize("outcome", ["continuous", "binary", "rate"])
def test_row_order_arm_order_and_labels_change_no_draw(outcome):
    frame = trials(0, outcome)
    names = dict(zip("ABCDE", ["zinc", "10", "2", "Aloe", "β"], strict=True))
    other = frame.sample(frac=1, random_state=0).replace({"treatment": names})
    other["study"] = other["study"].str[::-1]
    first, second = nk.fit(nk.read(frame), reference="A"), nk.fit(nk.read(other), reference="zinc")
    columns = [*(f"d[{names[t]}]" for t in "BCDE"), "tau"]
    np.testing.assert_allclose(first.draws(50), second.draws(50)[columns], atol=1e-5)
    np.testing.assert_allclose(
        first.absolute_draws(n=50), second.absolute_draws(n=50)[[*names.values()]], atol=1e-5
    )


@pytest.mark.parametrize("seed", range(3))
def test_contrasts_are_the_same_data_from_any_baseline(seed):
    arms = trials(seed)
    layouts = as_contrasts(arms, 1), as_contrasts(arms, 2), as_pairwise(arms)
    assert len({fingerprint(nk.read(frame)) for frame in layouts}) == 1


def test_the_same_numbers_in_other_arms_are_other_data():
    frame = pd.read_csv(FILES[0]).assign(n=500)
    swapped = frame.assign(events=frame["events"].to_numpy()[[1, 0, 2, 3, 4, 5]])
    assert fingerprint(nk.read(frame)) != fingerprint(nk.read(swapped))
