"""`fit`, and the `Fit` that it returns: a thin front for functions that live with their subject.

Analyses and reporting are imported on first use, so that a plain fit does not load them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, Unpack, overload

import pandas as pd

from nmakit.analyses.absolute import effects as absolute
from nmakit.documents.blocks import Document
from nmakit.documents.displayed import Displayed
from nmakit.fitting import FittedModel
from nmakit.model.distributions import Normal
from nmakit.model.inconsistency import Inconsistency
from nmakit.model.priors import Priors
from nmakit.model.spec import GivenModel, GivenNetwork, Model, ModelKeywords, merged
from nmakit.network.network import Network
from nmakit.settings.annotations import checked_by
from nmakit.settings.arguments import anything, several
from nmakit.settings.model import InconsistencyName, ModelOptions
from nmakit.settings.signatures import checked, checked_methods
from nmakit.settings.types import (
    At,
    Better,
    By,
    Chains,
    DrawCount,
    Exclude,
    Iterations,
    Jobs,
    Level,
    MeasureName,
    Seed,
    Slope,
    Time,
    Treatments,
    Versus,
    number_or_text,
)

if TYPE_CHECKING:
    from nmakit.api.robustness import Sensitivity, Verification
    from nmakit.export.jags.files import JagsExport


def _other_priors(name: str, given: object) -> object:
    return given if isinstance(given, Mapping) else several(name, given, anything)


_GivenBaseline = Annotated[float | Normal | str, checked_by(number_or_text)]
_OtherPriors = Annotated[
    Priors | Sequence[Priors] | Mapping[str, Any] | None, checked_by(_other_priors)
]


# Editors read this form, so it restates the keywords. A test holds it to `ModelOptions`.
@overload
def fit(
    net: Network,
    /,
    *,
    reference: str | None = None,
    effects: Literal["random", "fixed"] = "random",
    measure: MeasureName | None = None,
    covariates: Sequence[str] = (),
    centre: Mapping[str, float | str] = {},
    interaction: Literal["common", "exchangeable", "independent", "class"] = "common",
    inconsistency: Inconsistency | InconsistencyName | Mapping[str, Any] | None = None,
    priors: Priors | Mapping[str, Any] | None = None,
    order: Sequence[str] = (),
    classes: str | None = None,
    class_effects: Literal["exchangeable", "common", "independent"] = "exchangeable",
    components: bool = False,
    inactive: str | None = None,
    heterogeneity_by: str | None = None,
    baseline_risk: bool = False,
    method: Literal["ep", "inla", "mcmc"] = "ep",
    seed: int = 0,
    draws: int = 8000,
    chains: int = 4,
) -> "Fit": ...
@overload
def fit(net: Network, model: Model | None, /, **keywords: Unpack[ModelKeywords]) -> "Fit": ...
@checked(ModelOptions)
def fit(net: GivenNetwork, model: GivenModel = None, /, **keywords: Unpack[ModelKeywords]) -> "Fit":
    """Fit a network meta-analysis or meta-regression.

    Args:
        net: The trials, from `read` or `example`.
        model: A `Model`, which holds the keywords below as one value. Any keyword that is given
            too overrides it.

    Returns:
        A `Fit`, whose methods give the tables of results.
    """
    return Fit.of(net, merged(model, keywords))


@checked_methods
@dataclass(frozen=True, eq=False, repr=False)
class Fit(Displayed, FittedModel):
    """A fitted model. `net` is the network as it was given; `bound.net` is what was analysed.

    A summary is the columns `mean, sd, lower, median, upper` on the link scale, and a `flag` that
    is empty for an ordinary result. Where numbers depend on the width of a vague prior, a further
    column, `vague`, marks them. `level` is the interval's probability.
    `exponentiate` gives ratios, with a geometric mean and with `sd` still on the log scale.
    `at` gives covariates' values, and defaults to the centre.
    """

    def _document(self) -> Document:
        from nmakit.reporting import documents
        from nmakit.review import OutcomeResults

        return documents.of_fit(OutcomeResults(self))

    def global_test(self) -> "pd.Series[float]":
        """A design-by-treatment model's chi-square `statistic`, `df` and `p`."""
        from nmakit.analyses.consistency.between_designs import global_test

        return global_test(self)

    def to_arviz(self, n: DrawCount = 2500, seed: Seed = 0) -> Any:
        """The sampler's chains for ArviZ or, for other methods, chains of `n` independent draws."""
        from nmakit.export.arviz import to_arviz

        return to_arviz(self, n, seed)

    def absolute_effects(
        self,
        baseline: _GivenBaseline = "pooled",
        versus: Versus = None,
        at: At = None,
        *,
        time: Time = None,
        level: Level = 0.95,
        n: DrawCount = absolute.DRAWS,
        seed: Seed = 0,
    ) -> pd.DataFrame:
        """Risks, rates or means, with differences from `versus` and numbers needed to treat.

        Args:
            baseline: The outcome under `versus`, which defaults to the reference: a risk, rate or
                mean; a `Normal` on the link scale; or, from a random-effects model of its arms,
                "pooled" for the average study and "predictive" for a new one.
            time: The period that risks and events cover, for hazard and rate ratios. With it, a
                rate ratio's table also has each treatment's `risk` of at least one event.
        """
        request = absolute.AbsoluteRequest(baseline, versus, at, time, n, seed)
        return absolute.absolute_effects(self, self.net, request, level)

    def absolute_draws(
        self,
        baseline: _GivenBaseline = "pooled",
        versus: Versus = None,
        at: At = None,
        *,
        time: Time = None,
        n: DrawCount = absolute.DRAWS,
        seed: Seed = 0,
    ) -> pd.DataFrame:
        """The joint draws behind `absolute_effects`, a column per treatment."""
        request = absolute.AbsoluteRequest(baseline, versus, at, time, n, seed)
        return absolute.absolute_draws(self, self.net, request)

    def verify(
        self, draws: DrawCount = 12_000, seed: Seed = 0, *, level: Level = 0.95
    ) -> "Verification":
        """Run exact MCMC on the same model, and compare the quantiles of every parameter."""
        from nmakit.analyses.verification import verify
        from nmakit.api.robustness import Verification

        return Verification(**vars(verify(self, draws=draws, seed=seed, level=level)))

    def contributions(
        self,
        by: By = "study",
        versus: Versus = None,
        at: At = None,
        *,
        slope: Slope = None,
        method: Literal["shortest-path", "random-walk", "weights"] | None = None,
        ties: Literal["shared", "names"] = "shared",
    ) -> pd.DataFrame:
        """The `share` of each "study" or "comparison" in each effect, or in a covariate's `slope`.

        `method` is "shortest-path", "random-walk" or "weights". `ties="names"` is netmeta's rule.
        """
        from nmakit.analyses.contributions.shares import contributions

        return contributions(
            self, by=by, versus=versus, at=at, slope=slope, method=method, ties=ties
        )

    def leave_one_out(
        self,
        versus: Versus = None,
        at: At = None,
        *,
        slope: Slope = None,
        level: Level = 0.95,
        exponentiate: bool = False,
        jobs: Jobs = None,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """The effects, or a `slope`, without each `study`. A `note` explains any that are NaN."""
        from nmakit.analyses.influence.leave_one_out import leave_one_out

        return leave_one_out(
            self,
            versus=versus,
            at=at,
            slope=slope,
            level=level,
            exponentiate=exponentiate,
            jobs=jobs,
            progress=progress,
        )

    def outliers(
        self,
        *,
        level: Level = 0.95,
        exponentiate: bool = False,
        jobs: Jobs = None,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """Each study's `observed` result, what the others `predicted`, and a `p` for the gap."""
        from nmakit.analyses.influence.outliers import outliers

        return outliers(self, level=level, exponentiate=exponentiate, jobs=jobs, progress=progress)

    def sensitivity(
        self,
        better: Better | None = None,
        exclude: Exclude = None,
        priors: _OtherPriors = None,
        *,
        studies: bool = True,
        versus: Versus = None,
        at: At = None,
        level: Level = 0.95,
        jobs: Jobs = None,
        progress: bool | None = None,
    ) -> "Sensitivity":
        """Fixed against random effects, other `priors`, each of the `studies` left out, and those
        that `exclude` names, as `{"risk_of_bias": "high"}`. `better` follows the best treatment."""
        from nmakit.analyses.sensitivity.run import sensitivity
        from nmakit.api.robustness import Sensitivity

        found = sensitivity(
            self,
            better=better,
            exclude=exclude,
            priors=priors,
            studies=studies,
            versus=versus,
            at=at,
            level=level,
            jobs=jobs,
            progress=progress,
        )
        return Sensitivity(**vars(found))

    def thresholds(
        self,
        better: Better,
        by: By = "study",
        *,
        at: At = None,
        treatments: Treatments = None,
        refit: bool | None = None,
        level: Level = 0.95,
        exponentiate: bool = False,
        jobs: Jobs = None,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """How far each "study" or "comparison" must move to change the best posterior mean.

        Without `refit`, the default above 150 studies, variances and weights are held fixed.
        """
        from nmakit.analyses.thresholds.table import thresholds

        return thresholds(
            self,
            better=better,
            by=by,
            at=at,
            treatments=treatments,
            refit=refit,
            level=level,
            exponentiate=exponentiate,
            jobs=jobs,
            progress=progress,
        )

    def to_jags(
        self,
        *,
        chains: Chains = 4,
        burn_in: Iterations = 10_000,
        iterations: Iterations = 50_000,
        thin: Iterations = 5,
    ) -> "JagsExport":
        """This model as BUGS code, with data, initial values and a script for JAGS."""
        from nmakit.export.jags.files import to_jags

        return to_jags(self.bound, chains, burn_in, iterations, thin)
