"""The precision of theta in square-root form, for data whose precisions differ enormously.

Adding a weight of 1e18 to one of 25 loses the second. So the weighted rows are never multiplied
out: they are factorised by QR, in a basis where each precise row is exactly 0 along every
direction that only vaguer rows inform (Hough and Vavasis 1997, SIAM J Matrix Anal Appl 18:369).
"""

import numpy as np

from nmakit.arrays import Floats
from nmakit.engine.gaussian.structure import PrecisionStructure


class SquareRoot:
    """The precision of theta, from the pairs' `weight` and the prior.

    `mode` is theta less its prior mean, given each pair's observed `difference`.
    """

    def __init__(
        self, structure: PrecisionStructure, weight: Floats, prior_sd: Floats, difference: Floats
    ) -> None:
        basis, self._pairs, order = structure.graded_basis
        count, size = self._pairs.shape
        stacked = np.zeros((len(weight), count + size, size + 1))
        stacked[:, :count, :size] = self._pairs[order]
        stacked[:, :count, size] = difference[:, order]
        stacked[:, :count] *= np.sqrt(weight[:, order, None])
        stacked[:, count:, :size] = basis / prior_sd[:, :, None]
        root = np.asarray(np.linalg.qr(stacked, mode="r"))
        self._inverse = np.linalg.inv(root[:, :size, :size])
        self._factor = basis @ self._inverse
        self.mode: Floats = (self._inverse @ root[:, :size, size:])[:, :, 0] @ basis.T
        diagonal = np.abs(root.diagonal(axis1=1, axis2=2)[:, :size])
        # The basis is the same at every node, so its determinant is left out.
        self.log_determinant: Floats = 2 * np.log(diagonal).sum(axis=1)

    def solve(self, right: Floats) -> Floats:
        """covariance @ right, for `right` of (nodes or 1, slots, k)."""
        return self._factor @ (self._factor.mT @ right)

    def pair_variance(self) -> Floats:
        """(nodes, pairs): the variance of (x_a - x_b) . theta."""
        half = self._pairs @ self._inverse
        return np.asarray(np.vecdot(half, half))

    def pair_covariance(self, right: Floats) -> Floats:
        """(nodes, pairs, k): the covariance of (x_a - x_b) . theta with `right` . theta."""
        return self._pairs @ (self._inverse @ (self._factor.mT @ right))
