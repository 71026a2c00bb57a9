"""From a network and a model's description to its `BoundModel`."""

from dataclasses import replace

import numpy as np

from nmakit.arrays import Ints
from nmakit.engine.latent_model import NONE, LatentGaussianModel, Likelihood
from nmakit.errors import ModelError
from nmakit.model import baseline_risk, covariates, periods, rows, scale, selection
from nmakit.model.baseline_risk_scale import BaselineRisk, BaselineRiskCovariate
from nmakit.model.bound_model import BoundModel
from nmakit.model.context import BuildContext, Parameterisation, find_treatment
from nmakit.model.effects import effect_terms
from nmakit.model.inconsistency.base import InconsistencyTerms, inconsistency_terms
from nmakit.model.measures import Measure, choose_measure
from nmakit.model.measures.base import ArmEstimates
from nmakit.model.parameters import Parameter, Role
from nmakit.model.priors import PriorResolver
from nmakit.model.spec import Model
from nmakit.model.terms import Term
from nmakit.network.network import Network
from nmakit.network.study_values import averaging_notes, label_by_study
from nmakit.network.warnings import unlogged_ratios
from nmakit.notes import Note
from nmakit.text.numbers import span_of
from nmakit.text.words import listed


def build(
    net: Network, model: Model, parameterisation: Parameterisation | None = None
) -> BoundModel:
    """Bind a model to a network.

    A related refit passes its `parameterisation`, to keep the default priors and the centre.
    """
    measure = choose_measure(net, model.measure)
    net, left_out = _analysable(net, model, measure, parameterisation)
    arms = rows.observe(net, measure)
    if parameterisation is None:
        for name in model.order:
            find_treatment(net, name, left_out)
        parameterisation = _parameterise(net, model, measure, arms)
    if not set(net.treatments) <= set(parameterisation.order):
        parameterisation = replace(
            parameterisation, order=tuple(dict.fromkeys((*parameterisation.order, *net.treatments)))
        )
    resolver = PriorResolver(model.priors, parameterisation.scales, measure.name)
    context = BuildContext(net, parameterisation, resolver, left_out)
    likelihood: Likelihood | None = None
    if arms.likelihood is not None:
        likelihood = arms.likelihood.with_hypers(resolver, net)
    inconsistency = (
        model.inconsistency.terms(context) if model.inconsistency else InconsistencyTerms()
    )
    tau = _heterogeneity(context, model, inconsistency)
    terms = effect_terms(context, model, inconsistency.comparisons)
    if model.inconsistency:
        terms += inconsistency_terms(context, inconsistency, model.inconsistency.on)
    arranged = rows.arrange(net, arms)
    if model.baseline_risk:
        arranged, terms, likelihood = baseline_risk.with_reference_arms(
            context, arranged, terms, likelihood
        )
    lgm = _latent_model(context, arranged, terms, tau, likelihood)
    free = not (model.components or model.baseline_risk or model.groups_effects)
    group = selection.bounded_groups(net, measure) if free else None
    notes = (
        *net.notes,
        *(note for note in unlogged_ratios(net, measure.name) if note not in net.notes),
        *averaging_notes(net, model.covariates),
        *arms.notes,
        *inconsistency.notes,
        *_order_notes(context, model),
        *_assumptions(model, parameterisation),
        *(_unequal_baselines(context, measure) if model.baseline_risk else ()),
        *selection.one_sided_notes(net, group),
    )
    return BoundModel(
        model=model,
        net=net,
        left_out=left_out,
        measure=measure,
        parameterisation=parameterisation,
        terms=tuple(terms),
        inconsistency=inconsistency,
        rows=arranged,
        lgm=lgm,
        hyperparameters={each.label: each for each in resolver.hypers},
        priors=tuple(resolver.used.values()),
        bounded_group=group,
        notes=notes,
    )


def _analysable(
    net: Network, model: Model, measure: Measure, parameterisation: Parameterisation | None
) -> tuple[Network, selection.LeftOut]:
    """The studies that can be analysed, and what that leaves out."""
    reference = (
        parameterisation.order[0]
        if parameterisation
        else model.reference or next(iter(model.order), None)
    )
    anchored = model.covariates and model.interaction in ("common", "exchangeable")
    if reference is None and (anchored or model.baseline_risk):
        what = (
            "Baseline risk is"
            if model.baseline_risk
            else f"{model.interaction.capitalize()} slopes are"
        )
        raise ModelError(
            f"{what} defined against a reference treatment, and the choice changes the results. "
            f"Name the reference: one of {', '.join(net.treatments)}."
        )
    if model.baseline_risk:
        # A distribution for the baselines keeps the posterior proper, and needs every study.
        baseline_risk.check(net, model, measure, find_treatment(net, reference))
        left_out = selection.NOTHING
    else:
        net, left_out = selection.informative(net, measure)
    if len(net.treatments) < 2:
        raise ModelError(f"There is nothing to compare: every arm has {net.treatments[0]}.")
    if reference is not None:
        find_treatment(net, reference, left_out)
    if not model.components:
        selection.require_connected(net, left_out)
    return net, left_out


