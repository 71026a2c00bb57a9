"""What a `time` column beside `n` means: each patient's follow-up, or the arm's person-time."""

import numpy as np

from nmakit.arrays import Floats
from nmakit.data.network import Network
from nmakit.errors import DataError
from nmakit.notes import Note, listed


def follow_up(net: Network) -> tuple[Floats, Note]:
    """Each arm's time per patient.

    A trial follows its arms for about equally long, so the reading that makes them more alike is
    the right one. Where arms are of equal size the two readings give the same contrasts.
    """
    time, n = net.values["time"], net.values["n"]
    if (missing := ~(time > 0)).any():
        names = listed(net.studies[study] for study in np.unique(net.study[missing]))
        raise DataError(
            f"This measure needs a time above 0 for every arm; it is lacking in {names}."
        )

    def unlikeness(per_patient: Floats) -> float:
        log = np.log(per_patient)
        return float(
            np.abs(log - (np.bincount(net.study, log) / np.bincount(net.study))[net.study]).sum()
        )

    if unlikeness(time / n) < unlikeness(time):
        text = (
            "The time column grows with arm size, so it was read as each arm's total person-time."
        )
        return time / n, Note("time-is-total", text)
    return time, Note("time-is-follow-up", "The time column was read as follow-up per patient.")
