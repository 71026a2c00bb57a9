"""One fit against other models, priors and sets of studies."""

from nmakit.analyses.sensitivity.result import Sensitivity as Sensitivity
from nmakit.analyses.sensitivity.run import sensitivity as sensitivity
