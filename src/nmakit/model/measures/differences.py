"""Measures with a normal likelihood: mean, standardised mean and risk differences."""

import numpy as np
from scipy.special import gammaln

from nmakit.data.network import Network
from nmakit.errors import ModelError
from nmakit.model.measures.base import Arms, Measure
from nmakit.model.measures.bugs import ArmCode
from nmakit.notes import Note, listed


def _means(net: Network) -> Arms:
    values, unknown = net.values, np.full(len(net.study), np.nan)
    variance, sd = values["se"] ** 2, values.get("sd", unknown)
    patients = np.where(np.isnan(sd), variance * values.get("n", unknown), sd**2)
    return Arms(values["mean"], variance, patient_variance=patients)


def _standardised_means(net: Network) -> Arms:
    """Hedges' g, with one SD for all of a study's arms so that its contrasts add up."""
    arms = _means(net)
    assert arms.patient_variance is not None
    df = net.values.get("n", np.full(len(net.study), np.nan)) - 1
    total = np.bincount(net.study, df)
    if (lacking := ~(total > 1)).any():
        names = listed(np.array(net.studies)[lacking])
        raise ModelError(f"Standardised differences need n, of 2 or more, for each arm of {names}.")
    pooled = np.sqrt(np.bincount(net.study, df * arms.patient_variance) / total)
    correction = np.exp(gammaln(total / 2) - gammaln((total - 1) / 2)) / np.sqrt(total / 2)
    factor = (correction / pooled)[net.study]
    text = (
        "Means were standardised by one SD pooled over each study's arms and taken as known, "
        "with Hedges' small-sample correction."
    )
    return Arms(arms.y * factor, arms.variance * factor**2, notes=(Note("standardised", text),))


def _risks(net: Network) -> Arms:
    events, n = net.values["events"], net.values["n"]
    extreme = (events == 0) | (events == n)
    risk = np.where(extreme, (events + 0.5) / (n + 1), events / n)
    text = "Risk differences use a normal approximation to each arm's risk."
    if extreme.any():
        names = listed(net.studies[study] for study in np.unique(net.study[extreme]))
        text += (
            f" For arms with no events or only events (in {names}), the variance alone uses the "
            "risk (events + 0.5) / (n + 1), so that it stays above 0."
        )
    patients = risk * (1 - risk)
    return Arms(events / n, patients / n, None, patients, (Note("normal-approximation", text),))


def _bugs(arms: Arms) -> ArmCode:
    lines = (
        "y[i,k] ~ dnorm(eta[i,k], pow(se[i,k], -2))",
        "dev[i,k] <- pow((y[i,k] - eta[i,k]) / se[i,k], 2)",
    )
    return ArmCode(lines, {"y": arms.y, "se": np.sqrt(arms.variance)})


MEAN_DIFFERENCE = Measure(
    name="MD",
    title="mean difference",
    outcome="continuous",
    description="normal likelihood with an identity link",
    ratio=False,
    unitless=False,
    observe=_means,
    bugs=_bugs,
    link=np.positive,
    inverse_link=np.positive,
)
STANDARDISED_DIFFERENCE = Measure(
    name="SMD",
    title="standardised mean difference",
    outcome="continuous",
    description="normal likelihood on standardised means",
    ratio=False,
    unitless=True,
    observe=_standardised_means,
    bugs=_bugs,
    link=np.positive,
    inverse_link=np.positive,
)
RISK_DIFFERENCE = Measure(
    name="RD",
    title="risk difference",
    outcome="binary",
    description="normal approximation to the arms' risks",
    ratio=False,
    unitless=False,
    observe=_risks,
    bugs=_bugs,
    link=np.positive,
    inverse_link=np.positive,
)
