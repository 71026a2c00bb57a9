"""`fit`, and the `Fit` that it returns: a thin front for functions that live with their subject.

Analyses and reporting are imported on first use, so that a plain fit does not load them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from nmakit.analyses.absolute import effects as absolute
from nmakit.documents.blocks import Document
from nmakit.documents.displayed import Displayed
from nmakit.errors import ModelError
from nmakit.fitting import At, FittedModel
from nmakit.model.distributions import Normal
from nmakit.model.spec import Model, a_model
from nmakit.network.network import Network
from nmakit.settings.keywords import checked, checked_methods

if TYPE_CHECKING:
    from nmakit.api.robustness import Sensitivity, Verification
    from nmakit.export.jags.files import JagsExport


@checked(model=a_model)
def fit(net: Network, model: Model | None = None, /, **keywords: Any) -> "Fit":
    """Fit a network meta-analysis or meta-regression.

    The keywords are those of `Model`. They override a `model` that is given too.
    """
    if not isinstance(net, Network):
        raise ModelError(f"fit needs a network from nmakit.read, not a {type(net).__name__}.")
    return Fit.of(net, Model.from_dict(vars(model) | keywords if model else keywords))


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
        from nmakit.reporting.request import Request

        return documents.of_fit(self, Request())

    def global_test(self) -> "pd.Series[float]":
        """A design-by-treatment model's chi-square `statistic`, `df` and `p`."""
        from nmakit.analyses.consistency.between_designs import global_test

        return global_test(self)

    def to_arviz(self, n: int = 2500, seed: int = 0) -> Any:
        """The sampler's chains for ArviZ or, for other methods, chains of `n` independent draws."""
        from nmakit.export.arviz import to_arviz

        return to_arviz(self, n, seed)

    def absolute_effects(
        self,
        baseline: float | Normal | str = "pooled",
        versus: object = None,
        at: At = None,
        *,
        time: float | None = None,
        level: float = 0.95,
        n: int = absolute.DRAWS,
        seed: int = 0,
    ) -> pd.DataFrame:
        """Risks, rates or means, with differences from `versus` and numbers needed to treat.

        Args:
            baseline: The outcome under `versus`, which defaults to the reference: a risk, rate or
                mean; a `Normal` on the link scale; or, from a random-effects model of its arms,
                "pooled" for the average study and "predictive" for a new one.
            time: The period that risks and events cover, for hazard and rate ratios. With it, a
                rate ratio's table also has each treatment's `risk` of at least one event.
        """
        request = absolute.Request(baseline, versus, at, time, n, seed)
        return absolute.absolute_effects(self, self.net, request, level)

    def absolute_draws(
        self,
        baseline: float | Normal | str = "pooled",
        versus: object = None,
        at: At = None,
        *,
        time: float | None = None,
        n: int = absolute.DRAWS,
        seed: int = 0,
    ) -> pd.DataFrame:
        """The joint draws behind `absolute_effects`, a column per treatment."""
        request = absolute.Request(baseline, versus, at, time, n, seed)
        return absolute.absolute_draws(self, self.net, request)

    def verify(self, draws: int = 12_000, seed: int = 0, *, level: float = 0.95) -> "Verification":
        """Run exact MCMC on the same model, and compare the quantiles of every parameter."""
        from nmakit.analyses.verification import verify
        from nmakit.api.robustness import Verification

        return Verification(**vars(verify(self, draws=draws, seed=seed, level=level)))

    def contributions(
        self,
        by: str = "study",
        versus: object = None,
        at: At = None,
        *,
        slope: str | bool | None = None,
        method: str | None = None,
        ties: str = "shared",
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
        versus: object = None,
        at: At = None,
        *,
        slope: str | bool | None = None,
        level: float = 0.95,
        exponentiate: bool = False,
        jobs: int | None = None,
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
        level: float = 0.95,
        exponentiate: bool = False,
        jobs: int | None = None,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """Each study's `observed` result, what the others `predicted`, and a `p` for the gap."""
        from nmakit.analyses.influence.outliers import outliers

        return outliers(self, level=level, exponentiate=exponentiate, jobs=jobs, progress=progress)

    def sensitivity(
        self,
        better: str | None = None,
        exclude: Any = None,
        priors: Any = None,
        *,
        studies: bool = True,
        versus: object = None,
        at: At = None,
        level: float = 0.95,
        jobs: int | None = None,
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
        better: str,
        by: str = "study",
        *,
        at: At = None,
        treatments: Sequence[object] | None = None,
        refit: bool | None = None,
        level: float = 0.95,
        exponentiate: bool = False,
        jobs: int | None = None,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """How far each "study" or "comparison" must move to change the best posterior mean.

        Without `refit`, the default above 150 studies, variances and weights are held fixed.
        """
        from nmakit.analyses.thresholds.refitted import thresholds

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
        self, *, chains: int = 4, burn_in: int = 10_000, iterations: int = 50_000, thin: int = 5
    ) -> "JagsExport":
        """This model as BUGS code, with data, initial values and a script for JAGS."""
        from nmakit.export.jags.files import to_jags

        return to_jags(self.bound, chains, burn_in, iterations, thin)
