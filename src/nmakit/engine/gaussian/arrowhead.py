"""Solving with a stack of arrowhead precision matrices, one per node, block by block."""

import numpy as np

from nmakit.arrays import Floats
from nmakit.engine import tolerances as tol
from nmakit.engine.gaussian.structure import PrecisionStructure

_LARGEST_SWEPT = 5
_FEWEST_SWEPT = 64


class Arrowhead:
    """The factorised precision of theta, from the `weight` of each pair of rows and the prior."""

    def __init__(self, structure: PrecisionStructure, weight: Floats, prior_sd: Floats) -> None:
        entries, diagonal = (structure.products_transposed @ weight.T).T, prior_sd**-2
        nodes, shared, width = len(entries), structure.shared, structure.width
        self._structure = structure
        corner = _with_diagonal(entries[:, : shared**2], diagonal[:, :shared])
        self.log_determinant = np.zeros(nodes)
        if structure.blocks:
            split = structure.size * shared
            edge = entries[:, shared**2 : split].reshape(nodes, structure.blocks, width, shared)
            blocks = _with_diagonal(
                entries[:, split:].reshape(-1, width**2), diagonal[:, shared:].reshape(-1, width)
            )
            inverse, log_determinants = _invert(blocks)
            self._block_inverse = inverse.reshape(nodes, structure.blocks, width, width)
            reduced = self._block_inverse @ edge
            if structure.precision_ratio > tol.REFINEMENT_RATIO:
                residual = edge - blocks.reshape(self._block_inverse.shape) @ reduced
                reduced += self._block_inverse @ residual
            self._reduced = reduced.reshape(nodes, -1, shared)
            corner -= edge.reshape(nodes, -1, shared).mT @ self._reduced
            self.log_determinant += log_determinants.reshape(nodes, -1).sum(axis=1)
        self._corner_inverse, log_determinants = _invert(corner)
        self.log_determinant += log_determinants

    def solve(self, right: Floats) -> Floats:
        """covariance @ right, for `right` of (nodes or 1, slots, k)."""
        structure = self._structure
        if not structure.blocks:
            return self._corner_inverse @ right
        top, rest = right[:, : structure.shared], right[:, structure.shared :]
        if not rest.any():
            top = self._corner_inverse @ top
            return np.concatenate([top, -self._reduced @ top], axis=1)
        top = self._corner_inverse @ (top - self._reduced.mT @ rest)
        own = self._block_inverse @ rest.reshape(len(rest), structure.blocks, structure.width, -1)
        own = own.reshape(len(top), -1, top.shape[2])
        return np.concatenate([top, own - self._reduced @ top], axis=1)

    def pair_variance(self) -> Floats:
        """(nodes, pairs): the variance of (x_a - x_b) . theta."""
        variance: Floats = (self._structure.products @ self._covariance_entries().T).T
        return variance

    def pair_covariance(self, right: Floats) -> Floats:
        """(nodes, pairs, k): the covariance of (x_a - x_b) . theta with `right` . theta."""
        return self._structure.differences(self._structure.times(self.solve(right)))

    def _covariance_entries(self) -> Floats:
        """The covariance on the arrowhead, with the edge doubled to stand for its mirror too."""
        structure, nodes = self._structure, len(self._corner_inverse)
        corner = self._corner_inverse.reshape(nodes, -1)
        if not structure.blocks:
            return corner
        entries = np.empty((nodes, structure.entries))
        shape = (nodes, structure.blocks, structure.width, structure.shared)
        edge = self._reduced @ self._corner_inverse
        blocks = self._block_inverse + edge.reshape(shape) @ self._reduced.reshape(shape).mT
        start, end = structure.shared**2, structure.size * structure.shared
        entries[:, :start], entries[:, end:] = corner, blocks.reshape(nodes, -1)
        np.multiply(edge.reshape(nodes, -1), -2, out=entries[:, start:end])
        return entries


def _with_diagonal(flat: Floats, diagonal: Floats) -> Floats:
    size = diagonal.shape[1]
    matrices = np.array(flat, order="C")
    matrices[:, :: size + 1] += diagonal
    return matrices.reshape(-1, size, size)


def _invert(stack: Floats) -> tuple[Floats, Floats]:
    """The inverses and log determinants of positive definite matrices."""
    count, size, _ = stack.shape
    if size > _LARGEST_SWEPT or count < _FEWEST_SWEPT:
        roots = np.linalg.cholesky(stack).diagonal(axis1=1, axis2=2)
        return np.linalg.inv(stack).astype(float, copy=False), 2 * np.log(roots).sum(axis=1)
    # LAPACK's cost per call dominates on many tiny matrices, so sweep them all at once.
    swept = stack.transpose(1, 2, 0).copy()
    log_determinant = np.zeros(count)
    for k in range(size):
        pivot = swept[k, k].copy()
        scaled = swept[k] / pivot
        swept -= swept[k, :, None] * scaled
        swept[k] = swept[:, k] = scaled
        swept[k, k] = -1 / pivot
        log_determinant += np.log(pivot)
    return np.negative(swept.transpose(2, 0, 1), order="C"), log_determinant
