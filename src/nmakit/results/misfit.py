"""Whether a model fits poorly, and which studies it fits worst."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from nmakit.results.deviance import data_points, study_deviances, totals
from nmakit.summaries.estimate import Estimate

_LEVEL = 0.01
"""The deviance at the fitted values is about chi-square, on the data points less pD."""

_LEAST_EXCESS = 1.25
"""Residual deviance per data point. In two-arm trials, less than this is an I-squared of under a
third, which only a very large network makes significant."""

_SMALL_COUNT_EXCESS = 0.16, 0.3
"""Under the true model, a count of mean m has an expected deviance of about 1 + 0.3 / m, which
peaks at 1.16. Left in, that excess would make large, sparse networks seem to fit poorly."""

_STUDY_LEVEL = 0.05


@dataclass(frozen=True)
class Misfit:
    """`studies` are those whose own deviance is beyond chance, or else the worst; worst first."""

    deviance: float
    data_points: int
    studies: tuple[str, ...]


def misfit(estimate: Estimate) -> Misfit | None:
    overall = totals(estimate)
    deviance, points, effective = (overall[k] for k in ("residual_deviance", "data_points", "pD"))
    lgm, (most, per_variance) = estimate.bound.lgm, _SMALL_COUNT_EXCESS
    expected = np.minimum(per_variance * lgm.variance[: lgm.likelihood_rows], most).sum()
    # A saturated model has no test, and pD is only roughly a count of parameters.
    p = chdtrc(max(points - effective, 1), max(deviance - effective - expected, 0))
    if not (p < _LEVEL and deviance > _LEAST_EXCESS * points):
        return None
    by_study = chdtrc(data_points(estimate.bound), study_deviances(estimate))
    worst = np.argsort(by_study, kind="stable")[: max((by_study < _STUDY_LEVEL).sum(), 1)]
    return Misfit(deviance, int(points), tuple(estimate.bound.net.studies[s] for s in worst))
