"""Bayesian network meta-analysis and meta-regression.

The public names are listed in __init__.pyi. Each loads on first use, so that `nmakit --help`
imports no numerical library.
"""

import lazy_loader

__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
# A star import should neither load matplotlib nor replace the importer's own version.
__all__ = [name for name in _names if name not in ("plots", "__version__")]
