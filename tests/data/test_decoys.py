"""Further columns never change a result: a table reads as the clean one does, or is asked about."""

import numpy as np
import pandas as pd
import pytest
from data.checks import answers
from data.writers import LAYOUTS, pairs, random_arms, tidy, with_contrasts, write_text

import nmakit as nk
from nmakit import read

NAMES = ["Placebo", "Velotan", "Miradex", "Waitlist", "Zorin"]
ALIAS_LIKE = (
    "m M d D e E t T y Y v r R OR MI SE HR RR ES ID var Size Level Effect Estimate Difference Ratio"
    " Lower Upper Interval CI Variance Exposure Time Group Arm Drug Control Reference Baseline"
    " Comparison Cases Response Total Patients Mean SD Measure Author Trial Intervention Agent TE"
)
HEADERS = {
    "total": ["N", "Total", "Total N", "Sample size", "n_total", "Participants", "Study size"],
    "mean": [
        "Baseline mean",
        "Mean (baseline)",
        "mean_pre",
        "Mean age",
        "Mean",
        "Mean score",
        "y0",
    ],
    "spread": ["Baseline SD", "SD (baseline)", "sd_pre", "SD age", "SD", "SE", "SD score"],
    "count": ["Deaths", "Adverse events", "Events (secondary)", "Responders", "Dropouts", "Events"],
    "size": ["Randomised", "N (safety)", "n male", "Completers", "N screened"],
    "effect": ["HR (OS)", "Adjusted OR", "logRR", "MD", "SMD", "Effect size"],
    "id": ["id", "ID", "Study ID", "study_no", "PMID", "Ref", "Trial", "Record"],
    "row": ["id", "No.", "Row", "Study ID", "Arm ID", "Reference"],
    "year": ["Year", "Publication year"],
    "word": ["Country", "Design", "Outcome", "Population", "Class", "Setting", "Follow-up"],
}


def by_suffix(arms):
    table = arms.pivot(index="study", columns="treatment", values=["events", "n"])
    return table.set_axis([f"{role}_{name}" for role, name in table], axis=1).reset_index()


def categories(arms):
    table = tidy(arms, study="study", treatment="treatment", events="some")
    return table.assign(none=arms["n"] - arms["events"], full=arms["events"] // 2)


def means_and_contrasts(arms):
    arms, late = with_contrasts(arms), arms["id"] > 4
    table = tidy(arms, study="study", treatment="treatment", se="se")
    return table.assign(mean=arms["mean"].mask(late), diff=arms["diff"].where(late))


def paired(**names):
    return lambda arms: tidy(pairs(arms), study="study", **names)


SIDES = {"events1": "event.e", "n1": "n.e", "events2": "event.c", "n2": "n.c"}
# Each layout's writer, and the keywords that it needs.
WRITERS = {name: (writer, {}) for name, (writer, _) in LAYOUTS.items()} | {
    "treatments as suffixes": (by_suffix, {}),
    "ordered": (categories, {"ordered": ["none", "some", "full"]}),
    "means and contrasts": (means_and_contrasts, {}),
    "netmeta": (paired(treatment1="treat1", treatment2="treat2", TE="TE", seTE="seTE"), {}),
    "sides": (paired(treatment1="treatment", treatment2="control", **SIDES), {}),
    "directed": (
        paired(treatment1="t1", treatment2="t2", TE="logOR", seTE="se"),
        {"direction": "second-vs-first"},
    ),
}


def decoy(rng, kind, study):
    """A column of one kind, for rows that belong to these studies."""
    rows, studies = len(study), study.max() + 1
    return {
        "total": lambda: rng.integers(2000, 6000, studies)[study],
        "mean": lambda: np.round(rng.normal(40, 5, rows), 1),
        "spread": lambda: np.round(rng.uniform(0.1, 9, rows), 2),
        "count": lambda: rng.integers(0, 20, rows),
        "size": lambda: rng.integers(500, 2500, rows),
        "effect": lambda: np.round(rng.lognormal(0, 0.4, rows), 2),
        "id": lambda: rng.permutation(studies)[study] + 100,
        "row": lambda: np.arange(rows) + 1,
        "year": lambda: rng.integers(1990, 2020, studies)[study],
        "word": lambda: rng.choice(["red", "green", "blue"], studies)[study],
    }[kind]()


def with_decoys(table, rng):
    study = pd.factorize(table[next(c for c in table if c in ("study", "id", "# study"))])[0]
    table, in_bugs = table.copy(), "# study" in table
    for kind in rng.choice(list(HEADERS), rng.integers(1, 5)):
        header = str(rng.choice(HEADERS[kind] if rng.random() < 0.6 else ALIAS_LIKE.split()))
        by_arm = kind in ("mean", "spread", "count", "size") and rng.random() < 0.3
        for name in [f"{header} {arm}" for arm in (1, 2)] if by_arm else [header]:
            name = "".join(filter(str.isalnum, name)) + "[]" if in_bugs else name
            if name not in table:
                at = rng.integers(0, table.shape[1] + (not in_bugs))
                table.insert(int(at), name, decoy(rng, kind, study))
    return table


def result(net):
    """The default model's data, whatever the studies are called. Further values do not count."""
    roles = {
        "binary": ["events", "n"],
        "rate": ["events", "exposure"],
        "continuous": ["mean", "se"],
    }
    numbers = [net.values[role] for role in roles.get(net.outcome, [])]
    numbers += [] if net.counts is None else [net.counts]
    if net.is_contrast.any():
        diff = net.values["diff"]
        numbers += [diff - diff[net.starts][net.study], net.values["variance"]]
    arms = np.nan_to_num(np.column_stack([net.treatment, *numbers])).round(5).tolist()
    studies = sorted(arms[a:b] for a, b in zip(net.starts, [*net.starts[1:], None], strict=True))
    return net.outcome, net.measure, net.treatments, studies


def outcomes(layout, seeds, folder):
    """For each seed: the decoyed table, and "clean", "asked", or what went wrong.

    A question counts only if its choices can lead to the clean result.
    """
    writer, keywords = WRITERS[layout]
    for seed in seeds:
        rng = np.random.default_rng([seed, list(WRITERS).index(layout)])
        table = writer(random_arms(seed, 9, NAMES, most_arms=2 + seed % 3))
        clean = result(read(write_text(table, layout, folder / "clean.csv"), **keywords))
        table = with_decoys(table, rng)
        path = write_text(table, layout, folder / "decoyed.csv")
        try:
            net = read(path, **keywords)
        except nk.ReadError as error:
            offered = any(result(each) == clean for each in answers(path, keywords))
            yield table, "asked" if offered else str(error)
        else:
            yield table, "clean" if result(net) == clean else f"Misread: {net.as_read}"


@pytest.mark.parametrize("layout", WRITERS)
def test_decoys_give_the_clean_result_or_a_question(layout, tmp_path):
    found = list(outcomes(layout, range(30), tmp_path))
    assert [(list(t), end) for t, end in found if end not in ("clean", "asked")] == []
    # Many decoys are true rivals, such as a second n, but asking every time would be no reader.
    assert sum(end == "clean" for _, end in found) > len(found) / 2
