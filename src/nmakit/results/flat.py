"""What the data alone say: the posterior with every vague prior made flat."""

from dataclasses import replace

import numpy as np

from nmakit.arrays import Bools, Floats
from nmakit.engine.approximation import Approximation
from nmakit.engine.posterior import Margins, Quantities
from nmakit.engine.problem import NONE
from nmakit.engine.solve import solve
from nmakit.model.vague import column_units, flattened, vague_columns, vague_prior
from nmakit.results.estimate import Estimate, remembered

LARGEST_MOVE = 0.14
"""In SDs, for a quantile when vague priors are made flat. The promise is 0.15, and the rest allows
for numerical error."""

WIDEST_INFORMED = 10 / 3
"""The largest SD, under flat priors and in units of the outcome's scale, of a contrast that is
ranked. Beyond it the default prior would supply over a tenth of the posterior's precision."""

_BOUNDED_SHARE = 0.02
"""The most of a result's variance that flat priors supply if the data bound it on both sides. Even
they have a width, and where the data leave a side open it supplies over a third."""

# A tilt in its log density, from its median to its upper limit, moves that by about as many SDs.
_NOTABLE_STRAIN = 0.1
_QUANTILES = np.array([0.025, 0.5, 0.975])


@remembered
def under_flat_priors(estimate: Estimate) -> Estimate:
    """Always by expectation propagation, so that two posteriors never differ by sampling error."""
    design, posterior = estimate.design, estimate.posterior
    problem = flattened(design)
    if problem is design.problem and isinstance(posterior, Approximation) and not posterior.laplace:
        return Estimate(design, posterior)
    return Estimate(replace(design, problem=problem), solve(problem))


@remembered
def approximated(estimate: Estimate) -> Estimate:
    """The posterior under its own priors, computed as the one under flat priors is."""
    design, posterior = estimate.design, estimate.posterior
    if isinstance(posterior, Approximation) and not posterior.laplace:
        return Estimate(design, posterior)
    return Estimate(design, solve(design.problem))


def bounded_margins(estimate: Estimate, rows: Floats) -> tuple[Margins, Bools]:
    """The rows' margins under flat priors, and which of them the data bound on both sides."""
    flat = under_flat_priors(estimate)
    margins = flat.posterior.margins(Quantities.of(rows))
    unbounded = margins.prior_share > _BOUNDED_SHARE
    if unbounded.any():
        unbounded[unbounded] = rest_on_vague_priors(flat, rows[unbounded], _BOUNDED_SHARE)
    return margins, ~unbounded & ~on_vague_slope(flat, rows, margins.sd)


def rest_on_vague_priors(estimate: Estimate, rows: Floats, share: float) -> Bools:
    """Of results that owe this share of their variance to priors, those that do to vague ones."""
    problem, vague = estimate.design.problem, vague_columns(estimate.design)
    if not vague.any() or vague[problem.prior_hyper == NONE].all():
        return np.full(len(rows), vague.any())
    columns = np.eye(rows.shape[1])[np.flatnonzero(vague)]
    _, covariance = approximated(estimate).posterior.moments(np.vstack([rows, columns]))
    from_prior = ((covariance[: len(rows), len(rows) :] / problem.prior_sd[vague]) ** 2).sum(axis=1)
    return np.asarray(from_prior > share * covariance.diagonal()[: len(rows)])


def hyper_is_vague(estimate: Estimate, name: str) -> bool:
    """Whether a hyperparameter depends on the width of a vague prior: its own, or the effects'."""
    position = estimate.design.hypers.index(name)
    if (prior := vague_prior(estimate.design, name)) is not None:
        # How far the prior pulls the further limit, if the posterior is about normal.
        margins = estimate.posterior.hyper(position)
        ends = margins.quantile(_QUANTILES) - prior.mean
        return bool(np.abs(ends).max() * margins.sd[0] / prior.sd**2 > LARGEST_MOVE)
    if not strains_variances(estimate):
        return False
    own = approximated(estimate).posterior.hyper(position)
    flat = under_flat_priors(estimate).posterior.hyper(position)
    move = np.abs(flat.quantile(_QUANTILES) - own.quantile(_QUANTILES)).max()
    return bool(move > LARGEST_MOVE * own.sd[0])


@remembered
def strains_variances(estimate: Estimate) -> bool:
    """Whether vague priors may move a variance, which takes a refit to find out.

    A prior of SD s on a study's contrast takes (tau / s)^2 / 2 from the log likelihood of tau, and
    if it pulls on that contrast with a force g, it adds (g tau)^2 / 2.
    """
    design, vague = estimate.design, np.flatnonzero(vague_columns(estimate.design))
    problem, units = design.problem, column_units(design)[vague]
    spans = [
        np.ptp(estimate.posterior.hyper(position).quantile(_QUANTILES[1:]) ** 2)
        for position, name in enumerate(design.hypers)
        if name.partition("[")[0] in ("tau", "kappa", "class_sd")
    ]
    if not spans or not len(vague):
        return False
    mean = _from_prior_means(estimate)
    precision = (units / problem.prior_sd[vague]) ** 2
    pull = np.abs(mean / units) @ precision / 2
    strain = (precision.sum() + pull**2) * max(spans) / design.learnt.units.effect_scale**2 / 2
    return bool(strain > _NOTABLE_STRAIN)


def distance_from_prior(estimate: Estimate) -> float:
    """How far the posterior mean is from that of the vague priors, in their SDs."""
    sd = estimate.design.problem.prior_sd[vague_columns(estimate.design)]
    return float(np.linalg.norm(_from_prior_means(estimate) / sd)) if len(sd) else 0.0


@remembered
def _from_prior_means(estimate: Estimate) -> Floats:
    """The posterior mean less the prior's, for each column that has a vague prior."""
    design, vague = estimate.design, np.flatnonzero(vague_columns(estimate.design))
    rows = np.arange(len(design.problem.prior_sd) + len(design.hypers)) == vague[:, None]
    return np.asarray(estimate.posterior.moments(1.0 * rows)[0] - design.problem.prior_mean[vague])


def on_vague_slope(estimate: Estimate, rows: Floats, sd: Floats) -> Bools:
    """Which rows, of these SDs, owe a tenth of their variance to such a slope on baseline risk."""
    design = estimate.design
    baseline = design.problem.baseline
    if baseline is None or not hyper_is_vague(estimate, design.hypers[baseline.slope]):
        return np.zeros(len(rows), dtype=bool)
    weight = rows[:, len(design.problem.prior_sd) + baseline.slope]
    return np.asarray((weight * estimate.posterior.hyper(baseline.slope).sd) ** 2 > 0.1 * sd**2)
