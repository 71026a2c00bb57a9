"""Donegan's thirty models as generalised least squares on contrasts, sharing no code with nmakit.

Treatments are letters in order, and A is the reference. Standard deviations have uniform priors,
and are integrated on a plain grid.
"""

from itertools import product

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

DESIGNS = ("AB", "AC", "BC", "BD", "CD", "ABC", "BCD")
LEVELS = ("clinic", "home", "ward")
VAGUE = 300.0
TAU_LIMIT = 1.0
SLOPE_SD_LIMIT = 0.1


def trials(seed=1):
    """Arm means with heterogeneity, and with inconsistency in both effects and slopes."""
    random, rows = np.random.default_rng(seed), []
    for design in DESIGNS:
        line = {t: random.normal(0, [0.4, 0.02]) for t in design}
        for k in range(6):
            age = random.normal(50, 10)
            for t in design:
                se = random.uniform(0.15, 0.35)
                mean = line[t] @ [1, age - 50] + random.normal(0, np.hypot(se, 0.2))
                rows.append((f"{design}{k}", t, mean, se, age, LEVELS[k % 3]))
    return pd.DataFrame(rows, columns=["study", "treatment", "mean", "se", "age", "setting"])


def as_contrasts(arms, baseline="last"):
    study = arms.groupby("study")
    is_baseline = arms.treatment == study.treatment.transform(baseline)
    diff = arms["mean"] - study["mean"].transform(baseline)
    se = np.hypot(arms.se, study.se.transform(baseline))
    return arms.drop(columns="mean").assign(
        diff=diff.mask(is_baseline), se=se.mask(is_baseline, arms.se)
    )


def as_pairs(arms):
    pairs = arms.merge(arms.drop(columns=["age", "setting"]), on="study", suffixes=("1", "2"))
    pairs = pairs[pairs.treatment1 < pairs.treatment2]
    pairs = pairs.assign(TE=pairs.mean1 - pairs.mean2, seTE=np.hypot(pairs.se1, pairs.se2))
    pairs = pairs.rename(columns={"treatment1": "treat1", "treatment2": "treat2"})
    return pairs[["study", "treat1", "treat2", "TE", "seTE", "age", "setting"]]


