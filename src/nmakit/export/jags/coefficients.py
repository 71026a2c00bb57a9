"""The coefficients of the regression, `d`, `beta` and `omega`, as sums of the model's terms.

The loop over studies needs only what a fit reports: effects at the centre, slopes, and the
inconsistency of both. However the terms and their priors are arranged, those are sums of them.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

import numpy as np

from nmakit.export.jags.arm_table import ArmTable
from nmakit.export.jags.syntax import Program, comment, loop, number, numbered
from nmakit.export.jags.vectors import ParameterVector
from nmakit.model.bound_model import BoundModel
from nmakit.model.covariates import CovariateSlope, Estimand
from nmakit.model.parameters import Parameter, Role
from nmakit.model.terms import Term
from nmakit.network.study_values import by_study


@dataclass(frozen=True, eq=False)
class Coefficient:
    """A vector in the loop over studies: the effects, one slope, or the inconsistency of either.

    Attributes:
        number: What ends a slope's names, if the model has several slopes; otherwise "".
        parts: The terms that it is a sum of, with their weights.
    """

    estimand: Estimand
    number: str
    is_inconsistency: bool
    parts: dict[Term, float]

    @property
    def stem(self) -> str:
        """The name of the effects, "d", or of the slope, such as "beta2"."""
        return f"beta{self.number}" if isinstance(self.estimand, CovariateSlope) else "d"

    @property
    def suffix(self) -> str:
        """What tells the nodes for its inconsistency from those for the others'."""
        return f".{self.stem}" if isinstance(self.estimand, CovariateSlope) else ""

    @property
    def name(self) -> str:
        return f"omega{self.suffix}" if self.is_inconsistency else self.stem

    @property
    def by_comparison(self) -> bool:
        return any(term.by_comparison for term in self.parts)


Vectors = dict[Term, ParameterVector]


def coefficients_of(bound: BoundModel) -> list[Coefficient]:
    """The effects and the slopes, and then the inconsistency of those that have any."""
    estimands, found = bound.estimands().values(), []
    for inconsistency, (k, estimand) in product((False, True), enumerate(estimands)):
        terms = (term for term in bound.terms if (term.loading is None) == inconsistency)
        if parts := {term: weight for term in terms if (weight := term.weight(estimand))}:
            number = str(k) if len(bound.observed_slopes) > 1 else ""
            found.append(Coefficient(estimand, number, inconsistency, parts))
    return found


def named_vectors(bound: BoundModel, coefficients: list[Coefficient]) -> Vectors:
    """A vector for each term. Those that would share a name are numbered."""
    names = [_name(ParameterVector(bound, term, ""), coefficients) for term in bound.terms]
    vectors = {}
    for k, (term, name) in enumerate(zip(bound.terms, names, strict=True), 1):
        number = names[:k].count(name) if names.count(name) > 1 else ""
        vectors[term] = ParameterVector(bound, term, f"{name}{number}")
    return vectors


def _name(vector: ParameterVector, coefficients: list[Coefficient]) -> str:
    """A vector that is a coefficient by itself takes its name. The rest are named by their role."""
    term = vector.term
    users = [each for each in coefficients if term in each.parts]
    if vector.plain and len(users) == 1 and users[0].parts == {term: 1}:
        return users[0].name
    if term.hyper is not None and term.role is not Role.INCONSISTENCY:
        return f"{term.role}.deviation"
    return "B" if term.role is Role.SLOPE and vector.scalar else term.role


def write_coefficients(
    out: Program, table: ArmTable, coefficients: list[Coefficient], vectors: Vectors
) -> None:
    """The covariates' data, the vectors' priors, and the coefficients that follow from them."""
    for each in coefficients:
        if isinstance(each.estimand, CovariateSlope) and not each.is_inconsistency:
            _covariate(out, table, each.estimand, each.number)
    for vector in vectors.values():
        vector.write(out)
    for each in coefficients:
        out.monitors.append(each.name)
        if all(vector.name != each.name for vector in vectors.values()):
            _sum(out, table.bound, each, vectors)
        if each.is_inconsistency:
            _inconsistency(out, table.bound, each)
        else:
            _contrasts(out, table.bound, each)
            _mean_slope(out, each, vectors)


def _covariate(out: Program, table: ArmTable, slope: CovariateSlope, n: str) -> None:
    """The data that a slope multiplies. Their names end in `n`."""
    name, centre = slope.covariate, table.bound.covariates[slope.covariate].centre
    values = by_study(table.bound.net, name)[table.studies]
    if slope.category is None:
        out.data |= {f"x{n}": values, f"mx{n}": centre}
        key = f"x{n}[i] is {name}, and mx{n} its centre; beta{n} is the slope per unit"
    else:
        out.data[f"x{n}"] = values == slope.category
        key = f"x{n}[i] is 1 where {name} is {slope.category}; beta{n} is the change from {centre}"
    out.key += ["#", comment(key)]


