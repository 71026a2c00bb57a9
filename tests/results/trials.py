"""Small networks whose posteriors have closed forms."""

import numpy as np
import pandas as pd

import nmakit as nk

FLAT = {"effect": nk.Normal(0, 1e4), "slope": nk.Normal(0, 1e4)}


def contrasts(*rows, measure=None):
    """Two-arm trials, each as (treatment, versus, difference, se)."""
    table = pd.DataFrame(rows, columns=["treatment", "comparator", "diff", "se"])
    return nk.read(table.reset_index(names="study"), measure=measure)


def fixed(*rows, measure=None):
    net = contrasts(*rows, measure=measure)
    return nk.fit(net, reference=rows[0][1], effects="fixed", priors=FLAT)


def given_variance(y, se, extra):
    """A meta-analysis with a flat prior, at each `extra` variance: log evidence, mean, variance."""
    weights = 1 / (np.square(se) + extra[..., None])
    total = weights.sum(axis=-1)
    mean = weights @ y / total
    misfit = (weights * (y - mean[..., None]) ** 2).sum(axis=-1)
    return (np.log(weights).sum(axis=-1) - np.log(total) - misfit) / 2, mean, 1 / total


def normalised(log_weights):
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()


def by_treatment(table):
    return table.set_index("treatment")
