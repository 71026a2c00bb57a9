"""Every setting of an analysis, once: its Python keyword, which is also its TOML key, and its flag.

Values are checked by the function that takes them. Nothing here may load a numerical library.
"""

import re
from dataclasses import dataclass

GROUPS = ("read", "model", "check", "report")

USUAL_SECTIONS = ("league", "prediction", "rank-probabilities", "deviances", "consistency")
SECTIONS = (
    *USUAL_SECTIONS,
    "verify",
    "sensitivity",
    "leave-one-out",
    "contributions",
    "thresholds",
)
FIGURE_FORMATS = ("svg", "pdf", "png")

_PAIR = re.compile(r"(.+?)(?<!\\)=(.*)", re.DOTALL)


@dataclass(frozen=True)
class Flag:
    """A list or a mapping is given an entry at a time, so its flag is the `singular`."""

    group: str
    name: str
    kind: str
    metavar: str
    help: str
    singular: str = ""

    @property
    def flag(self) -> str:
        return "--" + (self.singular or self.name).replace("_", "-")


def pair_text(name: str, value: object) -> str:
    escaped = name.replace("=", "\\=")
    gap = " " if name.endswith("\\") else ""  # Or the name would escape the sign that ends it.
    return f"{escaped}{gap}={value}"


def split_pair(text: str) -> tuple[str, str] | None:
    match = _PAIR.fullmatch(text)
    return (match[1].replace("\\=", "=").strip(), match[2].strip()) if match else None


