"""Runs docs/papers.md, and pairs each number in its tables with what its code gave.

A block of code leaves a frame called `table` or a list called `figures`. A table below it has the
frame's labels in its first columns, then groups of printed columns that each end with "Ours".
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "papers.md"
CODE_OR_TABLE = re.compile(r"^```python\n(.*?)^```|((?:^\|[^\n]*\n)+)", re.S | re.M)
NUMBER = re.compile(r"(-?\d+(?:\.\d+)?)(†?)")
TOLERANCE = re.compile(
    r"^Tolerance: ([\d.]+)( SD)?(?:, and ([\d.]+) (?:SD )?for (p|the limits))?\.$", re.M
)


@dataclass(frozen=True)
class Number:
    """One printed number, with ours as the page shows it and as the code gives it."""

    labels: tuple
    column: str
    statistic: str
    printed: str
    shown: str
    computed: float
    tolerance: float
    excepted: bool
    compared: bool

    def agrees(self, widened=1):
        allowed = widened * self.tolerance + rounding(self.printed)
        return abs(self.computed - float(self.printed)) <= allowed


@dataclass
class Section:
    numbers: list = field(default_factory=list)
    figures: list = field(default_factory=list)
    unshown: set = field(default_factory=set)
    names: dict = field(default_factory=dict)


def rounding(text):
    return 0.5 * 10.0 ** -len(text.partition(".")[2])


def sections():
    """The text under each heading, by first author and short title, as in "Günhan Table 4"."""
    found, author = {}, ""
    for text in re.split(r"^(?=##+ )", PAGE.read_text("utf-8"), flags=re.M)[1:]:
        marks, title = text.partition("\n")[0].split(" ", 1)
        if marks == "##":
            author, title = title.partition(",")[0], "setup"
        found[f"{author} {title.partition(':')[0]}"] = text
    return found


def run(draw=True):
    names, results = {}, {}
    for title, text in sections().items():
        section = results[title] = Section()
        if "Figure" in title and not draw:
            continue
        for code, markdown in CODE_OR_TABLE.findall(text):
            if code:
                names.pop("table", None)
                exec(compile(code, title, "exec"), names)
                section.figures += names.pop("figures", [])
            elif "| Ours |" in markdown:
                _pair_up(section, markdown, names["table"], TOLERANCE.search(text))
        section.names = dict(names)
    return results


def computed_cells(frame, labels):
    """Each cell's statistics, by its row's labels and its column's heading ("" if only one)."""
    cells = {}
    for key, row in frame.iterrows():
        key = tuple(map(str, key)) if isinstance(key, tuple) else (str(key),)
        values = row.dropna().to_dict()
        if {"median", "mean"} & set(values):
            cells[key[:labels], "".join(key[labels:])] = values
        else:
            cells |= {(key, name): {name: value} for name, value in values.items()}
    return cells


def _pair_up(section, markdown, frame, stated):
    header, _, *rows = (
        [cell.strip() for cell in line.split("|")[1:-1]] for line in markdown.splitlines()
    )
    labels = next(k for k, name in enumerate(header) if re.search("Printed|MCMC|INLA", name))
    cells = computed_cells(frame, labels)
    unshown = set(cells)
    for row in rows:
        for k in range(labels, len(header)):
            if header[k] == "Ours" or not row[k]:
                continue
            key = tuple(row[:labels]), header[k].rpartition(": ")[0]
            unshown.discard(key)
            values, ours = cells[key], row[header.index("Ours", k)]
            both = zip(values, NUMBER.findall(row[k]), NUMBER.findall(ours), strict=True)
            for statistic, (printed, mark), (shown, _) in both:
                number = Number(
                    labels=key[0],
                    column=header[k],
                    statistic=statistic,
                    printed=printed,
                    shown=shown,
                    computed=values[statistic],
                    tolerance=_tolerance(stated, statistic, values),
                    excepted=bool(mark),
                    compared=statistic in ("median", "mean") or "†" not in header[k],
                )
                section.numbers.append(number)
    section.unshown |= unshown


def _tolerance(stated, statistic, values):
    usual, in_sds, other, other_is_for = stated.groups()
    if statistic == "p":
        return float(other)
    if not in_sds:
        return float(usual)
    sd = values["sd"] if "sd" in values else (values["upper"] - values["lower"]) / 3.92
    is_other = other_is_for == "the limits" and statistic in ("lower", "upper")
    return sd * float(other if is_other else usual)
