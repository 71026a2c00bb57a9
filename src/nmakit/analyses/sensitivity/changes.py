"""Where the other analyses disagree with the main one, in sentences."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from nmakit.analyses.sensitivity.answers import ABOVE, BELOW, UNCLEAR, UNKNOWN, Answer
from nmakit.model.design import Design
from nmakit.notes import listed
from nmakit.results.formatting import percent
from nmakit.results.inconsistency import EFFECT

CHANGE_COLUMNS = ["kind", "analysis", "quantity", "treatment", "versus", "before", "after", "text"]
_MOST_NAMED = 5


def best_names(design: Design, answer: Answer) -> str:
    return listed(design.net.treatments[t] for t in answer.best)


def differences(design: Design, main: Answer, answer: Answer) -> Iterator[tuple[str, ...]]:
    kind, name = answer.scenario.kind, answer.scenario.name
    if answer.best != main.best:
        before, after = best_names(design, main), best_names(design, answer)
        text = f"the best treatment is {after}, not {before}"
        if not after:
            text = f"{before}, the best treatment, can no longer be compared with any other"
        text += " (which rests on the prior)" if answer.flag else ""
        yield kind, name, "best", "", "", before, after or UNKNOWN, f"{name}: {text}."
    none = 1 if design.measure.ratio else 0
    states = {
        BELOW: f"an interval below {none}",
        ABOVE: f"an interval above {none}",
        UNCLEAR: f"an interval that includes {none}",
        UNKNOWN: "no estimate from the data",
    }
    for quantity, columns in answer.columns.items():
        was, now = main.columns[quantity]["verdict"], columns["verdict"]
        for k in np.flatnonzero(was != now):
            treatment, versus = columns["treatment"][k], columns["versus"][k]
            subject = f"{treatment} against {versus}"
            subject = subject if quantity == EFFECT else f"the slope on {quantity} for {subject}"
            text = f"{name}: {subject} has {states[now[k]]}, where it had {states[was[k]]}."
            yield kind, name, quantity, treatment, versus, was[k], now[k], text


def conclusion(analyses: pd.DataFrame, level: float, *, ranked: bool) -> str:
    others, best = len(analyses) - 1, analyses["best"][0]
    changed = analyses["analysis"][analyses["changes"] > 0].tolist()
    if not others:
        return "There was no other analysis to compare with."
    if changed:
        more = len(changed) - _MOST_NAMED
        names = "; ".join(changed[:_MOST_NAMED]) + (f"; and {more} more" if more > 0 else "")
        text = f"A conclusion changes in {len(changed)} of the {others} other analyses ({names})."
    else:
        text = (
            f"In none of the {others} other analyses does a {percent(level)} interval move onto or "
            "off the line of no effect."
        )
    if not ranked:
        return text
    same = int((analyses["best"][1:] == best).sum())
    doubt = " That place rests on the prior." if analyses["flag"][0] else ""
    count = "all of them" if same == others else f"{same} of them"
    return f"{text} The best posterior mean is that of {best}, as it is in {count}.{doubt}"
