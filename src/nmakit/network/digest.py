"""A hash of a network's labels and numbers."""

import hashlib
import json

import numpy as np

from nmakit.arrays import Floats
from nmakit.network.arm_data import ArmData
from nmakit.network.covariance import pair_variances

# Bits of each number that are hashed: about ten digits, which arithmetic noise does not reach.
_HASHED_BITS = 34


def digest(net: ArmData) -> str:
    values = dict(net.values)
    if "diff" in values:  # Which arm was the baseline is no part of the data.
        values["diff"] = values["diff"] - values["diff"][net.starts][net.study]
    arrays = {f"value {name}": column for name, column in values.items()}
    arrays |= {f"attribute {name}": column for name, column in net.attributes.items()}
    arrays |= {f"covariance {s}": pair_variances(matrix) for s, matrix in net.covariance.items()}
    arrays |= {"study": net.study.astype(float), "treatment": net.treatment.astype(float)}
    if net.counts is not None:
        arrays["counts"] = net.counts
    sha = hashlib.sha256(json.dumps([net.studies, net.treatments, net.categories]).encode())
    for name, array in sorted(arrays.items()):
        if array.dtype == object:
            sha.update(json.dumps([name, array.tolist()], default=str).encode())
        elif not np.isnan(array).all():
            sha.update(json.dumps(name).encode() + _rounded(array).astype("<f8").tobytes())
    return sha.hexdigest()


def _rounded(values: Floats) -> Floats:
    fraction, exponent = np.frexp(values)
    rounded = np.ldexp(np.round(np.ldexp(fraction, _HASHED_BITS)), exponent - _HASHED_BITS)
    return np.where(np.isnan(values), np.inf, rounded + 0.0)
