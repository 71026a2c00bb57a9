"""The notes that say what a model assumes, and how its parameters are defined."""

from collections.abc import Iterator

from nmakit.model import baseline_risk, periods
from nmakit.model.context import BuildContext
from nmakit.model.measures import Measure
from nmakit.model.spec import Model
from nmakit.notes import Note
from nmakit.text.numbers import span_of


def model_notes(context: BuildContext, model: Model, measure: Measure) -> Iterator[Note]:
    net, parameterisation = context.net, context.parameterisation
    if model.inconsistency and model.inconsistency.terms_follow_order:
        order = ", ".join(name for name in parameterisation.order if name in net.treatments)
        yield Note("treatment-order", f"This model takes the treatments in the order {order}.")
    for each in parameterisation.covariates:
        if each.categories:
            yield Note("base-level", f"The base level of {each.name} is {each.centre}.")
    if model.baseline_risk:
        yield baseline_risk.NOTE
    if model.components:
        inactive = f"{model.inactive} has none" if model.inactive else "none was named as inactive"
        text = f"A treatment's effect is the sum of its components' effects, and {inactive}."
        yield Note("components", text)
    if model.baseline_risk:
        ends = periods.span(net, measure, net.treatment == context.reference)
        if ends is not None and periods.unequal(ends):
            text = (
                f"The baseline risks are for follow-up of {span_of(*ends)}, so a high one may only "
                f"mean a long trial; {periods.WITH_TIMES}."
            )
            yield Note("unequal-follow-up", text, warning=True)
