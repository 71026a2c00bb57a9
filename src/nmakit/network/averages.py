"""A study's value of a number that its arms each have their own of, such as mean age."""

import numpy as np

from nmakit.arrays import Bools, Floats
from nmakit.network.network import Network
from nmakit.notes import Note
from nmakit.readers.attributes import varies_within
from nmakit.readers.headers import words_of
from nmakit.text.words import first_few


def describes_treatments(net: Network, name: str) -> bool:
    """Like a dose, whose average over a drug and a placebo is nobody's dose."""
    values = net.attributes[name]
    recurs = np.bincount(net.treatment[~np.isnan(values)], minlength=1).max() > 1
    by_treatment = recurs and not varies_within(values, net.treatment).any()
    return bool(by_treatment or {"dose", "dosage", "mg"} & set(words_of(name)))


def study_means(net: Network, values: Floats) -> Floats:
    """Over the arms that have a value, and NaN where none has. A shared value stays exact."""
    given = ~np.isnan(values)
    weights = np.where(given, _sizes(net)[0], 0)
    lowest = np.fmin.reduceat(values, net.starts)
    above = np.where(given, values - lowest[net.study], 0)
    totals = np.bincount(net.study, weights)
    return np.asarray(
        lowest + np.bincount(net.study, weights * above) / np.where(totals, totals, 1)
    )


def averaging_note(net: Network, name: str, averaged: Bools) -> Note:
    def studies(marked: Bools) -> str:
        return first_few([net.studies[study] for study in np.flatnonzero(marked)], 5)

    unsized = averaged & ~_sizes(net)[1]
    text = f"{name} differs between the arms of {studies(averaged)}, and was averaged over them"
    if unsized.sum() == averaged.sum():
        return Note("covariate-averaged", f"{text} equally, since their sizes are not given.")
    but = f"; equally in {studies(unsized)}, whose sizes are not given" if unsized.any() else ""
    return Note("covariate-averaged", f"{text} by size{but}.")


def _sizes(net: Network) -> tuple[Floats, Bools]:
    """Each arm's n, or else its person-time, or else 1; and the studies that have either."""
    sizes, known = np.ones(len(net.study)), np.zeros(len(net.studies), dtype=bool)
    for role in (role for role in ("exposure", "n") if role in net.values):
        whole = np.bincount(net.study, np.isnan(net.values[role])) == 0
        sizes, known = np.where(whole[net.study], net.values[role], sizes), known | whole
    return sizes, known
