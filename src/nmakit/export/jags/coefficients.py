"""The coefficients of the regression, `d`, `beta` and `omega`, as sums of the model's terms.

The loop over studies needs only what a fit reports: effects at the centre, slopes, and the
inconsistency of both. However the terms and their priors are arranged, those are sums of them.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from nmakit.export.jags.arm_table import ArmTable
from nmakit.export.jags.syntax import Section, comment, loop, number, numbered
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
        stem: "d" for the effects, or a slope's name, such as "beta2".
        parts: Weights, by the positions of the terms.
        multiplier: The expression for its covariate, or "".
    """

    stem: str
    estimand: Estimand
    parts: dict[int, float]
    multiplier: str
    inconsistency: bool
    by_comparison: bool

    @property
    def suffix(self) -> str:
        """What tells the nodes for its inconsistency from those for the others'."""
        return f".{self.stem}" if isinstance(self.estimand, CovariateSlope) else ""

    @property
    def name(self) -> str:
        return f"omega{self.suffix}" if self.inconsistency else self.stem


@dataclass(frozen=True, eq=False)
class Regression:
    """The coefficients, the vectors that they are sums of, and the covariates' data."""

    coefficients: tuple[Coefficient, ...]
    vectors: tuple[ParameterVector, ...]
    covariates: Section


def regression(table: ArmTable) -> Regression:
    bound = table.bound
    slopes = bound.observed_slopes.values()
    estimands: list[tuple[str, Estimand, str]] = [("d", bound.point(), "")]
    covariates = Section()
    for place, slope in enumerate(slopes, 1):
        suffix = str(place) if len(slopes) > 1 else ""
        multiplier, section = _covariate(table, slope, suffix)
        estimands.append((f"beta{suffix}", slope, multiplier))
        covariates += section
    coefficients = []
    for inconsistency in (False, True):
        for stem, estimand, multiplier in estimands:
            parts = {
                k: term.weight(estimand)
                for k, term in enumerate(bound.terms)
                if term.weight(estimand) and (term.loading is None) == inconsistency
            }
            if parts:
                unrelated = any(bound.terms[k].by_comparison for k in parts)
                coefficients.append(
                    Coefficient(stem, estimand, parts, multiplier, inconsistency, unrelated)
                )
    return Regression(tuple(coefficients), _vectors(bound, coefficients), covariates)


def _covariate(table: ArmTable, slope: CovariateSlope, n: str) -> tuple[str, Section]:
    """The expression that a slope multiplies, and its data. Their names end in `n`."""
    covariate = table.bound.covariates[slope.covariate]
    values = by_study(table.bound.net, covariate.name)[table.studies]
    if slope.category is None:
        key = f"x{n}[i] is {covariate.name}, and mx{n} its centre; beta{n} is the slope per unit"
        data = {f"x{n}": values, f"mx{n}": covariate.centre}
        return f"(x{n}[i] - mx{n})", Section(data=data, key=["#", comment(key)])
    key = (
        f"x{n}[i] is 1 where {covariate.name} is {slope.category}; "
        f"beta{n} is the change from {covariate.centre}"
    )
    return f"x{n}[i]", Section(data={f"x{n}": values == slope.category}, key=["#", comment(key)])


def _vectors(bound: BoundModel, coefficients: list[Coefficient]) -> tuple[ParameterVector, ...]:
    """A vector that is a coefficient by itself takes its name. The rest are named by kind."""
    vectors = [ParameterVector(bound, term, _kind(bound, term)) for term in bound.terms]
    for k, vector in enumerate(vectors):
        users = [each for each in coefficients if k in each.parts]
        if vector.plain and len(users) == 1 and users[0].parts == {k: 1}:
            vectors[k] = replace(vector, name=users[0].name)
    total, seen = Counter(vector.name for vector in vectors), Counter[str]()
    for k, vector in enumerate(vectors):
        if total[vector.name] > 1:
            seen[vector.name] += 1
            vectors[k] = replace(vector, name=f"{vector.name}{seen[vector.name]}")
    return tuple(vectors)


def _kind(bound: BoundModel, term: Term) -> str:
    if term.hyper is not None and term.role is not Role.INCONSISTENCY:
        return f"{term.role}.deviation"
    return "B" if term.role is Role.SLOPE and ParameterVector(bound, term, "").scalar else term.role


def definitions(bound: BoundModel, model: Regression) -> Section:
    """The priors, and the coefficients that follow from them."""
    section = sum((vector.section() for vector in model.vectors), model.covariates)
    for coefficient in model.coefficients:
        section += Section(monitors=[coefficient.name])
        if all(vector.name != coefficient.name for vector in model.vectors):
            section += _summed(bound, coefficient, model.vectors)
        if coefficient.inconsistency:
            section += _inconsistency(bound, coefficient)
        else:
            section += _named(bound, coefficient) + _mean_slope(coefficient, model.vectors)
    return section


