"""The `time` column, which is each patient's follow-up. One that holds person-time is refused."""

import re

import numpy as np

from nmakit.arrays import Floats
from nmakit.errors import DataError
from nmakit.network.network import Network
from nmakit.network.read_error import Cell, Question, ReadError, choice
from nmakit.network.study_values import varies_within
from nmakit.notes import Note
from nmakit.text.numbers import span_of

# Log odds of 20 to 1 for person-time. `python -m validation measures` gives the error rates.
_PLAIN = 3.0
# Log odds of 1,000 to 1, beyond which one kind of evidence overrules the others.
_DECISIVE = 7.0
# No trial follows patients for 100 years, which is this many days.
_LONGEST = 36_525
# In years, each patient gives at least a week.
_SHORTEST = 0.02
# Nearly all trials last from a month to this many years.
_USUAL_YEARS = (1 / 12, 30)
# Lengths in days of a week, a month and a year, as protocols count them.
_PERIODS = np.array([7, 30, 365 / 4, 365.25 / 4])
_LENGTH = re.compile(r"(?i)follow.?up|fu\b|(?:duration|weeks|months|years)(?: ?\(.*\))?$")


def follow_up(net: Network) -> Floats:
    """Each arm's time per patient, for a network of arm results with `n` and `time`."""
    time = net.values["time"]
    if (missing := ~(time > 0)).any():
        names = net.name_studies(net.study[missing])
        raise DataError(
            f"This measure needs a time above 0 for every arm; it is lacking in {names}."
        )
    if person_time_log_odds(net) > _PLAIN:
        arm = int(time.argmax())
        text = (
            "time is the length of each patient's follow-up, but this time column looks like "
            f"person-time: it goes with the size of the arms, up to {time[arm]:g} for the "
            f"{net.values['n'][arm]:g} patients of an arm in {net.studies[net.study[arm]]}."
        )
        roles = net.as_read.roles if net.as_read else [("time", "time")]
        columns = {r.replace("time", "exposure"): name for r, name in roles if r.startswith("time")}
        question = Question(
            text,
            (choice("It is each arm's person-time", columns=columns),),
            tuple(Cell(None, name) for name in columns.values()),
            "If it really is follow-up, say so by adding a column exposure that holds time x n.",
        )
        raise ReadError(net.source or "The network", questions=[question])
    return time


def follow_up_note(time: Floats) -> Note:
    span = span_of(time.min(), time.max())
    text = f"The time column was read as each patient's follow-up ({span}), not as person-time."
    return Note("time-is-follow-up", text)


def no_time_note(net: Network) -> Note:
    """A column such as `duration` is a covariate, which matters if a study's arms differ in it."""
    text = "There is no time column, so each study's arms were taken to be followed equally long."
    for name, values in net.attributes.items():
        is_length = _LENGTH.match(name) and values.dtype != object
        if is_length and varies_within(values, net.study).any():
            text += f" But '{name}' differs between them; if it is their follow-up, call it time."
            return Note("no-time", text, warning=True)
    return Note("no-time", text)


def person_time_log_odds(net: Network) -> float:
    """How much better `time` reads as the arms' person-time than as follow-up."""
    time, n = net.values["time"], net.values["n"]
    if "exposure" in net.values and not np.allclose(net.values["exposure"], time):
        return -np.inf
    arms = np.bincount(net.study)
    log_time, log_n = (np.bincount(net.study, np.log(each)) / arms for each in (time, n))
    within = _within_studies(net, np.log(time) - log_time[net.study], np.log(n) - log_n[net.study])
    if (time < _SHORTEST * n).mean() > 0.5:
        return within - _DECISIVE
    across = _across_studies(net, log_time, log_n) + _round_periods(np.exp(log_time))
    across += _by_arm(net)
    # Large trials are often long too, so a pattern across studies never outweighs arms of
    # different sizes with one time; nor does its absence excuse times that follow the arms' sizes.
    total = within if abs(within) > _DECISIVE else within + across
    return total + 2 * _DECISIVE * bool(np.median(time) > _LONGEST)


def _within_studies(net: Network, log_time: Floats, log_n: Floats) -> float:
    """A trial follows its arms equally long, to within a few percent and with heavy tails."""
    as_follow_up, as_person_time = (
        np.bincount(net.study, each**2) / np.bincount(net.study) + 0.015**2
        for each in (log_time, log_time - log_n)
    )
    return float(np.log(as_follow_up / as_person_time).sum())


def _by_arm(net: Network) -> float:
    """Reviewers mostly give a trial one length, and each arm its own person-time."""
    time, n = net.values["time"], net.values["n"]
    own_time, own_n = (
        np.bincount(net.study, each != each[net.starts][net.study]) > 0 for each in (time, n)
    )
    years = time / n
    if own_time.mean() > 0.5:
        return _PLAIN * bool(((years > _USUAL_YEARS[0]) & (years < _USUAL_YEARS[1])).all())
    if (own_n & ~own_time).any():
        return -2 * _DECISIVE
    # Equal arms have equal person-time only if it was worked out, as n times a round length.
    worked_out = np.allclose(20 * years, np.round(20 * years)) and np.ptp(n) > 0
    return _PLAIN * np.allclose(years, years[0]) if worked_out else -_DECISIVE


def _across_studies(net: Network, log_time: Floats, log_n: Floats) -> float:
    """The right reading makes the studies' lengths alike, and their event rates too."""

    def evidence(as_follow_up: Floats, as_person_time: Floats) -> float:
        # Normal likelihoods, whose SDs on the log scale are taken to be at least 0.2.
        ratio = (as_follow_up.var() + 0.04) / (as_person_time.var() + 0.04)
        return float((len(log_n) - 1) / 2 * np.log(ratio))

    log_events = np.log(np.bincount(net.study, net.values["events"] + 0.5) / np.bincount(net.study))
    rates = evidence(log_events - log_time - log_n, log_events - log_time)
    # Lengths that grow with size are common in honest data, so they only second the rates.
    return rates + min(evidence(log_time, log_time - log_n), rates)


def _round_periods(time: Floats) -> float:
    """Against person-time: lengths that recur, or that are whole weeks, months or years in days."""
    distinct = np.unique(time.round(6))
    periods = distinct[:, None] / _PERIODS
    whole = (np.abs(periods - periods.round()) * _PERIODS < [1e-3, 1e-3, 0.6, 0.6]).any(axis=1)
    # A fifth of whole numbers are such periods by chance, so only a clear majority counts.
    return -1.6 * float(len(time) - len(distinct) + whole.sum() * (whole.mean() > 0.7))
