"""The whole consistency assessment: many fits, their tables, and a conclusion."""

from nmakit.analyses.consistency.check import Check as Check
from nmakit.analyses.consistency.run import check_consistency as check_consistency
