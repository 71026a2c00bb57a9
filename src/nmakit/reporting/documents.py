"""The document for each command, and for each result's display."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from nmakit.documents.blocks import Block, Document, Heading
from nmakit.fitting import FittedModel
from nmakit.network.network import Network
from nmakit.notes import Note
from nmakit.reporting.request import Request
from nmakit.reporting.sections import consistency, decisions, estimates, robustness, sampling
from nmakit.reporting.sections.drawing import figure
from nmakit.reporting.sections.model import model_facts, title_of, where
from nmakit.reporting.sections.network import network_blocks, reading_facts
from nmakit.reporting.sections.ranks import rank_blocks
from nmakit.results.one_scale import drops_consistency
from nmakit.settings.options import split_pair

if TYPE_CHECKING:
    import pandas as pd

    from nmakit.analyses.comparison import ComparisonResult
    from nmakit.analyses.consistency.check import CheckResult
    from nmakit.analyses.sensitivity.result import SensitivityResult
    from nmakit.analyses.verification import VerificationResult

EXTRAS = {
    "verify": "Verification by MCMC",
    "sensitivity": "Sensitivity",
    "leave-one-out": "Influence and outliers",
    "contributions": "Contributions",
    "thresholds": "Thresholds",
}


def of_network(net: Network, covariates: Sequence[str] | None = None) -> Document:
    title = f"Network from {net.source}" if net.source else "Network"
    return Document(title, [reading_facts(net), *network_blocks(net, covariates)], net.notes)


def of_fit(fit: FittedModel, request: Request) -> Document:
    extras, notes = extra_blocks(fit, request)
    blocks = [
        model_facts(fit),
        *estimates.estimate_blocks(fit, request),
        *regression_figures(fit, request),
        *decisions.decision_blocks(fit, request),
        *(rank_blocks(fit, request) if request.better else []),
        *goodness_blocks(fit, request),
        *extras,
    ]
    return Document(title_of(fit), blocks, (*fit.notes, *notes))


def of_check(check: "CheckResult", request: Request, *, conclusion_first: bool = False) -> Document:
    """A terminal leaves the end in view, and a notebook the start."""
    request = replace(request, level=check.level)
    conclusion: list[Block] = [Heading("Conclusion"), consistency.conclusion(check.conclusion)]
    tables = [
        Heading("Consistency model"),
        *estimates.estimate_blocks(check.fit, request),
        Heading("Consistency assessment"),
        *consistency.check_blocks(check, complete=False),
        *regression_figures(check, request),
    ]
    body = [*conclusion, *tables] if conclusion_first else [*tables, *conclusion]
    blocks = [consistency.check_facts(check), *body]
    return Document(f"{title_of(check.fit)}: consistency check", blocks, check.notes)


def of_comparison(comparison: "ComparisonResult") -> Document:
    return Document(
        "Comparison of models", consistency.comparison_blocks(comparison), comparison.notes
    )


def of_verification(result: "VerificationResult") -> Document:
    blocks = [model_facts(result.fit), *sampling.verification_blocks(result)]
    return Document(EXTRAS["verify"], blocks, result.fit.notes)


def of_sensitivity(result: "SensitivityResult") -> Document:
    blocks = [model_facts(result.fit), *robustness.sensitivity_blocks(result)]
    return Document(EXTRAS["sensitivity"], blocks, (*result.fit.notes, *result.notes))


def of_power(fit: FittedModel, table: "pd.DataFrame") -> Document:
    blocks: list[Block] = [model_facts(fit), consistency.power_table(fit, table)]
    return Document("Power of the consistency check", blocks, fit.notes)


def of_extras(fit: FittedModel, request: Request) -> Document:
    """The further analyses that the request includes, without the fit's own tables."""
    blocks, notes = extra_blocks(fit, request)
    opening = [model_facts(fit), estimates.shown_at(fit, request)]
    return Document(title_of(fit), [*opening, *blocks], (*fit.notes, *notes))


def regression_figures(subject: "FittedModel | CheckResult", request: Request) -> list[Block]:
    fit = subject if isinstance(subject, FittedModel) else subject.fit
    kind = "regression" if subject is fit else "split_regression"
    evidence = "" if subject is fit else ", from the direct, the indirect and all of the evidence"
    names = list(fit.bound.covariates) if subject is fit else fit.model.covariates
    if not isinstance(subject, FittedModel) and subject.splits.empty:
        return []
    return [
        figure(
            "regression",
            f"Effects against {name}{evidence}.",
            subject,
            f"{kind}_{number}" if len(names) > 1 else kind,
            covariate=name,
            **request.of("at", "level"),
        )
        for number, name in enumerate(names, 1)
    ]


def goodness_blocks(fit: FittedModel, request: Request) -> list[Block]:
    return [
        estimates.goodness_table(fit),
        figure("prior_posterior", "Priors against posteriors.", fit),
        figure("leverage", "Each study's leverage against its misfit.", fit),
        figure("funnel", "Comparison-adjusted funnel plot.", fit),
        *([estimates.deviance_table(fit)] if request.wants("deviances") else []),
        *sampling.diagnostic_blocks(fit),
    ]


def extra_blocks(fit: FittedModel, request: Request) -> tuple[list[Block], list[Note]]:
    blocks: list[Block] = []
    notes: list[Note] = []
    for section, heading in EXTRAS.items():
        if not request.wants(section):
            continue
        blocks.append(Heading(heading))
        if section == "verify":
            verified = _verified(fit, request)
            blocks += sampling.verification_blocks(verified)
            notes += [] if verified.agrees else [Note("unverified", verified.conclusion, True)]
        elif section == "sensitivity":
            result = _varied(fit, request)
            blocks += robustness.sensitivity_blocks(result, where(fit, request.at))
            notes += result.notes
        else:
            blocks += _BY_FIT[section](fit, request)
    return blocks, notes


_BY_FIT = {
    "leave-one-out": robustness.leave_one_out_blocks,
    "contributions": robustness.contribution_blocks,
    "thresholds": robustness.threshold_blocks,
}


def _verified(fit: FittedModel, request: Request) -> "VerificationResult":
    """The model's `draws` apply only if they were chosen: verification has its own default."""
    chosen = {name: value for name, value in fit.model.to_dict().items() if name == "draws"}
    from nmakit.analyses.verification import verify

    return verify(fit, seed=fit.model.seed, level=request.level, **chosen)


def _varied(fit: FittedModel, request: Request) -> "SensitivityResult":
    priors: Any = [dict([pair]) for text in request.other_priors if (pair := split_pair(text))]
    from nmakit.analyses.sensitivity.run import sensitivity

    return sensitivity(
        fit,
        better=None if drops_consistency(fit.bound) else request.better,
        exclude=request.exclusions,
        priors=priors or None,
        **request.of("versus", "at", "level", "jobs"),
    )
