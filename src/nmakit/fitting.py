"""A fitted model, with the tables that need nothing but its posterior."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Self, Unpack

import pandas as pd

from nmakit.engine.approximation import Approximation
from nmakit.engine.mcmc.nuts import sample
from nmakit.engine.solve import WarmStart, solve
from nmakit.model.bound_model import BoundModel
from nmakit.model.build import build
from nmakit.model.spec import A_NETWORK, Model, ModelKeywords
from nmakit.network.network import Network
from nmakit.notes import Note
from nmakit.results import (
    densities,
    deviance,
    diagnostics,
    draws,
    effects,
    inconsistency,
    league,
    notes,
    prediction,
    ranking,
)
from nmakit.results.arguments import chosen_estimand
from nmakit.results.league import League
from nmakit.settings.model import ModelOptions
from nmakit.settings.signatures import checked, checked_methods
from nmakit.settings.types import At, Better, DrawCount, Level, Seed, Slope, Treatments, Versus
from nmakit.summaries.estimate import Estimate


@checked_methods
@dataclass(frozen=True, eq=False, repr=False)
class FittedModel(Estimate):
    """A fitted model. `net` is the network as it was given; `bound.net` is what was analysed.

    Analyses start from this class. Users get its subclass `api.fit.Fit`, which `refit` preserves.
    """

    net: Network

    @classmethod
    def of(cls, net: Network, model: Model) -> Self:
        """Fit a model to a network."""
        return cls._solved(net, build(net, model), None)

    @classmethod
    def _solved(cls, net: Network, bound: BoundModel, start: WarmStart | None) -> Self:
        model, lgm = bound.model, bound.lgm
        approximation = solve(lgm, laplace=model.method == "inla", start=start)
        if model.method != "mcmc":
            return cls(bound, approximation, net)
        seed = bound.own_seed(model.seed)
        drawn = sample(approximation, draws=model.draws, chains=model.chains, seed=seed)
        return cls(bound, drawn, net)

    @property
    def model(self) -> Model:
        return self.bound.model

    @property
    def reference(self) -> str:
        return self.bound.reference

    @property
    def centre(self) -> dict[str, float | str]:
        return {k: x if isinstance(x, str) else float(x) for k, x in self.bound.point().items()}

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        """What was dropped, assumed or is doubtful, the network's notes included."""
        return (*self.bound.notes, *notes.posterior_notes(self))

    @checked(ModelOptions)
    def refit(
        self, net: Annotated[Network | None, A_NETWORK] = None, **changes: Unpack[ModelKeywords]
    ) -> Self:
        """Fit again with other keywords, or to some of the studies.

        The default priors' scale, the centre and the order of treatments stay as they are here,
        unless a change concerns them. The search starts from this fit's answer.
        """
        net, model = net or self.net, self.model.updated(changes)
        relearnt = ("reference", "order", "measure", "covariates", "centre", "baseline_risk")
        same = all(getattr(model, name) == getattr(self.model, name) for name in relearnt)
        if not same:
            return self.of(net, model)
        bound = build(net, model, self.bound.parameterisation)
        rows = bound.rows_in(self.bound)
        related = isinstance(self.posterior, Approximation) and model.method == self.model.method
        if rows is None or not related:
            return self._solved(net, bound, None)
        assert isinstance(self.posterior, Approximation)
        return self._solved(net, bound, WarmStart(self.posterior, rows))

    def priors(self) -> pd.DataFrame:
        """The priors in force, and which of them are defaults."""
        rows = [(each.parameter, str(each.prior), each.default) for each in self.bound.priors]
        return pd.DataFrame(rows, columns=["parameter", "prior", "default"])

    def relative_effects(
        self,
        versus: Versus = None,
        at: At = None,
        *,
        level: Level = 0.95,
        exponentiate: bool = False,
    ) -> pd.DataFrame:
        """Treatment minus `versus`: the reference, a name, or "all" for each pair once."""
        return effects.relative_effects(self, versus, at, level, exponentiate)

    def limits(
        self,
        versus: Versus = None,
        at: At = None,
        *,
        slope: Slope = None,
        level: Level = 0.95,
        exponentiate: bool = False,
    ) -> pd.DataFrame:
        """The `lower` and `upper` limits that outputs print, for the effects or for a `slope`.

        They are the credible limits, unless those depend on a vague prior's width. Then they come
        from the likelihood, and are NaN on a side where the data set none.
        """
        estimand = chosen_estimand(self.bound, slope, at)
        return effects.data_limits(self, versus, estimand, level, exponentiate)

    def slopes(
        self, versus: Versus = None, *, level: Level = 0.95, exponentiate: bool = False
    ) -> pd.DataFrame:
        """The change in each relative effect per natural unit of each covariate."""
        return effects.slopes(self, versus, level, exponentiate)

    def group_effects(self, *, level: Level = 0.95, exponentiate: bool = False) -> pd.DataFrame:
        """The effect of each component, or of each class against the reference's class."""
        return effects.group_effects(self, level, exponentiate)

    def heterogeneity(self, *, level: Level = 0.95) -> pd.DataFrame:
        """The standard deviations that the model has: `tau`, `kappa`, `slope_sd` and the like."""
        return effects.hyper_table(self, effects.variance_names(self.bound), level)

    def hyperparameters(self, *, level: Level = 0.95) -> pd.DataFrame:
        """Those standard deviations, with any gaps between cut points and baseline-risk terms."""
        return effects.hyper_table(self, self.bound.hypers, level)

    def inconsistency(self, *, level: Level = 0.95, exponentiate: bool = False) -> pd.DataFrame:
        """The model's inconsistency terms; for unrelated means, each comparison's own estimate."""
        return inconsistency.terms(self, level, exponentiate)

    def split(
        self, at: At = None, *, level: Level = 0.95, exponentiate: bool = False
    ) -> pd.DataFrame:
        """A node-split's direct and indirect estimates, and their difference with its p."""
        return inconsistency.split(self, at, level, exponentiate)

    def goodness_of_fit(self) -> "pd.Series[float]":
        """`data_points, residual_deviance, pD, DIC, WAIC, p_WAIC`, against the saturated model."""
        return pd.Series(deviance.totals(self))

    def deviances(self) -> pd.DataFrame:
        """Each study's `data_points`, `residual_deviance` and `leverage` (its share of pD)."""
        return deviance.by_study(self)

    def draws(self, n: DrawCount = 10_000, seed: Seed = 0, at: At = None) -> pd.DataFrame:
        """Joint posterior draws on the link scale, a column per parameter."""
        return draws.draws(self, n, seed, at)

    def ranks(
        self,
        better: Better,
        at: At = None,
        treatments: Treatments = None,
        *,
        level: Level = 0.95,
        n: DrawCount = ranking.DRAWS,
        seed: Seed = 0,
    ) -> pd.DataFrame:
        """`prob_best, sucra, mean_rank` and a rank interval. `better` is "lower" or "higher".

        A treatment that the data do not inform has a flag and no rank, unless `treatments` has it.
        """
        return ranking.ranks(self, better, at, treatments, level, n, seed)

    def rank_probabilities(
        self,
        better: Better,
        at: At = None,
        treatments: Treatments = None,
        *,
        n: DrawCount = ranking.DRAWS,
        seed: Seed = 0,
    ) -> pd.DataFrame:
        """Each treatment's chance of each rank, where 1 is the best. `ranks` has their flags."""
        return ranking.rank_probabilities(self, better, at, treatments, n, seed)

    def league(
        self, at: At = None, treatments: Treatments = None, *, level: Level = 0.95
    ) -> League:
        """Each row's treatment against each column's, in the order of `treatments`."""
        return league.league(self, at, level, treatments)

    def prediction(
        self,
        versus: Versus = None,
        at: At = None,
        *,
        level: Level = 0.95,
        exponentiate: bool = False,
    ) -> pd.DataFrame:
        """The true effect in a new study (of a new design, in Jackson's model).

        With several taus, each `group` has its own rows. A fixed-effect model has none.
        """
        return prediction.prediction(self, versus, at, level, exponentiate)

    def exceedance(
        self, threshold: float, versus: Versus = None, at: At = None, *, new_study: bool = False
    ) -> pd.DataFrame:
        """`prob_below` and `prob_above` a threshold, which for a ratio measure is a ratio."""
        return prediction.exceedance(self, threshold, versus, at, new_study)

    def chains(self, at: At = None) -> pd.DataFrame:
        """All of an MCMC fit's draws in order: `chain`, `draw`, and the columns of `draws`."""
        return diagnostics.chains(self, at)

    def diagnostics(self) -> pd.DataFrame:
        """An MCMC fit's `r_hat`, `ess_bulk` and `ess_tail` by parameter, and its `divergences`."""
        return diagnostics.diagnostics(self)

    def density(self, parameter: str, at: At = None) -> pd.DataFrame:
        """The marginal `density` at each `value` of a parameter, named as in `draws`."""
        return densities.density(self, parameter, at)
