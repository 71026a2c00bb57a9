"""Ten times the studies, with the treatments fixed: the growth in time and in memory."""

from functools import partial

import pandas as pd

import nmakit as nk
from benchmarks.features import models
from benchmarks.networks import simulated
from benchmarks.timing import megabytes, python, seconds

LEAGUE = (
    "import nmakit as nk; "
    "nk.fit(nk.simulate(studies=5000, treatments=200, outcome='binary', seed=7)).league()"
)


def _table(net, model):
    return nk.fit(net, **model).relative_effects()


def measure():
    costs = {}
    for studies in (500, 5000):
        for name, (net, model) in models(partial(simulated, studies, 25)).items():
            action = partial(_table, net, model)
            costs.setdefault(name, []).append((seconds(action), megabytes(action)))
    table = pd.DataFrame(
        [
            (name, small[0], large[0] / small[0], large[1] / small[1])
            for name, (small, large) in costs.items()
        ],
        columns=["model", "seconds_at_500", "time_growth", "memory_growth"],
    )
    print(f"Fit and league table, 5,000 studies and 200 treatments: {python(LEAGUE, 1)[1]:.0f} MB")
    return table.assign(met=table[["time_growth", "memory_growth"]].max(axis=1) <= 12)
