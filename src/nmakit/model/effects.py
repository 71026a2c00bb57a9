"""The terms for treatments' effects and slopes: by treatment, class, component or comparison."""

import math
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from nmakit.arrays import Floats
from nmakit.errors import ModelError
from nmakit.model.context import BuildContext
from nmakit.model.covariates import Covariate
from nmakit.model.inconsistency.base import UnrelatedComparisons
from nmakit.model.parameters import Parameter, Role
from nmakit.model.spec import Model
from nmakit.model.terms import HALF, Term
from nmakit.network.study_values import as_labels, by_treatment
from nmakit.text.natural_order import natural_sort
from nmakit.text.words import listed


@dataclass(frozen=True, eq=False)
class _Coding:
    """How units (treatments, or `comparisons`) load on free parameters.

    `anchor` is the reference's own parameter, if fixing that at 0 loses nothing.
    """

    context: BuildContext
    labels: tuple[str, ...]
    loading: Floats
    anchor: int | None = None
    comparisons: UnrelatedComparisons | None = None

    def term(self, labels: tuple[str, ...], loading: Floats) -> Term:
        if self.comparisons is None:
            return Term.of_units(labels, loading, self.context.net.treatment)
        return replace(Term.of_units(labels, loading, self.comparisons.of_arm), by_comparison=True)

    def anchored(self) -> Term:
        """The term without the reference's own parameter."""
        free = [k for k in range(len(self.labels)) if k != self.anchor]
        return self.term(tuple(self.labels[k] for k in free), self.loading[:, free])

    def independent(self, parameter: Parameter, per: float) -> Term:
        """A term with a free parameter for each unit.

        A default prior treats the reference like the rest, so that it changes no contrast.
        """
        prior = self.context.resolver.normal(parameter, per)
        if self.anchor is None or self.context.resolver.given(parameter.role):
            return self.anchored().under(prior)
        return self.term(self.labels, self.loading).under(prior, HALF)

    def shared(self, *, is_mean: bool) -> Term:
        """One parameter for all units that differ from the reference: their slope, or its mean."""
        zero = self.loading[-1 if self.comparisons else self.context.reference_index]
        loading = (self.loading != zero).any(axis=1)[:, None].astype(float)
        return replace(self.term(("mean" if is_mean else "common",), loading), is_mean=is_mean)


def effect_terms(
    context: BuildContext, model: Model, comparisons: UnrelatedComparisons | None
) -> list[Term]:
    """The terms for the effects, and then those for each covariate's slopes.

    With `comparisons`, the inconsistency model says which of effects and slopes use them.
    """
    on = model.inconsistency.on if model.inconsistency and comparisons else None
    effect = slope = consistent = _consistent_coding(context, model)
    if comparisons is not None:
        if model.classes is not None or model.components:
            raise ModelError(
                "Unrelated means have no treatment effects for classes or components to group. "
                "Use a node-split, design-by-treatment or Jackson model with them."
            )
        size = len(comparisons.pairs)
        unrelated = _Coding(context, comparisons.labels, np.eye(size + 1, size), None, comparisons)
        effect = consistent if on == "slope" else unrelated
        slope = consistent if on == "effect" else unrelated
    exchangeable = model.classes is not None and model.class_effects == "exchangeable"
    # Uncentred regressors add to the effects themselves, which only vague, free effects absorb.
    centred = on == "slope" or exchangeable or context.resolver.given(Role.EFFECT)
    centred |= model.components and model.interaction != "independent"
    per = 1 / _widening(context, centred)
    if exchangeable:
        terms = _exchangeable_classes(consistent, _class_coding(context, model), per)
    else:
        terms = [effect.independent(Parameter(Role.EFFECT), per)]
    if model.interaction == "class":
        slope = _class_coding(context, model)
    for covariate in context.parameterisation.covariates:
        terms += _slope_terms(slope, model.interaction, covariate, centred)
    return terms


def _widening(context: BuildContext, centred: bool) -> float:
    """The factor by which a default prior on the effects is widened at a far centre.

    Without it, that prior would pull on the slopes.
    """
    distances = [each.remoteness for each in context.parameterisation.covariates if centred]
    if (risk := context.parameterisation.baseline_risk) is not None:
        distances.append(risk.remoteness)
    return math.hypot(1, *distances)


def _slope_terms(
    coding: _Coding, interaction: str, covariate: Covariate, centred: bool
) -> list[Term]:
    context, parameter = coding.context, Parameter(Role.SLOPE, covariate.name)
    resolver, symmetric = context.resolver, not context.resolver.given(Role.SLOPE)
    if interaction in ("independent", "class"):
        main = coding.independent(parameter, covariate.sd)
    else:
        prior = resolver.normal(parameter, covariate.sd)
        main = coding.shared(is_mean=interaction == "exchangeable").under(prior)
    terms = main.as_slopes(context.net, covariate, symmetric=symmetric, centred=centred)
    if interaction == "exchangeable":
        hyper = resolver.add_sd(context.sd_of_slopes(Role.SLOPE_SD, covariate), covariate.sd)
        deviations = replace(coding.anchored(), hyper=hyper)
        terms += deviations.as_slopes(context.net, covariate, symmetric=True, centred=centred)
    return terms


def _consistent_coding(context: BuildContext, model: Model) -> _Coding:
    if model.components:
        return _component_coding(context, model)
    if model.classes is not None and model.class_effects == "common":
        return _class_coding(context, model)
    treatments = context.net.treatments
    return _Coding(context, treatments, np.eye(len(treatments)), context.reference_index)


def _class_coding(context: BuildContext, model: Model) -> _Coding:
    assert model.classes is not None
    labels, member = as_labels(by_treatment(context.net, model.classes))
    if len(labels) < 2:
        raise ModelError(
            f"All treatments are in the class {labels[0]}, so no classes can be compared."
        )
    return _Coding(
        context, labels, np.eye(len(labels))[member], int(member[context.reference_index])
    )


def _exchangeable_classes(treatments: _Coding, classes: _Coding, per: float) -> list[Term]:
    """The classes' means, and each treatment's deviation from its class's."""
    context = classes.context
    alone = classes.loading[:, classes.anchor].sum() == 1
    if alone and context.resolver.given(Role.EFFECT):
        deviations = treatments.anchored()
    else:
        deviations = treatments.term(treatments.labels, treatments.loading)
    hyper = context.resolver.add_sd(Parameter(Role.CLASS_SD))
    return [classes.independent(Parameter(Role.EFFECT), per), replace(deviations, hyper=hyper)]


def _component_coding(context: BuildContext, model: Model) -> _Coding:
    mixes = {name: Counter(map(str.strip, name.split("+"))) for name in context.net.treatments}
    components = {component for mix in mixes.values() for component in mix}
    if odd := [name for name, mix in mixes.items() if "" in mix]:
        raise ModelError(f"Each + must join two components, and in {listed(odd)} it does not.")
    if model.inactive is not None and model.inactive not in components:
        raise ModelError(
            f"{model.inactive!r} is not one of the components: {listed(sorted(components))}."
        )
    labels = tuple(natural_sort(name for name in components if name != model.inactive))
    loading = np.array([[mix[label] for label in labels] for mix in mixes.values()], dtype=float)
    return _Coding(context, labels, loading)
