"""Lags and windows beside Polars and mlforecast."""

from functools import partial

import numpy as np
import polars as pl

import hitherto as ht
from benchmarks.harness import Race, job, rows, same_numbers

ROWS = rows(3_510_000)
DAYS = min(2700, ROWS // 5)
STATS = ["mean", "std", "min", "max"]
WINDOWS = [7, 28, 91]


def panel(entities=ROWS // DAYS, days=DAYS, absent=0.0, missing=0.0):
    """Daily values, sorted by entity. `absent` rows are dropped, `missing` values are null."""
    rng = np.random.default_rng(0)
    n = entities * days
    times = np.datetime64("2010-01-01", "us") + np.arange(days) * np.timedelta64(1, "D")
    values = np.where(rng.random(n) < missing, np.nan, rng.gamma(2, 10, n))
    columns = {"id": np.arange(entities).repeat(days), "t": np.tile(times, entities), "y": values}
    return pl.DataFrame(columns, nan_to_null=True).filter(rng.random(n) >= absent).rechunk()


def ours(steps, frame, **options):
    return lambda: ht.Plan(steps, time="t", by="id", **options).fit_transform(frame)


def over_entities(expressions, frame):
    return lambda: frame.select(e.over("id").alias(str(i)) for i, e in enumerate(expressions))


def mlforecast(frame, windows):
    from mlforecast import MLForecast, lag_transforms

    kinds = [getattr(lag_transforms, f"Rolling{stat.title()}") for stat in STATS]
    transforms = {1: [kind(window) for kind in kinds for window in windows]}
    model = MLForecast(models=[], freq="1d", lag_transforms=transforms, num_threads=2)
    names = {"id_col": "id", "time_col": "t", "target_col": "y"}
    return lambda: model.preprocess(frame, **names, dropna=False).drop(names.values())


def row_windows(frame, windows=WINDOWS):
    y = pl.col("y").shift()
    polars = [getattr(y, f"rolling_{stat}")(window) for stat in STATS for window in windows]
    peers = {"Polars": over_entities(polars, frame), "mlforecast": mlforecast(frame, windows)}
    return Race(ours([ht.Rolling("y", STATS, windows)], frame, target="y"), peers, same_numbers)


job("Row windows, sorted by entity")(lambda: row_windows(panel()))
job("Row windows, sorted by time", goal=7)(lambda: row_windows(panel().sort("t", "id")))


def clock_windows(frame, windows=WINDOWS):
    spans = [f"{days}d" for days in windows]
    polars = [getattr(pl.col("y"), f"rolling_{s}_by")("t", span) for s in STATS for span in spans]
    peers = {"Polars": over_entities(polars, frame)}
    return Race(ours([ht.Rolling("y", STATS, spans)], frame), peers, same_numbers)


job("Clock windows")(lambda: clock_windows(panel(absent=0.1)))


def versus(step, expression, absent=0.0):
    frame = panel(absent=absent)
    check = partial(same_numbers, tolerance=1e-5)
    return Race(ours([step], frame), {"Polars": over_entities([expression], frame)}, check)


y, t = pl.col("y"), pl.col("t")
for window in (100, 200):
    job(f"Rolling median of {window} rows")(
        partial(versus, ht.Rolling("y", "median", window), y.rolling_median(window))
    )

EQUIVALENTS = {
    "Rolling sum": (ht.Rolling("y", "sum", 30), y.rolling_sum(30)),
    "Rolling quantile": (ht.Rolling("y", "q90", 50), y.rolling_quantile(0.9, "linear", 50)),
    "Rolling skew": (ht.Rolling("y", "skew", 30), y.rolling_skew(30, bias=False)),
    "Rolling kurt": (ht.Rolling("y", "kurt", 30), y.rolling_kurtosis(30, bias=False)),
    "Rolling slope": (
        ht.Rolling("y", "slope", 30),
        pl.rolling_cov(y, pl.int_range(pl.len()), window_size=30) / np.var(range(30), ddof=1),
    ),
    "Expanding mean": (ht.Rolling("y", "mean", "all"), y.cum_sum() / y.cum_count()),
    "Ewm in rows": (ht.Ewm("y", 7), y.ewm_mean(half_life=7)),
}
for name, pair in EQUIVALENTS.items():
    job(f"History step: {name}")(partial(versus, *pair))


@job("History step: Lag in clock time")
def clock_lag():
    frame = panel(absent=0.1)
    later = frame.lazy().with_columns(t.dt.offset_by("7d"))
    joined = frame.lazy().join(later, on=["id", "t"], how="left", maintain_order="left")
    peers = {"Polars": joined.select("y_right").collect}
    return Race(ours([ht.Lag("y", "7d")], frame), peers, same_numbers)


@job("History step: Since an event")
def since_event():
    frame = panel().with_columns(y > 50)
    days = (t - pl.when(y).then(t).forward_fill()).dt.total_days()
    return Race(
        ours([ht.Since("y")], frame), {"Polars": over_entities([days], frame)}, same_numbers
    )


def of_levels(stat, aggregate):
    frame = panel(entities=max(ROWS // DAYS // 10, 5), absent=0.1).with_columns(y.floor())
    grouped = frame.lazy().rolling("t", period="28d", group_by="id").agg(aggregate)
    peers = {"Polars": grouped.select("y").collect}
    return Race(ours([ht.Rolling("y", stat, "28d")], frame), peers, same_numbers, runs=3)


job("History step: Rolling distinct")(partial(of_levels, "distinct", y.n_unique()))
job("History step: Rolling mode")(partial(of_levels, "mode", y.mode().min()))
