"""`read`: from a file or a frame to a checked network."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from nmakit.data import edits
from nmakit.data.arms import Arms
from nmakit.data.assemble import assemble, open_sheet, read_arms, without_studies
from nmakit.data.doubts import doubts, shared_labels
from nmakit.data.files.load import Source, load, source_name
from nmakit.data.findings import Findings
from nmakit.data.labels import as_names
from nmakit.data.network import Network
from nmakit.data.options import Options
from nmakit.data.study_table import with_study_table
from nmakit.errors import DataError
from nmakit.keywords import READING, checked


@checked(DataError, **READING)
def read(
    source: Source,
    *,
    columns: Mapping[str, str] | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    covariates: Source | None = None,
    covariates_sheet: str | int | None = None,
    ordered: Sequence[str] | None = None,
    measure: str | None = None,
    ci_level: float = 0.95,
    correlation: float | str | None = None,
    prefer: str = "arms",
    drop_studies: Sequence[str] | None = None,
    drop_unreported: bool = False,
    drop_single_arm: bool = False,
    drop_missing: Sequence[str] | None = None,
    rename: Mapping[str, str] | None = None,
    keep_connected: str | bool | None = None,
    allow_disconnected: bool = False,
) -> Network:
    """Read trials from CSV, TSV, Excel or BUGS text, or from a pandas or polars frame.

    Args:
        columns: The column for each role that is not recognised, as `{"events": "Deaths"}`.
            An empty name says that no column has the role.
        sheet: A workbook's sheet, by name or counting from 1. Needed if several hold trials.
        encoding: A text file's encoding, if it is neither Unicode nor Windows-1252.
        decimal: "." or ",", where the file leaves a number such as 1,234 open.
        covariates: A second table, with a row per study.
        covariates_sheet: Its sheet, which is in `source` if `covariates` is not given.
        ordered: The columns that count an ordered outcome's categories, lowest first.
        measure: What the file's effects are. Needed for ratios, unless their column says.
        ci_level: The level of the confidence intervals in the file.
        correlation: For multi-arm contrasts that lack the baseline arm's se: the correlation
            between a study's differences, or "arm-sizes" to approximate it from `n`.
        prefer: "arms" or "contrasts", for studies that give both.
        drop_studies: Studies to leave out, whatever faults they have.
        drop_unreported: Leave out studies whose outcome is empty in every arm.
        drop_single_arm: Leave out studies with one arm.
        drop_missing: Leave out studies that lack any of these covariates.
        rename: New names for treatments. Those that end with one name are merged.
        keep_connected: Keep the connected part that has this treatment; True keeps the part
            with the most studies.
        allow_disconnected: Accept a network in several parts, as component models can.

    Raises:
        DataError: Listing every problem found, each with its place and a remedy.
    """
    options = Options(
        columns={str(role): str(name or "") for role, name in (columns or {}).items()},
        ordered=as_names(ordered),
        measure=measure.upper() if isinstance(measure, str) else measure,
        correlation=correlation,
        ci_level=ci_level,
        prefer=prefer,
        decimal=decimal,
    )
    table = load(source, options, sheet=sheet, encoding=encoding)
    found = Findings(table.source, list(table.problems), list(table.notes))
    # Impossible values pass through the arithmetic on their way to being listed together.
    with np.errstate(all="ignore"):
        cells = open_sheet(table, options, found)
        dropped = as_names(drop_studies)
        arms = read_arms(without_studies(cells, dropped, unreported=drop_unreported))
        net = assemble(arms, source_name(source))
        if covariates is not None or covariates_sheet is not None:
            second = source if covariates is None else covariates
            net = with_study_table(net, second, covariates_sheet, encoding, options, found)
        net = edits.rename_treatments(net, rename or {})
        net = _without_single_arms(net, arms, drop=drop_single_arm)
        net = edits.drop_missing(net, as_names(drop_missing))
        if keep_connected is not None and keep_connected is not False:
            net = edits.keep_connected(net, None if keep_connected is True else str(keep_connected))
        if found.problems:
            found.forgive(set(arms.studies) - set(net.studies))
        if "" not in net.treatments:
            edits.check_connection(net, found, allow_disconnected=allow_disconnected)
        found.raise_problems()
        notes = (*found.notes, *net.notes, *shared_labels(arms, net), *doubts(net))
    paths = [Path(each) for each in (source, covariates) if isinstance(each, str | PathLike)]
    files = tuple(path.expanduser().absolute() for path in paths)
    return replace(net, notes=tuple(dict.fromkeys(notes)), files=files)


def _without_single_arms(net: Network, arms: Arms, *, drop: bool) -> Network:
    if drop:
        return edits.without(net, np.bincount(net.study) == 1, "for having a single arm")
    for study in np.flatnonzero((arms.sizes == 1) & ~arms.treatment.blank[arms.starts]):
        arms.complain_of_study(
            study,
            f"{arms.treatment[arms.starts[study]]} is the only arm",
            "A study needs two or more arms, with its name spelt alike on each row. Leave out "
            "single-arm studies with drop_single_arm (--drop-single-arm).",
        )
    return net
