"""The conditional value at risk: the mean of the worst share of outcomes."""

import math
from numbers import Real

import numpy as np

from optarena.core.space import Array
from optarena.errors import UsageError


def checked_share(cvar: float) -> float:
    """`cvar`, if it is a share."""
    if not isinstance(cvar, Real) or not 0 < float(cvar) <= 1:
        raise UsageError(
            f"cvar is a share of outcomes, above 0 and at most 1, such as 0.1; got {cvar!r}."
        )
    return float(cvar)


def tail_weights(count: int, share: float) -> Array:
    """The weight in the CVaR of each of `count` equally likely outcomes, from the lowest up."""
    return np.asarray(np.clip(share * count - np.arange(count), 0, 1) / (share * count))


def tail_mean(outcomes: Array, share: float) -> Array:
    """The mean of the lowest `share` of equally likely outcomes, along the last axis."""
    if share == 1:
        return np.asarray(outcomes.mean(axis=-1))
    count = outcomes.shape[-1]
    kept = math.ceil(share * count)
    lowest = np.partition(outcomes, kept - 1, axis=-1)[..., :kept]
    return np.asarray(lowest @ tail_weights(count, share)[:kept])
