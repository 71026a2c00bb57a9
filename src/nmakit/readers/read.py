"""`read`: from a file or a frame to a checked network."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Unpack

import numpy as np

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
from nmakit.readers.rows.prepare import prepare_sheet
from nmakit.settings.declarations import plain_data
from nmakit.settings.reading import ReadKeywords, ReadOptions
from nmakit.settings.signatures import checked


@checked(ReadOptions)
def read(source: Source, **keywords: Unpack[ReadKeywords]) -> Network:
    """Read trials from a file or a frame, and check them.

    Args:
        source: The path of a CSV or TSV file, a workbook or BUGS text; or a pandas or polars frame.

    Returns:
        A `Network`, whose `notes` say what was dropped or assumed.

    Raises:
        DataError: Listing every fault and open question. A `ReadError` also holds them as values.
    """
    options = ReadOptions().updated(keywords)
    covariates = options.covariates
    # Impossible values pass through the arithmetic on their way to being listed together.
    with np.errstate(all="ignore"), _added_to(options):
        table = load(source, options, options.sheet)
        issues = ReadIssues(table.source, list(table.faults), list(table.notes))
        arms = read_arms(prepare_sheet(table, options, issues))
        net = assemble(arms, source_name(source))
        if covariates is not None or options.covariates_sheet is not None:
            second = source if covariates is None else covariates
            net = with_study_table(net, second, options, issues)
        net = edits.rename_treatments(net, options.rename)
        net = _without_single_arms(net, arms, drop=options.drop_single_arm)
        net = edits.drop_missing(net, options.drop_missing)
        if (kept := options.keep_connected) is not None and kept is not False:
            net = edits.keep_connected(net, None if kept is True else str(kept))
        if issues.faults:
            issues.discard_faults(set(arms.studies) - set(net.studies))
        if "" not in net.treatments:
            check_connection(net, issues, allow_disconnected=options.allow_disconnected)
        issues.stop_if_any()
        notes = (*issues.notes, *net.notes, *shared_labels(arms, net), *data_warnings(net))
    paths = [Path(each) for each in (source, covariates) if isinstance(each, str | PathLike)]
    files = tuple(path.expanduser().absolute() for path in paths)
    record = net.as_read and replace(net.as_read, **_recipe(source, options))
    return replace(net, notes=tuple(dict.fromkeys(notes)), files=files, as_read=record)


def _recipe(source: Source, options: ReadOptions) -> dict[str, Any]:
    """The file and the options that give the network again. Nothing names a frame."""
    if not isinstance(options.covariates, str | None):
        return {"options": replace(options, covariates=None)}
    return {
        "options": options,
        "file": fspath(source) if isinstance(source, str | PathLike) else None,
    }


@contextmanager
def _added_to(options: ReadOptions) -> Iterator[None]:
    """A choice is shown with the entries that its keyword already has, to be pasted over them."""
    try:
        yield
    except ReadError as error:
        error.given = plain_data(replace(options, covariates=None).changes())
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
