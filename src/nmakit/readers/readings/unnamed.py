"""Questions about roles that no header names, offering the columns whose values would do."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, permutations, product

import numpy as np

from nmakit.network.read_error import Choice, Fault, choice
from nmakit.readers.layout import Slot, slot_name
from nmakit.readers.printed import intervals
from nmakit.readers.readings.arrangements import could_name_arms
from nmakit.readers.readings.candidates import SPREADS, Candidate, Search
from nmakit.readers.readings.evidence import Evidence, mostly
from nmakit.readers.readings.families import Family
from nmakit.readers.readings.headed import suffixed_arms
from nmakit.readers.readings.studies import is_year
from nmakit.text.cells import MISSING
from nmakit.text.words import listed

MOST_CHOICES = 12
# A column with a plain name for one of these is offered for no other role.
_SETTLED = (*SPREADS, "study", "n", "exposure", "level", "covariance", "baseline_variance")
_WORDS = {"events": "events", "mean": "a mean", "diff": "a difference", "ratio": "a ratio"}


def _ask(
    evidence: Evidence, what: str, choices: Sequence[Choice], remedy: str, roles: Iterable[str]
) -> None:
    """Where no column would do, the message shows how any could be given the `roles`."""
    shown = choices[:MOST_CHOICES]
    headers = [name for each in shown for name in each.settings.get("columns", {}).values() if name]
    text = f"There is no column for {what}."
    if shown:
        text += f" For {evidence.whose(_row(evidence))} it could be:"
        remedy = "Any other column can be named in the same way." * (len(choices) > len(shown))
        evidence.found.ask(text, shown, evidence.cells(_row(evidence), headers), remedy)
        return
    text += f" The columns are {listed(map(repr, evidence.table.columns))}."
    form = {"columns": dict.fromkeys(roles, "NAME")}
    evidence.found.faults.append(Fault(text, remedy, form=form))


def _roles(search: Search, *roles: str) -> list[str]:
    """With each arm's number, where a row has several."""
    return [slot_name((role, arm)) for arm in search.arrangement.arms for role in roles]


def _row(evidence: Evidence) -> int:
    return evidence.telling_row(evidence.table.columns)


def offered(evidence: Evidence, slots: Mapping[Slot, str], says: str = "") -> Choice:
    row = _row(evidence)
    names = [name for name in slots.values() if evidence.table.columns[name][row] not in MISSING]
    shown = evidence.shown(row, names[:4] or list(slots.values())[:1])
    return choice(says + shown, columns={slot_name(slot): name for slot, name in slots.items()})


def ask_study(evidence: Evidence, taken: set[str], by_row: bool) -> None:
    """A study of several rows has them together, and a study of one row has a name of its own."""
    rows = len(evidence.table)

    def fits(name: str) -> bool:
        column = evidence.table.columns[name]
        codes = column.codes[~column.blank]
        together = np.count_nonzero(np.diff(codes)) < 0.7 * rows or len(codes) < 0.7 * rows
        return len(column.texts) > 1 and bool(together if by_row else len(column.texts) > rows / 3)

    names = [
        name for name in evidence.table.columns if name not in taken and evidence.is_label(name)
    ]
    names = [name for name in names if not evidence.meanings[name].of_patients]
    names = sorted(filter(fits, names), key=lambda name: not evidence.is_text(name)) or names
    choices = [offered(evidence, {("study", 0): name}) for name in names]
    _ask(evidence, "the study", choices, "Add a column called study.", ["study"])


