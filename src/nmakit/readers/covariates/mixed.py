"""Columns of numbers that a stray cell keeps as text, until its study is dropped."""

import numpy as np

from nmakit.frozen import FrozenDict
from nmakit.network.arm_data import MixedColumn
from nmakit.notes import Note
from nmakit.readers.cells.numbers import NumberReader, split_unit
from nmakit.readers.cells.raw_table import RawColumn
from nmakit.text.cells import is_unreported
from nmakit.text.words import listed

_SAMPLED_CELLS = 200
_NAMED_CELLS = 3


def find_mixed(header: str, study: RawColumn, numbers: NumberReader) -> MixedColumn | None:
    """The numbers and stray cells of a text column, or None unless it is mostly numbers."""
    table = numbers.table
    column = table[header]
    sample = column.texts[column.codes[~column.missing][:_SAMPLED_CELLS]]
    given = [(split_unit(text) or [text])[0] for text in sample if not is_unreported(text)]
    plain = np.isfinite(numbers.read(RawColumn.of_texts(np.array(given, dtype=object))))
    if plain.sum() <= len(given) / 2:
        return None
    values = numbers.read(column)
    stray, plain = np.flatnonzero(np.isinf(values)), np.isfinite(values)
    stray = stray[np.sort(np.unique(study.codes[stray], return_index=True)[1])]  # One a study.
    cells = [f"'{column[row]}' ({study[row]}, {table.place(row)})" for row in stray[:_NAMED_CELLS]]
    if len(stray) > _NAMED_CELLS:
        cells.append("more")
    text = (
        f"Column '{header}' holds numbers, but also {listed(cells)}; it cannot be a covariate "
        "until those cells are plain numbers in one unit, or their studies are dropped."
    )
    known = zip(column.texts[column.codes[plain]], values[plain].tolist(), strict=True)
    return MixedColumn(FrozenDict(known), Note("text-among-numbers", text))
