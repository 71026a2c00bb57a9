"""The terms for treatments' effects and slopes: by treatment, class, component or comparison."""

import math
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from nmakit.arrays import Floats
from nmakit.data.labels import natural_sort
from nmakit.errors import ModelError
from nmakit.model.covariates import Covariate, as_labels, by_treatment
from nmakit.model.inconsistency.base import Comparisons
from nmakit.model.setting import Setting
from nmakit.model.spec import Model
from nmakit.model.terms import HALF, Term
from nmakit.notes import listed


@dataclass(frozen=True, eq=False)
class _Coding:
    """How units (treatments, or `comparisons`) load on free parameters.

    `anchor` is the reference's own parameter, if fixing that at 0 loses nothing.
    """

    setting: Setting
    labels: tuple[str, ...]
    loading: Floats
    anchor: int | None = None
    comparisons: Comparisons | None = None

    def term(self, labels: tuple[str, ...], loading: Floats) -> Term:
        if self.comparisons is None:
            return Term.of_units(labels, loading, self.setting.net.treatment)
        return Term.of_units(labels, loading, self.comparisons.of_arm, by_comparison=True)

    def anchored(self) -> Term:
        free = [k for k in range(len(self.labels)) if k != self.anchor]
        return self.term(tuple(self.labels[k] for k in free), self.loading[:, free])

    def independent(self, role: str, parameter: str, per: float = 1.0) -> Term:
        """A default prior treats the reference like the rest, so that it changes no contrast."""
        prior = self.setting.book.normal(role, parameter, per)
        if self.anchor is None or self.setting.book.given(role):
            return self.anchored().under(prior)
        return self.term(self.labels, self.loading).under(prior, HALF)

    def shared(self, label: str) -> Term:
        """One parameter for all units that differ from the reference."""
        zero = self.loading[-1 if self.comparisons else self.setting.reference]
        return self.term((label,), (self.loading != zero).any(axis=1)[:, None].astype(float))


def effect_terms(setting: Setting, model: Model, comparisons: Comparisons | None) -> list[Term]:
    """With `comparisons`, the inconsistency model says which of effects and slopes use them."""
    on = model.inconsistency.on if model.inconsistency and comparisons else None
    consistent = _consistent_coding(setting, model)
    effect = slope = consistent
    if comparisons is not None:
        if model.classes is not None or model.components:
            raise ModelError(
                "Unrelated means have no treatment effects for classes or components to group. "
                "Use a node-split, design-by-treatment or Jackson model with them."
            )
        size = len(comparisons.pairs)
        unrelated = _Coding(setting, comparisons.labels, np.eye(size + 1, size), None, comparisons)
        effect = consistent if on == "slope" else unrelated
        slope = consistent if on == "effect" else unrelated
    exchangeable = model.classes is not None and model.class_effects == "exchangeable"
    # Uncentred features add to the effects themselves, which only vague, free effects absorb.
    centred = on == "slope" or exchangeable or setting.book.given("effect")
    centred |= model.components and model.interaction != "independent"
    per = 1 / _widening(setting, centred)
    if exchangeable:
        terms = _exchangeable_classes(setting, model, per)
    else:
        terms = [effect.independent("effect", "effect", per)]
    if model.interaction == "class":
        slope = _class_coding(setting, model)
    for covariate in setting.learnt.covariates:
        terms += _slope_terms(slope, model.interaction, covariate, centred)
    return terms


def _widening(setting: Setting, centred: bool) -> float:
    """A default prior on the effects at a far centre must grow, or it would pull on the slopes."""
    learnt = setting.learnt
    distances = [covariate.remoteness for covariate in learnt.covariates if centred]
    if learnt.baseline is not None:
        distances.append((learnt.baseline - learnt.observed_baseline) / learnt.units.scale)
    return math.hypot(1, *distances)


def _slope_terms(
    coding: _Coding, interaction: str, covariate: Covariate, centred: bool
) -> list[Term]:
    setting, parameter = coding.setting, f"slope[{covariate.name}]"
    book, symmetric = setting.book, not setting.book.given("slope")
    if interaction in ("independent", "class"):
        main = coding.independent("slope", parameter, covariate.sd)
    else:
        shared = coding.shared("common" if interaction == "common" else "mean")
        main = shared.under(book.normal("slope", parameter, covariate.sd))
    terms = main.as_slopes(setting.net, covariate, symmetric=symmetric, centred=centred)
    if interaction == "exchangeable":
        hyper = book.sd("slope_sd", setting.named("slope_sd", covariate), covariate.sd)
        deviations = replace(coding.anchored(), hyper=hyper)
        terms += deviations.as_slopes(setting.net, covariate, symmetric=True, centred=centred)
    return terms


def _consistent_coding(setting: Setting, model: Model) -> _Coding:
    if model.components:
        return _component_coding(setting, model)
    if model.classes is not None and model.class_effects == "common":
        return _class_coding(setting, model)
    treatments = setting.net.treatments
    return _Coding(setting, treatments, np.eye(len(treatments)), setting.reference)


def _class_coding(setting: Setting, model: Model) -> _Coding:
    assert model.classes is not None
    labels, member = as_labels(by_treatment(setting.net, model.classes))
    if len(labels) < 2:
        raise ModelError(
            f"All treatments are in the class {labels[0]}, so no classes can be compared."
        )
    return _Coding(setting, labels, np.eye(len(labels))[member], int(member[setting.reference]))


def _exchangeable_classes(setting: Setting, model: Model, per: float) -> list[Term]:
    classes, treatments = _class_coding(setting, model), _consistent_coding(setting, model)
    alone = classes.loading[:, classes.anchor].sum() == 1
    if alone and setting.book.given("effect"):
        deviations = treatments.anchored()
    else:
        deviations = treatments.term(treatments.labels, treatments.loading)
    hyper = setting.book.sd("class_sd", "class_sd")
    return [classes.independent("effect", "effect", per), replace(deviations, hyper=hyper)]


def _component_coding(setting: Setting, model: Model) -> _Coding:
    mixes = [Counter(part.strip() for part in name.split("+")) for name in setting.net.treatments]
    components = {component for mix in mixes for component in mix}
    if "" in components:
        odd = listed(
            name for name, mix in zip(setting.net.treatments, mixes, strict=True) if "" in mix
        )
        raise ModelError(f"Each + must join two components, and in {odd} it does not.")
    if model.inactive is not None and model.inactive not in components:
        raise ModelError(
            f"{model.inactive!r} is not one of the components: {listed(sorted(components))}."
        )
    labels = tuple(natural_sort(name for name in components if name != model.inactive))
    return _Coding(
        setting, labels, np.array([[mix[c] for c in labels] for mix in mixes], dtype=float)
    )
