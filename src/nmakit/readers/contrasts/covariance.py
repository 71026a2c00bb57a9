"""The sampling covariance of a study's contrasts, as arm variances wherever those describe it."""

import numpy as np

from nmakit.arrays import Floats, Ints
from nmakit.network.covariance import from_first_arm
from nmakit.network.read_error import Choice, choice
from nmakit.readers.arms import Arms
from nmakit.readers.cells.numbers import UNREADABLE

# Arm variances stand in for the full matrix when they give every pair's se this closely,
# or within its rounding.
_CLOSE = 1e-4
_ROUNDING_AT_MOST = 0.1


def approximations(arms: Arms, study: np.intp) -> list[Choice]:
    """The ways to do without the covariance of a multi-arm study's differences."""
    equal = choice("Assume a correlation of 0.5, as for arms of equal size", correlation=0.5)
    by_size = choice("Work the correlation out from each arm's n", correlation="arm-sizes")
    return [by_size, equal] if (arms.get("n")[arms.of(study)] > 0).all() else [equal]


def arm_variances(
    arms: Arms,
    group: Ints,
    pair_variance: Floats,
    *,
    rounding: Floats | float = 0.0,
    quiet: bool = False,
) -> tuple[Floats, dict[int, Floats]]:
    """Find arm variances that give the (studies, arms, arms) variances of all differences.

    Returns (studies, arms) variances, NaN for the studies that need a matrix, and those matrices,
    which are for differences from the first arm.
    """
    size = pair_variance.shape[1]
    totals = pair_variance.sum(axis=2)
    if size == 2:
        return totals / 2, {}
    variance = (totals - totals.sum(axis=1, keepdims=True) / (2 * size - 2)) / (size - 2)
    fitted = (variance[:, :, None] + variance[:, None, :]) * (1 - np.eye(size))
    positive = (variance > 1e-9 * variance.max(axis=1, keepdims=True)).all(axis=1)
    se = np.sqrt(pair_variance)
    allowed = _CLOSE * se + np.minimum(2 * rounding, _ROUNDING_AT_MOST * se)
    fits = positive & (abs(np.sqrt(fitted) - se) <= allowed).all(axis=(1, 2))
    rest = np.flatnonzero(~fits)
    matrices = from_first_arm(pair_variance[rest])
    roots = np.linalg.eigvalsh(np.nan_to_num(matrices[:, 1:, 1:], posinf=0, neginf=0))
    valid = roots[:, 0] > 1e-9 * roots[:, -1]  # Positive definite.
    for study in group[rest[~valid]]:
        arms.reject_study(
            study,
            "no covariance matrix has these standard errors",
            "Check the standard errors. Among three arms, no comparison's se can reach the sum "
            "of the other two, and a baseline arm's se must be below that of each difference.",
        )
    variance[rest] = np.where(valid, np.nan, UNREADABLE)[:, None]
    odd = group[rest[valid & ~positive[rest]]]
    if len(odd) and not quiet:
        arms.sheet.issues.warn(
            "negative-arm-variance",
            f"The standard errors of {arms.named(odd)} imply an arm variance that is not "
            "positive, as paired or adjusted estimates can. The covariance of the effects is "
            "valid and was used as given; check for a mistyped se.",
        )
    return variance, dict(zip(group[rest[valid]].tolist(), matrices[valid], strict=True))
