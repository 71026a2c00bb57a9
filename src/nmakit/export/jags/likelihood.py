"""The loops that tie the data to each study's own effects, `delta`."""

import numpy as np

from nmakit.arrays import Floats, Ints
from nmakit.export.jags.arm_table import ArmTable
from nmakit.export.jags.syntax import Program, comment, loop, number, paragraph, precision

# Flat intercepts become normal, with an SD at least this many times any that the data suggest.
_FLAT = 100


def write_likelihood(out: Program, table: ArmTable) -> None:
    if table.has_intercept.any():
        _arm_results(out, table)
    if not table.has_intercept.all():
        _contrasts(out, table)
    out.define("totresdev", "sum(resdev[])  # total residual deviance")


def _arm_results(out: Program, table: ArmTable) -> None:
    bound, net, count = table.bound, table.bound.net, int(table.has_intercept.sum())
    arms = bound.measure.observe(net.subset(~net.is_contrast))
    code, own = arms.bugs(), ~net.is_contrast[net.study]
    for name, values in code.data.items():
        by_arm = np.full((len(own), *values.shape[1:]), np.nan)
        by_arm[own] = values
        out.data[name] = table.of(by_arm)[:count]
    predictor = ["eta[i,k] <- mu[i] + delta[i,k]"]
    if np.isfinite(bound.lgm.ceiling):
        limit = number(bound.lgm.ceiling)
        predictor += [f"valid[i,k] ~ dbern(step({limit} - eta[i,k]))  # 1: eta is at most {limit}"]
        out.data["valid"] = table.of(np.ones(len(own)), 1)[:count]
    if len(table.lacking):
        first, out.data["first"] = "first[i]", 1.0 + np.isin(table.studies, table.lacking)
        arm_loops = [
            *loop("k", 1, "na[i]", predictor),
            "# first[i] is 2 where the study lacks the reference, and arm 1 is unobserved",
            *loop("k", first, "na[i]", code.lines),
        ]
    else:
        first, arm_loops = "1", loop("k", 1, "na[i]", [*predictor, *code.lines])
    body = [_intercept(table, arms.y), *arm_loops, f"resdev[i] <- sum(dev[i,{first}:na[i]])"]
    out.lines += [
        comment(f"Arm results: {bound.measure.description}"),
        *(line for note in arms.notes for line in paragraph(str(note))),
        *loop("i", 1, "ns" if table.has_intercept.all() else count, body),
        *code.once,
    ]


def _intercept(table: ArmTable, observed: Floats) -> str:
    if table.bound.lgm.baseline is not None:
        return "mu[i] ~ dnorm(baseline.mean, pow(baseline.sd, -2))  # the reference arm's predictor"
    least = _FLAT * max(table.bound.parameterisation.scales.outcome, np.abs(observed).max())
    sd = 10 ** np.ceil(np.log10(least))
    return f"mu[i] ~ dnorm(0, {precision(sd)})  # the study's intercept, in effect flat"


def _contrasts(out: Program, table: ArmTable) -> None:
    net, rows = table.bound.net, np.flatnonzero(~table.has_intercept)
    out.lines += ["# Contrasts: dy[i,k] is arm k minus arm 1, with sampling covariance V[i,,]"]
    one = [
        "dy[i,2] ~ dnorm(delta[i,2], 1 / V[i,2,2])",
        "resdev[i] <- pow(dy[i,2] - delta[i,2], 2) / V[i,2,2]",
    ]
    several = [
        "P[i,2:na[i],2:na[i]] <- inverse(V[i,2:na[i],2:na[i]])",
        "dy[i,2:na[i]] ~ dmnorm(delta[i,2:na[i]], P[i,2:na[i],2:na[i]])",
        "e[i,2:na[i]] <- dy[i,2:na[i]] - delta[i,2:na[i]]",
        "resdev[i] <- inprod(e[i,2:na[i]], P[i,2:na[i],2:na[i]] %*% e[i,2:na[i]])",
    ]
    out.data |= _against_first_arms(table, rows)
    if not net.is_contrast[table.studies[rows]].all():
        out.data["intercepts"] = ~net.is_contrast[table.studies]
        several.append("  + intercepts[i]  # 1 for arm results: the intercept's mean deviance")
    two_arms = table.sizes[rows] == 2
    for some, body in ((rows[two_arms], one), (rows[~two_arms], several)):
        if len(some):
            out.lines += loop("i", some[0] + 1, some[-1] + 1, body)


def _against_first_arms(table: ArmTable, rows: Ints) -> dict[str, Floats]:
    """The contrasts and their covariance, whichever arm the study took as its baseline arm."""
    net, arms, (count, width) = table.bound.net, table.bound.observed, table.arm.shape
    dy, v = np.full((count, width), np.nan), np.full((count, width, width), np.nan)
    for row in rows:
        study, size = int(table.studies[row]), table.sizes[row]
        own = slice(net.starts[study], net.starts[study] + size)
        picks = np.eye(size)[table.arm[row, :size] - own.start]
        contrast = picks[1:] - picks[0]
        covariance = arms.covariance.get(study, np.diag(arms.variance[own]))
        dy[row, 1:size] = contrast @ arms.y[own]
        v[row, 1:size, 1:size] = contrast @ covariance @ contrast.T
    return {"dy": dy, "V": v}