def ask_treatments(search: Search, taken: set[str]) -> None:
    evidence, arrangement = search.evidence, search.arrangement
    arms = [arm for arm, names in arrangement.treatments.items() if not names]
    roles = [slot_name(("treatment", arm), arrangement.compared) for arm in arms]
    free = [
        name
        for name in evidence.table.columns
        if name not in taken and evidence.is_label(name) and not is_year(evidence, name)
    ]
    coded = [
        name for name in free if evidence.meanings[name].role in ("", "treatment", "comparator")
    ]
    names = [name for name in free if evidence.is_text(name)] or coded
    ways: list[Sequence[str]]
    if arrangement.shape == "arms":
        ways = [[name] for name in [n for n in could_name_arms(evidence) if n in free] or names]
    else:
        ways = [
            [family.headers[arm] for arm in arms]
            for family in search.of_arms
            if all(family.headers.get(arm) in free for arm in arms)
            and (evidence.is_text(family.first) or family.first in names)
        ]
        # Named treatments first: "Intervention" and "Control", beside n1 and n2.
        names = [n for n in names if n in evidence.named("treatment", "comparator")] or names
        ways = ways or [*islice(permutations(names[: max(4, len(arms))], len(arms)), MOST_CHOICES)]
    row = _row(evidence)
    choices = [
        choice(
            listed(
                f"{role} is {evidence.shown(row, [n])}" for role, n in zip(roles, way, strict=True)
            ),
            columns=dict(zip(roles, way, strict=True)),
        )
        for way in ways
    ]
    settled = evidence.options.ordered or ("treatment", 0) in evidence.stated
    if not settled and (suffixes := suffixed_arms(evidence)):
        says = f"The headers name them: {listed(suffixes)}, in every study"
        numbered = all(map(str.isdecimal, suffixes))  # More likely the arms' numbers than names.
        choices.insert(len(choices) * numbered, choice(says, columns={"treatment": ""}))
    what = "the treatment" if arms == [0] else listed(roles)
    _ask(evidence, what, choices, f"Add {listed(roles)} to the table.", roles)


def _free(search: Search, pool: list[Family], taken: set[str]) -> list[Family]:
    """Columns of numbers with no other use; those that describe patients come last."""
    evidence, arms = search.evidence, search.arrangement.arms
    free = [
        family
        for family in pool
        if not taken & set(family.headers.values())
        and not family.stated
        and not (family.sure and family.role in _SETTLED and family.meaning.name != "e")
        and (0 in family.headers or arms[1] in family.headers)
        and not is_year(evidence, family.first)
    ]
    return sorted(free, key=lambda family: family.meaning.of_patients)


def _of_arms(search: Search, taken: set[str], role: str) -> list[Family]:
    fitting = [f for f in _free(search, search.of_arms, taken) if search.is_possible(f, role)]
    if search.arrangement.shape != "arms":
        return fitting
    return [f for f in fitting if search.evidence.varies(f.first).any()] or fitting


def could_be_events(search: Search, taken: set[str]) -> list[Family]:
    sizes = [family for family in search.of_arms if family.role == "n" and family.sure]
    rated = any(f.role == "exposure" and f.meaning.name != "e" for f in search.of_arms)
    return [
        family
        for family in _of_arms(search, taken, "events")
        if rated or not sizes or any(search.incidence(size, family) for size in sizes)
    ]


def ask_outcome(search: Search, taken: set[str]) -> None:
    remedy = "Add events and n; or mean, sd and n; or an effect with its se or its limits."
    named = {family.role for family in search.of_arms if family.sure}
    roles = _roles(search, "mean" if named & {"sd", "se"} else "events")
    if not named & {"n", "sd", "exposure"} and search.arrangement.shape == "pairs":
        roles = ["diff"]
    choices = _could_be_outcomes(search, taken)
    _ask(search.evidence, "the outcome", choices, remedy + _bad_cell(search), roles)


