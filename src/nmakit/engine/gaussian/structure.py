"""The model's columns, arranged once so that every later step is linear in the studies.

Integrating out a study's flat intercept leaves one term for each pair of its rows:

    precision = sum over pairs (a, b) of  w_a w_b / sum(w) * (x_a - x_b)(x_a - x_b)'

So one fixed matrix, `products`, takes pair weights to the entries of the precision, and its
transpose takes the entries of the covariance to the variance of each pair's difference. Blocked
columns give the precision an arrowhead shape, and only the arrowhead is stored.
"""

from functools import cached_property
from typing import Any

import numpy as np

from nmakit.arrays import Floats, Ints
from nmakit.engine import tolerances as tol
from nmakit.engine.latent_model import NONE, LatentGaussianModel

# Below these sizes, the overhead of sparse matrices and of blocks outweighs their savings.
_DENSE_ENTRIES = 100_000
_DENSE_ROWS = 80
_UNBLOCKED_COLUMNS = 12
_BATCH_ENTRIES = 1_500_000
# Quadrature takes 28 points for each row, in more arrays at once than the algebra does.
_ENTRIES_PER_COUNT = 64


class PrecisionStructure:
    """The sparsity structure of theta's precision, which is the same at every node.

    Attributes:
        slot: (columns,) each column's place: the `shared` columns first, then `blocks` of
            `width` slots each, padded. There are `size` slots in all.
        entries: The number of values that the arrowhead stores.
        first, second: (pairs,) the two rows of each unordered pair within a study.
        partner, pair: Each row's other rows in its study, and its pair with each. A row's entries
            begin at its `partner_starts`.
        stiff: Whether the data are too precise, beside the priors, for the normal equations.
    """

    def __init__(self, lgm: LatentGaussianModel) -> None:
        self.lgm = lgm
        self._pair_rows()
        scaled, pairs = lgm.value * lgm.largest_prior_sd[lgm.column], [self.first, self.second]
        # Roughly the data's precision over the prior's, for each pair of rows' difference.
        by_pair = np.vecdot(scaled, scaled)[pairs].sum(axis=0) / lgm.variance[pairs].sum(axis=0)
        self.precision_ratio = float(by_pair.sum())
        # Thousands of ordinary studies add up to as much, but none of them erases another.
        self.stiff = self.precision_ratio > tol.STIFF_RATIO and by_pair.max() > tol.STIFF_PAIR_RATIO
        self._place_columns()
        rows = len(lgm.study)
        few = rows <= _DENSE_ROWS
        self._same_study = 1.0 * (lgm.study[:, None] == lgm.study) if few else None
        slots = self.slot[lgm.column]
        self.x = _matrix(np.arange(rows)[:, None], slots, lgm.value, (rows, self.size))
        self.products = self._products(slots)
        self.x_transposed, self.products_transposed = self.x.T, self.products.T
        self.offset = (lgm.prior_mean[lgm.column] * lgm.value).sum(axis=1)
        self.prior_sd = np.ones(self.size)
        self.prior_sd[self.slot] = lgm.prior_sd
        self.prior_hyper = np.full(self.size, NONE)
        self.prior_hyper[self.slot] = lgm.prior_hyper
        tallest = max(rows, self.stiff * len(self.first)) + self.size
        per_node = tallest * max(self.shared, _ENTRIES_PER_COUNT if lgm.likelihood else 16)
        self._batch = max(1, _BATCH_ENTRIES // per_node)

    def _place_columns(self) -> None:
        block = self.lgm.block
        blocked = len(block) > _UNBLOCKED_COLUMNS and not self.stiff
        local = np.flatnonzero(block != NONE) if blocked else block[:0]
        self.shared = len(block) - len(local)
        self.slot = np.arange(len(block))
        self.blocks = self.width = 0
        if len(local):
            self.slot[block == NONE] = np.arange(self.shared)
            local = local[np.argsort(block[local], kind="stable")]
            _, first, sizes = np.unique(block[local], return_index=True, return_counts=True)
            self.width = int(sizes.max())
            places, self.blocks = _pack(sizes, self.width)
            self.slot[local] = self.shared + (places - first).repeat(sizes) + np.arange(len(local))
        self.size = self.shared + self.blocks * self.width
        self.entries = self.size * self.shared + self.blocks * self.width**2

    def _pair_rows(self) -> None:
        """List each row's partners in its study, and the unordered pairs among them."""
        study, starts = self.lgm.study, self.lgm.starts
        others = (np.bincount(study) - 1)[study]
        self.partner_starts = np.cumsum(others) - others
        row = np.repeat(np.arange(len(study)), others)
        partner = starts[study[row]] + np.arange(len(row)) - self.partner_starts[row]
        self.partner = partner + (partner >= row)
        forward = row < self.partner
        self.first, self.second = row[forward], self.partner[forward]
        key = np.minimum(row, self.partner) * len(study) + np.maximum(row, self.partner)
        self.pair = np.searchsorted(key[forward], key)

    def _products(self, slots: Ints) -> Any:
        value = self.lgm.value
        slot = np.hstack([slots[self.first], slots[self.second]])
        difference = np.hstack([value[self.first], -value[self.second]])
        i, j = slot[:, :, None], slot[:, None, :]
        product = difference[:, :, None] * difference[:, None, :]
        entry = i * self.shared + j
        if self.blocks:
            in_block = self.size * self.shared + (i - self.shared) * self.width
            entry = np.where(j < self.shared, entry, in_block + (j - self.shared) % self.width)
            product = np.where((i < self.shared) & (j >= self.shared), 0.0, product)
            entry = np.where(product == 0, 0, entry)
        pair = np.arange(len(slot))[:, None, None]
        return _matrix(pair, entry, product, (len(slot), self.entries))

    @cached_property
    def graded_basis(self) -> tuple[Floats, Floats, Ints]:
        """A basis for theta with the best known directions first.

        Returns:
            The basis, the pairs' x_a - x_b in it, and the pairs' order from the most precise.
        """
        from scipy.linalg import qr

        lgm, x = self.lgm, self.lgm.matrix() * self.lgm.largest_prior_sd
        pairs = x[self.first] - x[self.second]
        sd = np.sqrt(lgm.variance[self.first] + lgm.variance[self.second])
        rotation = qr((pairs / sd[:, None]).T, pivoting=True)[0]
        length = np.linalg.norm(pairs, axis=1)
        pairs = pairs @ rotation
        pairs[np.abs(pairs) < tol.ZERO_COMPONENT * length[:, None]] = 0
        return lgm.largest_prior_sd[:, None] * rotation, pairs, np.argsort(-length / sd)

    @cached_property
    def max_site_precision(self) -> Floats:
        """The largest precision for each of the likelihood's rows that the algebra can carry.

        Sites diverge only at nodes that the data rule out, which must not break the rest.
        """
        growth = tol.SITE_PRECISION_GROWTH * max(tol.STIFF_RATIO / (self.precision_ratio + 1), 1)
        return growth / self.lgm.variance[: self.lgm.likelihood_rows]

    def batches(self, nodes: int) -> list[slice]:
        """The nodes in runs that are small enough to work on together."""
        return [slice(first, first + self._batch) for first in range(0, nodes, self._batch)]

    def slotted(self, rows: Floats) -> Floats:
        """Rows over the model's columns, as rows over the slots."""
        placed = np.zeros((len(rows), self.size))
        placed[:, self.slot] = rows
        return placed

    def times(self, stack: Floats, *, transposed: bool = False) -> Floats:
        """x, or its transpose, times each matrix of a stack."""
        x = self.x_transposed if transposed else self.x
        if isinstance(x, np.ndarray):
            return x @ stack
        nodes, size, k = stack.shape
        flat = x @ stack.transpose(1, 0, 2).reshape(size, nodes * k)
        return np.ascontiguousarray(flat.reshape(-1, nodes, k).transpose(1, 0, 2))

    @cached_property
    def _later_rows(self) -> list[tuple[Ints, Ints]]:
        """The studies that have a third row and those rows, then likewise for a fourth."""
        sizes, starts = np.bincount(self.lgm.study), self.lgm.starts
        larger = (np.flatnonzero(sizes > k) for k in range(2, sizes.max()))
        return [(studies, starts[studies] + k) for k, studies in enumerate(larger, 2)]

    def differences(self, by_row: Floats) -> Floats:
        """Each pair's first row less its second, along axis 1."""
        return by_row.take(self.first, axis=1) - by_row.take(self.second, axis=1)

    def study_sums(self, by_row: Floats) -> Floats:
        """Sums along axis 1, repeated for each row of the study."""
        if self._same_study is not None:
            flat = by_row.ndim == 2
            return np.asarray(by_row @ self._same_study if flat else self._same_study @ by_row)
        # Nearly all studies have two rows, and for those this is much faster than reduceat.
        starts = self.lgm.starts
        sums = by_row.take(starts, axis=1)
        sums += by_row.take(starts + 1, axis=1)
        for studies, rows in self._later_rows:
            sums[:, studies] += by_row.take(rows, axis=1)
        return sums.take(self.lgm.study, axis=1)


def _pack(sizes: Ints, width: int) -> tuple[Ints, int]:
    """Let small blocks share a bin of `width`, to save padding: their places, and the bins used."""
    places, free = np.empty_like(sizes), 0
    for block in np.argsort(-sizes, kind="stable").tolist():
        size = int(sizes[block])
        if free % width + size > width:
            free += -free % width
        places[block], free = free, free + size
    return places, -(-free // width)


def _matrix(row: Ints, column: Ints, value: Floats, shape: tuple[int, int]) -> Any:
    """Sum `value` into a matrix that is dense if it is small and sparse if not."""
    if shape[0] * shape[1] <= _DENSE_ENTRIES:
        flat = (row * shape[1] + column).ravel()
        return np.bincount(flat, value.ravel(), shape[0] * shape[1]).reshape(shape)
    from scipy.sparse import csr_array

    used = value != 0
    return csr_array((value[used], (np.broadcast_to(row, used.shape)[used], column[used])), shape)
