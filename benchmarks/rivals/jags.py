"""Time the `jags` command on a network, run for as long as gemtc runs it by default."""

import resource
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from . import jags_model

CHAINS = 4
BURN_IN = 5_000
DRAWS = 20_000


@dataclass(frozen=True)
class JagsRun:
    """The seconds that the JAGS process took, and its posterior means."""

    wall_seconds: float
    cpu_seconds: float
    effects: dict[str, float]  # each treatment minus the reference
    parameters: dict[str, float]  # tau, and slope, kappa or difference where the model has them


def run_jags(
    frame: pd.DataFrame,
    *,
    reference: str | None = None,
    covariate: str | None = None,
    jackson: bool = False,
    split: tuple[str, str] | None = None,
    iterations: float = 1.0,
    effect_variance: float = 1000.0,
    sd_upper: float = 5.0,
) -> JagsRun:
    """Fit the random-effects model, with all chains in one process.

    `frame` has a row per arm: study, treatment, and events/n, events/exposure, mean/se or diff/se.
    `reference` defaults to the first row's treatment. Studies without the covariate are left out.
    `iterations` scales the burn-in and the draws alike.
    """
    if covariate is not None:
        frame = frame[frame.groupby("study")[covariate].transform("count") > 0]
    treatments = list(frame.treatment.unique())
    if reference is not None:
        treatments.insert(0, treatments.pop(treatments.index(reference)))
    arms = jags_model.arrange(frame, treatments)

    extras = []
    if covariate is not None:
        extras.append(jags_model.common_slope(arms, covariate))
    if jackson:
        extras.append(jags_model.random_inconsistency(arms))
    if split is not None:
        extras.append(jags_model.node_split(arms, split))
    core = jags_model.core(arms, extras, effect_variance, sd_upper)
    parts = [core, jags_model.likelihood(arms), *extras]

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_model(folder, parts)
        write_script(folder, parts, len(treatments), iterations)
        wall_seconds, cpu_seconds = execute(folder)
        means = coda_means(folder)
    effects = {name: means.pop(f"d[{j}]") for j, name in enumerate(treatments[1:], 2)}
    return JagsRun(wall_seconds, cpu_seconds, effects, means)


def write_model(folder, parts):
    (folder / "model.bug").write_text(f"model {{{''.join(part.code for part in parts)}}}\n")
    data = (f"{name} <- {r_array(values)}\n" for p in parts for name, values in p.data.items())
    (folder / "data.R").write_text("".join(data))


def r_array(values):
    array = np.atleast_1d(np.asarray(values, dtype=float))
    cells = ", ".join("NA" if np.isnan(x) else repr(x) for x in array.ravel("F").tolist())
    return f"structure(c({cells}), .Dim = c({', '.join(map(str, array.shape))}))"


def write_script(folder, parts, treatments, iterations):
    chains = range(1, CHAINS + 1)
    for chain in chains:
        seed = f'".RNG.name" <- "base::Mersenne-Twister"\n".RNG.seed" <- {chain}\n'
        (folder / f"seed{chain}.R").write_text(seed)
    commands = [
        "model in model.bug",
        "data in data.R",
        f"compile, nchains({CHAINS})",
        *(f"parameters in seed{chain}.R, chain({chain})" for chain in chains),
        "initialize",
        f"update {max(2, round(BURN_IN * iterations))}",
        f"monitor d[2:{treatments}]",
        *(f"monitor {part.monitor}" for part in parts if part.monitor),
        f"update {max(2, round(DRAWS * iterations))}",
        "coda *",
        "exit",
    ]
    (folder / "run.jags").write_text("\n".join(commands) + "\n")


def execute(folder):
    """Return the wall and CPU seconds of the process, from its start to the written draws."""
    start_wall, start_cpu = time.perf_counter(), child_cpu_seconds()
    process = subprocess.run(["jags", "run.jags"], cwd=folder, capture_output=True, text=True)
    seconds = time.perf_counter() - start_wall, child_cpu_seconds() - start_cpu
    if process.returncode:
        raise RuntimeError(f"JAGS failed:\n{process.stdout}{process.stderr}")
    return seconds


def child_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def coda_means(folder):
    index = pd.read_csv(folder / "CODAindex.txt", sep=" ", names=["name", "first", "last"])
    draws = np.array([np.loadtxt(path, usecols=1) for path in folder.glob("CODAchain*.txt")])
    return {
        name: float(draws[:, first - 1 : last].mean())
        for name, first, last in index.itertuples(index=False)
    }
