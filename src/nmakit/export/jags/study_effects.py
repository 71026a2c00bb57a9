"""The loop that gives each arm its effect against the study's first arm."""

import numpy as np

from nmakit.export.jags.arm_table import ArmTable
from nmakit.export.jags.coefficients import Coefficient
from nmakit.export.jags.hypers import hyper_nodes
from nmakit.export.jags.syntax import Program, loop, numbered
from nmakit.model.covariates import CovariateSlope
from nmakit.model.parameters import Role


def write_study_effects(out: Program, table: ArmTable, coefficients: list[Coefficient]) -> None:
    bound = table.bound
    _describe_arms(out, table, coefficients)
    parts = [_contrast(coefficient) for coefficient in coefficients]
    if (baseline := bound.lgm.baseline) is not None:
        parts.append("baseline.slope * (mu[i] - baseline.centre)")
        out.data["baseline.centre"] = baseline.centre
    if bound.model.effects == "fixed":
        title, starts, body = "Fixed effects", [], _assignment("delta[i,k]", parts)
    else:
        title, starts, sd = "Random effects", ["w[i,1] <- 0"], _heterogeneity(out, table)
        body = [
            *_assignment("m[i,k]", parts),
            "# A study's effects have correlation 1/2, so each is drawn given those before",
            "md[i,k] <- m[i,k] + sum(w[i,1:(k-1)]) / (k-1)",
            f"delta[i,k] ~ dnorm(md[i,k], 2 * (k-1) / k / pow({sd}, 2))",
            "w[i,k] <- delta[i,k] - m[i,k]",
        ]
    out.lines += ["", f"# {title}: arm k against arm 1 of study i"]
    out.lines += loop("i", 1, "ns", ["delta[i,1] <- 0", *starts, *loop("k", 2, "na[i]", body)])


def _describe_arms(out: Program, table: ArmTable, coefficients: list[Coefficient]) -> None:
    """The data that say which entry of each coefficient an arm takes, and their key."""
    bound, net = table.bound, table.bound.net
    out.data |= {"ns": len(table.studies), "na": table.sizes}
    out.key += numbered("Treatments, t[i,k]", bound.ordered_names)
    out.key += numbered("Studies, i", (net.studies[s] for s in table.studies))
    if not all(each.by_comparison for each in coefficients):
        out.data["t"] = table.of(bound.arm_positions + 1, 1)
    if comparisons := bound.inconsistency.comparisons:
        labels = ("(a study's baseline treatment, fixed at 0)", *comparisons.labels)
        out.data["comparison"] = table.of((comparisons.of_arm + 1) % len(labels) + 1)
        out.key += numbered("Unrelated comparisons, comparison[i,k]", labels)
    if term := bound.inconsistency.term:
        (column,), (share,) = term.column.T, term.value.T
        out.data |= {"term": table.of(column + 1, 1), "share": table.of(share, 0)}
        title = "Inconsistency terms, omega[]: an arm takes share[i,k] of number term[i,k]"
        out.key += numbered(title, term.labels)


def _assignment(node: str, parts: list[str]) -> list[str]:
    return [f"{node} <- {parts[0]}", *(f"  + {part}" for part in parts[1:])]


def _contrast(coefficient: Coefficient) -> str:
    name = coefficient.name
    if coefficient.is_inconsistency:
        text = f"share[i,k] * {name}[term[i,k]] - share[i,1] * {name}[term[i,1]]"
    elif coefficient.by_comparison:
        text = f"{name}[comparison[i,k]]"
    else:
        text = f"{name}[t[i,k]] - {name}[t[i,1]]"
    if not isinstance(slope := coefficient.estimand, CovariateSlope):
        return text
    n = coefficient.number
    return f"({text}) * (x{n}[i] - mx{n})" if slope.category is None else f"({text}) * x{n}[i]"


def _heterogeneity(out: Program, table: ArmTable) -> str:
    """The expression for study i's SD. Where there are several, it adds the studies' groups."""
    bound = table.bound
    first, *others = bound.hypers_of(Role.TAU)
    if not others:
        return hyper_nodes(bound)[first]
    position = np.zeros(len(table.studies), dtype=np.intp)
    position[bound.rows.study] = bound.lgm.row_hyper
    out.data["group"] = position[table.studies] - bound.hypers.index(first) + 1
    return "sd[group[i]]"
