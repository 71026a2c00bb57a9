"""A model without some of its studies.

Only rows go: every parameter and prior stays. So losing a link, a treatment or the reference breaks
nothing, and what the remaining studies cannot compare is known from their graph.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nmakit.analyses.influence.refits import resolved
from nmakit.arrays import Bools, Ints
from nmakit.data.edits import connected_parts
from nmakit.engine.problem import Problem
from nmakit.fitting import Fit
from nmakit.model import selection
from nmakit.model.covariates import View
from nmakit.model.design import Design, Pair
from nmakit.model.rows import Rows
from nmakit.notes import listed
from nmakit.results.effects import contrast_columns
from nmakit.results.estimate import Estimate
from nmakit.results.limits import with_limits
from nmakit.results.summary import FIXED, PRIOR, SUMMARY, Columns, labels

_NEVER_IN = "It says nothing about the contrasts, so it was never in the analysis."


@dataclass(frozen=True, eq=False)
class Remainder:
    """What is left of a `whole` fit: no `estimate`, if no study is."""

    whole: Design
    estimate: Estimate | None

    @cached_property
    def part(self) -> Ints:
        """For each treatment, the first one that the remaining studies link it to."""
        if self.estimate is None:
            return np.arange(len(self.whole.net.treatments))
        return connected_parts(self.estimate.design.net)

    def unknown(self, pairs: Sequence[Pair], flag: Columns) -> Bools:
        """Which pairs nothing links: no chain of studies, and no class or component either."""
        treatment, versus = self.part[np.array(pairs).T]
        apart: Bools = (treatment != versus) & (flag["flag"] != FIXED)
        return apart & (flag["flag"] == PRIOR) if self.whole.shares_effects else apart

    def contrasts(self, pairs: Sequence[Pair], view: View, level: float) -> Columns:
        """Summaries, which are NaN and flagged for the `unknown` pairs."""
        if self.estimate is None:
            names = labels(self.whole.net.treatments)[np.array(pairs).T]
            empty = {name: np.full(len(pairs), np.nan) for name in SUMMARY}
            flag = labels([PRIOR] * len(pairs))
            return {"treatment": names[0], "versus": names[1], **empty, "flag": flag}
        columns = contrast_columns(self.estimate, pairs, view, level)
        # A shared slope needs no link between the two treatments: its own flag speaks for it.
        if not self.part.any() or not isinstance(view, dict):
            return columns
        unknown = self.unknown(pairs, columns)
        blanked = {name: np.where(unknown, np.nan, columns[name]) for name in SUMMARY}
        return columns | blanked | {"flag": np.where(unknown, PRIOR, columns["flag"])}

    def note(self) -> str:
        """Sentences on what was lost, or "" if nothing was."""
        if self.estimate is None:
            return "No study is left."
        net, sentences = self.estimate.design.net, []
        if self.part.any():
            names = labels(net.treatments)
            present = np.bincount(net.treatment, minlength=len(names)) > 0
            if not present.all():
                sentences.append(f"No other study has {listed(names[~present])}.")
            firsts = np.unique(self.part[present])
            if len(firsts) > len(np.unique(connected_parts(self.whole.net))):
                groups = ("{" + ", ".join(names[self.part == first]) + "}" for first in firsts)
                sentences.append(f"The network falls apart into {listed(groups)}.")
            if sentences and self.whole.shares_effects:
                sentences.append("Only classes or components can bridge that gap.")
        doubts = self.estimate.posterior.doubts
        return " ".join([*sentences, *(f"This may be inaccurate: {each}." for each in doubts)])


def without_studies(fit: Fit, studies: Sequence[str]) -> tuple[Remainder, str]:
    """What is left, and a note on it."""
    gone = set(studies)
    drop = np.array([name in gone for name in fit.design.net.studies])
    remainder = _without(fit, drop)
    return remainder, _NEVER_IN if len(studies) == 1 and not drop.any() else remainder.note()


def _without(fit: Fit, drop: Bools) -> Remainder:
    """`drop` marks studies of `fit.design.net`."""
    if not drop.any() or drop.all():
        return Remainder(fit.design, None if drop.all() else fit)
    design, whole = fit.design, fit.design.net
    kept = np.flatnonzero(~drop[design.rows.study])
    arms = ~drop[whole.study]
    net = replace(whole.subset(~drop), treatments=whole.treatments, treatment=whole.treatment[arms])
    problem = _take_rows(design.problem, kept)
    # Baseline risk adds an unobserved arm after the real ones, for each study that lacks one.
    added = np.flatnonzero(design.rows.arm[:, 0] >= len(arms))
    all_arms = np.append(arms, ~drop[design.rows.study[added]])
    rows = Rows(
        (np.cumsum(~drop) - 1)[design.rows.study[kept]],
        problem.group,
        (np.cumsum(all_arms) - 1)[design.rows.arm[kept]],
        design.rows.mix[kept],
        problem.y,
        problem.variance,
        problem.only_contrasts,
    )
    terms = tuple(
        replace(term, column=term.column[all_arms], value=term.value[all_arms])
        for term in design.terms
    )
    free = not (design.shares_effects or fit.model.baseline_risk)
    group = selection.bounded_groups(net, design.measure) if free else None
    left = replace(design, net=net, terms=terms, rows=rows, problem=problem, bounded_group=group)
    estimate = Estimate(left, resolved(fit, problem, kept))
    return Remainder(design, with_limits(estimate, fit.finds_limits))


def _take_rows(problem: Problem, kept: Ints) -> Problem:
    groups, group = np.unique(problem.group[kept], return_inverse=True)
    likelihood, baseline = problem.likelihood, problem.baseline
    counted = kept[kept < problem.likelihood_rows]
    if baseline is not None:
        baseline = replace(baseline, rows=np.flatnonzero(np.isin(kept, baseline.rows)))
    return replace(
        problem,
        group=group,
        column=problem.column[kept],
        value=problem.value[kept],
        row_hyper=problem.row_hyper[kept],
        y=problem.y[kept],
        variance=problem.variance[kept],
        only_contrasts=problem.only_contrasts[groups],
        likelihood=likelihood.take(counted) if likelihood is not None and len(counted) else None,
        baseline=baseline,
    )
