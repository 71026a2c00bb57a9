import warnings
from importlib.util import find_spec

import numpy as np
import pytest
from scipy import signal, stats
from shared_files import require

from nmakit.engine.mcmc import convergence


def autoregressive(rho, shape):
    noise = np.random.default_rng(0).standard_normal(shape)
    return signal.lfilter([np.sqrt(1 - rho**2)], [1, -rho], noise)


def test_effective_size_of_an_autoregression_has_its_closed_form():
    sizes = convergence.bulk_size(autoregressive(0.6, (20, 4, 2000)))
    assert sizes.mean() == pytest.approx(8000 * 0.4 / 1.6, rel=0.06)


def test_quantile_errors_of_independent_draws_have_their_closed_form():
    p = np.array([0.025, 0.5])
    errors = convergence.quantile_errors(autoregressive(0, (100, 4, 1000)), p).mean(axis=0)
    expected = np.sqrt(p * (1 - p) / 4000) / stats.norm.pdf(stats.norm.ppf(p))
    assert errors == pytest.approx(expected, rel=0.08)


def test_agrees_with_arviz_on_chains_that_have_not_mixed():
    require(find_spec("arviz"), "the arviz extra")
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        import arviz
    draws = autoregressive(0.5, (1, 4, 500))
    assert convergence.tail_size(draws)[0] == pytest.approx(
        arviz.ess(draws[0], method="tail", prob=(0.05, 0.95)), rel=0.05
    )
    draws[0, 0] *= 2
    assert convergence.r_hat(draws)[0] == pytest.approx(arviz.rhat(draws[0]), rel=1e-3)
    assert convergence.r_hat(draws)[0] > 1.03
