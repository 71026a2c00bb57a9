"""Sites that match each study's arms jointly, for networks of many sparse studies.

EP matches one arm at a time, as if the others left the study's intercept normal. With few events
they do not. The error is slight in one study, but alike in similar studies, so in posterior SDs it
grows as the root of their number. Here a study's arms are integrated together. They are taken to
be independent given one common factor. That is exact for two arms, and for three unless it would
need a correlation above 1.
"""

import numpy as np

from nmakit.arrays import Floats
from nmakit.engine import tolerances as tol
from nmakit.engine.ep.sites import EPState, shared_skew
from nmakit.engine.ep.tilted import Factors, scaled_exp
from nmakit.engine.gaussian.conditional import ConditionalGaussian, Sites
from nmakit.engine.gaussian.structure import PrecisionStructure

# The trapezium rule for the common factor, out to 10 SDs since a tilted tail can be exponential.
_KNOTS, _SPACING = np.linspace(-2.1, 2.1, 21, retstep=True)
_FACTOR = 2.5 * np.sinh(_KNOTS)
_LOG_WEIGHTS = np.log(2.5 * np.cosh(_KNOTS) * _SPACING / np.sqrt(2 * np.pi)) - _FACTOR**2 / 2


def errors_add_up(structure: PrecisionStructure, ep: EPState, node: Floats) -> bool:
    """Whether EP's errors in the studies, at one node, are together too large to leave.

    A pair of arms errs by its `shared_skew`. Over one unit of their contrast, or the distance to
    the ceiling, that changes by its own size times the imbalance of their weights. By the
    Cauchy-Schwarz inequality, `bound` is then the most SDs that an effect can be off. Intercepts
    with a prior are not covered.
    """
    # A product of two skewnesses is at most their mean square, which spares most fits the rest.
    partners = np.bincount(structure.partner)[: len(ep.skewed)]
    if partners @ ep.skew[0] ** 2 / 12 < tol.STUDY_SHARED_SKEW or structure.lgm.baseline:
        return False
    conditional = ConditionalGaussian(structure, ep.sites, node)
    error = np.abs(shared_skew(conditional, ep.skew)[0])
    pairs = np.array([structure.first, structure.second])[:, : len(error)]
    room = np.clip(structure.lgm.ceiling - conditional.mean[0, pairs].max(axis=0), 1e-6, 1)
    weight = conditional.weight[0, pairs]
    imbalance = np.maximum(np.ptp(weight, axis=0) / weight.sum(axis=0), tol.STUDY_MIN_IMBALANCE)
    slope = error * imbalance / room
    bound = np.linalg.norm(slope / np.sqrt(conditional.pair_weight[0, : len(error)]))
    return bool(error.sum() > tol.STUDY_SHARED_SKEW and bound > tol.STUDY_ERROR)


def match_studies(structure: PrecisionStructure, ep: EPState, nodes: Floats) -> EPState:
    """Go on from EP's fixed point, with updates that match whole studies."""
    for _ in range(tol.STUDY_MAX_UPDATES):
        ep = _update(ConditionalGaussian(structure, ep.sites, nodes), ep)
        if not ep.unconverged.any():
            break
    return ep


def _update(conditional: ConditionalGaussian, ep: EPState) -> EPState:
    """A Newton step on each study's log E[product of likelihood / site].

    Its derivatives are along each arm's x . theta, with the study's intercept adjusting.
    """
    lgm, count = conditional.lgm, len(ep.skewed)
    study, starts = lgm.study[:count], lgm.starts[lgm.starts < count]
    mean, sd = conditional.mean[:, :count], conditional.sd[:, :count]
    gain, share = conditional.gain[:, :count], conditional.share[:, :count]

    def study_sums(by_row: Floats) -> Floats:
        return np.add.reduceat(by_row, starts, axis=-1).take(study, axis=-1)

    def second_derivative(by_eta: Floats) -> Floats:
        own = gain**2 * by_eta
        return own * (1 - 2 * share) + share**2 * study_sums(own)

    loading = _loadings(conditional)[:, :count]
    spread = sd * np.sqrt(1 - loading**2)
    arms = Factors.of_rows(conditional, np.arange(count))
    tilted = (arms.tilt(mean + sd * loading * factor, spread) for factor in _FACTOR)
    log_ratio, centre, variance, skew = np.stack([(t.log_ratio, *t.moments()) for t in tilted], 1)
    peak, weight = scaled_exp(study_sums(log_ratio) + _LOG_WEIGHTS[:, None, None])
    log_ratio = (peak + np.log(weight.sum(axis=0)))[:, starts]
    weight /= weight.sum(axis=0)
    slope = gain * centre / spread
    slope -= share * study_sums(slope)
    gradient = (weight * slope).sum(axis=0)
    hessian = second_derivative((variance - 1) / spread**2) + (slope - gradient) ** 2
    skew = (weight * skew * variance**1.5).sum(axis=0) * (sd / spread) ** 3

    sites = Sites(ep.sites.y.copy(), ep.sites.precision.copy())
    y, precision = sites.y[:, :count], sites.precision[:, :count]
    growth = 1 - (weight * hessian).sum(axis=0) / second_derivative(precision)
    growth = np.clip(growth, 1 / tol.STUDY_MAX_GROWTH, tol.STUDY_MAX_GROWTH)
    y[:] = mean + (y - mean + gradient / (gain * precision)) / growth
    precision *= growth
    # A skewness is a third derivative times the SD cubed, and the SDs will now shrink.
    skew /= growth**1.5
    _, distance = conditional.response(gradient / gain)
    log_evidence = conditional.log_evidence + log_ratio.sum(axis=1)
    return EPState(sites, log_evidence, skew, ep.skewed, ~(distance < tol.EP_CHANGE))


def _loadings(conditional: ConditionalGaussian) -> Floats:
    """(nodes, rows): correlations with the common factor, whose products are those of the pairs."""
    structure = conditional.structure
    logs = np.log(np.clip(conditional.pair_correlation, 1e-6, 1)).take(structure.pair, 1)
    own = np.add.reduceat(logs, structure.partner_starts, axis=1)
    arms = np.bincount(structure.lgm.study)[structure.lgm.study]
    # Least squares on the logs. Two arms have one correlation, which they share equally.
    fitted = (own - structure.study_sums(own) / (2 * arms - 2)) / np.maximum(arms - 2, 1)
    return np.minimum(np.exp(np.where(arms == 2, own / 2, fitted)), tol.STUDY_MAX_LOADING)
