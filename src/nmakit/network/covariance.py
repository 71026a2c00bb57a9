"""Two forms of the sampling covariance of a multi-arm study's contrasts."""

import numpy as np

from nmakit.arrays import Floats


def from_first_arm(pair_variance: Floats) -> Floats:
    """The covariance of differences from the first arm, whose own row and column are zero."""
    return (pair_variance[..., :, :1] + pair_variance[..., :1, :] - pair_variance) / 2


def pair_variances(covariance: Floats) -> Floats:
    """The variance of each difference between two arms."""
    own = np.diagonal(covariance, axis1=-2, axis2=-1)
    variances: Floats = own[..., :, None] + own[..., None, :] - 2 * covariance
    return variances