def _total(parts: Iterable[tuple[float, str]]) -> str:
    text = " ".join(
        f"{'-' if weight < 0 else '+'} {'' if abs(weight) == 1 else f'{number(abs(weight))} * '}{x}"
        for weight, x in sorted(parts, key=lambda part: part[0] < 0)
    )
    return text.removeprefix("+ ")


def _summed(
    bound: BoundModel, coefficient: Coefficient, vectors: tuple[ParameterVector, ...]
) -> Section:
    """The lines that define a coefficient as a sum of vectors."""
    parts, data, name = [], {}, coefficient.name
    comparisons = bound.inconsistency.comparisons if coefficient.by_comparison else None
    for k, weight in coefficient.parts.items():
        vector = vectors[k]
        if comparisons is None or vector.term.by_comparison:
            parts += [(weight * sign, text) for sign, text in vector.relative()]
        else:
            parts += [(weight, vector.at("later[k]")), (-weight, vector.at("earlier[k]"))]
            pairs = np.vstack([[1, 1], ArmTable(bound).number[np.array(comparisons.pairs)]])
            data = {"later": pairs[:, 0], "earlier": pairs[:, 1]}
    body = [f"{name}[k] <- {_total(parts)}"]
    if coefficient.inconsistency:
        assert bound.inconsistency.term is not None
        return Section(loop("k", 1, len(bound.inconsistency.term.labels), body))
    last = len(bound.order) if comparisons is None else len(comparisons.pairs) + 1
    return Section([f"{name}[1] <- 0", *loop("k", 2, last, body)], data)


def _named(bound: BoundModel, coefficient: Coefficient) -> Section:
    """Which of the fit's effects or slopes the coefficient's entries are."""
    name, comparisons = coefficient.name, bound.inconsistency.comparisons
    lines, monitors = [], []
    if comparisons and not coefficient.by_comparison:
        pairs = ArmTable(bound).number[np.array(comparisons.pairs)]
        own, name = name, f"{name}.pair"
        lines = [f"{name}[1] <- 0"]
        lines += [f"{name}[{k}] <- {own}[{t}] - {own}[{v}]" for k, (t, v) in enumerate(pairs, 2)]
        monitors = [name]
    parameters = bound.contrast_parameters(coefficient.estimand)
    nodes = {each.label: f"{name}[{k}]" for k, each in enumerate(parameters, 2)}
    return Section(lines, nodes=nodes, monitors=monitors)


def _mean_slope(coefficient: Coefficient, vectors: tuple[ParameterVector, ...]) -> Section:
    means = [
        (weight, vectors[k].name if vectors[k].scalar else f"{vectors[k].name}[2]")
        for k, weight in coefficient.parts.items()
        if vectors[k].term.is_mean
    ]
    if not means or not isinstance(coefficient.estimand, CovariateSlope):
        return Section()
    node = f"{coefficient.name}.mean"
    nodes = {Parameter(Role.MEAN_SLOPE, coefficient.estimand.label).label: node}
    return Section([f"{node} <- {_total(means)}"], nodes=nodes, monitors=[node])


def _inconsistency(bound: BoundModel, coefficient: Coefficient) -> Section:
    """The inconsistency terms as the fit reports them."""
    name, factors = coefficient.name, bound.inconsistency.factors
    labels = [row.label for row in factors]
    nodes = [f"{name}[{row.plus + 1}]" for row in factors]
    section = Section()
    if any(row.minus is not None for row in factors):
        lines = [
            f"{name}.diff[{k}] <- {node}"
            + ("" if row.minus is None else f" - {name}[{row.minus + 1}]")
            for k, (row, node) in enumerate(zip(factors, nodes, strict=True), 1)
        ]
        nodes = [f"{name}.diff[{k}]" for k in range(1, len(nodes) + 1)]
        key = numbered(f"Entries of {name}.diff[]", labels)
        section = Section(lines, key=key, monitors=[f"{name}.diff"])
    if bound.is_split:
        section += _split(bound, coefficient)
    names = (each.label for each in bound.inconsistency_parameters(coefficient.estimand))
    return section + Section(nodes=dict(zip(names, nodes, strict=True)))


def _split(bound: BoundModel, coefficient: Coefficient) -> Section:
    """A node-split's direct and indirect estimates."""
    (row,), own, omega = bound.inconsistency.factors, coefficient.stem, coefficient.name
    t, v = (bound.order.index(bound.find_treatment(x)) + 1 for x in (row.treatment, row.versus))
    suffix = coefficient.suffix
    lines = [
        f"indirect{suffix} <- {own}[{t}] - {own}[{v}]",
        f"direct{suffix} <- indirect{suffix} + {omega}[1]",
        f"exceeds{suffix} <- step({omega}[1])  # with mean P; the p-value is 2 * min(P, 1 - P)",
    ]
    return Section(lines, monitors=[f"{x}{suffix}" for x in ("direct", "indirect", "exceeds")])
