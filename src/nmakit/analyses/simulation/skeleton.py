"""A random connected network of trials, with sample sizes and no results yet."""

import numpy as np

from nmakit.arrays import Floats, Ints
from nmakit.errors import ModelError
from nmakit.network.arm_data import Outcome
from nmakit.network.network import Network

# Judgements: the share of multi-arm trials that have four arms, and the SD of log arm sizes.
_FOUR_ARM_SHARE = 0.2
_SIZE_SPREAD = 0.5


def random_skeleton(
    random: np.random.Generator,
    studies: int,
    treatments: int,
    outcome: Outcome,
    multi_arm: float,
    patients: int,
    categories: int,
) -> Network:
    """A network without results. T1, T2, ... are used less and less, as in real networks."""
    if studies < treatments - 1:
        raise ModelError(f"Connecting {treatments} treatments takes {treatments - 1} studies.")
    study, treatment = _arms(random, studies, treatments, multi_arm)
    sizes = patients * random.lognormal(0, _SIZE_SPREAD, studies)
    n = np.maximum(sizes.round(), 2)[study]
    count = categories if outcome == "ordered" else 0
    return Network(
        studies=tuple(f"S{k + 1}" for k in range(studies)),
        treatments=tuple(f"T{k + 1}" for k in range(treatments)),
        study=study,
        treatment=treatment,
        outcome=outcome,
        values=_placeholders(outcome, n),
        is_contrast=np.full(studies, outcome == "contrast"),
        categories=tuple(f"level_{k + 1}" for k in range(count)),
        counts=n[:, None] * np.eye(1, count) if count else None,
    )


def _arms(
    random: np.random.Generator, studies: int, treatments: int, multi_arm: float
) -> tuple[Ints, Ints]:
    """Each arm's study and treatment."""
    # The smallest of these keys are a draw without replacement, with weights 1, 1/2, 1/3, ...
    keys = random.exponential(size=(studies, treatments)) * np.arange(1, treatments + 1)
    # One study links each treatment to an earlier one, which connects the network.
    for later, study in enumerate(random.permutation(studies)[: treatments - 1], start=1):
        keys[study, [int(keys[study, :later].argmin()), later]] = -1
    chance = random.random(studies)
    sizes: Ints = 2 + (chance < multi_arm).astype(np.intp) + (chance < multi_arm * _FOUR_ARM_SHARE)
    last = np.sort(keys, axis=1)[np.arange(studies), np.minimum(sizes, treatments) - 1]
    study_of_arm, treatment = np.nonzero(keys <= last[:, None])
    return study_of_arm, treatment


def _placeholders(outcome: Outcome, n: Floats) -> dict[str, Floats]:
    """The outcome's columns, for patients who have an SD of 1 and one unit of follow-up."""
    zero = np.zeros(len(n))
    return {
        "binary": {"events": zero, "n": n},
        "rate": {"events": zero, "exposure": n},
        "continuous": {"mean": zero, "sd": zero + 1, "se": n**-0.5, "n": n},
        "contrast": {"diff": zero, "variance": 1 / n, "n": n},
        "ordered": {"n": n},
    }[outcome]
