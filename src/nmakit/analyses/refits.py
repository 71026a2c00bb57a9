"""Solving a fitted model again, with other rows or without some of its studies.

When studies go, every parameter and prior stays. So losing a link, a treatment or the reference
breaks nothing, and what the remaining studies cannot compare is known from their graph.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nmakit.arrays import Bools, Ints, objects
from nmakit.engine.approximation import Approximation
from nmakit.engine.latent_model import LatentGaussianModel
from nmakit.engine.solve import WarmStart, solve
from nmakit.fitting import FittedModel
from nmakit.model.bound_model import BoundModel, Pair
from nmakit.model.covariates import CovariateSlope, Estimand
from nmakit.model.rows import Rows
from nmakit.network.graph import connected_components
from nmakit.results.effects import contrast_summary
from nmakit.summaries.columns import SUMMARY, Flags
from nmakit.summaries.solved_model import SolvedModel
from nmakit.summaries.summary import Summary
from nmakit.text.flags import Flag
from nmakit.text.words import listed

_NEVER_IN = "It says nothing about the contrasts, so it was never in the analysis."


@dataclass(frozen=True, eq=False)
class ReducedFit:
    """A `whole` model, solved without some of its studies. `solved` is None if none is left."""

    whole: BoundModel
    solved: SolvedModel | None

    @cached_property
    def part(self) -> Ints:
        """For each treatment, the first one that the remaining studies link it to."""
        if self.solved is None:
            return np.arange(len(self.whole.net.treatments))
        return connected_components(self.solved.bound.net)

    def unknown(self, pairs: Sequence[Pair], flag: Flags) -> Bools:
        """Which pairs nothing links: no chain of studies, and no class or component either."""
        treatment, versus = self.part[np.array(pairs).T]
        apart: Bools = (treatment != versus) & (flag != Flag.FIXED)
        return apart & (flag == Flag.PRIOR_ONLY) if self.whole.shares_effects else apart

    def contrasts(
        self, pairs: Sequence[Pair], estimand: Estimand, level: float, *, limits: bool = True
    ) -> Summary:
        """The pairs' summaries, which are NaN and flagged for those that are `unknown`."""
        if self.solved is None:
            return Summary.constant(np.nan, Flag.PRIOR_ONLY, len(pairs))
        summary = contrast_summary(self.solved, pairs, estimand, level, limits=limits)
        # A shared slope needs no link between the two treatments: its own flag speaks for it.
        if not self.part.any() or isinstance(estimand, CovariateSlope):
            return summary
        unknown = self.unknown(pairs, summary.flag)
        blanked = {name: np.where(unknown, np.nan, getattr(summary, name)) for name in SUMMARY}
        return replace(summary, **blanked, flag=np.where(unknown, Flag.PRIOR_ONLY, summary.flag))

    def note(self) -> str:
        """Sentences on what was lost, or "" if nothing was."""
        if self.solved is None:
            return "No study is left."
        net, sentences = self.solved.bound.net, []
        if self.part.any():
            names = objects(net.treatments)
            present = np.bincount(net.treatment, minlength=len(names)) > 0
            if not present.all():
                sentences.append(f"No other study has {listed(names[~present])}.")
            firsts = np.unique(self.part[present])
            if len(firsts) > len(np.unique(connected_components(self.whole.net))):
                groups = ("{" + ", ".join(names[self.part == first]) + "}" for first in firsts)
                sentences.append(f"The network falls apart into {listed(groups)}.")
            if sentences and self.whole.shares_effects:
                sentences.append("Only classes or components can bridge that gap.")
        doubts = self.solved.posterior.warnings
        return " ".join([*sentences, *(f"This may be inaccurate: {each}." for each in doubts)])


def deterministic(fit: FittedModel) -> FittedModel:
    """The fit by a method that does not sample, since noise would pass for a real change."""
    return fit.refit(method="ep") if fit.model.method == "mcmc" else fit


def solve_from(fit: FittedModel, lgm: LatentGaussianModel, rows: Ints) -> Approximation:
    """Solve a model made of these `rows` of the fit's, starting from the fit's answer."""
    assert isinstance(fit.posterior, Approximation)
    return solve(lgm, laplace=fit.model.method == "inla", start=WarmStart(fit.posterior, rows))


def without_studies(fit: FittedModel, studies: Sequence[str]) -> tuple[ReducedFit, str]:
    """The fit without these studies, and a note on what was lost."""
    gone = set(studies)
    drop = np.array([name in gone for name in fit.bound.net.studies])
    reduced = ReducedFit(fit.bound, None if drop.all() else _without(fit, drop))
    return reduced, _NEVER_IN if len(studies) == 1 and not drop.any() else reduced.note()


def _without(fit: FittedModel, drop: Bools) -> SolvedModel:
    """The fit without the studies of `fit.bound.net` that `drop` marks."""
    if not drop.any():
        return fit
    bound, whole = fit.bound, fit.bound.net
    kept = np.flatnonzero(~drop[bound.rows.study])
    arms = ~drop[whole.study]
    net = replace(whole.subset(~drop), treatments=whole.treatments, treatment=whole.treatment[arms])
    lgm = _take_rows(bound.lgm, kept)
    # Baseline risk adds an unobserved arm after the real ones, for each study that lacks one.
    added = np.flatnonzero(bound.rows.arm[:, 0] >= len(arms))
    all_arms = np.append(arms, ~drop[bound.rows.study[added]])
    study = (np.cumsum(~drop) - 1)[bound.rows.study[kept]]
    arm, mix = (np.cumsum(all_arms) - 1)[bound.rows.arm[kept]], bound.rows.mix[kept]
    rows = Rows(study, lgm.study, arm, mix, lgm.y, lgm.variance, lgm.only_contrasts)
    terms = tuple(
        replace(term, column=term.column[all_arms], value=term.value[all_arms])
        for term in bound.terms
    )
    left = replace(bound, net=net, terms=terms, rows=rows, lgm=lgm)
    return SolvedModel(left, solve_from(fit, lgm, kept))


def _take_rows(lgm: LatentGaussianModel, kept: Ints) -> LatentGaussianModel:
    studies, study = np.unique(lgm.study[kept], return_inverse=True)
    likelihood, baseline = lgm.likelihood, lgm.baseline
    counted = kept[kept < lgm.likelihood_rows]
    if baseline is not None:
        baseline = replace(baseline, rows=np.flatnonzero(np.isin(kept, baseline.rows)))
    return replace(
        lgm,
        study=study,
        column=lgm.column[kept],
        value=lgm.value[kept],
        row_hyper=lgm.row_hyper[kept],
        y=lgm.y[kept],
        variance=lgm.variance[kept],
        only_contrasts=lgm.only_contrasts[studies],
        likelihood=likelihood.take(counted) if likelihood is not None and len(counted) else None,
        baseline=baseline,
    )
