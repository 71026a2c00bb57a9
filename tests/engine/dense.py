"""The oracle: the same model with every latent variable written out, in plain dense algebra."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

FLAT = 1e-9


@dataclass
class Dense:
    """Latent order: theta, intercepts, u."""

    mean: np.ndarray
    covariance: np.ndarray
    to_eta: np.ndarray
    log_evidence: float

    @property
    def eta_mean(self):
        return self.to_eta @ self.mean

    @property
    def eta_covariance(self):
        return self.to_eta @ self.covariance @ self.to_eta.T


def condition(lgm, y, precision, hypers):
    """The posterior under sites exp(-precision (eta - y)^2 / 2)."""
    x, rows = lgm.matrix(), len(lgm.study)
    intercepts = np.eye(lgm.study.max() + 1)[lgm.study]
    tau = np.append(hypers, 0.0)[lgm.row_hyper]
    to_eta = np.hstack([x, intercepts, np.diag(tau / 2**0.5)])
    sd = lgm.prior_sd * np.append(hypers, 1.0)[lgm.prior_hyper]
    prior = np.concatenate([sd**-2, np.full(intercepts.shape[1], FLAT), np.ones(rows)])
    prior_mean = np.concatenate([lgm.prior_mean, np.zeros(intercepts.shape[1] + rows)])
    total = np.diag(prior) + to_eta.T @ (precision[:, None] * to_eta)
    covariance = np.linalg.inv(total)
    mean = covariance @ (prior * prior_mean + to_eta.T @ (precision * y))
    misfit = precision @ (y - to_eta @ mean) ** 2 + prior @ (mean - prior_mean) ** 2
    log_evidence = 0.5 * (np.log(prior).sum() - np.linalg.slogdet(total)[1] - misfit)
    return Dense(mean, covariance, to_eta, log_evidence)


def expectation_propagation(lgm, hypers, rounds=40):
    """Textbook EP, with each tilted density summed over a fine even grid."""
    precision, linear = 1 / lgm.variance, lgm.y / lgm.variance
    for _ in range(rounds):
        dense = condition(lgm, linear / precision, precision, hypers)
        mean, variance = dense.eta_mean, dense.eta_covariance.diagonal()
        high = np.minimum(mean + 12 * variance**0.5, lgm.likelihood.ceiling)
        eta = np.linspace(mean - 12 * variance**0.5, high, 1500)
        log_mass = lgm.likelihood.log_density(eta[:, None], hypers[None])[:, 0]
        log_mass += 0.5 * (precision - 1 / variance) * eta**2 + (mean / variance - linear) * eta
        mass = np.exp(log_mass - logsumexp(log_mass, axis=0))
        tilted_mean = (mass * eta).sum(axis=0)
        tilted_variance = (mass * (eta - tilted_mean) ** 2).sum(axis=0)
        precision = precision + 0.6 * (1 / tilted_variance - 1 / variance)
        linear = linear + 0.6 * (tilted_mean / tilted_variance - mean / variance)
    return condition(lgm, linear / precision, precision, hypers)
