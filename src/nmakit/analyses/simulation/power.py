"""The power of the consistency check for one network, by running it on simulated copies."""

from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from nmakit.analyses.batch import run_all
from nmakit.analyses.consistency.conclusion import AMBIGUOUS, INCONSISTENT
from nmakit.analyses.consistency.family import ALPHA
from nmakit.analyses.consistency.loops import split_pairs
from nmakit.analyses.consistency.records import NamedPair
from nmakit.analyses.consistency.run import check_consistency
from nmakit.analyses.simulation.truth import Truth, fitted_truth
from nmakit.errors import ModelError, NmakitError
from nmakit.fitting import FittedModel
from nmakit.model.context import find_treatment
from nmakit.model.spec import Model
from nmakit.results.inconsistency import EFFECT
from nmakit.settings.simulation import PowerOptions
from nmakit.summaries.columns import USUAL_LEVEL


def power(
    fitted: FittedModel, asked: PowerOptions, *, seed: int, jobs: int | None, progress: bool | None
) -> pd.DataFrame:
    """The table of `nmakit.power`, from simulations of each case with `fitted` as the truth."""
    bound, truth, slope, count = fitted.bound, fitted_truth(fitted), asked.slope, asked.simulations
    if slope is not None and slope not in fitted.model.covariates:
        raise ModelError(f"slope must be one of the model's covariates, not {slope!r}.")
    usual = bound.parameterisation.scales.outcome / 2 / (bound.covariates[slope].sd if slope else 1)
    sizes = np.atleast_1d(usual if asked.size is None else asked.size).tolist()
    cases = [(("", ""), 0.0), *product(_pairs(fitted, asked.pairs), sizes)]
    planted = [(truth.with_inconsistency({p: x}, slope) if x else truth, p) for p, x in cases]
    run = partial(_simulated_check, fitted.model, slope or EFFECT, seed)
    items = product(planted, range(count))
    found = run_all(run, items, jobs=jobs, progress=progress, label="Simulating")
    alarm, own, failed = np.array(found, dtype=float).reshape(len(cases), count, 3).mean(axis=1).T
    return pd.DataFrame(
        {
            "treatment": [pair[0] for pair, _ in cases],
            "versus": [pair[1] for pair, _ in cases],
            "quantity": slope or EFFECT,
            "size": [float(each) for _, each in cases],
            "power": alarm,
            "se": np.sqrt(alarm * (1 - alarm) / count),
            "split_power": [np.nan, *own[1:]],
            "simulations": count,
            "failed": (failed * count).round().astype(int),
        }
    )


def _pairs(fitted: FittedModel, given: Sequence[NamedPair] | None) -> list[NamedPair]:
    net, possible = fitted.bound.net, split_pairs(fitted.bound)
    if not possible:
        raise ModelError("No comparison has both direct and indirect evidence to disagree.")
    if given is None:
        return possible
    chosen = []
    for pair in given:
        a, b = (net.treatments[find_treatment(net, name)] for name in pair)
        if (a, b) not in possible and (b, a) not in possible:
            raise ModelError(f"{a} against {b} lacks direct or indirect evidence to disagree.")
        chosen.append((a, b))
    return chosen


def _simulated_check(
    model: Model, quantity: str, seed: int, item: tuple[tuple[Truth, NamedPair], int]
) -> tuple[bool, bool, bool]:
    """Whether the check found anything, whether the pair's own test did, and whether it failed."""
    (truth, pair), turn = item
    try:
        net = truth.draw(np.random.default_rng([seed, turn]))
        check = check_consistency(FittedModel.of(net, model), level=USUAL_LEVEL, progress=False)
    except NmakitError:  # Studies that happen to have no events can disconnect the network.
        return False, False, True
    tests = check.evidence
    own = tests["treatment"].isin(pair) & tests["versus"].isin(pair) & (tests["flag"] == "")
    split = (tests["p"][own & (tests["quantity"] == quantity)] < ALPHA).any()
    return check.verdict in (INCONSISTENT, AMBIGUOUS), bool(split), False
