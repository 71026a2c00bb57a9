"""The long exact MCMC runs: how to fit each one, and the test that a result must pass."""

import json
from pathlib import Path

import numpy as np
from shared_files import INPUTS, TRIALS

import nmakit as nk

HERE = Path(__file__).parent
NAMES = sorted(path.stem for path in (HERE / "posteriors").glob("*.json"))
EXAMPLES = {"baker2009.csv": "copd", "stroke.csv": "stroke"}
NEVER_EVENTS = INPUTS / "17_treatment_never_has_events.csv"
MEASURES = {"logit": "OR", "cloglog": "HR", "poisson": "IRR", "normal": "MD"}


def load(name):
    return json.loads((HERE / f"posteriors/{name}.json").read_text("utf-8"))


def published(file):
    """A published network that is in the repository. SOURCES.md credits each."""
    if file in EXAMPLES:
        return nk.example(EXAMPLES[file])
    return nk.read(TRIALS / file)


def fit_like(exact, **keywords):
    file = exact["data"]
    net = nk.read(NEVER_EVENTS) if file == "never_events.csv" else published(file)
    covariates = [exact["covariate"]] if "covariate" in exact else []
    vague = nk.Normal(0, exact["effect_prior_variance"] ** 0.5)
    sd = nk.Uniform(0, exact.get("sd_prior_upper", 1))
    slope_sd = nk.Uniform(0, exact.get("slope_sd_prior_upper", 1))
    return nk.fit(
        net.drop_missing(*covariates) if covariates else net,
        reference=exact["reference"],
        measure=MEASURES[exact["family"]],
        effects="fixed" if exact["model"] == "fixed" else "random",
        inconsistency=nk.Jackson() if exact["model"] == "jackson" else None,
        covariates=covariates,
        interaction=exact.get("interaction", "common"),
        priors=nk.Priors(effect=vague, slope=vague, tau=sd, kappa=sd, slope_sd=slope_sd),
        **keywords,
    )


def parameters(exact):
    """The reference's summaries, under the names of our draws."""
    found = {f"d[{name}]": summary for name, summary in exact["effects"].items()}
    found |= {name: exact[name] for name in ("tau", "kappa", "slope_sd") if name in exact}
    if "beta" in exact:
        common = f"beta[{exact['covariate']}, {next(iter(exact['effects']))}]"
        mean = f"beta_mean[{exact['covariate']}]"
        found[common if exact["interaction"] == "common" else mean] = exact["beta"]
    return found


def excess(quantiles, summary):
    """The worst miss beyond twice the Monte Carlo error, in posterior SDs. 0.05 passes."""
    miss = np.abs(np.asarray(quantiles) - summary["quantiles"]) - 2 * np.array(summary["mcse"])
    return miss.max() / summary["sd"]
