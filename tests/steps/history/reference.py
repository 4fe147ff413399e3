"""The time rules and statistics, row by row, in plain Python."""

import numpy as np
import polars as pl

from hitherto.steps.history.statistics import statistic_named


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
    """Of the present values, which lie at `times`, counted from the moment whose age is 0."""
    return statistic_named(stat).slowly(values, [-time for time in times])
