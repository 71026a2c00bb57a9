"""Study covariates from a second table."""

from dataclasses import replace

import numpy as np

from nmakit.arrays import Ints
from nmakit.errors import DataError
from nmakit.headers.meaning import meaning
from nmakit.network.columns import one_per_group, varies_within
from nmakit.network.names import find_header, name_keys
from nmakit.network.network import Network
from nmakit.readers.cells.numbers import NumberReader
from nmakit.readers.cells.raw_table import RawTable
from nmakit.readers.cells.spellings import matching
from nmakit.readers.covariates.attributes import attribute_name, typed_values
from nmakit.readers.covariates.mixed import find_mixed
from nmakit.readers.files.load import Source, load
from nmakit.readers.issues import ReadIssues
from nmakit.settings.reading import ReadOptions
from nmakit.text.words import listed, named


def with_study_table(
    net: Network, source: Source, options: ReadOptions, issues: ReadIssues
) -> Network:
    table = load(source, options, options.covariates_sheet)
    issues.notes += table.notes
    issues.faults += table.faults
    key = _study_header(table, options, net)
    study = table[key]
    code = {name: index for index, name in enumerate(study.texts)}
    alike = {key: index for index, key in enumerate(name_keys(study.texts.tolist()))}
    keys = zip(net.studies, name_keys(net.studies), strict=True)
    of_study = np.array([code.get(name, alike.get(key, -1)) for name, key in keys])
    _note_unmatched(net, table, key, of_study, issues)
    numbers = NumberReader(table, options.decimal)
    attributes, mixed = dict(net.attributes), {}
    for header in (header for header in table.columns if header != key):
        name = attribute_name(header)
        values = typed_values(name, table[header], numbers, issues)
        for twice in np.intersect1d(np.flatnonzero(varies_within(values, study.codes)), of_study):
            issues.fault(
                f"{table.source}, {table.place(*study.rows_of(twice))}, study "
                f"{study.texts[twice]}, column '{header}': the values differ.",
                "The table of covariates takes one row per study.",
                study.texts[twice],
            )
        by_arm = one_per_group(values, study.codes)[of_study[net.study]]
        by_arm[of_study[net.study] < 0] = None
        if name in net.values:
            name = f"study {name}"
        if name in attributes and (attributes[name].astype(str) != by_arm.astype(str)).any():
            issues.fault(
                f"Both tables have a column '{name}', and the values differ.",
                "Rename or delete one of the two.",
            )
        attributes[name] = by_arm
        if values.dtype == object and (strays := find_mixed(header, study, numbers)):
            mixed[name] = strays
    notes = (*net.notes, *(each.note for each in mixed.values()))
    return replace(net, attributes=attributes, mixed={**net.mixed, **mixed}, notes=notes)


def _study_header(table: RawTable, options: ReadOptions, net: Network) -> str:
    """Of the columns named for studies, the one that holds most of the network's."""
    if stated := find_header(options.columns.get("study", ""), table.columns):
        return stated
    ranked = [
        (-matching(column, net.studies).sum(), meaning(name).rank, name)
        for name, column in table.columns.items()
        if meaning(name).role == "study"
    ]
    if not ranked:
        raise DataError(
            f"{table.source} needs a column called study, to match its covariates to the trials. "
            f"Its columns are {listed(map(repr, table.columns))}."
        )
    return min(ranked)[2]


def _note_unmatched(
    net: Network, table: RawTable, key: str, of_study: Ints, issues: ReadIssues
) -> None:
    absent = np.flatnonzero(of_study < 0)
    if not len(absent):
        return
    unused = sorted(set(table[key].texts) - {"", *net.studies})
    text = f"The table of covariates has no row for {named(net.studies, absent)}."
    if unused:
        text += f" Its rows for {listed(unused)} match no study."
    if len(absent) == len(net.studies):
        issues.fault(text, "Spell the studies alike in both tables.")
    else:
        issues.note("covariates-unmatched", text, warning=True)