def _parameterise(
    net: Network, model: Model, measure: Measure, arms: ArmEstimates
) -> Parameterisation:
    rows.require_resolvable(net, arms)
    reference = model.reference or next(iter(model.order), None)
    if reference is None:
        coded = all(name.isdigit() for name in net.treatments)
        reference = net.treatments[0 if coded else int(net.incidence.sum(axis=0).argmax())]
    order = tuple(dict.fromkeys((reference, *model.order, *net.treatments)))
    centres, baseline, observed = dict(model.centre), None, 0.0
    scales = scale.scales(net, measure, arms)
    if model.baseline_risk:
        if baseline_risk.BASELINE_RISK in model.covariates:
            raise ModelError(
                f"Baseline risk takes the name {baseline_risk.BASELINE_RISK!r}: rename that column."
            )
        observed = baseline_risk.observed_centre(net, arms, net.treatments.index(reference))
        usual, name = BaselineRisk.from_link(measure, observed), baseline_risk.BASELINE_RISK
        risk = BaselineRiskCovariate(
            name, usual, 1.0, (), observed, measure=measure, scale=scales.outcome
        )
        baseline = risk.checked(centres.pop(name, usual)).link
    defined = tuple(
        covariates.define_covariate(net, name, centres.pop(name, None)) for name in model.covariates
    )
    if centres:
        raise ModelError(f"centre names {listed(centres)}, which is not among the covariates.")
    return Parameterisation(order, scales, defined, baseline, observed)


def _heterogeneity(context: BuildContext, model: Model, inconsistency: InconsistencyTerms) -> Ints:
    """Add the taus, and return the position of each study's."""
    net, resolver, groups = context.net, context.resolver, inconsistency.tau_groups
    if model.effects == "fixed":
        if groups or model.heterogeneity_by:
            raise ModelError('Separate heterogeneities need effects="random".')
        return np.full(len(net.studies), NONE)
    if (by := model.heterogeneity_by) is not None:
        if groups:
            raise ModelError(
                "Heterogeneity can differ by evidence or by heterogeneity_by, not by both."
            )
        if by == "comparator" and by not in net.attributes:
            names = np.array(
                ["head-to-head", f"vs {context.parameterisation.order[0]}"], dtype=object
            )
            groups = covariates.as_labels(names[net.incidence[:, context.reference].astype(int)])
        else:
            groups = covariates.as_labels(label_by_study(net, by))
    if not groups:
        return np.full(len(net.studies), resolver.add_positive(Parameter(Role.TAU)))
    labels, group = groups
    return np.array([resolver.add_positive(Parameter(Role.TAU, subject=x)) for x in labels])[group]


def _latent_model(
    context: BuildContext,
    arranged: rows.Rows,
    terms: list[Term],
    tau: Ints,
    likelihood: Likelihood | None,
) -> LatentGaussianModel:
    baseline = (
        None
        if context.parameterisation.baseline_risk_centre is None
        else baseline_risk.baseline(context, arranged)
    )
    position = {each.label: k for k, each in enumerate(context.resolver.hypers)}
    sizes = [len(term.labels) for term in terms]
    columns = [term.column + sum(sizes[:k]) for k, term in enumerate(terms)]
    column, value = arranged.columns(np.hstack(columns), np.hstack([term.value for term in terms]))
    blocks = [
        np.full(size, NONE) if t.block is None else t.block
        for t, size in zip(terms, sizes, strict=True)
    ]
    return LatentGaussianModel(
        study=arranged.group,
        column=column,
        value=value,
        prior_mean=np.array([term.mean for term in terms], dtype=float).repeat(sizes),
        prior_sd=np.array([term.sd for term in terms], dtype=float).repeat(sizes),
        prior_hyper=np.array([position.get(term.hyper or "", NONE) for term in terms]).repeat(
            sizes
        ),
        block=np.concatenate(blocks),
        row_hyper=tau[arranged.study],
        y=arranged.y,
        variance=arranged.variance,
        only_contrasts=arranged.only_contrasts,
        likelihood=likelihood,
        hypers=tuple(context.resolver.hypers.values()),
        baseline=baseline,
    )


def _order_notes(context: BuildContext, model: Model) -> list[Note]:
    if not (model.inconsistency and model.inconsistency.terms_follow_order):
        return []
    order = ", ".join(x for x in context.parameterisation.order if x in context.net.treatments)
    return [Note("treatment-order", f"This model takes the treatments in the order {order}.")]


def _assumptions(model: Model, parameterisation: Parameterisation) -> list[Note]:
    notes = [
        Note("base-level", f"The base level of {each.name} is {each.centre}.")
        for each in parameterisation.covariates
        if each.categories
    ]
    if model.baseline_risk:
        notes.append(baseline_risk.NOTE)
    if model.components:
        inactive = f"{model.inactive} has none" if model.inactive else "none was named as inactive"
        text = f"A treatment's effect is the sum of its components' effects, and {inactive}."
        notes.append(Note("components", text))
    return notes


def _unequal_baselines(context: BuildContext, measure: Measure) -> list[Note]:
    ends = periods.span(context.net, measure, context.net.treatment == context.reference)
    if ends is None or not periods.unequal(ends):
        return []
    text = (
        f"The baseline risks are for follow-up of {span_of(*ends)}, so a high one may only "
        f"mean a long trial; {periods.WITH_TIMES}."
    )
    return [Note("unequal-follow-up", text, warning=True)]
