"""Expected deviance and the terms of WAIC for each row, averaged over the nodes."""

from collections.abc import Iterable

import numpy as np

from nmakit.arrays import Floats, Ints
from nmakit.engine.ep.tilted import scaled_exp, tilt
from nmakit.engine.gaussian.conditional import ConditionalGaussian
from nmakit.engine.latent_model import LatentGaussianModel
from nmakit.engine.node_batch import NodeBatch
from nmakit.engine.posterior import Pointwise


def pointwise(lgm: LatentGaussianModel, batches: Iterable[NodeBatch], total: float) -> Pointwise:
    """The measures of fit, averaged over nodes whose relative weights sum to `total`."""
    count, points = lgm.likelihood_rows, normal_points(lgm)
    first, second, eta = np.zeros((3, len(lgm.y)))
    log_predictive = np.full(len(lgm.y), -np.inf)
    fitted: Floats = np.zeros(1)
    for batch in batches:
        weights, conditional = batch.relative_weight / total, batch.conditional
        # By node and row: the mean and variance of the log likelihood, and the log of its mean.
        mean, variance, log_mean = moments = np.zeros((3, *conditional.mean.shape))
        if count:
            fitted = fitted + _add_likelihood_rows(moments, batch, weights)
        for rows in points:
            moments[..., rows[:, 0]] = _normal_moments(conditional, rows)
        first += weights @ mean
        second += weights @ (variance + mean**2)
        eta += weights @ conditional.mean
        here = log_mean + np.log(np.maximum(weights, 1e-300))[:, None]
        log_predictive = np.logaddexp(log_predictive, np.logaddexp.reduce(here, axis=0))
    plug_in = np.zeros(len(eta))
    for rows in points:
        plug_in[rows[:, 0]] = ((lgm.y - eta) ** 2 / lgm.variance)[rows].sum(axis=1)
    if lgm.likelihood is not None:
        plug_in[:count] = lgm.likelihood.deviance(fitted)
    return Pointwise(-2 * first, plug_in, log_predictive, second - first**2)


def normal_points(lgm: LatentGaussianModel) -> list[Ints]:
    """The normal rows as WAIC's points, in arrays of (points, rows per point).

    A point is one arm, or a whole study that gave contrasts, whose intercept is artificial.
    """
    single = np.flatnonzero(~lgm.only_contrasts[lgm.study])
    single = single[single >= lgm.likelihood_rows]
    sizes = np.bincount(lgm.study) * lgm.only_contrasts
    studies = [lgm.starts[sizes == k, None] + np.arange(k) for k in np.unique(sizes[sizes > 0])]
    return [single[:, None], *studies] if len(single) else studies


def _add_likelihood_rows(moments: Floats, batch: NodeBatch, weights: Floats) -> Floats:
    """Fill in the likelihood rows' `moments`, and return the batch's share of the fitted values."""
    conditional, skewed = batch.conditional, batch.ep.skewed
    likelihood = conditional.lgm.likelihood
    assert likelihood is not None
    parts, order = [], []
    for kind in np.unique(skewed):
        rows = np.flatnonzero(skewed == kind)
        tilted = tilt(conditional, rows, skewed=bool(kind))
        weight, log_likelihood = tilted.weight, tilted.log_likelihood
        mean = (weight * log_likelihood).sum(axis=0)
        variance = (weight * (log_likelihood - mean) ** 2).sum(axis=0)
        peak, relative = scaled_exp(log_likelihood)
        moments[..., rows] = mean, variance, peak + np.log((weight * relative).sum(axis=0) + 1e-300)
        fitted = likelihood.take(rows).fitted(tilted.eta, conditional.nodes)
        parts.append(weights @ (fitted * weight).sum(axis=-3))
        order.append(rows)
    return np.concatenate(parts, axis=-1)[..., np.argsort(np.concatenate(order))]


def _normal_moments(conditional: ConditionalGaussian, rows: Ints) -> Floats:
    """The moments of normal points: a quadratic form, less an artificial intercept's chi-square."""
    lgm, intercepts = conditional.lgm, int(rows.shape[1] > 1)
    sd = np.sqrt(lgm.variance[rows])
    residual = ((lgm.y[rows] - conditional.mean[:, rows]) / sd)[..., None]
    spread = (conditional.sd[:, rows] / sd)[..., None]
    covariance = spread * conditional.study_correlation(rows) * spread.mT
    trace = covariance.trace(axis1=2, axis2=3)
    mean = -0.5 * ((residual**2).sum(axis=(2, 3)) + trace - intercepts)
    from_residual = (residual * (covariance @ residual)).sum(axis=(2, 3))
    variance = 0.5 * ((covariance**2).sum(axis=(2, 3)) - intercepts) + from_residual
    wider = covariance + np.eye(rows.shape[1])
    distance = (residual * np.linalg.solve(wider, residual)).sum(axis=(2, 3))
    log_determinant = np.linalg.slogdet(wider).logabsdet - intercepts * np.log(2)
    return np.array([mean, variance, -0.5 * (log_determinant + distance)])
