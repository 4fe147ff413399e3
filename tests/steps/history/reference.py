"""The time rules and statistics, row by row, in plain Python."""

import math
from collections import Counter
from fractions import Fraction

import numpy as np
import polars as pl
from scipy import stats


def random_table(seed, n=90, zone=None, step="1h", ties=True, wild=True):
    """Shuffled rows with gaps, ties, missing values, flat stretches, spikes and infinities."""
    rng = np.random.default_rng(seed)
    start = rng.choice(np.array(["2024-03-29T20", "2024-10-25T20"], "M8[us]"))
    unit = {
        "1h": np.timedelta64(1, "h"),
        "30m": np.timedelta64(30, "m"),
        "31h": np.timedelta64(31, "h"),
    }
    slots = rng.choice(2 * n, n, replace=ties)
    x = np.where(rng.random(n) < 0.4, 0.1, rng.normal(size=n).round(2))
    if wild:
        x = np.where(rng.random(n) < 0.06, rng.choice([1e17, -1e12, np.inf, -np.inf], n), x)
    times = pl.Series(start + slots // 2 * unit[step]).set(pl.Series(rng.random(n) < 0.03), None)
    return pl.DataFrame(
        {
            "t": times.dt.replace_time_zone("UTC").dt.convert_time_zone(zone) if zone else times,
            "id": pl.Series(slots % 2).replace(0, None),
            "shop": rng.integers(0, 3, n),
            "x": np.where(rng.random(n) < 0.2, np.nan, x),
        }
    )


def instants(table, *spans):
    """Each row's time in microseconds, moved back by Polars; None where it has none."""
    times = table["t"]
    for span in filter(None, spans):
        times = times.dt.offset_by(f"-{span}")
    return times.to_physical().to_list()


def windows(table, over, key="id", horizon=None, target=False, current=True, max_gap=None):
    """For each row, the rows in its window, oldest first; None for a row with no time."""
    times, keys = instants(table), table[key].to_list()
    delay = horizon if isinstance(horizon, str) else None
    newest, oldest = instants(table, delay), None
    if isinstance(over, str) and over != "all":
        oldest = instants(table, delay, over)
    for row, now in enumerate(times):
        if now is None:
            yield None
            continue
        line = [r for r, t in enumerate(times) if t is not None and keys[r] == keys[row]]
        line.sort(key=times.__getitem__)
        known = line[: line.index(row) + 1]
        earlier_only = target or not (current or isinstance(over, int))
        if max_gap:
            for place in range(len(known) - 1, 0, -1):
                if times[known[place]] - times[known[place - 1]] > max_gap:
                    known = known[place:]
                    break
        if isinstance(horizon, int):
            known = known[:-horizon]
        elif not current:
            known = known[:-1]
        known = [r for r in known if times[r] < now or (times[r] == now and not earlier_only)]
        known = [r for r in known if times[r] <= newest[row]]
        if isinstance(over, int):
            known = known[-over:]
        elif oldest:
            closed = earlier_only and not delay
            known = [r for r in known if times[r] > oldest[row] - closed]
        yield known


def statistic(stat, values, times):
    """Of the present values, which lie at `times`."""
    if stat in ("count", "distinct"):
        return len(values if stat == "count" else set(values))
    if not values:
        return 0.0 if stat == "sum" else math.nan
    simple = {"min": min, "max": max, "first": lambda v: v[0], "last": lambda v: v[-1]}
    if stat in simple:
        return simple[stat](values)
    if stat == "mode":
        counts = Counter(values)
        return min(counts, key=lambda value: (-counts[value], value))
    if stat == "median" or stat[0] == "q":
        place = (0.5 if stat == "median" else float(stat[1:]) / 100) * (len(values) - 1)
        low, high = sorted(values)[math.floor(place)], sorted(values)[math.ceil(place)]
        return low if low == high else low * (1 - place % 1) + high * (place % 1)
    if not all(map(math.isfinite, values)):
        return sum(v for v in values if math.isinf(v)) if stat in ("sum", "mean") else math.nan
    return _moment(stat, values, times)


def _moment(stat, values, times):
    exact, n = list(map(Fraction, values)), len(values)
    centred = [value - sum(exact) / n for value in exact]
    if stat in ("sum", "mean"):
        return float(sum(exact) / (n if stat == "mean" else 1))
    if stat in ("var", "std") and n > 1:
        return float(sum(d * d for d in centred) / (n - 1)) ** (0.5 if stat == "std" else 1)
    if stat == "slope" and len(set(times)) > 1:
        away = [t - Fraction(sum(times)) / n for t in times]
        return float(
            sum(t * d for t, d in zip(away, centred, strict=True)) / sum(t * t for t in away)
        )
    if stat in ("skew", "kurt") and any(centred) and n > (2 if stat == "skew" else 3):
        return (stats.skew if stat == "skew" else stats.kurtosis)(
            list(map(float, centred)), bias=False
        )
    return math.nan
