"""Quantiles of sorted samples, interpolated as NumPy's are, without the cost of pooling them."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]


def _interpolated(at_rank: Callable[[int], float], count: int, share: float) -> float:
    rank = share * (count - 1)
    low, high = at_rank(math.floor(rank)), at_rank(math.ceil(rank))
    return float(low + (high - low) * (rank % 1))


def quantile(ordered: Values, share: float) -> float:
    return _interpolated(ordered.item, len(ordered), share)


def pooled_tail(trials: Sequence[Values], shares: Sequence[float]) -> list[float]:
    """Quantiles of all the sorted trials together. Only what lies above the lowest of them is merged."""
    count = sum(map(len, trials))
    floor = min(ordered.item(max(0, int(min(shares) * len(ordered)) - 1)) for ordered in trials)
    above = np.concatenate([ordered[ordered.searchsorted(floor, "right") :] for ordered in trials])
    above.sort()
    rest = count - len(above)
    return [
        _interpolated(lambda rank: above.item(rank - rest) if rank >= rest else floor, count, share)
        for share in shares
    ]


def sketch(trials: Sequence[Values], size: int = 4096) -> Values:
    """About `size` of the sorted trials' samples, spread evenly over their ranks; all, if there are no more."""
    step = max(1, sum(map(len, trials)) // size)
    return np.sort(np.concatenate([ordered[min(step, len(ordered)) // 2 :: step] for ordered in trials]))
