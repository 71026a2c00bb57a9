import numpy as np
import pytest
from engine import dense
from networks import as_contrasts, trials
from scipy import stats
from scipy.special import logsumexp
from shared_files import TRIALS

import nmakit as nk
from nmakit.engine.ep.sites import run_ep
from nmakit.engine.gaussian import structure as structures
from nmakit.engine.gaussian.conditional import ConditionalGaussian, Sites
from nmakit.engine.gaussian.structure import PrecisionStructure
from nmakit.engine.integration import importance
from nmakit.engine.latent_model import Hyper
from nmakit.model.build import build

REGRESSION = {"reference": "A", "covariates": ["age", "setting"]}
MODELS = {
    "fixed": {"effects": "fixed", "priors": nk.Priors(effect=nk.Normal(0.3, 0.5))},
    "random": {},
    "jackson": {"inconsistency": nk.Jackson()},
    "jackson slopes": {"inconsistency": nk.Jackson(on="both"), **REGRESSION},
    "designs": {"inconsistency": nk.DesignByTreatment(), **REGRESSION},
    "exchangeable": {"interaction": "exchangeable", "heterogeneity_by": "setting", **REGRESSION},
}


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("model", MODELS)
def test_elimination_equals_dense_algebra(model, sparse, monkeypatch):
    if sparse:
        monkeypatch.setattr(structures, "_DENSE_ENTRIES", 0)
        monkeypatch.setattr(structures, "_DENSE_ROWS", 0)
    lgm = build(nk.read(trials(1)), nk.Model(**MODELS[model])).lgm
    rng = np.random.default_rng(0)
    nodes = rng.uniform(0.02, 0.6, (70, len(lgm.hypers)))
    shape = (len(nodes), len(lgm.y))
    sites = Sites(rng.normal(size=shape), rng.uniform(0.5, 30, shape))
    structure = PrecisionStructure(lgm)
    ours = ConditionalGaussian(structure, sites, nodes)
    covariance = ours.precision.solve(np.eye(structure.size)[None])
    size, gaps = len(structure.slot), []
    for node in range(3):
        oracle = dense.condition(lgm, sites.y[node], sites.precision[node], nodes[node])
        sd = oracle.eta_covariance.diagonal() ** 0.5
        close = {"rtol": 1e-5, "atol": 1e-5}
        theta = ours.theta[node, structure.slot] + lgm.prior_mean
        np.testing.assert_allclose(theta, oracle.mean[:size], **close)
        own = covariance[node][np.ix_(structure.slot, structure.slot)]
        np.testing.assert_allclose(own, oracle.covariance[:size, :size], **close)
        np.testing.assert_allclose(ours.mean[node], oracle.eta_mean, **close)
        np.testing.assert_allclose(ours.sd[node], sd, **close)
        loadings = ours.loadings(covariance)[node][:, structure.slot] * sd[:, None]
        np.testing.assert_allclose(loadings, oracle.to_eta @ oracle.covariance[:, :size], **close)
        gaps.append(ours.log_evidence[node] - oracle.log_evidence)
    assert np.ptp(gaps) < 1e-5


@pytest.mark.parametrize("measure", ["OR", "RR", "HR", "IRR"])
def test_sites_reach_the_fixed_point_of_textbook_ep(measure):
    frame = trials(2, "rate" if measure == "IRR" else "binary", studies=8, treatments=4)
    frame.loc[0, "events"] = 0
    lgm = build(nk.read(frame), nk.Model(measure=measure)).lgm
    nodes, structure = np.array([[0.4]]), PrecisionStructure(lgm)
    start = Sites(lgm.y[None], 1 / lgm.variance[None])
    ours = ConditionalGaussian(
        structure, run_ep(structure, start, nodes, np.zeros(1), laplace=False).sites, nodes
    )
    oracle = dense.expectation_propagation(lgm, nodes[0])
    sd = oracle.eta_covariance.diagonal() ** 0.5
    assert np.abs((ours.mean[0] - oracle.eta_mean) / sd).max() < 0.02
    np.testing.assert_allclose(ours.sd[0], sd, rtol=0.02)


