"""The sampler's target against the model written out plainly. These tests need no sampler."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import nmakit as nk
from nmakit.engine.mcmc.target import Target

MODELS = {
    "jackson": {"inconsistency": nk.Jackson()},
    "fixed": {"effects": "fixed"},
    "risk ratio": {"measure": "RR"},
    "baseline risk": {"baseline_risk": True},
    "two taus": {"heterogeneity_by": "comparator", "priors": nk.Priors(tau=nk.Uniform(0, 2))},
}


def target_for(model):
    net = nk.simulate(studies=6, treatments=3, baseline=0.7, patients=20, multi_arm=0.4, seed=2)
    fit = nk.fit(net, reference="T1", **MODELS[model])
    target = Target(fit.posterior)
    return fit, target, np.random.default_rng(1).normal(0, 0.7, (3, target.size))


def jacobian(function, point, step=1e-5):
    shifts = step * np.eye(len(point))
    return (function(point + shifts) - function(point - shifts)) / (2 * step)


@pytest.mark.parametrize("model", MODELS)
def test_the_gradient_is_that_of_the_density(model):
    _, target, points = target_for(model)
    for point, gradient in zip(points, target(points)[1], strict=True):
        assert gradient == pytest.approx(jacobian(lambda x: target(x)[0], point), abs=2e-3)


@pytest.mark.parametrize("model", ["jackson", "risk ratio", "two taus"])
def test_the_density_is_the_posterior_times_the_jacobian(model):
    fit, target, points = target_for(model)
    lgm, values = fit.bound.lgm, fit.bound.net.values
    hypers, columns = len(lgm.hypers), len(lgm.prior_sd)

    def natural(position):
        state = target.state(position)
        theta = target.predictor.effects(state.vector, state.nodes)[0]
        u = state.u_sd * state.u
        intercept = (state.eta - theta @ lgm.matrix().T - u)[..., lgm.starts]
        return np.concatenate([state.nodes, theta, intercept, u], axis=-1)[:, 0]

    def posterior(point):
        sds, theta, intercept, u = np.split(point, np.cumsum([hypers, columns, len(lgm.starts)]))
        eta = intercept[lgm.study] + lgm.matrix() @ theta + u
        risk = np.exp(eta) if model == "risk ratio" else expit(eta)
        scale = lgm.prior_sd * np.append(sds, 1)[lgm.prior_hyper]
        return (
            stats.binom.logpmf(values["events"], values["n"], risk).sum()
            + stats.norm.logpdf(theta, lgm.prior_mean, scale).sum()
            + stats.norm.logpdf(u, 0, sds[lgm.row_hyper] / 2**0.5).sum()
            + (0 if model == "two taus" else stats.halfnorm.logpdf(sds).sum())
        )

    expected = [
        posterior(natural(x[None])[0]) + np.linalg.slogdet(jacobian(natural, x))[1] for x in points
    ]
    assert np.diff(target(points)[0]) == pytest.approx(np.diff(expected), abs=1e-5)
