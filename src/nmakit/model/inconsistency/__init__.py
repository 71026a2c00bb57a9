"""Inconsistency models. Each file adds or replaces columns of the consistency model."""

from nmakit.model.inconsistency.base import Inconsistency as Inconsistency
from nmakit.model.inconsistency.design_by_treatment import DesignByTreatment as DesignByTreatment
from nmakit.model.inconsistency.jackson import Jackson as Jackson
from nmakit.model.inconsistency.node_split import NodeSplit as NodeSplit
from nmakit.model.inconsistency.unrelated_means import UnrelatedMeans as UnrelatedMeans

KINDS: dict[str, type[Inconsistency]] = {
    kind.name: kind for kind in (NodeSplit, UnrelatedMeans, DesignByTreatment, Jackson)
}
