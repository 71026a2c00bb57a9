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
        f"{fitted['data_points']:.0f} data points; a model that fits has about as much of each.",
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


def _sides(frame: pd.DataFrame, scale: Scale, name: Any) -> list[str]:
    """Clauses for what lies above, below and across no effect, the largest first."""
    known, none = frame[frame["flag"] == ""], int(scale.ratio)
    groups = {
        f"above {none}": known[known["lower"] > 0].sort_values("median", ascending=False),
        f"below {none}": known[known["upper"] < 0].sort_values("median"),
        f"on both sides of {none}": known[(known["lower"] <= 0) & (known["upper"] >= 0)],
    }
    named = {
        side: [f"{name(row)} at {scale.text(row)}" for row in rows.to_dict("records")]
        for side, rows in groups.items()
    }
    return [f"{side} for {_some(each)}" for side, each in named.items() if each]


def _sentence(subject: str, frame: pd.DataFrame, scale: Scale, name: Any) -> str:
    clauses = _sides(frame, scale, name)
    text = f"{subject} has its interval {'; '.join(clauses)}." if clauses else ""
    doubtful = frame[~frame["flag"].isin(["", FIXED])]
    if len(doubtful):
        names = _some([name(row) for row in doubtful.to_dict("records")])
        text += f" {'It' if clauses else subject} rests largely on the prior for {names}."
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
        change = "factor on" if scale.ratio else "change in"
        yield _sentence(f"The {change} the {scale.title}{against} {step}", frame, scale, name)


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
    first, among = top.iloc[0], " of those ranked" if request.treatments else ""
    doubt = " Some ranks rest largely on the prior." if any(ranks["flag"]) else ""
    verb, whose = ("has", "its") if len(top) == 1 else ("share", "each one's")
    return (
        f"{_some(top['treatment'].tolist())} {verb} the best mean rank{among}{at}, and {whose} "
        f"probability of being best is {probability(first['prob_best'])}.{doubt}"
    )