def _could_be_outcomes(search: Search, taken: set[str]) -> list[Choice]:
    """The kind of outcome offered is the kind that the other columns go with."""
    evidence = search.evidence
    of_arms = {family.role for family in search.of_arms if not family.meaning.of_patients}
    effects = list(_could_be_effects(search, taken))
    counts = could_be_events(search, taken)
    means = [] if effects and "sd" not in of_arms else _of_arms(search, taken, "mean")
    means = [family for family in means if family.role not in SPREADS]
    if of_arms & {"sd", "se"}:
        kinds = {"mean": means}
    else:
        fractional = [family for family in means if not search.is_possible(family, "events")]
        # "Baseline mean" beside "Baseline SD" is a mean, even in whole numbers.
        spread = {f.meaning.words for f in search.of_arms if f.role in ("sd", "se")}
        named = [f for f in means if f.role == "mean" and f.meaning.words in spread]
        kinds = {
            "events": [f for f in counts if f not in named and not (named and f.role in SPREADS)],
            "mean": named if counts and "n" in of_arms else [*dict.fromkeys(named + fractional)],
        }
    heads = effects + [family.as_role(role) for role, found in kinds.items() for family in found]
    choices = [
        offered(evidence, head.slots(), f"{_WORDS[head.role].capitalize()}: ") for head in heads
    ]
    if "events" in kinds:
        choices = [*_could_be_ordered(search, counts), *choices, *_n_of_n(search, taken, counts)]
    return choices


def _n_of_n(search: Search, taken: set[str], counts: list[Family]) -> Iterator[Choice]:
    """Papers write n/N, where n counts the events."""
    sizes = [family for family in search.of_arms if family.role == "n" and not family.stated]
    totals = [f for f in search.of_arms if f.role == "n"] + _of_arms(search, taken, "n") * (
        not counts
    )
    for part, whole in product(sizes, totals):
        if (
            part.meaning.name == "n"
            and search.incidence(whole, part)
            and not search.incidence(part, whole)
        ):
            yield offered(search.evidence, part.slots("events") | whole.slots("n"), "Events of n: ")


def _bad_cell(search: Search) -> str:
    """A cell such as "12/60" or "4.5 (1.2)", which holds the outcome but is not one number."""
    evidence, row = search.evidence, _row(search.evidence)
    for name, column in evidence.table.columns.items():
        text = column[row]
        if text[-1:] and text.lstrip("-\u2212")[:1].isdigit() and evidence.is_text(name):
            return f" Give each number a cell of its own, unlike '{text[:40]}' under '{name}'."
    return ""


def _could_be_effects(search: Search, taken: set[str]) -> Iterator[Family]:
    pool, by_pair = search.of_effects, search.arrangement.shape == "pairs"
    limits = {f.role: f for f in reversed(pool) if f.role in ("lower", "upper")}
    for family in (family for family in _free(search, pool, taken) if family.role not in SPREADS):
        values = search.values(family.as_role("diff"))
        given = np.isfinite(values)
        printed = search.evidence.estimates(family.first)[1]
        if not mostly(given, ~np.isnan(values)) or (values[given] % 1 == 0).all():
            continue
        if not by_pair and not search.has_baselines(np.isnan(values), given):
            continue
        if len(limits) == 2 and not printed and not search.surround(limits, values):
            continue
        if (values[given] > 0).all():
            yield family.as_role("ratio")
        yield family.as_role("diff")


def _could_be_ordered(search: Search, counts: list[Family]) -> Iterator[Choice]:
    """Neighbouring counts that add up to n, or that fall as thresholds rise."""
    evidence = search.evidence
    sizes = [family.first for family in search.of_arms if family.role == "n" and family.sure]
    if search.arrangement.shape != "arms" or not sizes:
        return
    order = list(evidence.table.columns)
    names = sorted((f.first for f in counts if not f.meaning.of_patients), key=order.index)
    values = np.array([evidence.values(name, "n") for name in names])
    for end in range(len(names), 1, -1):
        shown = evidence.shown(_row(evidence), names[:end])
        if (np.nansum(values[:end], axis=0) == evidence.values(sizes[0], "n")).all():
            yield choice(f"Ordered categories: {shown}", ordered=names[:end])
            return
        stems = {evidence.meanings[name].words for name in names[:end]}
        if len(stems) == 1 and not (np.diff(values[:end], axis=0) > 0).any():
            says = f"Those who reached each threshold: {shown}"
            yield choice(says, ordered=names[:end], cumulative=True)
            return


