"""How often the warning of a poor fit is raised for networks that the model fits.

python -m validation.poor_fit [NETWORKS]
"""

import sys
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit

import nmakit as nk
from nmakit.results.notes import poor_fit_notes

KINDS = ("means", "common events", "rare events")
SIZES = (3, 10, 30, 100)
MOST_FALSE_ALARMS = 0.02


def network(seed: int, kind: str, studies: int, tau: float) -> nk.Network:
    """Two-arm trials of up to five treatments. Rare events average two an arm."""
    rng = np.random.default_rng([seed, studies, KINDS.index(kind)])
    count = min(1 + studies // 2, 5)
    first = np.arange(studies) % count
    treatment = np.column_stack([first, (first + rng.integers(1, count, studies)) % count])
    treatment[: count - 1, 1] = first[: count - 1] + 1
    eta = rng.normal(0, 0.4, count)[treatment] + rng.normal(0, 0.3, (studies, 1))
    eta = (eta + rng.normal(0, tau / 2**0.5, eta.shape)).ravel()
    n = rng.integers(30, 170, studies).repeat(2)
    arms = pd.DataFrame({"study": np.arange(studies).repeat(2), "treatment": treatment.ravel()})
    arms["treatment"] = "T" + arms["treatment"].astype(str)
    if kind == "means":
        return nk.read(arms.assign(mean=rng.normal(eta, n**-0.5), se=n**-0.5))
    risk = expit(eta - (1 if kind == "common events" else 4))
    return nk.read(arms.assign(events=rng.binomial(n, risk), n=n))


def alarm_rate(kind: str, studies: int, effects: str, tau: float, networks: int) -> float:
    alarms = []
    for seed in range(networks):
        try:
            fit = nk.fit(network(seed, kind, studies, tau), effects=effects)
        except nk.DataError:  # Trials without events can leave it disconnected.
            continue
        alarms.append(bool(poor_fit_notes(fit)))
    return float(np.mean(alarms))


def main(networks: int = 300) -> int:
    rates = {
        (effects, kind, studies): alarm_rate(kind, studies, effects, tau, networks)
        for (effects, tau), kind, studies in product((("fixed", 0), ("random", 0.3)), KINDS, SIZES)
    }
    table = pd.Series(rates).rename_axis(["effects", "data", "studies"])
    print((100 * table).round(1).unstack().to_string())
    print(f"Overall: {table.mean():.2%}")
    return int(table.mean() > MOST_FALSE_ALARMS)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
