"""Whether a model fits poorly, and which studies it fits worst."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from nmakit.results.deviance import data_points, study_deviances, totals
from nmakit.summaries.solved_model import SolvedModel

_LEVEL = 0.01
"""The p below which a fit is poor. The deviance at the fitted values is about chi-square, on the
data points less pD. `validation/poor_fit.py` measures the rate of false alarms."""

_LEAST_EXCESS = 1.25
"""Residual deviance per data point. In two-arm trials, less than this is an I-squared of under a
third, which only a very large network makes significant."""

_SMALL_COUNT_EXCESS = 0.16, 0.3
"""Under the true model, a count of mean m has an expected deviance of about 1 + 0.3 / m, which
peaks at 1.16. Left in, that excess would make large, sparse networks seem to fit poorly."""

_STUDY_LEVEL = 0.05


@dataclass(frozen=True)
class PoorFit:
    """A model's poor fit. `studies` fit worse than chance would, or else worst; the worst first."""

    deviance: float
    data_points: int
    studies: tuple[str, ...]


def poor_fit(solved: SolvedModel) -> PoorFit | None:
    """None unless the residual deviance is both beyond chance and notably large."""
    overall = totals(solved)
    deviance, points, effective = (overall[k] for k in ("residual_deviance", "data_points", "pD"))
    lgm, (most, per_variance) = solved.bound.lgm, _SMALL_COUNT_EXCESS
    expected = np.minimum(per_variance * lgm.variance[: lgm.likelihood_rows], most).sum()
    # A saturated model has no test, and pD is only roughly a count of parameters.
    p = chdtrc(max(points - effective, 1), max(deviance - effective - expected, 0))
    if not (p < _LEVEL and deviance > _LEAST_EXCESS * points):
        return None
    by_study = chdtrc(data_points(solved.bound), study_deviances(solved))
    worst = np.argsort(by_study, kind="stable")[: max((by_study < _STUDY_LEVEL).sum(), 1)]
    return PoorFit(deviance, int(points), tuple(solved.bound.net.studies[s] for s in worst))
