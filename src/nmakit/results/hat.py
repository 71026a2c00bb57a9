"""The hat matrix: estimates as weighted sums of the arms' results, given the variances.

With the flat levels integrated out, the data's precision is a graph Laplacian L over the arms of
each study. An estimate c . theta gives each arm a potential v = X Q^-1 c, and has the weights L v.
They sum to 0 within a study, so no arm is a baseline.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nmakit.arrays import Floats, Ints
from nmakit.errors import ModelError
from nmakit.model.design import Design
from nmakit.results.estimate import Estimate


@dataclass(frozen=True, eq=False)
class Hat:
    """`laplacian` is a sparse (arms, arms), and `potential` is (arms, estimates)."""

    laplacian: Any
    potential: Floats

    def weights(self) -> Floats:
        """(arms, estimates): how far each estimate moves when an arm's result moves by 1."""
        return np.asarray(self.laplacian @ self.potential)

    def flows(self) -> tuple[Ints, Ints, Floats]:
        """Pairs of arms, and (pairs, estimates) the weight of the first less the second."""
        entries = self.laplacian.tocoo()
        upper = entries.row < entries.col
        first, second = entries.row[upper], entries.col[upper]
        apart = self.potential[first] - self.potential[second]
        return first, second, -entries.data[upper, None] * apart


def hat(estimate: Estimate, rows: Floats) -> Hat:
    """For the estimates that these `rows` of parameters define."""
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import splu

    design, problem = estimate.design, estimate.design.problem
    if problem.baseline is not None:
        raise ModelError(
            "With baseline risk an estimate depends on the studies' levels, and is no weighted sum "
            "of their contrasts, so it has no contributions or thresholds. Use leave_one_out."
        )
    working, columns = estimate.posterior.working(), len(problem.prior_sd)
    weight = 1 / working.variance
    # In units of the prior SD, the columns are alike whatever the covariates' units are.
    x = _sparse(problem.column, problem.value * working.prior_sd[problem.column], columns)
    share = weight / np.sqrt(np.bincount(problem.group, weight))[problem.group]
    level = _sparse(problem.group[:, None], share[:, None], len(problem.only_contrasts))
    laplacian = diags_array(weight) - level @ level.T
    precision = x.T @ laplacian @ x + diags_array(np.ones(columns))
    factor = splu(precision.tocsc(), permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0)
    potential = x @ factor.solve(np.ascontiguousarray((rows[:, :columns] * working.prior_sd).T))
    mix = _sparse(design.rows.arm, design.rows.mix, len(design.net.study))
    # A study's rows are orthogonal mixtures of its arms, so this undoes the mixing.
    length = np.maximum((design.rows.mix**2).sum(axis=1, keepdims=True), 1)
    return Hat(mix.T @ laplacian @ mix, mix.T @ (potential / length))


def arm_rows(design: Design, arms: Ints) -> Floats:
    """(arms, parameters): what the model adds to these arms' linear predictors."""
    rows = np.zeros((len(arms), len(design.problem.prior_sd) + len(design.hypers)))
    for term, span in zip(design.terms, design.spans, strict=True):
        places = np.arange(len(arms))[:, None], span.start + term.column[arms]
        np.add.at(rows, places, term.value[arms])
    return rows


def _sparse(column: Ints, value: Floats, columns: int) -> Any:
    from scipy.sparse import csr_array

    row = np.arange(len(column)).repeat(column.shape[1])
    return csr_array((value.ravel(), (row, column.ravel())), shape=(len(column), columns))
