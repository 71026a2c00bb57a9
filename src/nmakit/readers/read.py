"""`read`: from a file or a frame to a checked network."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np

from nmakit.errors import DataError
from nmakit.network import edits
from nmakit.network.network import Network
from nmakit.network.read_error import ReadError, choice
from nmakit.network.warnings import data_warnings
from nmakit.readers.arms import Arms
from nmakit.readers.assemble import assemble, read_arms
from nmakit.readers.checks.connection import check_connection
from nmakit.readers.checks.shared_labels import shared_labels
from nmakit.readers.covariates.study_table import with_study_table
from nmakit.readers.files.load import Source, load, source_name
from nmakit.readers.issues import ReadIssues
from nmakit.readers.options import Options
from nmakit.readers.rows.prepare import prepare_sheet
from nmakit.settings.keywords import READING, checked
from nmakit.text.cells import cell_text
from nmakit.text.words import as_names


@checked(DataError, **READING)
def read(
    source: Source,
    *,
    columns: Mapping[str, str] | None = None,
    where: Mapping[str, object] | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    covariates: Source | None = None,
    covariates_sheet: str | int | None = None,
    ordered: Sequence[str] | None = None,
    cumulative: bool = False,
    measure: str | None = None,
    direction: str | None = None,
    ci_level: float | None = None,
    correlation: float | str | None = None,
    reconcile: bool = False,
    prefer: str | None = None,
    drop_studies: Sequence[str] | None = None,
    drop_unreported: bool = False,
    drop_single_arm: bool = False,
    drop_missing: Sequence[str] | None = None,
    rename: Mapping[str, str] | None = None,
    keep_connected: str | bool | None = None,
    allow_disconnected: bool = False,
) -> Network:
    """Read trials from CSV, TSV, a workbook or BUGS text, or from a pandas or polars frame.

    Args:
        columns: The column for each role that is not recognised, as `{"events": "Deaths"}`.
            An empty name says that no column has the role.
        where: Keeps the rows with these values, as `{"Outcome": "Death"}`. A list is any of them.
        sheet: A workbook's sheet, by name or counting from 1. Needed if several hold trials.
        encoding: A text file's encoding, if it is neither Unicode nor Windows-1252.
        decimal: "." or ",", where the file leaves a number such as 1,234 open.
        covariates: A second table, with a row per study.
        covariates_sheet: Its sheet, which is in `source` if `covariates` is not given.
        ordered: The columns that count an ordered outcome's categories, lowest first.
        cumulative: Those columns count the patients at or above each threshold, out of `n`.
        measure: What the file's effects are. Needed for ratios, unless their column says.
        direction: Which way a pair's effect points: "first-vs-second" or "second-vs-first".
        ci_level: The level of the confidence intervals, where the file gives none; else 0.95.
        correlation: For multi-arm contrasts that lack the baseline arm's se: the correlation
            between a study's differences, or "arm-sizes" to approximate it from `n`.
        reconcile: Replace a trial's effects that do not add up by the nearest that do.
        prefer: "arms" or "contrasts", for studies that give both. Needed if the two disagree.
        drop_studies: Studies to leave out, whatever faults they have.
        drop_unreported: Leave out arms that have no result, and studies left with only one.
        drop_single_arm: Leave out studies with one arm.
        drop_missing: Leave out studies that lack any of these covariates.
        rename: New names for treatments. Those that end with one name are merged.
        keep_connected: Keep the connected part that has this treatment; True keeps the part
            with the most studies.
        allow_disconnected: Accept a network in several parts, as component models can.

    Raises:
        DataError: Listing every fault and open question. A `ReadError` also holds them as values.
    """
    given = _given(locals())
    options = Options(
        columns=given.get("columns", {}),
        where=given.get("where", {}),
        ordered=as_names(ordered),
        cumulative=cumulative,
        direction=direction,
        reconcile=reconcile,
        drop_unreported=drop_unreported,
        measure=measure.upper() if isinstance(measure, str) else measure,
        correlation=correlation,
        ci_level=ci_level,
        prefer=prefer,
        decimal=decimal,
    )
    # Impossible values pass through the arithmetic on their way to being listed together.
    with np.errstate(all="ignore"), _added_to(given):
        table = load(source, options, sheet=sheet, encoding=encoding)
        issues = ReadIssues(table.source, list(table.faults), list(table.notes))
        arms = read_arms(prepare_sheet(table, options, issues, as_names(drop_studies)))
        net = assemble(arms, source_name(source))
        if covariates is not None or covariates_sheet is not None:
            second = source if covariates is None else covariates
            net = with_study_table(net, second, covariates_sheet, encoding, options, issues)
        net = edits.rename_treatments(net, rename or {})
        net = _without_single_arms(net, arms, drop=drop_single_arm)
        net = edits.drop_missing(net, as_names(drop_missing))
        if keep_connected is not None and keep_connected is not False:
            net = edits.keep_connected(net, None if keep_connected is True else str(keep_connected))
        if issues.faults:
            issues.discard_faults(set(arms.studies) - set(net.studies))
        if "" not in net.treatments:
            check_connection(net, issues, allow_disconnected=allow_disconnected)
        issues.stop_if_any()
        notes = (*issues.notes, *net.notes, *shared_labels(arms, net), *data_warnings(net))
    paths = [Path(each) for each in (source, covariates) if isinstance(each, str | PathLike)]
    files = tuple(path.expanduser().absolute() for path in paths)
    as_read = net.as_read and replace(net.as_read, keywords=given)
    return replace(net, notes=tuple(dict.fromkeys(notes)), files=files, as_read=as_read)


def _given(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords that were set, as plain data that flags could say. A frame is left out."""
    given: dict[str, Any] = {}
    for name, value in arguments.items():
        if name == "source" or value is None or value is False or hasattr(value, "columns"):
            continue
        if name == "where":
            value = {key: [*map(cell_text, texts)] or [""] for key, texts in value.items()}
        elif isinstance(value, dict):
            value = {key: cell_text(text) for key, text in value.items()}
        elif isinstance(value, list):
            value = as_names(value)
        given[name] = fspath(value) if isinstance(value, PathLike) else value
    return given


@contextmanager
def _added_to(given: Mapping[str, object]) -> Iterator[None]:
    """A choice is shown with the entries that its keyword already has, to be pasted over them."""
    try:
        yield
    except ReadError as error:
        error.given = given
        raise


def _without_single_arms(net: Network, arms: Arms, *, drop: bool) -> Network:
    if drop:
        return edits.without(net, np.bincount(net.study) == 1, "for having a single arm")
    for study in np.flatnonzero((arms.sizes == 1) & ~arms.treatment.blank[arms.starts]):
        arms.reject_study(
            study,
            f"{arms.treatment[arms.starts[study]]} is the only arm",
            "A study needs two or more arms, with its name spelt alike on each row.",
            [choice("Leave out the studies with one arm", drop_single_arm=True)],
        )
    return net
