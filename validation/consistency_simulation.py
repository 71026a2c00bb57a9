"""How often the check raises a false alarm, and how often it finds inconsistent slopes.

Run `python -m validation.consistency_simulation`. Every network is drawn from its own seed.
"""

import argparse
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import expit

import nmakit as nk
from nmakit.analyses.batch import run_all
from nmakit.analyses.consistency.conclusion import AMBIGUOUS, INCONSISTENT, POSSIBLE
from validation.fabricated import fabricated

TAUS = (0.0, 0.15, 0.3, 0.5)


def consistent_network(seed, *, unequal_slopes, tau, risk=0.25, mean_slope=0.02):
    """3 to 6 treatments in 12 to 40 binary trials, with a loop and some three-arm trials.

    Each design has its own typical age, so that a wrong common slope does harm.
    """
    random = np.random.default_rng(seed)
    count = random.integers(3, 7)
    effect = random.normal(0, 0.4, count)
    slope = np.append(0, random.normal(mean_slope, 0.02 * unequal_slopes, count - 1))
    designs = [(0, 1), (0, 2), (1, 2), *((random.integers(t), t) for t in range(3, count))]
    designs += [pair for pair in combinations(range(count), 2) if random.random() < 0.3]
    designs += [tuple(random.choice(count, 3, replace=False)) for _ in range(random.integers(3))]
    extra = max(random.integers(12, 41) - len(designs), 0)
    chosen = [*range(len(designs)), *random.integers(len(designs), size=extra)]
    typical_age, rows = random.normal(50, 5, len(designs)), []
    for study, design in enumerate(chosen):
        age, level = random.normal(typical_age[design], 10), random.normal(0, 0.4)
        n = random.integers(50, 400)
        for t in designs[design]:
            eta = level + effect[t] + slope[t] * (age - 50) + random.normal(0, tau / 2**0.5)
            events = random.binomial(n, expit(np.log(risk / (1 - risk)) + eta))
            rows.append((f"S{study}", f"T{t}", events, n, age))
    return nk.read(pd.DataFrame(rows, columns=["study", "treatment", "events", "n", "age"]))


def false_alarm(seed):
    """The default check of a consistent network. Odd seeds have unequal slopes."""
    unequal, tau = bool(seed % 2), TAUS[seed // 2 % len(TAUS)]
    net = consistent_network(seed, unequal_slopes=unequal, tau=tau)
    check = nk.check_consistency(net, reference="T0", covariates=["age"], progress=False)
    tests = check.evidence
    return {
        "slopes": "unequal" if unequal else "common",
        "tau": tau,
        "inconsistent": check.verdict == INCONSISTENT,
        "either verdict": check.verdict in (INCONSISTENT, AMBIGUOUS),
        "possible": check.verdict == POSSIBLE,
        "global p < 0.05": (tests[tests.model == "design-by-treatment"].p < 0.05).any(),
        "any raw p < 0.05 in splits": (check.splits.p < 0.05).any(),
    }


def possible(case):
    """The check of a consistent network without covariates, in which age changes no effect."""
    seed, effects, tau, risk = case
    net = consistent_network(seed, unequal_slopes=False, tau=tau, risk=risk, mean_slope=0)
    try:
        check = nk.check_consistency(net, effects=effects, progress=False)
    except nk.NmakitError:  # Leaving out the trials without events can split the network.
        return {}
    return {
        "effects": effects,
        "tau": tau,
        "risk": risk,
        "inconsistent": check.verdict == INCONSISTENT,
        "possible": check.verdict == POSSIBLE,
    }


def global_p(case):
    """The design-by-treatment test by itself, under the default priors."""
    seed, effects, tau, risk = case
    net = consistent_network(seed, unequal_slopes=True, tau=tau, risk=risk)
    kind = nk.DesignByTreatment()
    try:
        fit = nk.fit(
            net, effects=effects, covariates="age", interaction="independent", inconsistency=kind
        )
    except nk.NmakitError:  # Leaving out the trials without events can cut the loop.
        return {}
    return {"effects": effects, "tau": tau, "risk": risk, "p < 0.05": fit.global_test().p < 0.05}


def detection(case):
    """The fourth fabricated data set, with sampling error."""
    seed, masked, effects = case
    net = nk.read(fabricated(4, seed, noise=True, masked=masked), measure="OR")
    check = nk.check_consistency(
        net, reference="Artesunate", covariates=["age"], effects=effects, progress=False
    )
    return {
        "ages": "fixed" if masked else "random",
        "effects": effects,
        "slopes found": check.verdict == INCONSISTENT and check.scenarios.slope_inconsistent.any(),
        "masking reported": check.scenarios.masked.any(),
    }


def percentages(function, cases, by, jobs):
    results = pd.DataFrame(run_all(function, cases, jobs=jobs)).dropna().infer_objects()
    tables = [results.groupby(each) for each in by]
    return [(100 * t.mean(numeric_only=True)).round(1).assign(runs=t.size()) for t in tables]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", type=int, default=1000)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    seeds, jobs = range(options.networks), options.jobs
    settings = [("fixed", 0.0, 0.25), ("fixed", 0.0, 0.01), ("random", 0.3, 0.01)]
    settings += [("random", tau, 0.25) for tau in TAUS]
    variants = [(masked, effects) for masked in (True, False) for effects in ("random", "fixed")]

    print("False alarms in consistent networks, %")
    for table in percentages(false_alarm, seeds, ["slopes", "tau"], jobs):
        print(table.drop(columns="tau", errors="ignore").to_string())
    print("\nVerdicts in consistent networks without covariates, %")
    plain = [("fixed", 0.0, 0.25), ("fixed", 0.0, 0.01), ("random", 0.3, 0.25)]
    cases = [(seed, *each) for each in plain for seed in seeds[: len(seeds) // 2]]
    print(percentages(possible, cases, [["effects", "risk", "tau"]], jobs)[0].to_string())
    print("\nThe global test in consistent networks, %")
    cases = [(seed, *each) for each in settings for seed in seeds]
    print(percentages(global_p, cases, [["effects", "risk", "tau"]], jobs)[0].to_string())
    print("\nThe fourth fabricated data set with sampling error, %")
    cases = [(seed, *each) for each in variants for seed in seeds[: len(seeds) // 4]]
    print(percentages(detection, cases, [["ages", "effects"]], jobs)[0].to_string())


if __name__ == "__main__":
    main()
