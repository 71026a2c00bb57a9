"""How far the choice of plug-in moves DIC, by JAGS, in the binary models of Günhan et al.

Their DIC plugs in each arm's mean logit, and ours its mean risk. This writes plug_in.json, the
first DIC less the second, without nmakit. From the project's folder:

    PYTHONPATH=benchmarks python tests/references/plug_in.py
"""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from rivals.jags import r_array
from scipy.special import expit
from scipy.stats import binom

HERE = Path(__file__).parent
MODEL = """model {
  for (a in 1:length(r)) {
    z[a] ~ dnorm(0, 2)
    shift[a] <- d[t[a]] + beta * x[a] + tau * z[a] + jackson * kappa * w[cell[a]]
    eta[a] <- mu[s[a]] + shift[a] - shift[first[a]]
    r[a] ~ dbin(ilogit(eta[a]), n[a])
  }
  for (c in 1:max(cell)) { w[c] ~ dnorm(0, 2) }
  for (i in 1:max(s)) { mu[i] ~ dnorm(0, 0.001) }
  d[1] <- 0
  for (k in 2:max(t)) { d[k] ~ dnorm(0, 0.001) }
  beta ~ dnorm(0, 0.001)
  tau ~ dunif(0, limit)
  kappa ~ dunif(0, limit)
}"""
START = '".RNG.name" <- "base::Mersenne-Twister"\n".RNG.seed" <- 1\n"tau" <- 0.3\n"kappa" <- 0.3\n'
SCRIPT = """model in model.bug
data in data.R
compile, nchains(1)
parameters in start.R
initialize
update 5000
monitor eta, thin(2)
update 40000
coda *
exit
"""


def logits(data):
    """Draws of each arm's logit, a row per arm."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "model.bug").write_text(MODEL)
        (folder / "data.R").write_text("".join(f'"{k}" <- {r_array(v)}\n' for k, v in data.items()))
        (folder / "start.R").write_text(START)
        (folder / "run.jags").write_text(SCRIPT)
        subprocess.run(["jags", "run.jags"], cwd=folder, check=True, capture_output=True)
        return np.loadtxt(folder / "CODAchain1.txt", usecols=1).reshape(len(data["r"]), -1)


def difference(arms, limit, jackson, age):
    study = pd.factorize(arms.study)[0]
    centred = arms.age - arms.groupby("study").age.first().mean() if age else 0
    eta = logits(
        {
            "r": arms.events,
            "n": arms.n,
            "s": study + 1,
            "t": arms.code,
            "first": np.searchsorted(study, study) + 1,
            "cell": arms.groupby(["design", "code"]).ngroup() + 1,
            "x": (arms.code > 1) * centred,
            "limit": limit,
            "jackson": int(jackson),
        }
    )
    risks = expit(eta.mean(axis=1)), expit(eta).mean(axis=1)
    theirs, ours = (-2 * binom.logpmf(arms.events, arms.n, risk).sum() for risk in risks)
    return round(ours - theirs, 2)


if __name__ == "__main__":
    smoking = pd.read_csv(HERE / "trials/smoking.csv")
    stroke = pd.read_csv(HERE.parents[1] / "src/nmakit/data/examples/stroke.csv")
    stroke["code"] = stroke.treatment
    aged = stroke.dropna(subset="age")
    analyses = {
        "smoking": (smoking, 5, False),
        "stroke": (stroke, 2, False),
        "stroke, 18 trials": (aged, 2, False),
        "stroke, by age": (aged, 2, True),
    }
    found = {
        name: {
            model: difference(arms, limit, model == "Jackson", age)
            for model in ("Consistency", "Jackson")
        }
        for name, (arms, limit, age) in analyses.items()
    }
    (HERE / "plug_in.json").write_text(json.dumps(found, indent=1) + "\n")
