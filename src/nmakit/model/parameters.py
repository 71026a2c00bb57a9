"""What each parameter of a model is. A label is written from that, and is never read back."""

from dataclasses import dataclass
from enum import StrEnum


class Role(StrEnum):
    """The part that a parameter plays. Each value but the mean slope's is a field of `Priors`."""

    EFFECT = "effect"
    SLOPE = "slope"
    MEAN_SLOPE = "mean_slope"
    INCONSISTENCY = "inconsistency"
    SLOPE_INCONSISTENCY = "slope_inconsistency"
    TAU = "tau"
    KAPPA = "kappa"
    KAPPA_SLOPE = "kappa_slope"
    SLOPE_SD = "slope_sd"
    CLASS_SD = "class_sd"
    BASELINE_SLOPE = "baseline_slope"
    BASELINE_MEAN = "baseline_mean"
    BASELINE_SD = "baseline_sd"
    CUT_GAP = "cut_gap"

    @property
    def is_sd(self) -> bool:
        """Whether it is a standard deviation."""
        return self in _SD_MEANINGS

    @property
    def is_positive(self) -> bool:
        """Whether its prior must exclude negative values. The other roles' priors are normal."""
        return self.is_sd or self is Role.CUT_GAP

    @property
    def symbol(self) -> str:
        """Its name in draws and in figures."""
        return _SYMBOLS.get(self, self.value)


_SD_MEANINGS = {
    Role.TAU: "heterogeneity",
    Role.KAPPA: "inconsistency",
    Role.KAPPA_SLOPE: "inconsistency of the slopes",
    Role.SLOPE_SD: "the spread of the slopes",
    Role.CLASS_SD: "the spread within classes",
    Role.BASELINE_SD: "the spread of the baselines",
}
_SYMBOLS = {
    Role.EFFECT: "d",
    Role.SLOPE: "beta",
    Role.MEAN_SLOPE: "beta_mean",
    Role.INCONSISTENCY: "omega",
    Role.SLOPE_INCONSISTENCY: "omega",
}


@dataclass(frozen=True)
class Parameter:
    """One parameter, or a set of them that share a prior.

    Attributes:
        slope: The covariate, or the slope on one of its categories, that it belongs to.
        subject: The treatment, comparison, group of studies or outcome category that it is for.
    """

    role: Role
    slope: str | None = None
    subject: str | None = None

    @property
    def label(self) -> str:
        """Its name in draws and tables, such as "tau" or "beta[age, B]"."""
        return self._indexed(self.role.symbol)

    @property
    def prior_label(self) -> str:
        """Its name in the list of priors, such as "slope[age]"."""
        return self._indexed(self.role.value)

    @property
    def description(self) -> str:
        """Its label for a sentence, with an SD's meaning: "heterogeneity (tau)"."""
        return f"{_SD_MEANINGS[self.role]} ({self.label})" if self.role.is_sd else self.label

    @property
    def index(self) -> str:
        """What tells it from others of its role, as in the brackets of its label. It may be ""."""
        return ", ".join(part for part in (self.slope, self.subject) if part is not None)

    def _indexed(self, name: str) -> str:
        return f"{name}[{self.index}]" if self.index else name
