"""One live row. For the latencies at 100,000 entities: `python -m benchmarks.jobs.serving`."""

import datetime as dt
import time

import numpy as np
import polars as pl

import hitherto as ht
from benchmarks.harness import Race, job, same_numbers

HOURS = 200
START = dt.datetime(2024, 3, 1)


def readings(entities, hours):
    """Hourly rows of each entity, in time order."""
    rng, n = np.random.default_rng(0), entities * hours
    return pl.DataFrame(
        {
            "time": np.datetime64(START, "us")
            + np.arange(hours).repeat(entities) * np.timedelta64(1, "h"),
            "meter": np.tile(np.arange(entities), hours),
            "tariff": pl.Series(["day", "flat", "night", "peak"]).gather(rng.integers(0, 4, n)),
            "temp": rng.normal(10, 5, n),
            "load": rng.gamma(2, 3, n),
        }
    )


def plan():
    """31 features."""
    features = [
        ht.Cyclic(ht.Calendar("hour")),
        ht.OneHot(ht.Calendar("weekday")),
        ht.OneHot("tariff"),
        ht.Scale("temp"),
        ht.Lag("load", ["1h", "2h", "24h", "168h"]),
        ht.Rolling("load", ["mean", "std", "min", "max"], ["6h", "24h", "168h"]),
        ht.Rolling("temp", "mean", "24h"),
    ]
    return ht.Plan(features, time="time", by="meter", target="load")


def race(later):
    """`later(turn, call)` is how long after the next hour each call's time lies."""
    from sklearn.compose import ColumnTransformer
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    entities = calls = 100
    table = readings(entities, HOURS)
    past, last = table[:-entities], table[-entities:]
    live, rows = ht.Live(plan().fit(past)), last.drop("load").to_dicts()
    # No round repeats another's times, so none gains from what the last one left behind.
    rounds = [
        [row | {"time": row["time"] + later(turn, call)} for call, row in enumerate(rows)]
        for turn in range(50)
    ]
    steps = [
        ("hot", OneHotEncoder(sparse_output=False), ["tariff"]),
        ("z", StandardScaler(), ["temp"]),
    ]
    training = past.select("tariff", "temp")
    peers = {
        "pandas": ColumnTransformer(steps).fit(training.to_pandas()),
        "Polars": ColumnTransformer(steps).fit(training),
    }
    frames = [last[row].select("tariff", "temp") for row in range(calls)]
    frames = {"pandas": [frame.to_pandas() for frame in frames], "Polars": frames}

    def check(ours, theirs):
        shared = pl.DataFrame(ours).select("^tariff_.*$", "^temp_s.*$")
        same_numbers(shared, np.vstack(theirs), tolerance=1e-4)

    return Race(
        lambda: [*map(live.features, rounds.pop(0))],
        {
            f"ColumnTransformer on {kind}": lambda kind=kind: [
                *map(peers[kind].transform, frames[kind])
            ]
            for kind in peers
        },
        check,
        notes=[f"{calls} calls"],
    )


@job("One live row; each meter in turn, for one hour", goal=10)
def live_rows_of_one_time():
    return race(lambda turn, call: dt.timedelta(hours=turn))


@job("One live row; each call at a time of its own", goal=10)
def live_rows_of_many_times():
    return race(lambda turn, call: dt.timedelta(hours=turn, seconds=30 * call))


def latencies(entities=100_000, calls=20_000):
    """Each entity has a week of history. Half the calls go to any, and half to a few busy ones,
    whose rows pile up and are trimmed."""
    table, rng = readings(entities, 170), np.random.default_rng(0)
    live = ht.Live(plan().fit(table))
    clocks, rows = np.full(entities, 170), table[:calls].to_dicts()
    del table
    seconds = {live.features: [], live.observe: []}
    for row in rows:
        meter = int(rng.integers(rng.choice([10, entities])))
        row |= {"meter": meter, "time": START + dt.timedelta(hours=int(clocks[meter]))}
        clocks[meter] += 1
        for call, taken in seconds.items():
            start = time.perf_counter()
            call(row)
            taken.append(time.perf_counter() - start)
    print("| Call | Median, µs | 99th percentile, µs | 99.9th, µs |\n|---|--:|--:|--:|")
    for call, taken in seconds.items():
        figures = " | ".join(f"{s * 1e6:.0f}" for s in np.percentile(taken, [50, 99, 99.9]))
        print(f"| `{call.__name__}` | {figures} |")


if __name__ == "__main__":
    latencies()
