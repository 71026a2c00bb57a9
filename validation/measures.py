"""Bias and coverage of risk differences and SMDs, and the errors of the check on `time`.

The trials are drawn here, without the package's simulator.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

import nmakit as nk
from nmakit.arrays import Floats
from nmakit.model.measures.follow_up import follow_up
from nmakit.network.arm_data import Outcome
from nmakit.network.network import Network

PAIRS = ((0, 1),)
NETWORK = ((0, 1), (0, 1, 2), (0, 2), (0, 1, 2, 3), (1, 3))
MOST_BIAS = 0.05
LEAST_COVERAGE = {"RD": 0.90, "SMD": 0.94}


@dataclass(frozen=True)
class Scenario:
    """The last treatment differs from the first by `effect`, and the rest lie evenly between.

    Attributes:
        size: The median size of an arm, which varies between trials by a factor of 1.5.
        ratio: How many times larger the other arms are than the first treatment's.
        control: For RD, the range of the first treatment's risk across trials. It is uniform, or
            uniform on the log scale if it is `skewed`.
        sd_ratio: For SMD, the other treatments' SD over the first's.
    """

    measure: str
    effect: float
    trials: int
    size: int
    effects: str = "fixed"
    ratio: float = 1
    designs: tuple[tuple[int, ...], ...] = PAIRS
    control: tuple[float, float] = (0.002, 0.002)
    tau: float = 0.0
    sd_ratio: float = 1
    skewed: bool = False

    def __str__(self) -> str:
        parts = [
            f"{self.measure} {self.effect:g}",
            f"control {self.control[0]:g}-{self.control[1]:g}" * (self.measure == "RD"),
            "skewed" * self.skewed,
            f"{self.trials} trials of {self.size}",
            f"1:{self.ratio:g}" * (self.ratio != 1),
            "network" * (self.designs != PAIRS),
            f"tau {self.tau:g}" * bool(self.tau),
            f"SDs 1:{self.sd_ratio:g}" * (self.sd_ratio != 1),
            self.effects,
        ]
        return ", ".join(filter(None, parts))

    def draw(self, random: np.random.Generator) -> tuple[Network, Floats]:
        """The trials, and by arm an unbiased estimate of its level plus its true effect."""
        designs = [self.designs[k % len(self.designs)] for k in range(self.trials)]
        study = np.repeat(np.arange(self.trials), [len(design) for design in designs])
        treatment = np.concatenate(designs)
        n = self.size * random.lognormal(0, 0.4, self.trials)[study]
        n = np.maximum(n * np.where(treatment, self.ratio, 1), 3).round()
        true = self.effect * treatment / treatment.max()
        # Uniform, so that no risk leaves 0 to 1. Contrasts have the SD tau.
        if self.designs == PAIRS:
            true += self.tau * 3**0.5 * random.uniform(-1, 1, len(n)) * treatment
        else:
            true += self.tau * 1.5**0.5 * random.uniform(-1, 1, len(n))
        if self.measure == "RD":
            spaced = np.geomspace if self.skewed else np.linspace
            risk = random.choice(spaced(*self.control, 1000), self.trials)[study] + true
            events = random.binomial(n.astype(int), risk).astype(float)
            return _network(study, treatment, "binary", events=events, n=n), events / n
        sd = np.where(treatment, self.sd_ratio, 1.0)
        sd /= np.sqrt(np.bincount(study, (n - 1) * sd**2) / np.bincount(study, n - 1))[study]
        mean = random.normal(true, sd / n**0.5)
        sd *= np.sqrt(random.chisquare(n - 1) / (n - 1))
        net = _network(study, treatment, "continuous", mean=mean, sd=sd, se=sd / n**0.5, n=n)
        return net, mean


def _network(study: np.ndarray, treatment: np.ndarray, kind: Outcome, **values: Floats) -> Network:
    studies, treatments = (tuple(map(str, range(each.max() + 1))) for each in (study, treatment))
    is_contrast = np.zeros(len(studies), dtype=bool)
    return Network(studies, treatments, study, treatment, kind, values, is_contrast)


def _unbiased(net: Network, y: Floats) -> float:
    """Least squares weighted by size, whose known mean takes most noise out of the bias."""
    x = np.hstack([np.eye(each.max() + 1)[each] for each in (net.study, net.treatment)])
    x, root = np.delete(x, len(net.studies), axis=1), np.sqrt(net.values["n"])
    return float(np.linalg.lstsq(x * root[:, None], y * root)[0][-1])


def run(scenario: Scenario, runs: int, seed: int = 0) -> dict[str, float]:
    """The relative bias of the posterior median with its SE, and the 95% interval's coverage."""
    random, found = np.random.default_rng([seed, *str(scenario).encode()]), []
    for _ in range(runs):
        net, y = scenario.draw(random)
        fit = nk.fit(net, reference="0", measure=scenario.measure, effects=scenario.effects)
        last = fit.bound.contrasts(fit.bound.pairs()[-1:], {})
        ends = fit.posterior.marginals(last).quantile(np.array([0.025, 0.5, 0.975]))[0]
        found.append((*ends, _unbiased(net, y)))
    lower, median, upper, unbiased = np.array(found).T
    error = (median - unbiased) / scenario.effect
    return {
        "bias": float(error.mean()),
        "se": float(error.std() / runs**0.5),
        "coverage": float(((lower < scenario.effect) & (scenario.effect < upper)).mean()),
        "width": float((upper - lower).mean()),
    }


