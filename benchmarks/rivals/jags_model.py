"""The usual random-effects network model (NICE TSD 2) as JAGS code and data."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

CORE = """
for (i in 1:studies) {{
  delta[i, 1] <- 0
  residual[i, 1] <- 0
  for (k in 2:arms[i]) {{
    expected[i, k] <- d[t[i, k]] - d[t[i, 1]]{terms}
    delta[i, k] ~ dnorm(expected[i, k] + sum(residual[i, 1:(k - 1)]) / (k - 1), tau_precision[k])
    residual[i, k] <- delta[i, k] - expected[i, k]
  }}
}}
d[1] <- 0
for (j in 2:treatments) {{ d[j] ~ dnorm(0, effect_precision) }}
for (k in 2:max(arms)) {{ tau_precision[k] <- 2 * (k - 1) / (k * tau^2) }}
tau ~ dunif(0, sd_upper)
"""

ARM_LIKELIHOOD = """
for (i in 1:studies) {{
  mu[i] ~ dnorm(0, 0.0001)
  for (k in 1:arms[i]) {{
    {link} <- mu[i] + delta[i, k]
    y[i, k] ~ {distribution}
  }}
}}
"""

# Studies are sorted by their number of arms, because dmnorm refuses a vector of length one.
CONTRAST_LIKELIHOOD = """
for (i in 1:two_arm_studies) { y[i, 2] ~ dnorm(delta[i, 2], precision[i, 2, 2]) }
for (i in (two_arm_studies + 1):studies) {
  y[i, 2:arms[i]] ~ dmnorm(delta[i, 2:arms[i]], precision[i, 2:arms[i], 2:arms[i]])
}
"""

SLOPE = """
slope ~ dnorm(0, effect_precision)
beta[1] <- 0
for (j in 2:treatments) { beta[j] <- slope }
"""

JACKSON = """
for (g in 1:length(design_arms)) {
  w[g, 1] <- 0
  for (k in 2:design_arms[g]) {
    w[g, k] ~ dnorm(sum(w[g, 1:(k - 1)]) / (k - 1), kappa_precision[k])
  }
}
for (k in 2:max(arms)) { kappa_precision[k] <- 2 * (k - 1) / (k * kappa^2) }
kappa ~ dunif(0, sd_upper)
"""

# Indexing, not multiplying by zero, keeps other studies out of the update of `difference`.
SPLIT = """
difference ~ dnorm(0, effect_precision)
shift[1] <- 0
shift[2] <- difference / 2
shift[3] <- -difference / 2
"""


@dataclass(frozen=True)
class Part:
    """A piece of the model: its code, its data, and what it adds to a contrast's mean."""

    code: str
    data: dict
    term: str = ""
    monitor: str = ""


def arrange(frame, treatments):
    """Number the studies (`i`), their arms (`k`) and the treatments (`t`) as JAGS wants them."""
    arms = frame.assign(
        t=frame.treatment.map({name: number for number, name in enumerate(treatments, 1)}),
        arms=frame.groupby("study").study.transform("size"),
    ).sort_values(["arms", "study", "t"])
    studies = arms.groupby("study", sort=False)
    return arms.assign(i=studies.ngroup(), k=studies.cumcount())


def by_study(arms, values):
    """A studies-by-arms matrix, padded with NaN."""
    matrix = np.full((arms.i.max() + 1, arms.k.max() + 1), np.nan)
    matrix[arms.i, arms.k] = values
    return matrix


def core(arms, extras, effect_variance, sd_upper):
    data = {
        "studies": arms.i.nunique(),
        "treatments": arms.t.max(),
        "arms": arms.groupby("i").size(),
        "t": by_study(arms, arms.t),
        "effect_precision": 1 / effect_variance,
        "sd_upper": sd_upper,
    }
    terms = "".join(f" + {part.term}" for part in extras)
    return Part(CORE.format(terms=terms), data, monitor="tau")


def likelihood(arms):
    if "diff" in arms:
        return contrast_likelihood(arms)
    if "mean" in arms:
        link, distribution = "fitted[i, k]", "dnorm(fitted[i, k], size[i, k])"
        outcome, size = arms["mean"], arms.se**-2
    elif "exposure" in arms:
        link, distribution = "log(fitted[i, k])", "dpois(fitted[i, k] * size[i, k])"
        outcome, size = arms.events, arms.exposure
    else:
        link, distribution = "logit(fitted[i, k])", "dbin(fitted[i, k], size[i, k])"
        outcome, size = arms.events, arms.n
    code = ARM_LIKELIHOOD.format(link=link, distribution=distribution)
    return Part(code, {"y": by_study(arms, outcome), "size": by_study(arms, size)})


def contrast_likelihood(arms):
    """Re-express each study's contrasts against its first arm, whichever was its baseline."""
    scores = by_study(arms, arms["diff"].fillna(0))
    variances = by_study(arms, contrast_arm_variances(arms))
    sizes = arms.groupby("i").size()
    precision = np.zeros((*scores.shape, scores.shape[1]))
    for i, size in sizes.items():
        covariance = np.diag(variances[i, 1:size]) + variances[i, 0]
        precision[i, 1:size, 1:size] = np.linalg.inv(covariance)
    data = {
        "y": scores - scores[:, :1],
        "precision": precision,
        "two_arm_studies": (sizes == 2).sum(),
    }
    return Part(CONTRAST_LIKELIHOOD, data)


def contrast_arm_variances(frame):
    """Split each contrast's variance between its arms; any split will do in a two-arm study."""
    is_baseline = frame["diff"].isna()
    multi_arm = frame.groupby("study").study.transform("size") > 2
    baseline = (frame.se**2).where(is_baseline).groupby(frame.study).transform("max")
    if baseline[multi_arm].isna().any():
        raise ValueError("A multi-arm study given as contrasts needs its baseline arm's se.")
    baseline = baseline.where(multi_arm, 0)
    return baseline.where(is_baseline, frame.se**2 - baseline)


def common_slope(arms, covariate):
    values = arms.groupby("i")[covariate].mean()
    term = "(beta[t[i, k]] - beta[t[i, 1]]) * x[i]"
    return Part(SLOPE, {"x": values - values.mean()}, term, "slope")


def random_inconsistency(arms):
    numbers, designs = pd.factorize(arms.groupby("i").t.agg(tuple))
    data = {"design": numbers + 1, "design_arms": [len(design) for design in designs]}
    return Part(JACKSON, data, "w[design[i], k]", "kappa")


def node_split(arms, pair):
    """The symmetric split: `difference` is direct minus indirect, for pair[0] minus pair[1]."""
    first, second = (arms.treatment == name for name in pair)
    both = first.groupby(arms.i).transform("any") & second.groupby(arms.i).transform("any")
    if not both.any():
        raise ValueError(f"No study compares {pair[0]} with {pair[1]}.")
    side = by_study(arms, 1 + both * (first + 2 * second))
    return Part(SPLIT, {"side": side}, "shift[side[i, k]] - shift[side[i, 1]]", "difference")
