"""pimeta's frequentist random-effects network meta-analysis, ready to be timed."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import pimeta

from .jags_model import contrast_arm_variances


def prepare_pimeta(frame: pd.DataFrame) -> Callable[[], pimeta.NetmetaResult]:
    """Work out the contrasts now, and return a call that does only the fit.

    `frame` has a row per arm, as for `run_jags`.
    """
    mean, variance = arm_estimates(frame)
    arms = frame[["study", "treatment"]].assign(y=mean, v=variance, row=range(len(frame)))
    pairs = arms.merge(arms, on="study", suffixes=("1", "2"))
    pairs = pairs[pairs.row1 < pairs.row2]
    return partial(
        pimeta.netmeta,
        (pairs.y1 - pairs.y2).tolist(),
        np.sqrt(pairs.v1 + pairs.v2).tolist(),
        pairs.treatment1.tolist(),
        pairs.treatment2.tolist(),
        pairs.study.tolist(),
        common=False,
        random=True,
    )


def arm_estimates(frame):
    """Each arm's estimate and variance on the link scale."""
    if "diff" in frame:
        return frame["diff"].fillna(0), contrast_arm_variances(frame)
    if "mean" in frame:
        return frame["mean"], frame.se**2
    if "exposure" in frame:
        events = frame.events + continuity_correction(frame, frame.events == 0)
        return np.log(events / frame.exposure), 1 / events
    correction = continuity_correction(frame, (frame.events == 0) | (frame.events == frame.n))
    events, others = frame.events + correction, frame.n - frame.events + correction
    return np.log(events / others), 1 / events + 1 / others


def continuity_correction(frame, zero_cell):
    return 0.5 * zero_cell.groupby(frame.study).transform("any")
