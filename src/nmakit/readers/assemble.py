"""From a table's cells to a network that has yet to be edited and checked as a whole."""

import numpy as np

from nmakit.network.arm_data import VALUES
from nmakit.network.network import Network
from nmakit.network.ordering import in_order
from nmakit.readers import size_limits
from nmakit.readers.arms import Arms
from nmakit.readers.checks.ordered import ordered_counts
from nmakit.readers.checks.outcomes import check_outcome
from nmakit.readers.contrasts.baseline_arm import resolve_contrasts
from nmakit.readers.contrasts.preference import separate_contrasts
from nmakit.readers.covariates.attributes import read_attributes
from nmakit.readers.recording import record
from nmakit.readers.reshape.pair_effects import with_pair_effects
from nmakit.readers.reshape.pairs import fold_pairs
from nmakit.readers.reshape.unfold import unfold
from nmakit.readers.sheet import Sheet


def read_arms(sheet: Sheet) -> Arms:
    """The sheet's rows as arms, whichever shape it has."""
    arms = unfold(sheet)
    pairs = fold_pairs(arms) if sheet.layout.shape == "pairs" else None
    sizes = (pairs.arms if pairs else arms).sizes
    size_limits.refuse_above(
        size_limits.ARMS_PER_STUDY,
        int(sizes.max()),
        f"arms in study {sheet.study.texts[sizes.argmax()]}",
        sheet.table.source,
        f"Does column '{sheet.layout.header('study')}' really name the trials?",
    )
    return with_pair_effects(pairs) if pairs else arms


def assemble(arms: Arms, source: str) -> Network:
    """Check each study's values, and build the network whether or not they pass."""
    arms, contrast = separate_contrasts(arms)
    arms, outcome = check_outcome(arms, contrast)
    if contrast.any():
        arms = resolve_contrasts(arms, contrast)
    sheet = arms.sheet
    categories, counts = ordered_counts(arms)
    values = {role: column for role, column in arms.values.items() if role in VALUES}
    needed = {"diff", "variance"} if contrast.any() else set()
    attributes, mixed = read_attributes(arms)
    draft = Network(
        studies=tuple(sheet.study.texts),
        treatments=tuple(arms.treatment.texts),
        study=arms.study,
        treatment=arms.treatment.codes,
        outcome=outcome,
        values={k: v for k, v in values.items() if k in needed or not np.isnan(v).all()},
        is_contrast=contrast,
        covariance=arms.covariance,
        categories=categories,
        counts=counts,
        attributes=attributes,
        mixed=mixed,
        measure=arms.measure if contrast.any() else sheet.options.measure,
        source=source,
        as_read=record(arms, not contrast.all(), bool(contrast.any())),
        notes=tuple(each.note for each in mixed.values()),
    )
    return in_order(draft)
