import sys
from importlib.util import find_spec

import numpy as np
import pytest
from shared_files import require

import nmakit as nk


@pytest.fixture(scope="module")
def fit():
    return nk.fit(nk.example("copd"), reference="Placebo", covariates=["year"])


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_draws_arrive_under_their_labels(fit):
    require(find_spec("arviz"), "the arviz extra")
    posterior, draws = fit.to_arviz(n=50, seed=3).posterior, fit.draws(200, seed=3)
    name = fit.relative_effects()["treatment"][2]
    assert posterior["tau"].shape == (4, 50)
    found = {
        "tau": posterior["tau"],
        f"d[{name}]": posterior["d"].sel(treatment=name),
        f"beta[year, {name}]": posterior["beta"].sel(beta_term=f"year, {name}"),
    }
    for column, values in found.items():
        np.testing.assert_array_equal(values.to_numpy().ravel(), draws[column])


def test_without_arviz_the_error_says_how_to_install_it(fit, monkeypatch):
    monkeypatch.setitem(sys.modules, "arviz", None)
    with pytest.raises(nk.ModelError, match=r'pip install "\.\[arviz\]"'):
        fit.to_arviz(n=5)
