"""A model bound to one network: the engine's arrays, and what their parts mean."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, combinations, pairwise
from typing import Any

import numpy as np

from nmakit.arrays import Floats, Ints
from nmakit.engine.latent_model import LatentGaussianModel
from nmakit.engine.posterior import Quantities
from nmakit.errors import ModelError
from nmakit.model.baseline_risk import BASELINE_RISK
from nmakit.model.context import OrderedNetwork
from nmakit.model.covariates import Covariate, CovariateSlope, Estimand, on_link_scale
from nmakit.model.fingerprint import fingerprint
from nmakit.model.inconsistency.base import InconsistencyTerms
from nmakit.model.measures import Measure
from nmakit.model.measures.base import ArmEstimates
from nmakit.model.parameters import Parameter, Role
from nmakit.model.priors import PriorInForce
from nmakit.model.rows import Rows, observe
from nmakit.model.selection import bounded_groups
from nmakit.model.spec import Model
from nmakit.model.terms import Term
from nmakit.notes import Note
from nmakit.text.labels import covariates_label
from nmakit.text.words import suggestion

Pair = tuple[int, int]
"""Positions in `net.treatments`, of a treatment and what it is compared with."""


@dataclass(frozen=True, eq=False)
class BoundModel(OrderedNetwork):
    """A model bound to one network: what the engine solves, and what its parts mean.

    A *row* over the parameters is a linear function of the terms' columns and then the
    hyperparameters.

    Attributes:
        terms: Their columns, side by side, are those of the model matrix.
        rows: Which arms each row of the model matrix stands for.
        lgm: The latent Gaussian model, as the arrays that the engine takes.
        hyperparameters: By label, in the engine's order.
    """

    model: Model
    measure: Measure
    terms: tuple[Term, ...]
    inconsistency: InconsistencyTerms
    rows: Rows
    lgm: LatentGaussianModel
    hyperparameters: Mapping[str, Parameter]
    priors: tuple[PriorInForce, ...]

    notes: tuple[Note, ...]

    @property
    def hypers(self) -> list[str]:
        """The hyperparameters' labels, in the engine's order."""
        return list(self.hyperparameters)

    def hypers_of(self, *roles: Role) -> list[str]:
        """The labels of the hyperparameters that have these roles."""
        return [label for label, each in self.hyperparameters.items() if each.role in roles]

    @property
    def sds(self) -> list[str]:
        """The labels of the hyperparameters that are standard deviations."""
        return [label for label, each in self.hyperparameters.items() if each.role.is_sd]

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """Every parameter that has draws, by label."""
        estimands = self.estimands().values()
        found = [each for estimand in estimands for each in self.contrast_parameters(estimand)]
        found += self.mean_slopes()
        for estimand in self.relaxed_estimands().values() if self.model.inconsistency else ():
            found += self.inconsistency_parameters(estimand)
        return {each.label: each for each in found} | dict(self.hyperparameters)

    @cached_property
    def spans(self) -> list[slice]:
        """Each term's columns."""
        edges = accumulate((len(term.labels) for term in self.terms), initial=0)
        return [slice(*ends) for ends in pairwise(edges)]

    @property
    def size(self) -> int:
        """The length of a row over the parameters."""
        return len(self.lgm.prior_sd) + len(self.lgm.hypers)

    @cached_property
    def observed(self) -> ArmEstimates:
        """Every arm's own result, on the link scale."""
        return observe(self.net, self.measure)

    @cached_property
    def bounded_group(self) -> Ints | None:
        """By treatment. The data bound a contrast between groups on one side at most."""
        if self.shares_effects or self.model.baseline_risk:
            return None
        return bounded_groups(self.net, self.measure)

    @cached_property
    def covariates(self) -> dict[str, Covariate]:
        """By name, with baseline risk if the model has it."""
        every = *self.parameterisation.covariates, self.parameterisation.baseline_risk
        return {each.name: each for each in every if each is not None}

    @cached_property
    def slopes(self) -> dict[str, CovariateSlope]:
        """By label, such as "age" or "setting[home]"."""
        return {k: v for each in self.covariates.values() for k, v in each.slopes().items()}

    @property
    def observed_slopes(self) -> dict[str, CovariateSlope]:
        """Those on the data's columns: all but the slope on baseline risk, which is latent."""
        return {label: slope for label, slope in self.slopes.items() if label != self.latent}

    @property
    def latent(self) -> str | None:
        """The name of baseline risk, if the model has it. Otherwise a column may have that name."""
        return BASELINE_RISK if self.model.baseline_risk else None

    @property
    def shares_effects(self) -> bool:
        """Whether classes or components tie the treatments' effects together."""
        return self.model.components or self.model.groups_effects

    @property
    def depends_on_order(self) -> bool:
        """Whether another order of the treatments would fit differently, vague priors aside."""
        model, kind = self.model, self.model.inconsistency
        return kind is not None and kind.depends_on_order(
            self.net,
            shared_slopes=model.shares_slopes and kind.on != "effect",
            restricted=model.restricts(kind.on),
        )

    @property
    def is_split(self) -> bool:
        """Whether it has direct and indirect estimates of one comparison."""
        return bool(self.model.inconsistency and self.model.inconsistency.pair)

    @property
    def has_global_test(self) -> bool:
        """Whether a test that all of its inconsistency terms are 0 is defined."""
        return bool(self.model.inconsistency and self.model.inconsistency.has_global_test)

    @property
    def has_common_scale(self) -> bool:
        """Whether each treatment has one effect, as ranks and league tables need."""
        return not (self.model.inconsistency and self.model.inconsistency.drops_consistency)

    @property
    def relates_all_pairs(self) -> bool:
        """Whether it estimates every pair of treatments. Unrelated means do not."""
        return self.inconsistency.comparisons is None

    @property
    def has_partial_effects(self) -> bool:
        """Whether its relative effects leave some evidence to the inconsistency terms.

        Unrelated means do not: each is the estimate from that comparison's own studies.
        """
        return self.relates_all_pairs and not self.has_common_scale

    @property
    def partial_effects_note(self) -> str:
        """A warning of what such effects are made of, or "" for any other model."""
        if self.model.inconsistency is None or not self.has_partial_effects:
            return ""
        made_of = self.model.inconsistency.partial_effects_note
        return f"These are not the network's estimates: {made_of}."

    def why_no(self, results: str) -> str:
        """Why a model without a common scale has no such `results`, and what to use."""
        assert self.model.inconsistency is not None
        return (
            f"The {self.model.inconsistency.name} model drops consistency, so it has no single "
            f"effect for each treatment, and gives no {results}. The answer would depend on which "
            "evidence is set apart, and often on the reference. Use the consistency model, or "
            "Jackson's (--inconsistency jackson), which allows for inconsistency."
        )

    def require_common_scale(self, results: str) -> None:
        """Refuse `results` that need one effect for each treatment, if there is none."""
        if not self.has_common_scale:
            raise ModelError(self.why_no(results))

    def require_whole_effects(self, results: str) -> None:
        """Refuse `results` that are made from one comparison at a time, if those are partial."""
        if self.has_partial_effects:
            raise ModelError(self.why_no(results))

    @cached_property
    def _fingerprint(self) -> int:
        return fingerprint(self.net)

    def own_seed(self, seed: int) -> int:
        """A seed whose random numbers are independent of those for any other data."""
        return int(np.random.default_rng([seed, self._fingerprint]).integers(2**63))

    def point(self, at: Mapping[str, Any] | None = None) -> dict[str, float | str]:
        """A value for every covariate: those in `at`, and the centre for the rest."""
        point = {name: covariate.centre for name, covariate in self.covariates.items()}
        for name, value in (at or {}).items():
            if name not in point:
                hint = suggestion(name, list(point)) if point else "It has none."
                raise ModelError(f"The model has no covariate called {name!r}. {hint}")
            point[name] = self.covariates[name].checked(value)
        return point

    def estimands(self, at: Mapping[str, Any] | None = None) -> dict[str, Estimand]:
        """The "effect" at that point, and each of the `observed_slopes` by its label."""
        return {Role.EFFECT.value: self.point(at), **self.observed_slopes}

    def chosen_estimand(self, slope: str | bool | None, at: Mapping[str, Any] | None) -> Estimand:
        """The effects `at` some covariates, or the `slope` of that label. True is the only one."""
        if not slope:
            return self.point(at)
        if at:
            raise ModelError("A slope is the same at every value of the covariates: leave out at=.")
        known = list(self.slopes)
        label = known[0] if slope is True and len(known) == 1 else str(slope)
        if label not in known:
            hint = suggestion(label, known) if known else "It has no covariates."
            raise ModelError(f"The model has no slope called {slope!r}. {hint}")
        return self.slopes[label]

    def slope_step(self, label: str) -> str:
        """The change in a covariate that a slope is for, such as "per unit of age"."""
        slope = self.slopes[label]
        regressor = self.covariates[slope.covariate].slope_unit
        return f"per unit of {regressor}" if slope.category is None else f"for {label}"

    def point_label(self, at: Mapping[str, Any] | None = None, without: str | None = None) -> str:
        """The `point` in words, such as "age = 60", leaving out the covariate `without`."""
        point = self.point(at).items()
        return covariates_label({self.covariates[k].title: x for k, x in point if k != without})

    def pairs(self, versus: object = None) -> list[Pair]:
        """Each treatment against `versus`: a name, None for the reference, or "all".

        Unrelated means have only their own comparisons, all of which None gives.
        """
        order, comparisons = self.order, self.inconsistency.comparisons
        everything = versus == "all" and "all" not in self.net.treatments
        if comparisons and (everything or versus is None):
            return list(comparisons.pairs)
        if everything:
            return [(t, v) for v, t in combinations(order, 2)]
        other = order[0] if versus is None else self.find_treatment(versus)
        pairs = [(t, other) for t in order if t != other]
        if comparisons is None:
            return pairs
        return [(t, v) for t, v in pairs if {(t, v), (v, t)} & set(comparisons.pairs)]

    def chosen_treatments(self, treatments: Sequence[str] | None) -> list[int]:
        """The named treatments' positions, as listed; by default all, the reference first."""
        if treatments is None:
            return self.order
        positions = [self.find_treatment(name) for name in dict.fromkeys(treatments)]
        if len(positions) < 2:
            raise ModelError("treatments must name at least two different treatments.")
        return positions

    def _rows(
        self, count: int, part: Callable[[Term], Floats | None], estimand: Estimand
    ) -> Floats:
        """(count, parameters): each term's `part`, if any, times its weight in the estimand."""
        rows = np.zeros((count, self.size))
        for term, span in zip(self.terms, self.spans, strict=True):
            if (weight := term.weight(estimand)) and (loading := part(term)) is not None:
                rows[:, span] = weight * loading
        return rows

    def treatment_rows(self, estimand: Estimand) -> Floats:
        """(treatments, parameters). Only differences between these rows have a meaning."""
        rows = self._rows(
            len(self.order), lambda t: None if t.by_comparison else t.loading, estimand
        )
        if (baseline := self.lgm.baseline) is not None:
            if isinstance(estimand, CovariateSlope):
                weight = float(estimand.covariate == BASELINE_RISK)
            else:
                weight = on_link_scale(estimand[BASELINE_RISK]) - baseline.centre
            rows[self.order[1:], len(self.lgm.prior_sd) + baseline.slope] = weight
        return rows

    def contrasts(self, pairs: Sequence[Pair], estimand: Estimand) -> Quantities:
        """Treatment minus versus: its effect at a `point`, or one of the `slopes`."""
        plus, minus = np.array(pairs, dtype=np.intp).reshape(-1, 2).T
        rows, comparisons = self.treatment_rows(estimand), self.inconsistency.comparisons
        if comparisons is None:
            return Quantities(rows, plus, minus)
        signs = np.zeros((len(pairs), len(comparisons.pairs) + 1))
        column = {pair: k for k, pair in enumerate(comparisons.pairs)}
        for k, (t, v) in enumerate(pairs):
            if (t, v) in column:
                signs[k, column[t, v]] = 1
            elif (v, t) in column:
                signs[k, column[v, t]] = -1
            else:
                a, b = self.net.treatments[t], self.net.treatments[v]
                raise ModelError(f"Unrelated means give no estimate of {a} against {b}.")

        def own(term: Term) -> Floats | None:
            return signs @ term.loading if term.by_comparison and term.loading is not None else None

        return Quantities.of(rows[plus] - rows[minus] + self._rows(len(pairs), own, estimand))

    def inconsistency_rows(self, estimand: Estimand) -> Floats:
        """(inconsistency factors, parameters): zeros where the model has no such term."""
        factors, term = self.inconsistency.factors, self.inconsistency.term
        signs = np.zeros((len(factors), len(term.labels) if term else 0))
        for k, row in enumerate(factors):
            signs[k, row.plus] = 1
            if row.minus is not None:
                signs[k, row.minus] = -1
        return self._rows(
            len(factors), lambda t: signs if t.role is Role.INCONSISTENCY else None, estimand
        )

    def relaxed_estimands(self, at: Mapping[str, Any] | None = None) -> dict[str, Estimand]:
        """The quantities whose consistency the model relaxes: "effect", and slopes by label."""
        kind = self.model.inconsistency
        if kind is None:
            raise ModelError("This is the consistency model, which has no inconsistency terms.")
        effect = {} if kind.on == "slope" else {Role.EFFECT.value: self.point(at)}
        slopes = {} if kind.on == "effect" else self.observed_slopes
        return {**effect, **slopes}

    def contrast_parameters(self, estimand: Estimand) -> list[Parameter]:
        """The effects, or the slopes, of the default `pairs`."""
        comparisons = self.inconsistency.comparisons
        subjects = comparisons.labels if comparisons else self.ordered_names[1:]
        if isinstance(estimand, CovariateSlope):
            return [Parameter(Role.SLOPE, estimand.label, each) for each in subjects]
        return [Parameter(Role.EFFECT, subject=each) for each in subjects]

    def inconsistency_parameters(self, estimand: Estimand) -> list[Parameter]:
        """One for each of the `inconsistency_rows`."""
        subjects = [factor.label for factor in self.inconsistency.factors]
        if isinstance(estimand, CovariateSlope):
            return [Parameter(Role.SLOPE_INCONSISTENCY, estimand.label, each) for each in subjects]
        return [Parameter(Role.INCONSISTENCY, subject=each) for each in subjects]

    def mean_slopes(self) -> dict[Parameter, Floats]:
        """The row of the mean of each set of exchangeable slopes."""
        rows = {
            label: self._rows(1, lambda term: np.ones((1, 1)) if term.is_mean else None, slope)[0]
            for label, slope in self.observed_slopes.items()
        }
        return {Parameter(Role.MEAN_SLOPE, label): row for label, row in rows.items() if row.any()}

    def rows_in(self, other: "BoundModel") -> Ints | None:
        """For each row, the same row in a model of these data and perhaps more, if it is one."""
        position = {name: s for s, name in enumerate(other.net.studies)}
        count, theirs = self.lgm.likelihood_rows, other.lgm.likelihood_rows
        own = self.rows.study[:count]
        study = np.array([position.get(name, -1) for name in self.net.studies])[own]
        within = np.arange(count) - np.searchsorted(own, own)
        rows = np.searchsorted(other.rows.study[:theirs], study) + within
        same = (rows < theirs).all() and np.array_equal(other.rows.y[rows], self.rows.y[:count])
        return rows if same else None
