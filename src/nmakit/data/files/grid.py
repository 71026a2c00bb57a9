"""Finding the table among a file's cells: below its titles and above its footnotes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nmakit.arrays import Bools, Ints
from nmakit.data.aliases import meaning
from nmakit.data.findings import Findings
from nmakit.data.options import Options
from nmakit.data.table import Column, Table, tidy_text
from nmakit.errors import DataError

SEARCHED_ROWS = 100
_LONGEST_HEADER = 200
_TOTALS = ("total", "totals", "sum", "overall")


@dataclass(frozen=True)
class Header:
    """The row that looks most like a header. A `score` of 2 or more names that many roles."""

    row: int
    score: float


def find_header_row(rows: Iterable[Sequence[str]], options: Options) -> Header:
    stated = {tidy_text(name).casefold() for name in (*options.columns.values(), *options.ordered)}
    best = Header(0, 0)
    for index, row in enumerate(rows):
        names = [tidy_text(cell) for cell in row[:1000] if 0 < len(cell) < _LONGEST_HEADER]
        roles = {known.role for name in names if (known := meaning(name))}
        score: float = len(roles | (stated & {name.casefold() for name in names if name}))
        if score < 2:  # Failing known names, the first of the widest rows.
            score = len(names) / (len(names) + 1)
        if score > best.score:
            best = Header(index, score)
        if {"study", "treatment"} <= roles and score > 2:
            break
    return best


def as_table(
    names: Sequence[str], columns: Sequence[Column], lines: Ints, found: Findings, unit: str
) -> Table:
    """The rows below a header, less those that are plainly not data."""
    names = [tidy_text(name) for name in names]
    named = _named_columns(names, columns, found)
    table = Table(found.source, named, lines, unit)
    keep = _data_rows(table, found) if named and len(lines) else np.zeros(len(lines), dtype=bool)
    if not keep.any():
        raise DataError(f"{found.source} has no data rows.")
    first_named = next(index for index, name in enumerate(names) if name)
    for position, (name, column) in enumerate(zip(names, columns, strict=True)):
        if not name and position > first_named and not column.blank.all():
            found.note(
                "unnamed-column",
                f"Column {position + 1} has no header and was ignored, although "
                f"{table.place(np.argmin(column.blank))} has something in it.",
                warning=True,
            )
    table = table if keep.all() else table.take(keep)
    return replace(table, notes=tuple(found.notes), problems=tuple(found.problems))


def _named_columns(
    names: Sequence[str], columns: Sequence[Column], found: Findings
) -> dict[str, Column]:
    named: dict[str, Column] = {}
    for position, (name, column) in enumerate(zip(names, columns, strict=True), start=1):
        if name in named:
            first = named[name]
            if np.array_equal(first.texts[first.codes], column.texts[column.codes]):
                continue
            if meaning(name):
                raise DataError(
                    f"{found.source} has more than one column called '{name}'. Keep one, or "
                    f"number them by arm, as in '{name}1' and '{name}2'."
                )
            name = f"{name} (column {position})"
            found.note("column-renamed", f"A column with a repeated header is called '{name}'.")
        if name:
            named[name] = column
    return named


def _data_rows(table: Table, found: Findings) -> Bools:
    """Not blank rows, copies of the header, or remarks."""
    filled = np.sum([~column.blank for column in table.columns.values()], axis=0)
    repeats = np.ones(len(table), dtype=bool)
    for name, column in table.columns.items():
        if repeats.any():
            repeats &= (column.texts == name)[column.codes]
    keep: Bools = (filled > 0) & ~repeats
    if len(table.columns) > 2 and (filled[keep] > 1).any():
        for row in _remarks(table, keep, filled):
            text = " ".join(filter(None, (column[row] for column in table.columns.values())))
            found.note(
                "row-skipped", f"{table.place(row).capitalize()} was skipped: '{text[:80]}'."
            )
            keep[row] = False
    return keep


def _remarks(table: Table, rows: Bools, filled: Ints) -> Iterator[int]:
    """A row of units below the header, and totals and footnotes below the data."""
    columns = table.columns.values()
    roles = {name: known.role for name in table.columns if (known := meaning(name))}
    treatments = [table.columns[name] for name, role in roles.items() if role == "treatment"]

    def is_alone(row: int) -> bool:
        return all((c.codes == c.codes[row]).sum() == 1 for c in columns if c[row])

    def cells(row: int) -> list[str]:
        return [column[row] for column in columns if column[row]] or [""]

    def lacks_treatment(row: int) -> bool:
        return bool(treatments) and not any(column[row] for column in treatments)

    first, *others = np.flatnonzero(rows).tolist()
    unnamed = not any(table.columns[name][first] for name, role in roles.items() if role == "study")
    if unnamed and lacks_treatment(first) and not any(c[-1].isdigit() for c in cells(first)):
        yield first
    for row in reversed(others[-SEARCHED_ROWS:]):
        is_total = cells(row)[0].casefold().rstrip(":") in _TOTALS and lacks_treatment(row)
        if not (is_total or (filled[row] == 1 and is_alone(row))):
            break
        yield row
