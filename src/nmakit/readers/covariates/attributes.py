"""The columns beside the outcome: covariates, classes, designs and the like."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nmakit.arrays import Ints
from nmakit.headers.meaning import COVARIATE_PREFIX, meaning, words_of
from nmakit.network.arm_data import MixedColumn
from nmakit.network.columns import is_fixed_by_treatment, is_missing, one_per_group, varies_within
from nmakit.readers.arms import Arms
from nmakit.readers.cells.numbers import NumberReader, is_ambiguous, split_unit
from nmakit.readers.cells.raw_table import RawColumn
from nmakit.readers.cells.spellings import merge_spellings
from nmakit.readers.covariates.mixed import find_mixed
from nmakit.readers.issues import ReadIssues
from nmakit.text.cells import MISSING
from nmakit.text.words import listed, named

# Numbered columns that surely describe arms. Others, such as x1 and x2, may be separate covariates.
_BY_ARM = ("class", "code", "components", "dose")


def attribute_name(header: str) -> str:
    prefixed = header.casefold().startswith(COVARIATE_PREFIX)
    return (header[len(COVARIATE_PREFIX) :] if prefixed else header) or header


def typed_values(
    name: str, column: RawColumn, numbers: NumberReader, issues: ReadIssues
) -> NDArray[Any]:
    """A column as floats, if every cell is a number or missing, and otherwise as text."""
    sample = RawColumn(np.arange(min(len(column.texts), 20)), column.texts[:20])
    texts = sample.texts[np.isinf(numbers.read(sample))]
    if all(is_ambiguous(text) or split_unit(text) for text in texts):
        values = numbers.read(column)
        if not np.isinf(values).any():
            return values
    column, notes = merge_spellings(
        column, f"level of '{name}'", lambda codes: column.texts[codes[0]] not in MISSING
    )
    issues.notes += notes
    return np.where(column.missing, None, column.by_row)  # type: ignore[call-overload,no-any-return]


def read_attributes(arms: Arms) -> tuple[dict[str, NDArray[Any]], dict[str, MixedColumn]]:
    sheet = arms.sheet
    attributes, replaced = _numbered_attributes(arms)
    mixed, filled = {}, []
    for header in sheet.layout.extras:
        if header in replaced:
            continue
        name = attribute_name(header)
        name = header if name in sheet.table.columns else name
        if sheet.layout.shape != "arms" and name.casefold() in arms.values:
            name = f"study {name}"  # Such as a total n beside n1 and n2.
        values = typed_values(name, sheet.table[header], sheet.numbers, sheet.issues)
        if values.dtype == object and (found := find_mixed(header, sheet.study, sheet.numbers)):
            mixed[name] = found
        if sheet.layout.shape == "pairs":
            values = _by_study_of_pairs(arms, header, values)
        attributes[name] = values[arms.row]
        if sheet.layout.shape == "arms" and not _is_blank_for_some_treatments(
            arms, attributes[name]
        ):
            attributes[name], was_filled = fill_within_studies(attributes[name], arms.study)
            filled += [name] if was_filled else []
    if filled:
        sheet.issues.note(
            "filled",
            f"Where {listed(filled)} was given for only some of a study's arms, it was copied to "
            "the others.",
        )
    return attributes, mixed


def fill_within_studies(values: NDArray[Any], study: Ints) -> tuple[NDArray[Any], bool]:
    """Copy a study's one value to its other arms, unless the column varies within any study."""
    missing = is_missing(values)
    if not missing.any() or varies_within(values, study).any():
        return values, False
    filled = one_per_group(values, study)[study]
    return filled, bool((missing != is_missing(filled)).any())


def _is_blank_for_some_treatments(arms: Arms, values: NDArray[Any]) -> bool:
    """Whether a column is like a class that is blank for placebo, which must not be filled in."""
    missing = is_missing(values)
    several = missing.any() and len(set(values[~missing].tolist())) > 1
    return bool(several) and is_fixed_by_treatment(values, arms.treatment.codes)


def _numbered_attributes(arms: Arms) -> tuple[dict[str, NDArray[Any]], set[str]]:
    """Attributes from a column for each arm, as age from age1 and age2; and those replaced."""
    sheet, numbers = arms.sheet, arms.sheet.layout.arm_numbers
    families: dict[str, dict[int, str]] = {}
    for header in sheet.layout.extras:
        known = meaning(header)
        if (arm := sheet.layout.marks.get(known.mark)) and known.words:
            words = [
                word for word in words_of(attribute_name(header)) if word not in (known.mark, "arm")
            ]
            families.setdefault("_".join(words), {})[arm] = header
    attributes, replaced = {}, set[str]()
    for name, headers in families.items():
        if len(name) < 3 or name in sheet.table.columns or not set(numbers) <= headers.keys():
            continue
        column = RawColumn.stacked([sheet.table[headers[arm]] for arm in numbers])
        cell = np.searchsorted(numbers, arms.number) * len(sheet.table) + arms.row
        values = typed_values(name, column.take(cell).compacted(), sheet.numbers, sheet.issues)
        if name in _BY_ARM or values.dtype != object:
            attributes[name] = values
            replaced |= {*headers.values()} if name in _BY_ARM else set()
    return attributes, replaced


def _by_study_of_pairs(arms: Arms, header: str, values: NDArray[Any]) -> NDArray[Any]:
    """Each row's value as that of its study, or missing where the study's pairs disagree."""
    study = arms.sheet.study.codes
    disputed = varies_within(values, study)
    agreed = one_per_group(values, study)
    if disputed.any():
        agreed[disputed] = None
        arms.sheet.issues.note(
            "attribute-disputed",
            f"Column '{header}' differs between the rows of "
            f"{named(arms.studies, np.flatnonzero(disputed))}, so it is missing there.",
        )
    return agreed[study]
