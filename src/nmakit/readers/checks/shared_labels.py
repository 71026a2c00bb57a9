"""Signs that two trials were given one label, and so were read as one."""

import numpy as np

from nmakit.network.columns import varies_within
from nmakit.network.network import Network
from nmakit.notes import Note
from nmakit.readers.arms import Arms


def shared_labels(arms: Arms, net: Network) -> tuple[Note, ...]:
    """A warning for each study that shows such a sign. It takes four arms to hide a trial."""
    sizes = np.bincount(net.study)
    if arms.sheet.layout.shape != "arms" or sizes.max() < 4:
        return ()
    runs = arms.count(np.diff(arms.row, prepend=-2) != 1) + (
        arms.row[arms.starts] == np.append(-2, arms.row)[arms.starts] + 1
    )
    apart = (runs > 1) & ((runs == 1).mean() > 0.7)
    reasons = dict.fromkeys(arms.sheet.study.texts[apart], "its rows are in separate places")
    again = np.append(False, (np.diff(net.study) == 0) & (np.diff(net.treatment) == 0))
    first_repeat = again & ~np.append(False, again[:-1])
    for study in np.flatnonzero(np.bincount(net.study, first_repeat) > 1):
        reasons[net.studies[study]] = "two of its treatments appear twice"
    for name, values in net.attributes.items():
        varies = varies_within(values, net.study)
        if varies.mean() < 0.3 and not (varies & (sizes < 4)).any():
            reasons |= {
                net.studies[s]: f"its {name} differs between arms" for s in np.flatnonzero(varies)
            }
    size_of = dict(zip(net.studies, sizes.tolist(), strict=True)) if reasons else {}
    return tuple(
        Note(
            "shared-label",
            f"{study} was read as one trial of {size_of[study]} arms, but {reason}. If it is two "
            "trials, give each its own name.",
            warning=True,
        )
        for study, reason in reasons.items()
        if size_of.get(study, 0) >= 4
    )