def _total(parts: Iterable[tuple[float, str]]) -> str:
    text = " ".join(
        f"{'-' if weight < 0 else '+'} {'' if abs(weight) == 1 else f'{number(abs(weight))} * '}{x}"
        for weight, x in sorted(parts, key=lambda part: part[0] < 0)
    )
    return text.removeprefix("+ ")


def _sum(out: Program, bound: BoundModel, coefficient: Coefficient, vectors: Vectors) -> None:
    """The lines that define a coefficient as a sum of vectors."""
    parts, name = [], coefficient.name
    comparisons = bound.inconsistency.comparisons if coefficient.by_comparison else None
    for term, weight in coefficient.parts.items():
        vector = vectors[term]
        if comparisons is None or term.by_comparison:
            parts += [(weight * sign, text) for sign, text in vector.relative()]
        else:
            parts += [(weight, vector.at("later[k]")), (-weight, vector.at("earlier[k]"))]
            pairs = np.vstack([[0, 0], bound.position[np.array(comparisons.pairs)]]) + 1
            out.data["later"], out.data["earlier"] = pairs.T
    body = [f"{name}[k] <- {_total(parts)}"]
    if coefficient.is_inconsistency:
        assert bound.inconsistency.term is not None
        out.lines += loop("k", 1, len(bound.inconsistency.term.labels), body)
    else:
        last = len(bound.order) if comparisons is None else len(comparisons.pairs) + 1
        out.lines += [f"{name}[1] <- 0", *loop("k", 2, last, body)]


def _contrasts(out: Program, bound: BoundModel, coefficient: Coefficient) -> None:
    """The nodes of the effects or slopes that the fit reports."""
    name, comparisons = coefficient.name, bound.inconsistency.comparisons
    if comparisons and not coefficient.by_comparison:
        own, name = name, f"{name}.pair"
        out.lines.append(f"{name}[1] <- 0")
        for k, (t, v) in enumerate(bound.position[np.array(comparisons.pairs)] + 1, 2):
            out.lines.append(f"{name}[{k}] <- {own}[{t}] - {own}[{v}]")
        out.monitors.append(name)
    for k, parameter in enumerate(bound.contrast_parameters(coefficient.estimand), 2):
        out.nodes[parameter.label] = f"{name}[{k}]"


def _mean_slope(out: Program, coefficient: Coefficient, vectors: Vectors) -> None:
    means = [
        (weight, vectors[term].name if vectors[term].scalar else f"{vectors[term].name}[2]")
        for term, weight in coefficient.parts.items()
        if term.is_mean
    ]
    if means and isinstance(coefficient.estimand, CovariateSlope):
        node = f"{coefficient.name}.mean"
        out.define(node, _total(means))
        out.nodes[Parameter(Role.MEAN_SLOPE, coefficient.estimand.label).label] = node


def _inconsistency(out: Program, bound: BoundModel, coefficient: Coefficient) -> None:
    """The nodes of the inconsistency terms that the fit reports."""
    name, factors = coefficient.name, bound.inconsistency.factors
    if differences := any(row.minus is not None for row in factors):
        out.key += numbered(f"Entries of {name}.diff[]", (row.label for row in factors))
        out.monitors.append(f"{name}.diff")
    parameters = bound.inconsistency_parameters(coefficient.estimand)
    for k, (row, parameter) in enumerate(zip(factors, parameters, strict=True), 1):
        node = f"{name}[{row.plus + 1}]"
        if differences:
            less = "" if row.minus is None else f" - {name}[{row.minus + 1}]"
            out.lines.append(f"{name}.diff[{k}] <- {node}{less}")
        out.nodes[parameter.label] = f"{name}.diff[{k}]" if differences else node
    if bound.is_split:
        _split(out, bound, coefficient)


def _split(out: Program, bound: BoundModel, coefficient: Coefficient) -> None:
    """A node-split's direct and indirect estimates."""
    (row,), own, omega = bound.inconsistency.factors, coefficient.stem, coefficient.name
    t, v = (bound.position[bound.find_treatment(x)] + 1 for x in (row.treatment, row.versus))
    suffix = coefficient.suffix
    out.lines += [
        f"indirect{suffix} <- {own}[{t}] - {own}[{v}]",
        f"direct{suffix} <- indirect{suffix} + {omega}[1]",
        f"exceeds{suffix} <- step({omega}[1])  # with mean P; the p-value is 2 * min(P, 1 - P)",
    ]
    out.monitors += [f"{x}{suffix}" for x in ("direct", "indirect", "exceeds")]
