"""The few sentences that open a report. They claim nothing that a table below does not show."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from nmakit.data.labels import counted
from nmakit.fitting import Fit
from nmakit.notes import Note, listed
from nmakit.reporting.columns import Scale
from nmakit.reporting.request import Request
from nmakit.reporting.sections.estimates import scale_of
from nmakit.reporting.sections.model import model_phrases, where
from nmakit.results.formatting import probability
from nmakit.results.summary import FIXED, FLAGS

if TYPE_CHECKING:
    from nmakit.analyses.consistency import Check

_MOST_NAMED = 5
_VERDICTS = {
    "not detected": "No inconsistency between direct and indirect evidence was detected, which "
    "does not rule it out.",
}


def findings(
    fit: Fit, request: Request, ranks: pd.DataFrame | None, check: "Check | None"
) -> list[str]:
    net, scale = fit.design.net, scale_of(fit, request)
    studies = counted(len(net.studies), "study", "studies")
    fitted = fit.goodness_of_fit()
    sentences = [
        f"The analysis has {studies} of {len(net.treatments)} treatments: "
        f"{'; '.join(model_phrases(fit))}. Estimates are posterior medians with "
        f"{100 * scale.level:g}% credible intervals.",
        *_effects(fit, request, scale),
        *_slopes(fit, request, scale),
        *([] if ranks is None else [_best(ranks, request, where(fit, request.at))]),
        *_variances(fit, scale),
        *([_VERDICTS.get(check.verdict, check.conclusion)] if check else []),
        f"The residual deviance is {fitted['residual_deviance']:.1f} on "
        f"{fitted['data_points']:.0f} data points; the two are close if the model fits.",
    ]
    return sentences


def inconsistency_warning(check: "Check | None") -> list[Note]:
    if check is None or not check.verdict.startswith("inconsistent"):
        return []
    text = (
        "Direct and indirect evidence disagree. Read the consistency assessment before relying on "
        "the network's estimates or ranks."
    )
    return [Note("inconsistent", text, warning=True)]


def _some(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return listed([*names[:_MOST_NAMED], f"{more} others"] if more > 1 else names)


def _sentence(subject: str, frame: pd.DataFrame, scale: Scale, name: Any) -> str:
    """The estimates whose intervals lie above, below and across no effect, the largest first."""
    known, none = frame[frame["flag"] == ""], int(scale.ratio)
    above = known[known["lower"] > 0].sort_values("median", ascending=False)
    below = known[known["upper"] < 0].sort_values("median")
    across = known.drop([*above.index, *below.index])

    def values(rows: pd.DataFrame) -> str:
        return _some([f"{scale.text(row)} for {name(row)}" for row in rows.to_dict("records")])

    def names(rows: pd.DataFrame) -> str:
        return _some([name(row) for row in rows.to_dict("records")])

    clear = pd.concat([above, below])
    if len(known) <= _MOST_NAMED:
        text = f"{subject} is {values(pd.concat([clear, across]))}." if len(known) else ""
    elif len(clear):
        sides = {f"above {none}": above, f"below {none}": below}
        text = f"{subject} has its interval " + ", and ".join(
            f"{side} for {len(rows)} of the {len(frame)}"
            for side, rows in sides.items()
            if len(rows)
        )
        largest = clear.loc[clear["median"].abs().sort_values(ascending=False).index]
        lead = ". The largest of these are" if len(clear) > _MOST_NAMED else ":"
        text += f"{lead} {values(largest[:_MOST_NAMED])}."
        text += f" Its interval includes {none} for {names(across)}." if len(across) else ""
    else:
        text = f"{subject} has an interval that includes {none} for {names(across)}."
    if len(doubtful := frame[~frame["flag"].isin(["", FIXED])]):
        text += f" {'It' if text else subject} rests largely on the prior for {names(doubtful)}."
    return text.strip()


def _named(frame: pd.DataFrame) -> tuple[str, Any]:
    if frame["versus"].nunique() == 1:
        return f" against {frame['versus'].iloc[0]}", "{0[treatment]}".format
    return "", "{0[treatment]} vs {0[versus]}".format


def _versus(fit: Fit, request: Request) -> str | None:
    return request.versus if request.versus in fit.design.net.treatments else None


def _effects(fit: Fit, request: Request, scale: Scale) -> Iterator[str]:
    frame = fit.relative_effects(_versus(fit, request), request.at, level=scale.level)
    against, name = _named(frame)
    if text := _sentence(f"The {scale.title}{against}{where(fit, request.at)}", frame, scale, name):
        direction = f" {request.better.capitalize()} is better." if request.better else ""
        yield text + direction


def _slopes(fit: Fit, request: Request, scale: Scale) -> Iterator[str]:
    slopes = fit.slopes(level=scale.level)
    for label, slope in fit.design.slopes.items():
        frame = slopes[(slopes["covariate"] == label) & (slopes["flag"] != FIXED)]
        if frame.empty:
            continue
        against, name = _named(frame)
        if len(frame) > 1 and len(frame[["lower", "upper"]].round(10).drop_duplicates()) == 1:
            frame, name = frame[:1], "all treatments".format
        step = f"per unit of {label}" if slope.level is None else f"for {label}"
        yield _sentence(f"The {scale.contrast}{against}, {step},", frame, scale, name)


def _variances(fit: Fit, scale: Scale) -> Iterator[str]:
    plain = Scale.plain(scale.level)
    for name, row in fit.heterogeneity(level=scale.level).iterrows():
        if str(name).partition("[")[0] == "tau":
            doubt = f"; {FLAGS[row['flag']]}" if row["flag"] else ""
            yield (
                f"The standard deviation between studies, {name}, is "
                f"{plain.text({**row, 'flag': ''})} on the scale of the {scale.link}{doubt}."
            )


def _best(ranks: pd.DataFrame, request: Request, at: str) -> str:
    top = ranks[ranks["sucra"] >= ranks["sucra"].max() - 1e-9]
    among, chance = " of those ranked" if request.treatments else "", top["prob_best"].iloc[0]
    text = (
        f"The best mean rank{among}{at} is that of {_some(top['treatment'].tolist())}, whose "
        f"probability of being best is {probability(chance)}{' each' if len(top) > 1 else ''}."
    )
    likeliest = ranks.iloc[int(ranks["prob_best"].argmax())]
    if likeliest["prob_best"] > chance:
        highest = probability(likeliest["prob_best"])
        text += f" The likeliest to be best is {likeliest['treatment']}, at {highest}."
    return text + " Some ranks rest largely on the prior." * any(ranks["flag"])