# fmt: off
_READ = (
    ("columns", "mapping", "ROLE=NAME", "The column for a role, as events=Deaths.", "column"),
    ("where", "lists", "COLUMN=VALUE", "Keep the rows with this value, as Outcome=Death."),
    ("direction", "text", "first-vs-second|second-vs-first", "Which way a pair's effect points."),
    ("sheet", "loose", "NAME", "A workbook's sheet, by name or counting from 1."),
    ("encoding", "text", "NAME", "A text file's encoding, if not Unicode or Windows-1252."),
    ("decimal", "text", ".|,", "The decimal mark, where the file leaves it open."),
    ("covariates", "text", "FILE", "A second table, with a row per study.", "covariates_file"),
    ("covariates_sheet", "loose", "NAME", "The sheet that holds that second table."),
    ("ordered", "list", "COLUMN", "An ordered outcome's categories, lowest first."),
    ("cumulative", "switch", "", "Those columns count all at or above each threshold, out of n."),
    ("ci_level", "number", "SHARE", "The intervals' level, where the file gives none (0.95)."),
    ("correlation", "loose", "R|arm-sizes", "For multi-arm contrasts without a baseline se."),
    ("reconcile", "switch", "", "Make a trial's separately adjusted effects add up."),
    ("prefer", "text", "arms|contrasts", "What to use where a study gives both."),
    ("drop_studies", "list", "STUDY", "Leave out this study.", "drop_study"),
    ("drop_unreported", "switch", "", "Leave out the arms that have no result."),
    ("drop_single_arm", "switch", "", "Leave out studies with one arm."),
    ("drop_missing", "list", "COLUMN", "Leave out studies that lack this covariate."),
    ("rename", "mapping", "OLD=NEW", "Rename a treatment; those given one name are merged."),
    ("keep_connected", "optional", "[TREATMENT]", "Keep the part with it, or else the largest."),
    ("allow_disconnected", "switch", "", "Accept a network in several parts."),
)
_MODEL = (
    ("reference", "loose", "TREATMENT", "What the other treatments are compared with."),
    ("effects", "text", "random|fixed", "Random by default."),
    ("measure", "text", "OR|RR|HR|RD|IRR|MD|SMD|probit", "By default, the usual one for the data."),
    ("covariates", "list", "COLUMN", "Regress on this study-level column.", "covariate"),
    ("centre", "mapping", "NAME=VALUE", "A covariate's centre (its mean) or base level."),
    ("interaction", "text", "common|exchangeable|independent|class", "Slopes; common by default."),
    ("inconsistency", "model", "node-split|unrelated-means|design-by-treatment|jackson",
     "Fit this inconsistency model."),
    ("split", "pair", "A B", "The two treatments of a node-split."),
    ("split_rule", "text", "symmetric|baseline", "That split's own rule, if it is not --rule."),
    ("split_tau", "text", "shared|separate", "That split's own tau, whatever --separate-tau says."),
    ("on", "text", "both|effect|slope", "What the inconsistency model frees."),
    ("designs", "text", "COLUMN", "Your own design labels, for Jackson's model."),
    ("priors", "mapping", "NAME=PRIOR", 'Such as "tau=uniform(0,5)".', "prior"),
    ("order", "list", "TREATMENT", "The order of treatments after the reference."),
    ("classes", "text", "COLUMN", "The column that gives each treatment's class."),
    ("class_effects", "text", "exchangeable|common|independent", "Exchangeable by default."),
    ("components", "switch", "", 'Give "A + B" the sum of the effects of A and B.'),
    ("inactive", "text", "COMPONENT", "A component with no effect, such as placebo."),
    ("heterogeneity_by", "text", "COLUMN|comparator", "Give each group of studies its own tau."),
    ("baseline_risk", "switch", "", "Regress on the latent risk under the reference."),
    ("method", "text", "ep|inla|mcmc", "How the posterior is computed; ep by default."),
    ("seed", "integer", "N", "The seed of anything that is sampled (0)."),
    ("draws", "integer", "N", "How many draws to make, over all chains."),
    ("chains", "integer", "N", "How many MCMC chains to run (4)."),
)
_CHECK = (
    ("rule", "text", "symmetric|baseline", "How node-splits treat multi-arm trials."),
    ("separate_tau", "switch", "", "Give direct and indirect studies their own tau."),
)
_REPORT = (
    ("better", "text", "lower|higher", "Whether less or more of the outcome is good; for ranks."),
    ("versus", "loose", "TREATMENT|all", "Show effects against this, or for every pair."),
    ("at", "mapping", "NAME=VALUE", "Show effects at this value of a covariate."),
    ("level", "number", "SHARE", "The probability of the credible intervals (0.95)."),
    ("treatments", "list", "TREATMENT", "Rank and tabulate only these.", "treatment"),
    ("baseline", "loose", "VALUE", "Absolute effects from this baseline: a risk, rate or mean; "
     '"normal(m,s)" on the link scale; pooled; or predictive.'),
    ("time", "number", "T", "The period of absolute effects, for hazard and rate ratios."),
    ("threshold", "number", "EFFECT", "The probability of an effect beyond this, such as 0.8."),
    ("include", "list", "SECTION", f"Add one of: {', '.join(SECTIONS)}."),
    ("skip", "list", "SECTION", f"Leave out one of: {', '.join(USUAL_SECTIONS)}, figures."),
    ("exclude", "lists", "COLUMN=VALUE", "Sensitivity: leave out such studies, as rob=high."),
    ("other_priors", "list", "NAME=PRIOR", "Sensitivity: try this prior.", "other_prior"),
    ("by", "text", "study|comparison", "The unit of contributions and thresholds."),
    ("slope", "text", "COVARIATE", "Contributions to this slope, and not to the effects."),
    ("jobs", "integer", "N", "How many processes share many fits; -1 uses every core."),
    ("title", "text", "TEXT", "The document's title."),
    ("figures", "text", "FOLDER", "Save each figure in this folder."),
    ("figure_formats", "list", "|".join(FIGURE_FORMATS), "All three by default.", "figure_format"),
)
# fmt: on
FLAGS = tuple(
    Flag(group, *row)
    for group, rows in zip(GROUPS, (_READ, _MODEL, _CHECK, _REPORT), strict=True)
    for row in rows
)
SPELLING_INCONSISTENCY = ("split", "split_rule", "split_tau", "on", "designs")
"""Flags that stand for arguments of the inconsistency model, and not for keywords of their own."""
