"""How reading scales with rows, and how it compares with pandas parsing the same file."""

import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

import nmakit as nk
from benchmarks.timing import seconds
from tests.data.writers import LAYOUTS, random_arms, write_text

SMALL, LARGE = 10_000, 100_000
TREATMENTS = [str(code) for code in range(1, 51)]


def write_about(rows, layout, folder):
    """A file with at least `rows` rows, and few more, since studies are kept whole."""
    writer = LAYOUTS[layout][0]
    per_study = len(writer(random_arms(0, 5000, TREATMENTS))) / 5000
    studies = rows if per_study == 1 else round(1.02 * rows / per_study)
    table = writer(random_arms(0, studies, TREATMENTS))
    return write_text(table, layout, folder / f"{rows}.txt", float_format="%.6g"), len(table)


def measure_layout(layout, folder):
    small, _ = write_about(SMALL, layout, folder)
    large, rows = write_about(LARGE, layout, folder)
    parsing = seconds(partial(pd.read_csv, large, sep="\t" if layout.startswith("BUGS") else ","))
    short, long = seconds(partial(nk.read, small)), seconds(partial(nk.read, large), budget=1.2)
    return {
        "layout": layout,
        "rows": rows,
        "seconds": long,
        "pandas_seconds": parsing,
        "growth": long / short,
        "share_of_budget": long / (5 * parsing + 0.5),
    }


def measure():
    """By layout: `growth` should be about 10, and `share_of_budget` at most 1.

    The budget is five times what `pandas.read_csv` takes, plus half a second.
    """
    with tempfile.TemporaryDirectory() as folder:
        return pd.DataFrame([measure_layout(layout, Path(folder)) for layout in LAYOUTS])
