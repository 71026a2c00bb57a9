"""Recognising a label such as "Total" or "Pooled estimate"."""

import re
from collections.abc import Iterable

import numpy as np

from nmakit.arrays import Bools
from nmakit.readers.cells.raw_table import RawColumn

_SUMMING = re.compile(
    r"\b(?:(?:sub-?)?totals?|sum|overall|pooled|summary|combined|all|both|meta-analysis|[fr]e model"
    r"|(?:fixed|random|common)[- ]effects?|weighted (?:average|mean)|nma|mtc"
    r"|(?:network|(?:in)?direct|mixed) (?:estimate|evidence|(?:treatment )?comparison))\b"
)

# Every match of that pattern holds one of these, which are far quicker to search for.
_STEMS = (
    *("total", "sum", "all", "pooled", "combined", "both", "weighted"),
    *("meta", "model", "effect", "estimate", "evidence", "comparison", "nma", "mtc"),
)

_BESIDE = re.compile(
    r"\(.*\)|\b(?:grand|of|for|the|across|vs|versus|studies|trials|arms|groups|data|model|estimate"
    r"|effect|result|analysis|patients|participants|events|fixed|random|or|rr|hr|s?md"
    r"|network|(?:in)?direct|pairwise|bayesian|frequentist|results|estimates"
    r"|d\+?l|i-?v|m-?h|peto|reml|[fr]e|mantel.haenszel|dersimonian.laird|inverse.variance)\b"
    r"|[0-9]+ ?% ?ci\b|\b[\w-]+ ?[=<] ?[0-9.]+|\W"
)


def is_total(label: str, treatments: Iterable[str] = ()) -> bool:
    """Whether a label only says that it is a total: "Overall (I2 = 0%)", "Subtotal Placebo"."""
    rest, said = _SUMMING.subn(" ", label.casefold())
    for name in sorted(treatments, key=len, reverse=True) if said else ():
        rest = (
            re.sub(rf"(?<!\w){re.escape(name.casefold())}(?!\w)", " ", rest) if name[2:] else rest
        )
    return bool(said) and not _BESIDE.sub("", rest)


def labelled_as_total(column: RawColumn, treatments: Iterable[str] = ()) -> Bools:
    """For each cell, whether it `is_total`."""
    joined = "\n".join(column.texts.tolist()).casefold()
    if not any(stem in joined for stem in _STEMS):
        return np.zeros(len(column.codes), dtype=bool)
    names = list(treatments)
    return column.where(lambda text: is_total(text, names))
