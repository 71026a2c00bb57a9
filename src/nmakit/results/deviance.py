"""Goodness of fit, in NICE's form: residual deviance, with the mean fitted values plugged in."""

import numpy as np
import pandas as pd

from nmakit.arrays import Floats, Ints, objects
from nmakit.engine.posterior import Pointwise
from nmakit.model.bound_model import BoundModel
from nmakit.summaries.columns import frame
from nmakit.summaries.solved_model import SolvedModel, cached

MEANINGFUL_DIC = 3.0
"""The least difference in DIC that Donegan et al (2019) take to mean anything."""


def data_points(bound: BoundModel) -> Ints:
    """The number of data points in each study."""
    net = bound.net
    by_arm = None if net.counts is None else np.maximum((~np.isnan(net.counts)).sum(axis=1) - 1, 1)
    points: Ints = np.bincount(net.study, by_arm).astype(np.intp) - net.is_contrast
    return points


@cached
def _pointwise(solved: SolvedModel) -> Pointwise:
    return solved.posterior.pointwise()


@cached
def totals(solved: SolvedModel) -> dict[str, float]:
    """The measures of fit of the whole model."""
    bound, pointwise = solved.bound, _pointwise(solved)
    deviance = float(pointwise.deviance.sum())
    effective = deviance - float(pointwise.plug_in.sum())
    penalty = float(pointwise.log_variance.sum())
    return {
        "data_points": int(data_points(bound).sum()),
        "residual_deviance": deviance,
        "pD": effective,
        "DIC": deviance + effective,
        "WAIC": 2 * (penalty - float(pointwise.log_predictive.sum())),
        "p_WAIC": penalty,
    }


def study_deviances(solved: SolvedModel) -> Floats:
    """Each study's residual deviance."""
    return np.bincount(solved.bound.rows.study, _pointwise(solved).deviance).astype(float)


def by_study(solved: SolvedModel) -> pd.DataFrame:
    """The measures of fit of each study."""
    bound, pointwise = solved.bound, _pointwise(solved)
    columns = {
        "study": objects(bound.net.studies),
        "data_points": data_points(bound),
        "residual_deviance": study_deviances(solved),
        "leverage": np.bincount(bound.rows.study, pointwise.deviance - pointwise.plug_in),
    }
    return frame(columns)
