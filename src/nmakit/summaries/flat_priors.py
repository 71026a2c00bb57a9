"""What the data alone say: the posterior with every vague prior made flat."""

from dataclasses import replace

import numpy as np

from nmakit.arrays import Bools, Floats
from nmakit.engine.approximation import Approximation
from nmakit.engine.latent_model import NONE
from nmakit.engine.posterior import Marginals, Quantities
from nmakit.engine.solve import solve
from nmakit.model.vague import column_units, flattened, vague_columns, vague_prior
from nmakit.summaries.estimate import Estimate, cached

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


@cached
def under_flat_priors(estimate: Estimate) -> Estimate:
    """Always by expectation propagation, so that two posteriors never differ by sampling error."""
    bound, posterior = estimate.bound, estimate.posterior
    lgm = flattened(bound)
    if lgm is bound.lgm and isinstance(posterior, Approximation) and not posterior.laplace:
        return Estimate(bound, posterior)
    return Estimate(replace(bound, lgm=lgm), solve(lgm))


@cached
def approximated(estimate: Estimate) -> Estimate:
    """The posterior under its own priors, computed as the one under flat priors is."""
    bound, posterior = estimate.bound, estimate.posterior
    if isinstance(posterior, Approximation) and not posterior.laplace:
        return Estimate(bound, posterior)
    return Estimate(bound, solve(bound.lgm))


def bounded_marginals(estimate: Estimate, rows: Floats) -> tuple[Marginals, Bools]:
    """The rows' margins under flat priors, and which of them the data bound on both sides."""
    flat = under_flat_priors(estimate)
    marginals = flat.posterior.marginals(Quantities.of(rows))
    unbounded = marginals.prior_share > _BOUNDED_SHARE
    if unbounded.any():
        unbounded[unbounded] = rest_on_vague_priors(flat, rows[unbounded], _BOUNDED_SHARE)
    return marginals, ~unbounded & ~on_vague_slope(flat, rows, marginals.sd)


def rest_on_vague_priors(estimate: Estimate, rows: Floats, share: float) -> Bools:
    """Of results that owe this share of their variance to priors, those that do to vague ones."""
    lgm, vague = estimate.bound.lgm, vague_columns(estimate.bound)
    if not vague.any() or vague[lgm.prior_hyper == NONE].all():
        return np.full(len(rows), vague.any())
    columns = np.eye(rows.shape[1])[np.flatnonzero(vague)]
    _, covariance = approximated(estimate).posterior.moments(np.vstack([rows, columns]))
    from_prior = ((covariance[: len(rows), len(rows) :] / lgm.prior_sd[vague]) ** 2).sum(axis=1)
    return np.asarray(from_prior > share * covariance.diagonal()[: len(rows)])


def hyper_is_vague(estimate: Estimate, name: str) -> bool:
    """Whether a hyperparameter depends on the width of a vague prior: its own, or the effects'."""
    position = estimate.bound.hypers.index(name)
    if (prior := vague_prior(estimate.bound, name)) is not None:
        # How far the prior pulls the further limit, if the posterior is about normal.
        marginals = estimate.posterior.hyper(position)
        ends = marginals.quantile(_QUANTILES) - prior.mean
        return bool(np.abs(ends).max() * marginals.sd[0] / prior.sd**2 > LARGEST_MOVE)
    if not strains_variances(estimate):
        return False
    own = approximated(estimate).posterior.hyper(position)
    flat = under_flat_priors(estimate).posterior.hyper(position)
    move = np.abs(flat.quantile(_QUANTILES) - own.quantile(_QUANTILES)).max()
    return bool(move > LARGEST_MOVE * own.sd[0])


@cached
def strains_variances(estimate: Estimate) -> bool:
    """Whether vague priors may move a variance, which takes a refit to find out.

    A prior of SD s on a study's contrast takes (tau / s)^2 / 2 from the log likelihood of tau, and
    if it pulls on that contrast with a force g, it adds (g tau)^2 / 2.
    """
    bound, vague = estimate.bound, np.flatnonzero(vague_columns(estimate.bound))
    lgm, units = bound.lgm, column_units(bound)[vague]
    spans = [
        np.ptp(estimate.posterior.hyper(position).quantile(_QUANTILES[1:]) ** 2)
        for position, name in enumerate(bound.hypers)
        if name.partition("[")[0] in ("tau", "kappa", "class_sd")
    ]
    if not spans or not len(vague):
        return False
    mean = _from_prior_means(estimate)
    precision = (units / lgm.prior_sd[vague]) ** 2
    pull = np.abs(mean / units) @ precision / 2
    strain = (
        (precision.sum() + pull**2) * max(spans) / bound.parameterisation.units.effect_scale**2 / 2
    )
    return bool(strain > _NOTABLE_STRAIN)


def distance_from_prior(estimate: Estimate) -> float:
    """How far the posterior mean is from that of the vague priors, in their SDs."""
    sd = estimate.bound.lgm.prior_sd[vague_columns(estimate.bound)]
    return float(np.linalg.norm(_from_prior_means(estimate) / sd)) if len(sd) else 0.0


@cached
def _from_prior_means(estimate: Estimate) -> Floats:
    """The posterior mean less the prior's, for each column that has a vague prior."""
    bound, vague = estimate.bound, np.flatnonzero(vague_columns(estimate.bound))
    rows = np.arange(len(bound.lgm.prior_sd) + len(bound.hypers)) == vague[:, None]
    return np.asarray(estimate.posterior.moments(1.0 * rows)[0] - bound.lgm.prior_mean[vague])


def on_vague_slope(estimate: Estimate, rows: Floats, sd: Floats) -> Bools:
    """Which rows, of these SDs, owe a tenth of their variance to such a slope on baseline risk."""
    bound = estimate.bound
    baseline = bound.lgm.baseline
    if baseline is None or not hyper_is_vague(estimate, bound.hypers[baseline.slope]):
        return np.zeros(len(rows), dtype=bool)
    weight = rows[:, len(bound.lgm.prior_sd) + baseline.slope]
    return np.asarray((weight * estimate.posterior.hyper(baseline.slope).sd) ** 2 > 0.1 * sd**2)
