"""Exponential smoothing of each origin's recent values, with a season and half their trend.

That is the Theta method, as Hyndman and Billah (2003) put it.
"""

import numpy as np

from hitherto.kernels.arrays import Array, Mask

# The rates that the level is smoothed at. Each counts by how well it has predicted the next value.
_RATES = np.array([[0.03], [0.08], [0.15], [0.25], [0.4], [0.65], [1.0]], np.float32)
# The weight of a season, beside that of the one after it.
_FADING = 0.9
# With more values than this, one rate would take all the weight.
_MOST_EVIDENCE = 60


def smoothed_paths(recent: Array, season: int, steps: int, has_trend: bool) -> Array:
    """For each origin, the next steps. `recent` holds its values, newest first, with gaps.

    >>> smoothed_paths(np.array([[5.0, 1, 5, 1, np.nan, 1, 5, 1]]), 2, 3, True).round(1).tolist()
    [[1.0, 5.0, 1.0]]
    """
    width = recent.shape[1]
    if not width:
        return np.zeros((len(recent), steps), np.float32)
    # From here on, a row is a time and the oldest comes first.
    values = np.ascontiguousarray(recent.T[::-1])
    present, ahead = ~np.isnan(values), np.arange(steps)
    values = np.where(present, values, 0)
    pattern = _seasonal_pattern(values, present, season)
    values = (values - pattern[np.arange(-width, 0) % season]) * present
    level, age = _level(values, present)
    drift = _slope(values, present) / 2 * (ahead[:, None] + age) if has_trend else 0
    return np.asarray((level + drift + pattern[ahead % season]).T, np.float32)


def _seasonal_pattern(values: Array, present: Mask, season: int) -> Array:
    """From the next step on. It is shrunk by the share of it that noise would explain."""
    cycles, n = len(values) // season, values.shape[1]
    if season == 1 or cycles < 2:
        return np.zeros((season, n), np.float32)
    values, present = (x[-cycles * season :].reshape(cycles, season, n) for x in (values, present))
    sizes = present.sum(axis=1, keepdims=True, dtype=np.float32)
    present = present & (sizes > max(season // 2, 1))
    departures = (values - values.sum(axis=1, keepdims=True) / np.maximum(sizes, 1)) * present
    weights = _FADING ** np.arange(cycles, dtype=np.float32)[::-1, None, None] * present
    pattern = (departures * weights).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-6)
    counts = np.maximum(present.sum(axis=0, dtype=np.float32), 1)
    squares = np.square((departures - pattern) * present).sum(axis=(0, 1))
    noise = squares / np.maximum((counts - 1).sum(axis=0), 1) / counts.mean(axis=0)
    power = np.maximum(np.square(pattern).mean(axis=0), 1e-9)
    return np.asarray(pattern * np.clip(1 - noise / power, 0, 1))


def _level(values: Array, present: Mask) -> tuple[Array, Array]:
    """The smoothed level, and how many steps before the next its values lie on average."""
    levels = np.zeros((len(_RATES), values.shape[1]), np.float32)
    losses, seen = np.full_like(levels, 1e-6), np.zeros(values.shape[1], np.float32)
    for value, is_present in zip(values, present, strict=True):
        errors = (value - levels) * is_present
        losses += errors * errors * (seen > 0)
        seen += is_present
        levels += np.maximum(_RATES, 1 / np.maximum(seen, 1)) * errors
    chances = (losses.min(axis=0) / losses) ** (np.minimum(seen, _MOST_EVIDENCE) / 2)
    chances /= chances.sum(axis=0)
    return (chances * levels).sum(axis=0), np.minimum((chances / _RATES).sum(axis=0), seen / 2)


def _slope(values: Array, present: Mask) -> Array:
    times = np.arange(len(values), dtype=np.float32)[:, None]
    middle = (times * present).sum(axis=0) / np.maximum(present.sum(axis=0, dtype=np.float32), 1)
    centred = (times - middle) * present
    return np.asarray((centred * values).sum(axis=0) / np.maximum((centred**2).sum(axis=0), 1))
