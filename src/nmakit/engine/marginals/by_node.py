"""Each node's marginal of a contrast: its Gaussian, with the skewness that the rows lend it."""

from dataclasses import dataclass

import numpy as np

from nmakit.arrays import Floats
from nmakit.engine.ep.sites import EPState
from nmakit.engine.gaussian.conditional import ConditionalGaussian
from nmakit.engine.marginals.exact import correct
from nmakit.engine.marginals.mixture import Mixture, Warp
from nmakit.engine.marginals.two_arm import TwoArmStudies
from nmakit.engine.posterior import Quantities

_BY_NODE = ("centre", "scale", "skew", "prior_variance")


@dataclass(frozen=True, eq=False)
class Batch:
    """Some of the nodes. `importance` is a node's weight relative to the average node's."""

    conditional: ConditionalGaussian
    ep: EPState
    importance: Floats
    studies: TwoArmStudies

    def joint(self, rows: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """For the rows z, by node: its mean, covariance, covariance with theta, and
        covariance with the standardised eta of the likelihood's rows."""
        structure = self.conditional.structure
        rows, on_hypers = rows[:, : len(structure.slot)], rows[:, len(structure.slot) :]
        slotted = structure.slotted(rows)
        with_theta = self.conditional.precision.solve(slotted.T[None])
        mean = self.conditional.theta @ slotted.T + rows @ structure.lgm.prior_mean
        mean += self.conditional.nodes @ on_hypers.T
        count = structure.lgm.likelihood_rows
        loadings = np.zeros((len(mean), 0, len(rows)))
        if count:
            loadings = self.conditional.loadings(with_theta)[:, :count]
            mean += (self.ep.shift[:, None, :] @ loadings)[:, 0]
        return mean, slotted @ with_theta, with_theta, loadings


def components(batch: Batch, quantities: Quantities, noise: int | None, *, refine: bool) -> Mixture:
    """The mixture's components at this batch's nodes."""
    conditional, plus, minus = batch.conditional, quantities.plus, quantities.minus
    mean, covariance, with_theta, loadings = batch.joint(quantities.basis)
    variance = _of_differences(covariance, quantities)
    if noise is not None:
        variance = variance + conditional.nodes[:, [noise]] ** 2
    constant = quantities.constant & (noise is None)
    scale = np.sqrt(np.where(constant, 1.0, np.maximum(variance, 1e-200)))
    fixed_prior = (conditional.structure.prior_hyper < 0) / conditional.structure.prior_sd
    from_prior = with_theta * fixed_prior[:, None]
    prior_variance = _of_differences(from_prior.mT @ from_prior, quantities)
    # Expanding (a - b)^3 makes the third cumulants of all pairs one matrix product.
    cubes = (loadings**2 * batch.ep.skew[:, :, None]).mT @ loadings
    third = cubes[:, plus, plus] - cubes[:, minus, minus]
    skew = (third + 3 * (cubes[:, minus, plus] - cubes[:, plus, minus])) / scale**3
    warp = None
    if refine and batch.ep.skew.size:
        warp = correct(
            conditional,
            batch.ep,
            batch.importance,
            batch.studies,
            quantities,
            loadings,
            scale,
            skew,
        )
    centre = mean.take(plus, axis=1) - mean.take(minus, axis=1)
    return Mixture(batch.importance, centre, scale, skew, prior_variance, constant, warp)


def _of_differences(covariance: Floats, quantities: Quantities) -> Floats:
    plus, minus = quantities.plus, quantities.minus
    own = covariance[:, plus, plus] + covariance[:, minus, minus]
    return own - covariance[:, plus, minus] - covariance[:, minus, plus]


def beside(parts: list[Mixture]) -> Mixture:
    """One mixture from those of consecutive quantities, at the same nodes."""
    centre, scale, skew, prior = (np.hstack([getattr(p, n) for p in parts]) for n in _BY_NODE)
    starts = np.cumsum([0, *(len(part.constant) for part in parts)])
    warps = [
        (own.which + start, own.scores, own.mean, own.variance)
        for part, start in zip(parts, starts, strict=False)
        if (own := part.warp)
    ]
    warp = Warp(*map(np.hstack, zip(*warps, strict=True))) if warps else None
    constant = np.concatenate([part.constant for part in parts])
    return Mixture(parts[0].weights, centre, scale, skew, prior, constant, warp)


def join(parts: list[Mixture], weights: Floats) -> Mixture:
    """One mixture from the components of consecutive batches."""
    centre, scale, skew, prior = (np.concatenate([getattr(p, n) for p in parts]) for n in _BY_NODE)
    warps = [part.warp for part in parts if part.warp is not None]
    warp = warps[0] if warps else None
    if warps and len(parts) > 1:
        warp = Warp.identity(len(weights), np.unique(np.concatenate([w.which for w in warps])))
        ends = np.cumsum([len(part.centre) for part in parts])
        for part, end in zip(parts, ends, strict=True):
            if own := part.warp:
                at = slice(end - len(part.centre), end), np.searchsorted(warp.which, own.which)
                warp.scores[at], warp.mean[at], warp.variance[at] = (
                    own.scores,
                    own.mean,
                    own.variance,
                )
    return Mixture(weights, centre, scale, skew, prior, parts[0].constant, warp)
