"""The loop that gives each arm its effect against the study's first arm."""

import numpy as np

from nmakit.engine.latent_model import NONE
from nmakit.export.jags.arm_table import ArmTable
from nmakit.export.jags.coefficients import Coefficient, Regression
from nmakit.export.jags.hypers import hyper_nodes
from nmakit.export.jags.syntax import Section, comment, loop, numbered
from nmakit.model.parameters import Role


def study_effects(table: ArmTable, model: Regression) -> Section:
    bound, net = table.bound, table.bound.net
    section = Section(
        data={"ns": len(table.studies), "na": table.sizes},
        key=[
            *numbered("Treatments, t[i,k]", (net.treatments[t] for t in bound.order)),
            *numbered("Studies, i", (net.studies[s] for s in table.studies)),
        ],
    )
    if not all(each.by_comparison for each in model.coefficients):
        section += Section(data={"t": table.of(table.number[net.treatment], 1)})
    section += _comparisons(table) + _inconsistency(table)
    parts = [_contrast(table, coefficient) for coefficient in model.coefficients]
    if (baseline := bound.lgm.baseline) is not None:
        parts.append("baseline.slope * (mu[i] - baseline.centre)")
        section += Section(data={"baseline.centre": baseline.centre})
    if (bound.lgm.row_hyper == NONE).all():
        title, starts, body = "Fixed effects", [], _assignment("delta[i,k]", parts)
    else:
        sd, groups = _heterogeneity(table)
        section += groups
        title, starts = "Random effects", ["w[i,1] <- 0"]
        body = [
            *_assignment("m[i,k]", parts),
            comment("A study's effects have correlation 1/2, so each is drawn given those before"),
            "md[i,k] <- m[i,k] + sum(w[i,1:(k-1)]) / (k-1)",
            f"delta[i,k] ~ dnorm(md[i,k], 2 * (k-1) / k / pow({sd}, 2))",
            "w[i,k] <- delta[i,k] - m[i,k]",
        ]
    lines = loop("i", 1, "ns", ["delta[i,1] <- 0", *starts, *loop("k", 2, "na[i]", body)])
    return section + Section([comment(f"{title}: arm k against arm 1 of study i"), *lines])


def _assignment(node: str, parts: list[str]) -> list[str]:
    return [f"{node} <- {parts[0]}", *(f"  + {part}" for part in parts[1:])]


def _contrast(table: ArmTable, coefficient: Coefficient) -> str:
    name = coefficient.name
    if coefficient.inconsistency:
        arms = [
            " + ".join(f"share{n}[i,{k}] * {name}[term{n}[i,{k}]]" for n in _slots(table))
            for k in "k1"
        ]
        text = " - ".join(f"({arm})" if len(_slots(table)) > 1 else arm for arm in arms)
    elif coefficient.by_comparison:
        text = f"{name}[comparison[i,k]]"
    else:
        text = f"{name}[t[i,k]] - {name}[t[i,1]]"
    return f"({text}) * {coefficient.multiplier}" if coefficient.multiplier else text


def _slots(table: ArmTable) -> list[str]:
    """A suffix for each inconsistency term that one arm can have."""
    term = table.bound.inconsistency.term
    width = 0 if term is None else term.column.shape[1]
    return [""] if width == 1 else [str(n + 1) for n in range(width)]


def _inconsistency(table: ArmTable) -> Section:
    if (term := table.bound.inconsistency.term) is None:
        return Section()
    data = {}
    for slot, n in enumerate(_slots(table)):
        data[f"term{n}"] = table.of(term.column[:, slot] + 1, 1)
        data[f"share{n}"] = table.of(term.value[:, slot], 0)
    title = "Inconsistency terms, omega[]: an arm takes share[i,k] of number term[i,k]"
    return Section(data=data, key=numbered(title, term.labels))


def _comparisons(table: ArmTable) -> Section:
    if (comparisons := table.bound.inconsistency.comparisons) is None:
        return Section()
    number = (comparisons.of_arm + 1) % (len(comparisons.pairs) + 1) + 1
    labels = ("(a study's baseline treatment, fixed at 0)", *comparisons.labels)
    key = numbered("Unrelated comparisons, comparison[i,k]", labels)
    return Section(data={"comparison": table.of(number)}, key=key)


def _heterogeneity(table: ArmTable) -> tuple[str, Section]:
    """The expression for study i's SD."""
    bound = table.bound
    position = np.zeros(len(table.studies), dtype=np.intp)
    position[bound.rows.study] = bound.lgm.row_hyper
    taus = [bound.hypers.index(label) for label in bound.hypers_of(Role.TAU)]
    if len(taus) == 1:
        return hyper_nodes(bound)[bound.hypers[taus[0]]], Section()
    return "sd[group[i]]", Section(
        data={"group": np.searchsorted(taus, position[table.studies]) + 1}
    )
