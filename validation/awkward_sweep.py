"""Every output of seeded awkward networks: no traceback, no doubt, and exact for two treatments."""

import resource
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

import nmakit as nk
from nmakit.analyses.verification import TOLERANCE
from validation import quadrature
from validation.awkward_networks import REFERENCE, Awkward, awkward
from validation.sweep import all_finite

MOST_INACCURATE = 0.01
MOST_MEGABYTES = 500
_COUNTS = ("OR", "RR", "HR", "IRR")
# Documents, and refits with many hyperparameters, take seconds, so networks take turns at them.
_DOCUMENTS = {0: "html", 8: "docx", 16: "xlsx"}
_TURNS = 25


@dataclass
class Result:
    """`error` is the distance from exact quadrature, in posterior SDs, where there is one."""

    name: str
    fitted: bool = False
    warnings: tuple[str, ...] = ()
    error: float | None = None
    faults: list[str] = field(default_factory=list)


def examine(seed: int) -> Result:
    case = awkward(seed)
    result = Result(str(case))

    def attempt(name: str, call: Callable[[], Any]) -> Any:
        try:
            with warnings.catch_warnings(action="error", category=RuntimeWarning):
                return call()
        except nk.NmakitError:  # A refusal with a reason is an answer.
            pass
        except Exception as error:  # Any other failure is a finding, and the sweep goes on.
            result.faults.append(f"{name}: {error!r}")
        return None

    fit = attempt("fit", lambda: nk.fit(case.network(), **case.keywords))
    if fit is None:
        return result
    result.fitted, result.warnings = True, fit.posterior.warnings
    for name, call in _outputs(case, fit):
        attempt(name, call)
    if case.model == "plain" and len(fit.bound.net.treatments) == 2:
        result.error = attempt("quadrature", lambda: _error(case, fit))
    return result


def _outputs(case: Awkward, fit: Any) -> Iterator[tuple[str, Callable[[], Any]]]:
    def finite(table: Any) -> None:
        if not all_finite(table):
            raise ArithmeticError("a value is not finite")

    def document(suffix: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            nk.report(fit, Path(folder) / f"report.{suffix}", better="lower")

    shared = {key: case.keywords.get(key) for key in ("reference", "measure", "effects")}
    checked = case.keywords if case.model == "regression" else shared
    yield "effects", lambda: finite(fit.relative_effects("all"))
    yield "hyperparameters", lambda: finite(fit.hyperparameters())
    yield "deviances", lambda: finite(fit.deviances())
    yield "draws", lambda: finite(fit.draws(500))
    yield "text", lambda: str(fit)
    yield "league", lambda: fit.league().table()
    yield "ranks", lambda: fit.ranks(better="lower")
    yield "prediction", fit.prediction
    yield "absolute effects", lambda: fit.absolute_effects(baseline="pooled")
    yield "contributions", fit.contributions
    yield "JAGS", lambda: fit.to_jags().files()
    yield "check", lambda: str(nk.check_consistency(fit.net, **checked))
    if len(fit.bound.hypers) > 2 and case.seed % _TURNS > 1:
        return
    if case.seed % 2:
        yield "outliers", fit.outliers
        yield "thresholds", lambda: fit.thresholds(better="lower")
    else:
        yield "leaving out", fit.leave_one_out
        yield "sensitivity", lambda: str(fit.sensitivity(better="lower"))
    if suffix := _DOCUMENTS.get(case.seed % _TURNS):
        yield "report", lambda: document(suffix)


def _error(case: Awkward, fit: Any) -> float | None:
    """The worst of the effect's and tau's quantiles. Only the priors are taken from the fit."""
    if case.data not in (*_COUNTS, "MD", "contrast"):
        return None
    arms = case.frame[case.frame["study"].isin(fit.bound.net.studies)]
    studies, errors = zip(
        *(_study(case.data, own) for _, own in arms.groupby("study")), strict=True
    )
    priors = {name: nk.Priors(effect=text).effect for name, text in _prior(fit, "effect")}
    priors |= {name: nk.Priors(tau=text).tau for name, text in _prior(fit, "tau")}
    tau_scale = priors["tau"].scale if "tau" in priors else None
    exact = quadrature.posterior(studies, priors["effect"].sd, tau_scale, min(errors))
    tables = {"effect": fit.relative_effects(), "tau": fit.heterogeneity()}
    return max(
        np.abs(tables[name].iloc[0][["lower", "median", "upper"]] - own.quantiles).max() / own.sd
        for name, own in exact.items()
    )


def _prior(fit: Any, name: str) -> list[tuple[str, str]]:
    return [(name, text) for text in fit.priors().query("parameter == @name")["prior"]]


def _study(data: str, arms: Any) -> tuple[quadrature.LogFunction, float]:
    """A two-arm study's log likelihood of the effect, and about its standard error."""
    assert list(arms["treatment"]) == [REFERENCE, "A"]
    if data in _COUNTS:
        counts = zip(arms["events"], arms["exposure" if data == "IRR" else "n"], strict=True)
        control, treated = (quadrature.arm_likelihood(data, *own) for own in counts)
        wall = 0.0 if data == "RR" else np.inf
        # A risk ratio near the wall is known to about one patient.
        finest = 1 / arms["n"].max() if data == "RR" else (arms["events"].max() + 1) ** -0.5
        return quadrature.count_study(control, treated, wall), finest
    if data == "MD":
        y, se = arms["mean"].diff().iloc[1], (arms["sd"] ** 2 / arms["n"]).sum() ** 0.5
    else:
        y, se = arms[["diff", "se"]].iloc[1]
    return lambda effect: -0.5 * ((effect - y) / se) ** 2, se


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


def report(results: Iterable[Result]) -> tuple[str, bool]:
    """The text, and whether the targets are met."""
    results = list(results)
    faults = [f"{each.name}: {fault}" for each in results for fault in each.faults]
    warned = [f"{each.name}: {'; '.join(each.warnings)}" for each in results if each.warnings]
    errors = {each.name: each.error for each in results if each.error is not None}
    misses = [f"{name}: {sd:.3f} SD off" for name, sd in errors.items() if not sd <= TOLERANCE]
    fits, peak = sum(each.fitted for each in results), peak_megabytes()
    summary = (
        f"{fits} of {len(results)} networks were fitted, and the rest refused. There were "
        f"{len(faults)} faults, and {len(warned)} fits are noted as inaccurate. The worst of "
        f"{len(errors)} two-treatment fits is {max(errors.values(), default=0):.3f} SD from "
        f"quadrature. The peak memory was {peak:.0f} MB."
    )
    met = not (faults or misses) and len(warned) < MOST_INACCURATE * fits and peak < MOST_MEGABYTES
    return "\n".join([*faults, *warned, *misses, summary]), met
