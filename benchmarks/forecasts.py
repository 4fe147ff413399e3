"""Scores the default forecaster on public data sets, on rows that it never saw.

python -m benchmarks.forecasts FOLDER [--earlier] [WORD ...]

The word `many` fits and forecasts 30,000 made-up series, for the peak memory on Linux.
With --earlier, each table is first cut before its tested rows. Try changes on those, not on these.
"""

import resource
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

import hitherto as ht


def m4_hourly(folder):
    """The series have no dates, so the time is a count, which ends at 48 in each."""
    parts = []
    for name in ("train", "test"):
        wide = pl.read_csv(folder / f"m4/Hourly-{name}.csv", infer_schema=False)
        long = wide.unpivot(index="V1").select(id="V1", y=pl.col("value").cast(float, strict=False))
        parts.append(long.drop_nulls())
    return pl.concat(parts).with_columns(t=(pl.int_range(pl.len()) - pl.len() + 49).over("id"))


def favorita(folder):
    table = pl.read_csv(folder / "favorita/transactions.csv")
    day = pl.col("date").str.to_date("%m/%d/%Y")
    return table.select(id="store_nbr", t=day, y="transactions").filter(
        pl.col("t") >= date(2015, 1, 1)
    )


def tourism(folder):
    table = pl.read_csv(folder / "australia_tourism.csv", try_parse_dates=True)
    return table.select(id=pl.concat_str("Region", "Purpose"), t="date_time", y="Trips")


def car_parts(folder):
    long = pl.read_csv(folder / "carparts.csv", infer_schema=False).unpivot(index="Part")
    month = ("1-" + pl.col("variable")).str.to_date("%d-%b-%y")
    return long.select(id="Part", t=month, y=pl.col("value").cast(float)).drop_nulls()


def bikes(folder):
    table = ht.read(folder / "bike_hour.csv")
    hour = pl.col("dteday").cast(pl.Datetime) + pl.duration(hours="hr")
    return table.select(id=0, t=hour, y="cnt")


def load(folder):
    table = ht.read(folder / "AEP_hourly.csv").unique("Datetime", keep="first")
    return table.select(id=0, t="Datetime", y="AEP_MW")


def co2(folder):
    return ht.read(folder / "co2_weekly.csv", time="date").select(id=0, t="date", y="co2")


def daily_series(count, days):
    """Made-up sales of very different sizes, with a weekly cycle and a wandering level."""
    rng = np.random.default_rng(0)
    y = rng.normal(0, 0.01, (count, days)).cumsum(axis=1) + rng.normal(4, 1.5, (count, 1))
    y += rng.normal(0, 0.2, (count, 7))[:, np.arange(days) % 7] + rng.normal(0, 0.1, y.shape)
    t = np.tile(np.datetime64("2023-01-01") + np.arange(days), count)
    return pl.DataFrame({"id": np.arange(count).repeat(days), "t": t, "y": np.exp(y).ravel()})


def forecast_many_series():
    table, start = daily_series(30_000, 730), time.perf_counter()
    found = ht.forecast(table, "y", "28d", by="id", quantiles=[0.1, 0.9])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(
        f"{len(found):,} forecasts from {len(table):,} rows: {time.perf_counter() - start:.0f} s; "
        f"the process peaked at {peak:.2f} GB, the table included"
    )


def owa(result, side):
    """The competition's score: sMAPE and MASE, each over that of its own naive forecast."""
    actual, forecast = result.predictions["actual", side].to_numpy().T
    smape = 200 * np.mean(np.abs(actual - forecast) / (np.abs(actual) + np.abs(forecast)))
    mase = (result.scores if side == "forecast" else result.baseline)["mase"]
    return (smape / 18.383 + mase / 2.395) / 2


@dataclass
class Case:
    name: str
    read: Callable
    ahead: int
    origins: int
    score: str = "mae"


CASES = [
    Case("m4", m4_hourly, 48, 1, "owa"),
    Case("favorita", favorita, 28, 3),
    Case("tourism", tourism, 8, 2),
    Case("parts", car_parts, 12, 1, "rmse"),
    Case("bikes", bikes, 48, 4),
    Case("load", load, 48, 4),
    Case("co2", co2, 52, 3),
]


def before_the_test(table, steps):
    return table.filter(pl.col("t") < table["t"].unique().sort()[-steps])


def run(case, folder, earlier):
    table, results, start = case.read(folder), [], time.perf_counter()
    table = before_the_test(table, case.ahead * case.origins) if earlier else table
    for _ in range(case.origins):
        # As in one call of `forecast`, the plan too is made from the rows up to the origin.
        past = before_the_test(table, case.ahead)
        results.append(ht.Forecaster.default(past, "y", case.ahead, "t", "id").backtest(table, 1))
        table = past
    seconds = (time.perf_counter() - start) / case.origins
    sizes = [len(result.predictions) for result in results]

    def mean(name, side="scores"):
        return np.average([getattr(result, side)[name] for result in results], weights=sizes)

    if case.score == "owa":
        score, naive = (owa(results[0], side) for side in ("forecast", "naive"))
    else:
        score, naive = mean(case.score), mean(case.score, "baseline")
    print(
        f"{case.name:10}{case.score:5}{score:<9.4g}naive {naive:<9.4g}bias {mean('bias'):+.1%}  "
        f"10-90% band covers {mean('coverage'):.1%}  {seconds:.1f} s an origin"
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", ht.HithertoWarning)
    folder, *words = sys.argv[1:]
    names = set(words) - {"--earlier"}
    if "many" in names:
        forecast_many_series()
    for case in CASES:
        if case.name in names or not names:
            run(case, Path(folder), "--earlier" in words)
