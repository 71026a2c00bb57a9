"""The columns beside the outcome: covariates, classes, designs and the like."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nmakit.arrays import Bools, Ints
from nmakit.data.aliases import folded, numbered
from nmakit.data.arms import Arms
from nmakit.data.labels import named
from nmakit.data.mixed import Mixed, find_mixed
from nmakit.data.numbers import MISSING, NumberReader, is_ambiguous
from nmakit.data.table import Column
from nmakit.notes import listed

# Numbered columns that describe arms. Others, such as x1 and x2, may be separate covariates.
_BY_ARM = ("class", "code", "components", "dose")
_METAINSIGHT_PREFIX = "covar."


def is_missing(values: NDArray[Any]) -> Bools:
    return np.asarray(pd.isna(values))


def attribute_name(header: str) -> str:
    prefixed = header.casefold().startswith(_METAINSIGHT_PREFIX)
    return (header[len(_METAINSIGHT_PREFIX) :] if prefixed else header) or header


def typed_values(column: Column, numbers: NumberReader) -> NDArray[Any]:
    """Floats if every cell is a number or missing. One stray text keeps them all as text."""
    sample = Column(np.arange(min(len(column.texts), 20)), column.texts[:20])
    texts = sample.texts[np.isinf(numbers.read(sample))]
    if all(map(is_ambiguous, texts)):
        values = numbers.read(column)
        if not np.isinf(values).any():
            return values
    return np.where(column.among(MISSING), None, column.texts[column.codes])  # type: ignore[call-overload,no-any-return]


def read_attributes(arms: Arms) -> tuple[dict[str, NDArray[Any]], dict[str, Mixed]]:
    sheet = arms.sheet
    attributes = _numbered_attributes(arms)
    mixed, filled = {}, []
    for header in sheet.layout.extras:
        stem, number = numbered(folded(header))
        if number and stem in attributes and stem in _BY_ARM:
            continue
        name = attribute_name(header)
        name = header if name in sheet.table.columns else name
        if sheet.layout.shape != "arms" and name.casefold() in arms.values:
            name = f"study {name}"  # Such as a total n beside n1 and n2.
        values = typed_values(sheet.table.columns[header], sheet.numbers)
        if values.dtype == object and (found := find_mixed(header, sheet.study, sheet.numbers)):
            mixed[name] = found
        if sheet.layout.shape == "pairs":
            values = _agreed_by_rows(arms, header, values)
        attributes[name] = values[arms.row]
        if sheet.layout.shape == "arms" and not _describes_treatments(arms, attributes[name]):
            attributes[name], was_filled = fill_within_studies(attributes[name], arms.study)
            filled += [name] if was_filled else []
    if filled:
        sheet.found.note(
            "filled",
            f"Where {listed(filled)} was given for only some of a study's arms, it was copied to "
            "the others.",
        )
    return attributes, mixed


def varies_within(values: NDArray[Any], group: Ints) -> Bools:
    """For each group, whether its entries hold more than one value, missing ones aside."""
    given = ~is_missing(values)
    differs = np.zeros(len(values), dtype=bool)
    differs[given] = values[given] != _one_per_group(values, group)[group[given]]
    return np.bincount(group, differs) > 0


def fill_within_studies(values: NDArray[Any], study: Ints) -> tuple[NDArray[Any], bool]:
    """Copy a study's one value to its other arms, unless the column varies within any study."""
    missing = is_missing(values)
    if not missing.any() or varies_within(values, study).any():
        return values, False
    filled = _one_per_group(values, study)[study]
    return filled, bool((missing != is_missing(filled)).any())


def _one_per_group(values: NDArray[Any], group: Ints) -> NDArray[Any]:
    given = ~is_missing(values)
    chosen = np.full(group.max() + 1, None if values.dtype == object else np.nan, values.dtype)
    chosen[group[given]] = values[given]
    return chosen


def _describes_treatments(arms: Arms, values: NDArray[Any]) -> bool:
    """Like a class that is left blank for placebo, which must not take its comparator's."""
    given = ~is_missing(values)
    if given.all() or not given.any():
        return False
    treatment = arms.treatment.codes
    repeated = np.bincount(treatment[given]).max() > 1
    several = len(set(values[given].tolist())) > 1
    return bool(repeated and several and not varies_within(values, treatment).any())


def _numbered_attributes(arms: Arms) -> dict[str, NDArray[Any]]:
    sheet = arms.sheet
    headers = {numbered(folded(header)): header for header in sheet.layout.extras}
    numbers = sheet.layout.arm_numbers
    attributes = {}
    for stem in _BY_ARM:
        if sheet.layout.shape != "arms" and all((stem, number) in headers for number in numbers):
            column = Column.stacked([sheet.table.columns[headers[stem, k]] for k in numbers])
            cell = np.searchsorted(numbers, arms.number) * len(sheet.table) + arms.row
            attributes[stem] = typed_values(column, sheet.numbers)[cell]
    return attributes


def _agreed_by_rows(arms: Arms, header: str, values: NDArray[Any]) -> NDArray[Any]:
    """A pair's value holds for its study only if the study's other pairs do not contradict it."""
    study = arms.sheet.study.codes
    disputed = varies_within(values, study)
    agreed = _one_per_group(values, study)
    if disputed.any():
        agreed[disputed] = None
        arms.sheet.found.note(
            "attribute-disputed",
            f"Column '{header}' differs between the rows of "
            f"{named(arms.studies, np.flatnonzero(disputed))}, so it is missing there.",
        )
    return agreed[study]
