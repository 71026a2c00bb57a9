"""How reading scales with rows, and how it compares with pandas parsing the same file.

Run `python benchmarks/reading.py`. Times are CPU seconds, the best of several runs.
"""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import pandas as pd

import nmakit as nk

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from data.writers import LAYOUTS, random_arms, write_text

SMALL, LARGE = 10_000, 100_000
TREATMENTS = [str(code) for code in range(1, 51)]


def best_time(action, repeats):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        action()
        times.append(time.process_time() - start)
    return min(times)


def write_about(rows, layout, folder):
    """A file with at least `rows` rows, and few more, since studies are kept whole."""
    writer = LAYOUTS[layout][0]
    per_study = len(writer(random_arms(0, 5000, TREATMENTS))) / 5000
    studies = rows if per_study == 1 else round(1.02 * rows / per_study)
    table = writer(random_arms(0, studies, TREATMENTS))
    return write_text(table, layout, folder / f"{rows}.txt", float_format="%.6g"), len(table)


def measure_reading(repeats=3, layouts=tuple(LAYOUTS)):
    """By layout: `growth` should be about 10, and `share_of_budget` at most 1.

    The budget is five times what `pandas.read_csv` takes, plus half a second.
    """
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for layout in layouts:
            small, _ = write_about(SMALL, layout, Path(folder))
            large, rows = write_about(LARGE, layout, Path(folder))
            separator = "\t" if layout.startswith("BUGS") else ","
            parsing = best_time(partial(pd.read_csv, large, sep=separator), repeats)
            short, long = (best_time(partial(nk.read, path), repeats) for path in (small, large))
            results.append(
                {
                    "layout": layout,
                    "rows": rows,
                    "seconds": long,
                    "pandas_seconds": parsing,
                    "growth": long / short,
                    "share_of_budget": long / (5 * parsing + 0.5),
                }
            )
    return pd.DataFrame(results)


if __name__ == "__main__":
    table = measure_reading(layouts=sys.argv[1:] or tuple(LAYOUTS))
    print(table.to_string(index=False, float_format="{:.2f}".format))