def scenarios() -> Iterator[Scenario]:
    for trials, size in ((3, 200), (5, 1000), (30, 50), (30, 200), (30, 1000), (100, 300)):
        yield Scenario("RD", 0.01, trials, size)
    for effects in ("fixed", "random"):
        for ratio in (3, 1 / 3):
            yield Scenario("RD", 0.01, 30, 200, effects, ratio)
            yield Scenario("RD", 0.005, 20, 400, effects, ratio, control=(0.002, 0.015))
        yield Scenario("RD", 0.018, 10, 150, effects)
        yield Scenario("RD", -0.008, 8, 300, effects, control=(0.01, 0.02))
        yield Scenario("RD", 0.002, 30, 500, effects, control=(0.002, 0.018))
        yield Scenario("RD", 0.012, 30, 200, effects, designs=NETWORK, control=(0.002, 0.008))
        yield Scenario("RD", 0.012, 5, 500, effects, 2, NETWORK, (0.002, 0.008))
        yield Scenario("RD", -0.01, 30, 200, effects, control=(0.992, 0.998))
        yield Scenario("RD", 0.1, 10, 50, effects, control=(0.05, 0.6))
        yield Scenario("RD", 0.1, 10, 200, effects, control=(0.3, 0.4))
        yield Scenario("RD", 0.02, 20, 200, effects, control=(0.002, 0.5), skewed=True)
        yield Scenario("RD", 0.05, 10, 100, effects, 1, NETWORK, (0.01, 0.9))
    yield Scenario("RD", 0.01, 30, 200, "random")
    yield Scenario("RD", 0.01, 30, 500, "random", control=(0.002, 0.004), tau=0.003)
    yield Scenario("RD", 0.01, 20, 3000, "random", 1, NETWORK, (0.005, 0.007), 0.002)
    yield Scenario("RD", 0.15, 20, 100, "random", control=(0.1, 0.6), tau=0.08)
    for effect, trials, size in product((0.5, 2), (1, 4, 40), (6, 50)):
        yield Scenario("SMD", effect, trials, size)
    for size in (6, 50):
        yield Scenario("SMD", 2, 20, size, ratio=3)
        yield Scenario("SMD", 2, 1, size, designs=((0, 1, 2, 3),))
        yield Scenario("SMD", 2, 30, size, designs=NETWORK)
        yield Scenario("SMD", 2, 30, size, "random", designs=NETWORK)
        yield Scenario("SMD", 2, 5, size, "random", tau=0.3)
        yield Scenario("SMD", 2, 30, size, "random", tau=0.3)
    for trials, size in ((1, 100), (10, 30), (10, 100)):
        yield Scenario("SMD", 1, trials, size, ratio=1 / 3, sd_ratio=2)


def refused_share(kind: str, trials: int, ratio: float, runs: int, seed: int = 0) -> float:
    """How often `time` is refused, when it is "person-years" or a `kind` of follow-up in days.

    Sizes, lengths and hazards vary between trials by factors of 2.5, 1.6 and 1.5. With "days, by
    size", a trial four times as large is twice as long; "weeks, by size" also gives longer trials
    lower hazards, so that their risks are alike.
    """
    random, refused = np.random.default_rng(seed), 0
    study, treatment = np.arange(trials).repeat(2), np.tile([0, 1], trials)
    for _ in range(runs):
        size, years, hazard = (random.lognormal(0, sd, trials)[study] for sd in (0.9, 0.5, 0.4))
        n = np.ceil(300 * size * np.where(treatment, ratio, 1))
        years *= 2 * size ** (0.5 * kind.endswith("by size"))
        hazard /= years / 2 if kind == "weeks, by size" else 1
        events = random.binomial(n.astype(int), -np.expm1(-0.05 * hazard * years))
        time = {
            "person-years": years * (n - events / 2),
            "weeks, by size": 13 * years,
            "days, by arm": 365 * years * random.lognormal(0, 0.05, len(n)),
        }.get(kind, 365 * years)
        try:
            follow_up(_network(study, treatment, "binary", events=events, n=n, time=np.ceil(time)))
        except nk.DataError:
            refused += 1
    return refused / runs


def meets(scenario: Scenario, found: dict[str, float], runs: int) -> bool:
    """Coverage may fall short by two Monte Carlo errors."""
    least = LEAST_COVERAGE[scenario.measure]
    slack = 2 * (least * (1 - least) / runs) ** 0.5
    return abs(found["bias"]) <= MOST_BIAS and found["coverage"] >= least - slack


def report(only: str, runs: int) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it meets its targets."""
    for scenario in (each for each in scenarios() if only in str(each)):
        found = run(scenario, runs)
        below = found["coverage"] < LEAST_COVERAGE[scenario.measure]
        line = (
            f"{scenario!s:<78} bias {found['bias']:+.1%} (se {found['se']:.1%})  "
            f"covers {found['coverage']:.1%}  width {found['width']:.3g}{'  below' * below}"
        )
        yield line, meets(scenario, found, runs)
    for kind in ("person-years", "days", "days, by arm", "days, by size", "weeks, by size"):
        for ratio in (1, 2) if only in f"time in {kind}" else ():
            shares = (f"{refused_share(kind, k, ratio, runs):.1%} of {k}" for k in (2, 4, 8, 20))
            yield f"time in {kind}, 1:{ratio}: refused in {', '.join(shares)} trials", True
