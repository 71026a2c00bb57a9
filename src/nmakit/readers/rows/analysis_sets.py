"""Words for which of a trial's patients were analysed, such as "ITT" and "per protocol"."""

import re

import numpy as np

from nmakit.arrays import Bools, Ints
from nmakit.readers.cells.raw_table import RawColumn
from nmakit.readers.columns.profile import count_distinct

EVERYONE = re.compile(r"all\b.*|overall.*|total|whole.*|m?itt|full.*|", re.IGNORECASE)
_ANALYSIS_SETS = re.compile(
    r"\b(?:(mitt|modified (?:itt|intent\w*))|(itt|intent(?:ion)?.to.treat|fas|full analysis)"
    r"|(pps?|per.?protocol)|(completers?|complete.cases?|observed.cases?)"
    r"|((?:as|on).treat(?:ed|ment))|(safety (?:set|population)))\b",
    re.IGNORECASE,
)


def analysis_set(text: str) -> int:
    """A code for the analysis set that the text names, or 0."""
    match = _ANALYSIS_SETS.search(text)
    return (match and match.lastindex) or 0


def in_several_sets(subject: Ints, column: RawColumn) -> Bools:
    """For each row, whether the rows about its subject name different analysis sets."""
    sets = np.array([analysis_set(text) for text in column.texts.tolist()])[column.codes]
    named = count_distinct(subject, sets) - (np.bincount(subject, sets == 0) > 0)
    return np.asarray(named[subject] > 1)