def test_three_variances_agree_with_a_full_grid():
    net = nk.read(trials(3, studies=12, treatments=4))
    fit = nk.fit(net, heterogeneity_by="setting", priors=nk.Priors(tau=nk.Uniform(0, 1)))
    lgm, size = fit.bound.lgm, 24
    axis = (np.arange(size) + 0.5) / size
    nodes = np.stack(np.meshgrid(axis, axis, axis, indexing="ij"), -1).reshape(-1, 3)
    sites = Sites(lgm.y[None], 1 / lgm.variance[None]).at(np.zeros(len(nodes), int))
    log_mass = ConditionalGaussian(PrecisionStructure(lgm), sites, nodes).log_evidence
    mass = np.exp(log_mass - logsumexp(log_mass)).reshape((size,) * 3)
    for k, (_, row) in enumerate(fit.heterogeneity().iterrows()):
        below = np.append(0, np.moveaxis(mass, k, 0).sum(axis=(1, 2)).cumsum())
        exact = np.interp([0.025, 0.5, 0.975], below, np.linspace(0, 1, size + 1))
        ours = row[["lower", "median", "upper"]].to_numpy(float)
        assert np.abs(ours - exact).max() < 0.05 * row["sd"]


def test_working_in_batches_changes_nothing(monkeypatch):
    frame = trials(4, "binary")
    frame.loc[frame["treatment"] == "E", "events"] = 0
    whole = nk.fit(nk.read(frame))
    monkeypatch.setattr(structures, "_BATCH_ENTRIES", 3000)
    parts = nk.fit(nk.read(frame))
    assert len(list(parts.posterior.batches())) > 1
    ours, theirs = parts.relative_effects(), whole.relative_effects()
    for column in ("lower", "median", "upper"):
        assert ((ours[column] - theirs[column]).abs() < 0.03 * theirs["sd"]).all()
    np.testing.assert_allclose(parts.goodness_of_fit(), whole.goodness_of_fit(), atol=0.05)
    assert parts.draws(1000).shape == (1000, 5)


@pytest.mark.parametrize("contrasts", [False, True])
def test_deviance_and_waic_equal_simulation(contrasts):
    arms = trials(5, studies=8, treatments=4)
    net = nk.read(as_contrasts(arms) if contrasts else arms)
    fit = nk.fit(net, priors=nk.Priors(tau=nk.Uniform(0.1, 0.1001)))
    lgm = fit.bound.lgm
    oracle = dense.condition(lgm, lgm.y, 1 / lgm.variance, np.array([0.1]))
    eta = np.random.default_rng(0).multivariate_normal(
        oracle.eta_mean, oracle.eta_covariance, 200_000
    )
    residual = lgm.y - eta
    log_likelihood = -0.5 * residual**2 / lgm.variance
    if contrasts:
        columns = []
        for study in range(len(net.studies)):
            first, *others = np.flatnonzero(lgm.study == study)
            covariance = np.diag(lgm.variance[others]) + lgm.variance[first]
            normal = stats.multivariate_normal(cov=covariance)
            apart = residual[:, others] - residual[:, [first]]
            columns.append(normal.logpdf(apart) - normal.logpdf(np.zeros(len(others))))
        log_likelihood = np.column_stack(columns)
    lppd = (logsumexp(log_likelihood, axis=0) - np.log(len(eta))).sum()
    ours = fit.goodness_of_fit()
    assert ours["data_points"] == len(arms) - contrasts * 8
    assert ours["residual_deviance"] == pytest.approx(-2 * log_likelihood.mean(0).sum(), abs=0.1)
    assert ours["WAIC"] == pytest.approx(2 * (log_likelihood.var(0).sum() - lppd), abs=0.2)


def test_a_polynomial_recovers_a_correlated_normal_from_few_nodes():
    covariance = np.array([[1, 0.7, 0.2], [0.7, 1, -0.3], [0.2, -0.3, 1]])
    exact = stats.multivariate_normal([1, -2, 0.5], covariance)
    hypers = [Hyper(name, nk.Normal(0, 1e4), (-20, 20), 1e3) for name in "abc"]

    def log_density(t, _):
        return exact.logpdf(hypers[0].value(t)), t

    t, integral, evaluated_last = importance.integrate(hypers, log_density, log_density, None)
    nodes, weights = hypers[0].value(t), integral.weights
    assert integral.accurate
    assert len(weights) <= 1024
    assert np.array_equal(evaluated_last, t)
    np.testing.assert_allclose(np.cov(nodes.T, aweights=weights, bias=True), covariance, atol=0.01)
    probabilities = np.array([0.025, 0.5, 0.975])
    for marginal, mean in zip(integral.marginals, exact.mean, strict=True):
        expected = stats.norm.ppf(probabilities, mean)
        np.testing.assert_allclose(marginal.quantile(probabilities)[0], expected, atol=0.03)


def test_the_funnel_of_baseline_risk_on_certolizumab_is_resolved():
    net = nk.read(TRIALS / "certolizumab.csv")
    assert not nk.fit(net, reference="Placebo", baseline_risk=True).posterior.warnings
