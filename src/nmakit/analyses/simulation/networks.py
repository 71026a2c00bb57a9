"""`simulate`: seeded networks of trials with a known truth."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from nmakit.analyses.simulation.skeleton import random_skeleton
from nmakit.analyses.simulation.truth import (
    Truth,
    arm_predictor,
    centred,
    fitted_truth,
    observed_intercepts,
)
from nmakit.arrays import Floats
from nmakit.errors import ModelError
from nmakit.fitting import FittedModel
from nmakit.model import rows
from nmakit.model.context import find_treatment
from nmakit.model.measures import Measure, choose_measure
from nmakit.model.scale import scales
from nmakit.network.network import Network
from nmakit.settings import simulation
from nmakit.settings.arguments import real_number
from nmakit.settings.signatures import checked
from nmakit.settings.types import MeasureName
from nmakit.text.words import listed

# Arbitrary but ordinary values: a risk or rate on the reference, and a gap between cut points.
_BASELINES = {"binary": 0.2, "rate": 0.2, "ordered": 0.5}
_CUT_GAP = 0.8


@checked(simulation.SimulationOptions)
def simulate(
    like: Network | FittedModel | None = None,
    /,
    *,
    studies: int | None = None,
    treatments: int | None = None,
    outcome: simulation.SimulatedOutcome | None = None,
    multi_arm: float | None = None,
    patients: int | None = None,
    categories: int | None = None,
    measure: MeasureName | None = None,
    reference: str | None = None,
    effects: simulation.ByTreatment | None = None,
    tau: float | None = None,
    covariate: str | bool | None = None,
    slope: simulation.ByTreatment | None = None,
    baseline: float | None = None,
    baseline_sd: float | None = None,
    baseline_slope: float | None = None,
    kappa: float = 0.0,
    inconsistency: simulation.ByPair | None = None,
    slope_inconsistency: simulation.ByPair | None = None,
    seed: int = 0,
) -> Network:
    """Simulate a network of trials with a known truth. Effects and SDs are on the link scale.

    Defaults are in units: 1 on log scales, the outcome's scale for mean differences, and 0.1 for
    risk differences. `effects` and `slope` are one number for all treatments, one for each, or a
    mapping in which the rest are 0. Each inconsistency is a mapping `{(a, b): amount}`.

    Args:
        like: A network whose studies, arms, sizes, covariates and baseline risks are kept, or a
            fit, whose estimates are the truth as well. Without one, the network is drawn at random.

    Returns:
        A `Network`, which is the same for the same `seed`.
    """
    random = np.random.default_rng(seed)
    sizes = studies, treatments, outcome, multi_arm, patients, categories
    shape = dict(zip(simulation.RANDOM_NETWORK, sizes, strict=True))
    if isinstance(like, FittedModel):
        fixed = {"measure": measure, "reference": reference, "effects": effects, "slope": slope}
        baselines = {"baseline": baseline, "baseline_sd": baseline_sd}
        _refuse("A fit", shape | fixed | baselines | {"baseline_slope": baseline_slope})
        truth = fitted_truth(like)
        covariate = covariate or next(iter(like.model.covariates), None)
    else:
        if covariate is True or (not covariate and (slope is not None or slope_inconsistency)):
            covariate = "x"
        net = _skeleton(like, shape, covariate or None, random)
        chosen = choose_measure(net, measure)
        if net.outcome == "contrast" and measure:
            net = replace(net, measure=chosen.name)
        unit = _unit(net, chosen, own=like is not None)
        anchor = 0 if reference is None else find_treatment(net, reference)
        if effects is None:
            effects = np.linspace(0, -0.5 * unit, len(net.treatments)).tolist()
        effect = _by_arm(net, "effects", effects, anchor)
        if covariate and slope is not None:
            effect = effect + _by_arm(net, "slope", slope, anchor) * centred(net, covariate)
        if like is not None and baseline is None and baseline_sd is None:
            intercept = observed_intercepts(net, chosen, effect)
        else:
            spread = 0.5 * unit if baseline_sd is None else baseline_sd
            typical = _typical_intercept(chosen, baseline)
            intercept = random.normal(typical, spread, len(net.studies))
        rise = (baseline_slope or 0.0) * (intercept - intercept.mean())
        predictor = arm_predictor(net, intercept, effect, rise, anchor)
        gaps = np.full(max(len(net.categories) - 2, 0), _CUT_GAP)
        taus = np.full(len(net.studies), 0.2 * unit)
        held = None if baseline_slope is None else anchor
        truth = Truth(net, chosen, predictor, taus, gaps, held)
    truth = truth.with_inconsistency(inconsistency or {})
    if slope_inconsistency:
        if not isinstance(covariate, str):
            raise ModelError("slope_inconsistency needs covariate=, the column that it multiplies.")
        truth = truth.with_inconsistency(slope_inconsistency, covariate)
    taus = truth.tau if tau is None else np.full(len(truth.tau), tau)
    return replace(truth, tau=taus, kappa=kappa).draw(random)


def _skeleton(
    like: object, shape: dict[str, Any], covariate: str | None, random: np.random.Generator
) -> Network:
    """The studies and arms to fill in, with any new covariate drawn."""
    if like is None:
        given = {name: value for name, value in shape.items() if value is not None}
        net = random_skeleton(random, **(simulation.RANDOM_NETWORK | given))
    elif isinstance(like, Network):
        _refuse("A network", shape)
        net = like
    else:
        raise ModelError(
            f"simulate copies a network or a fit, not {like!r}. Give sizes as studies= and "
            "treatments=."
        )
    if covariate is None or (like is not None and covariate != "x") or covariate in net.attributes:
        return net
    values = random.standard_normal(len(net.studies))
    return replace(net, attributes={**net.attributes, covariate: values[net.study]})


def _refuse(source: str, keywords: Mapping[str, object]) -> None:
    if given := [name for name, value in keywords.items() if value is not None]:
        raise ModelError(f"{source} sets {listed(given)} itself. Leave that out.")


def _unit(net: Network, measure: Measure, *, own: bool) -> float:
    """The size of a large effect, which the defaults follow. `own` data have their own scale."""
    if measure.simulation_unit is not None:
        return measure.simulation_unit
    return scales(net, measure, rows.observe(net, measure)).outcome if own else 1.0


def _by_arm(net: Network, name: str, given: simulation.ByTreatment, reference: int) -> Floats:
    """By arm: the effect or slope `name` of its treatment against the reference."""
    values = np.zeros(len(net.treatments))
    if isinstance(given, Mapping):
        for treatment, value in given.items():
            values[find_treatment(net, treatment)] = real_number(name, value)
    elif np.ndim(given) == 0:
        values[np.arange(len(values)) != reference] = real_number(name, given)
    elif np.shape(given) == values.shape:
        values[:] = [real_number(name, value) for value in np.asarray(given).tolist()]
    else:
        raise ModelError(f"{name} needs one number for each of the {len(values)} treatments.")
    return np.asarray(values - values[reference])[net.treatment]


def _typical_intercept(measure: Measure, baseline: float | None) -> float:
    natural = _BASELINES.get(measure.outcome, 0.0) if baseline is None else baseline
    with np.errstate(all="ignore"):
        intercept = float(measure.link(np.array(natural)))
    if not np.isfinite(intercept) or (measure.outcome == "binary" and not 0 < natural < 1):
        raise ModelError(f"baseline is the reference's risk or rate, so it cannot be {baseline}.")
    return intercept
