"""nmakit beside JAGS, pimeta and the bare imports. `ratio` is their time over ours."""

import tempfile
from functools import cache
from pathlib import Path

import pandas as pd

import nmakit as nk
from benchmarks.networks import median_sized, path_of, published, simulated
from benchmarks.rivals.jags import run_jags
from benchmarks.rivals.pimeta_fit import prepare_pimeta
from benchmarks.timing import NMAKIT, process, python, seconds
from nmakit.model.inconsistency.node_split import splittable

# A full JAGS run on 5,000 studies takes a quarter of an hour, so two short ones are extrapolated.
_SHORT_RUNS = (0.004, 0.024)


@cache
def jags(net, **model):
    frame = net.to_frame()
    if len(net.studies) < 1000:
        return run_jags(frame, **model).wall_seconds
    (a, first), (b, second) = (
        (x, run_jags(frame, iterations=x, **model).wall_seconds) for x in _SHORT_RUNS
    )
    return first + (second - first) / (b - a) * (1 - a)


def table_time(net, **model):
    return seconds(lambda: nk.fit(net, **model).relative_effects())


def sized(name, net):
    return f"{name} ({len(net.studies):,} studies, {len(net.treatments)} treatments)"


def fits():
    names = (
        "transfusion",
        "certolizumab",
        "senn_diabetes",
        "smoking",
        "thrombolytics",
        "cipriani2009",
    )
    nets = {name: published(name) for name in names}
    nets |= {"simulated": simulated(500, 25), "simulated, large": simulated(5000, 200)}
    for name, net in nets.items():
        yield f"fit: {sized(name, net)}", "JAGS", table_time(net), jags(net), 1000
    for name in ("smoking", "stroke"):
        ours = table_time(published(name), inconsistency=nk.Jackson())
        yield f"Jackson: {name}", "JAGS", ours, jags(published(name), jackson=True), 400


def frequentist():
    nets = {"cipriani2009": published("cipriani2009"), "nmadb_501194": published("nmadb_501194")}
    for name, net in (nets | {"simulated": simulated(500, 25)}).items():
        theirs = seconds(prepare_pimeta(net.to_frame()))
        yield f"fit: {sized(name, net)}", "pimeta", table_time(net), theirs, 2
    times = pd.DataFrame(
        (table_time(net), seconds(prepare_pimeta(net.to_frame())))
        for net in map(published, median_sized())
    )
    middle = times.loc[(times[1] / times[0]).sort_values().index[(len(times) - 1) // 2]]
    yield f"fit: the middle of {len(times)} median-sized networks", "pimeta", *middle, 1


def many_fits():
    malaria = {
        "measure": "OR",
        "reference": "Artesunate",
        "covariates": ["age"],
        "effects": "fixed",
    }
    ours = seconds(lambda: nk.check_consistency(published("malaria"), **malaria))
    yield "check: malaria", "import pandas", ours, python("import pandas")[0] - python("")[0], 1

    net = published("thrombolytics")
    pairs = splittable(net)

    def splits():
        fit = nk.fit(net)
        return [fit.refit(inconsistency=nk.NodeSplit(*pair)).split() for pair in pairs]

    theirs = sum(jags(net, split=pair) for pair in pairs)
    yield f"{len(pairs)} splits: thrombolytics", "JAGS", seconds(splits), theirs, 500

    net = published("cipriani2009")
    ours = seconds(lambda: nk.fit(net).leave_one_out())
    yield "leave-one-out: cipriani2009", "one JAGS fit", ours, jags(net), 20

    net = simulated(500, 25)
    model = {"reference": net.treatments[0], "covariates": ["x"], "progress": False}
    ours = seconds(lambda: nk.check_consistency(net, **model))
    theirs = jags(net, reference=net.treatments[0], covariate="x")
    yield "check with a covariate: 500 studies", "one JAGS fit", ours, theirs, 20


def commands():
    ours = process(*NMAKIT, "fit", path_of("smoking"), repeats=9)[0]
    theirs = python("import pandas, scipy.linalg", repeats=9)[0]
    yield "nmakit fit: smoking", "import pandas, scipy.linalg", ours, theirs, 1 / 1.5
    with tempfile.TemporaryDirectory() as folder:
        options = ("--better", "higher", "-o", Path(folder, "report.html"))
        ours = process(*NMAKIT, "report", path_of("cipriani2009"), *options)[0]
    yield "nmakit report: cipriani2009", "one JAGS fit", ours, jags(published("cipriani2009")), 5


def measure():
    rows = [row for group in (fits, frequentist, many_fits, commands) for row in group()]
    table = pd.DataFrame(rows, columns=["task", "against", "ours_s", "theirs_s", "target"])
    table.insert(4, "ratio", table["theirs_s"] / table["ours_s"])
    return table.assign(met=table["ratio"] >= table["target"])