class Oracle:
    """`model` is None, "unrelated", "design", or a pair (earlier, later) to split."""

    def __init__(
        self,
        arms,
        model=None,
        on="both",
        interaction="common",
        covariates=(),
        effects="fixed",
        rule="symmetric",
    ):
        self.model, self.on, self.interaction, self.rule = model, on, interaction, rule
        self.covariates, self.random = covariates, effects == "random"
        self.centre = arms.groupby("study").age.first().mean() if "age" in arms else 0
        self.terms = self._design_terms(arms) if model == "design" else []
        rows, y, sampling, spread = [], [], [], []
        for _, study in arms.groupby("study"):
            names = sorted(study.treatment)
            if isinstance(model, tuple) and set(model) <= set(names):
                names.insert(0, names.pop(names.index(model[0])))
            study = study.set_index("treatment").loc[names]
            multipliers = self._multipliers(study.iloc[0])
            rows += [self._row(t, names[0], "".join(sorted(names)), multipliers) for t in names[1:]]
            mean, variance = study["mean"].to_numpy(), study.se.to_numpy() ** 2
            y += list(mean[1:] - mean[0])
            sampling.append(np.diag(variance[1:]) + variance[0])
            spread.append((np.eye(len(names) - 1) + 1) / 2)
        self.names = list(dict.fromkeys(name for row in rows for name in row))
        self.x, self.y = np.array([self._vector(row) for row in rows]), np.array(y)
        self._integrate(block_diag(*sampling), block_diag(*spread))

    @staticmethod
    def _design_terms(arms):
        """A design's contrast gets a term if the earlier contrasts already imply it."""
        letters = sorted(set(arms.treatment))
        designs = {"".join(sorted(each)) for _, each in arms.groupby("study").treatment}
        seen, terms = np.zeros((0, len(letters))), []
        for design in sorted(designs, key=lambda d: ("A" not in d, len(d), d)):
            for t in design[1:]:
                more = np.vstack([seen, [(k == t) - (k == design[0]) for k in letters]])
                if np.linalg.matrix_rank(more) > len(seen):
                    seen = more
                else:
                    terms.append((design, t))
        return terms

    def _multipliers(self, study):
        multipliers = {"effect": 1.0}
        if "age" in self.covariates:
            multipliers["age"] = study.age - self.centre
        if "setting" in self.covariates:
            multipliers |= {f"setting[{k}]": float(study.setting == k) for k in LEVELS[1:]}
        return multipliers

    def _row(self, t, versus, design, multipliers):
        row = {}
        for quantity, multiplier in multipliers.items():
            for name, sign in self._coefficients(quantity, t, versus, design):
                row[quantity, name] = row.get((quantity, name), 0) + sign * multiplier
        return row

    def _coefficients(self, quantity, t, versus, design):
        relaxed = self.on in ("both", "effect" if quantity == "effect" else "slope")
        if relaxed and self.model == "unrelated":
            return self._unit(quantity, t + versus, 1)
        consistent = self._consistent(quantity, t, versus)
        if relaxed and self.model == "design":
            return consistent + [(design + t, 1)] * ((design, t) in self.terms)
        if relaxed and isinstance(self.model, tuple) and set(self.model) <= set(design):
            if t == self.model[1]:
                return [("direct", 1)]
            if self.rule == "symmetric":
                # The third arm sits halfway between its positions against the two split arms.
                indirect = self._consistent(quantity, *self.model[::-1])
                return [*consistent, ("direct", 0.5), *((k, -s / 2) for k, s in indirect)]
        return consistent

    def _consistent(self, quantity, t, versus):
        arms = [(name, sign) for name, sign in ((t, 1), (versus, -1)) if name != "A"]
        return [each for name, sign in arms for each in self._unit(quantity, name, sign)]

    def _unit(self, quantity, name, sign):
        if quantity == "effect" or self.interaction == "independent":
            return [(name, sign)]
        return [("B0", sign)] + [("~" + name, sign)] * (self.interaction == "exchangeable")

    def _vector(self, row):
        return np.array([row.get(name, 0.0) for name in self.names])

    def _prior_covariance(self, sds):
        """A unit's deviations at two levels, against one base level, have a correlation of 1/2."""
        prior = np.diag([0.0 if name[0] == "~" else VAGUE**2 for _, name in self.names])
        for (i, (p, one)), (j, (q, other)) in product(enumerate(self.names), repeat=2):
            if one == other and one[0] == "~" and p[:3] == q[:3]:
                prior[i, j] = sds[p.partition("[")[0]] ** 2 * (1 if p == q else 0.5)
        return prior

    def _integrate(self, sampling, spread):
        points, weights = np.polynomial.legendre.leggauss(16)
        points, exchangeable = (points + 1) / 2, self.interaction == "exchangeable"
        limits = {"tau": TAU_LIMIT} if self.random else {}
        limits |= dict.fromkeys(self.covariates if exchangeable else (), SLOPE_SD_LIMIT)
        x, y, precision = self.x, self.y, np.linalg.inv(sampling)
        unit = {k: self._prior_covariance(dict.fromkeys(limits, 0) | {k: 1}) for k in limits}
        vague = self._prior_covariance(dict.fromkeys(limits, 0))
        log_mass, means, covariances, fitted, variances, taus = [], [], [], [], [], []
        for node in product(range(len(points)), repeat=len(limits)):
            sds = {name: limits[name] * points[k] for name, k in zip(limits, node, strict=True)}
            between = sds.get("tau", 0) ** 2 * spread
            weight = np.linalg.inv(sampling + between)
            prior = vague + sum((unit[k] - vague) * sd**2 for k, sd in sds.items())
            covariance = np.linalg.inv(x.T @ weight @ x + np.linalg.inv(prior))
            mean = covariance @ x.T @ weight @ y
            logdets = [np.linalg.slogdet(each).logabsdet for each in (weight, covariance, prior)]
            log_mass.append(
                np.log(weights[list(node)]).sum()
                + (logdets[0] + logdets[1] - logdets[2] - y @ weight @ (y - x @ mean)) / 2
            )
            keep = sampling @ weight
            fitted.append(y - keep @ (y - x @ mean))
            variances.append(
                (precision * (keep @ x @ covariance @ x.T @ keep.T + keep @ between)).sum()
            )
            means.append(mean)
            covariances.append(covariance)
            taus.append(sds.get("tau", 0))
        mass = np.exp(np.array(log_mass) - max(log_mass))
        mass, residuals = mass / mass.sum(), y - np.array(fitted)
        self.mean, self.tau = mass @ means, mass @ taus
        apart = np.array(means) - self.mean
        self.covariance = np.tensordot(mass, covariances, 1) + (apart.T * mass) @ apart
        self.deviance = mass @ (((residuals @ precision) * residuals).sum(axis=1) + variances)
        self.plug_in = (mass @ residuals) @ precision @ (mass @ residuals)
        self.pD = self.deviance - self.plug_in

    def estimate(self, quantity, t, versus, design="", minus=None):
        """The mean and SD of t against `versus` in a design, less that in the design `minus`."""
        vector = self._vector(self._row(t, versus, design, {quantity: 1}))
        if minus is not None:
            vector = vector - self._vector(self._row(t, versus, minus, {quantity: 1}))
        return vector @ self.mean, max(vector @ self.covariance @ vector, 0) ** 0.5