def ask_companions(search: Search, outcome: Candidate, taken: set[str]) -> None:
    evidence, head = search.evidence, outcome.head
    for role in outcome.lacks:
        ways: list[dict[Slot, str]]
        if outcome.is_effect:
            what, ways = "the se or the limits", list(_could_be_errors(search, head, taken))
        elif role == "sd":
            spreads = _of_arms(search, taken, "sd")
            what, ways = "the sd or the se", [f.slots(r) for f in spreads for r in ("sd", "se")]
        else:
            what, ways = (
                "the n",
                [family.slots("n") for family in could_be_sizes(search, head, taken)],
            )
            if head.role == "events":
                times = _of_arms(search, taken, "exposure")
                what = "the n or the exposure"
                ways += [
                    f.slots("exposure") for f in times if f.slots("n") not in ways or not ways[1:]
                ]
        choices = [offered(evidence, way, f"{listed({r: 0 for r, _ in way})}: ") for way in ways]
        if not head.stated and not (choices and outcome.fits):  # Its name may mislead.
            others = _could_be_outcomes(search, taken - {*head.headers.values()})
            same = {slot_name(slot): name for slot, name in head.slots().items()}
            if others := [each for each in others if each.settings.get("columns") != same]:
                _ask(evidence, "the outcome", others, "", ())
                return
        roles = [slot_name((role, arm)) for arm in head.headers]
        remedy = f"Add {what}.{_bad_cell(search)}"
        _ask(evidence, f"{what} of '{head.first}'", choices, remedy, roles)


def could_be_sizes(search: Search, head: Family, taken: set[str]) -> list[Family]:
    free = _free(search, search.of_arms, taken)
    sizes = [family for family in free if search.is_possible(family, "n")]
    sizes = [family for family in sizes if head.role != "events" or search.incidence(family, head)]
    return [family for family in sizes if not family.meaning.of_patients]


def _could_be_errors(search: Search, head: Family, taken: set[str]) -> Iterator[dict[Slot, str]]:
    estimate = search.values(head)
    pool = [f for f in search.of_effects if not taken & set(f.headers.values()) and not f.stated]
    numeric = [family for family in pool if search.is_possible(family, "mean")][:30]
    bounding = set()
    for lower, upper in permutations(numeric, 2):
        low, high = search.values(lower.as_role("lower")), search.values(upper.as_role("upper"))
        place = (estimate - low) / (high - low)
        if mostly((low < high) & (place > 0.1) & (place < 0.7), np.isfinite(place), 0.9):
            bounding |= {lower, upper}
            yield lower.slots("lower") | upper.slots("upper")
    for family in pool:
        cells = search.evidence.table.columns[family.first]
        if family not in numeric and mostly(~intervals(cells).upper.blank, ~cells.blank):
            yield family.slots("interval")
        elif family in numeric and family not in bounding and search.is_possible(family, "sd"):
            is_other = family.role in ("lower", "upper", "sd") or family.meaning.of_patients
            if not (is_other or search.is_possible(family, "n")):
                yield family.slots("se")


def ask_for_arm(search: Search, slot: Slot, taken: set[str]) -> None:
    """One arm lacks a column that the others have."""
    evidence = search.evidence
    names = [
        name
        for name in evidence.table.columns
        if name not in taken and not evidence.is_text(name) and not is_year(evidence, name)
    ]
    names = [
        n for n in names if search.arrangement.marks.get(evidence.meanings[n].mark) == slot[1]
    ] or names
    choices = [offered(evidence, {slot: name}) for name in names]
    role = slot_name(slot)
    _ask(evidence, role, choices, f"Add a column called {role}.", [role])
