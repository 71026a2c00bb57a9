"""Groups of columns in the linear predictor, each with one normal prior."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from nmakit.arrays import Floats, Ints
from nmakit.model.covariates import Covariate, CovariateSlope, Estimand, Regressor
from nmakit.model.distributions import Normal
from nmakit.model.parameters import Role
from nmakit.network.network import Network
from nmakit.network.study_values import by_study

HALF = 0.5**0.5
"""Two independent terms of this SD make a difference of SD 1."""


@dataclass(frozen=True, eq=False)
class Term:
    """A group of columns of the model matrix that share one normal prior.

    Attributes:
        role: EFFECT, SLOPE or INCONSISTENCY, the last for terms on effects and on slopes alike.
        labels: One for each column.
        column, value: (arms, width) each arm's predictor has `value` times each of these columns.
        mean, sd, hyper: The columns' prior. The hyperparameter named `hyper` multiplies `sd`.
        loading: (units, columns) what the term adds to each treatment's effect or, if it is
            `by_comparison`, to each comparison's. None for inconsistency terms.
        block: For each column, the design that alone uses it, if there is one.
        regressor: The covariate that multiplies the term. It is already in `value`.
        is_mean: Whether its one column is the mean of exchangeable slopes.
    """

    role: Role
    labels: tuple[str, ...]
    column: Ints
    value: Floats
    mean: float = 0.0
    sd: float = 1.0
    hyper: str | None = None
    loading: Floats | None = None
    by_comparison: bool = False
    block: Ints | None = None
    regressor: Regressor | None = None
    is_mean: bool = False

    @classmethod
    def of_units(cls, labels: tuple[str, ...], loading: Floats, unit: Ints) -> "Term":
        """An effect term in which each arm takes the row of `loading` for its `unit`."""
        width = max(1, int(np.count_nonzero(loading, axis=1).max()))
        column = np.argsort(loading == 0, axis=1, kind="stable")[:, :width]
        value = loading[np.arange(len(loading))[:, None], column]
        return cls(Role.EFFECT, labels, column[unit], value[unit], loading=loading)

    @classmethod
    def of_inconsistency(
        cls, labels: Iterable[str], column: Ints, share: Floats, block: Ints | None = None
    ) -> "Term":
        """An inconsistency term in which each arm takes a `share`, perhaps 0, of one `column`."""
        return cls(Role.INCONSISTENCY, tuple(labels), column[:, None], share[:, None], block=block)

    def under(self, prior: Normal, factor: float = 1.0) -> "Term":
        """This term with a prior, whose SD is multiplied by `factor`."""
        return replace(self, mean=prior.mean, sd=prior.sd * factor)

    def as_slopes(
        self, net: Network, covariate: Covariate, *, symmetric: bool, centred: bool
    ) -> list["Term"]:
        """This term times each of a covariate's regressors."""
        values = by_study(net, covariate.name)
        sd = self.sd * (HALF if symmetric and covariate.categories else 1)
        role = Role.SLOPE if self.role is Role.EFFECT else self.role
        terms = []
        for regressor in covariate.regressors(symmetric=symmetric, centred=centred):
            value = self.value * regressor.at(values)[net.study, None]
            terms.append(replace(self, role=role, value=value, sd=sd, regressor=regressor))
        return terms

    def weight(self, estimand: Estimand) -> float:
        """The term's multiplier in an effect at given covariates, or in a slope."""
        if self.regressor is not None:
            return self.regressor.weight(estimand)
        return float(not isinstance(estimand, CovariateSlope))
