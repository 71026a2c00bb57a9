"""The cut-offs that decide how a result is flagged and shown, each with its basis.

docs/results.md gives the same figures. A result's "prior share" is the fraction of its posterior
variance that the priors on the coefficients supply: 0 where the data decide it, and 1 where they
say nothing.
"""

MOSTLY_PRIOR = 0.5
"""The prior share above which a result is `prior only`: the prior then outweighs the data."""

PARTLY_PRIOR = 0.1
"""The prior share from which a prior is taken to matter to a result. It is a judgement."""

ONE_SIDED_SKEW = 0.1
"""The distance from mean to median, in SDs, above which a result that is PARTLY_PRIOR is
`one-sided`. It is a judgement: a normal posterior has 0, and a half-normal one, which is what a
bound on one side leaves of a vague prior, has 0.20."""

SAME_AS_PRIOR = 0.88
"""The area that a hyperparameter's posterior and prior densities share, above which it is `prior
only`. It is a judgement: two equal normal densities share this much when they are 0.3 SD apart."""

UNTOUCHED_SHARE = 0.93
UNTOUCHED_MEAN = 0.03
"""An exchangeable term that no data touch has a prior share of 1 and a mean of 0. It counts as such
with a share above the first of these and a mean, in SDs, below the second. Both are judgements,
which leave room for numerical and Monte Carlo error."""

VAGUE_PRIOR_MOVE = 0.14
"""The most that a quantile may move, in SDs, when vague priors are made flat. The aim, which is a
judgement, is that no printed number moves by 0.15 SD, and the rest allows for numerical error.
`validation/vague_priors.py` measures the largest move."""

BOUNDED_SHARE = 0.02
"""The largest prior share, under flat priors, of a result that the data bound on both sides. Even
flat priors have a width, and where the data leave a side open it supplies over a third."""

WIDEST_RANKED = 10 / 3
"""The largest SD, under flat priors and in units of the outcome's scale, of a contrast that is
ranked. Beyond it the default prior would supply over a tenth of the posterior's precision."""
