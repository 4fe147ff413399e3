"""Cutoffs, against Polars' calendar and the windows of a plan."""

from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

import hitherto as ht


def log(seed, dtype, days=200):
    rng, n = np.random.default_rng(seed), 40
    hours = rng.integers(0, 24 * days, n).astype("m8[h]")
    times = pl.Series((np.datetime64("2024-02-07") + hours).astype("M8[us]"))
    if zone := getattr(dtype, "time_zone", None):
        times = times.dt.replace_time_zone("UTC").dt.convert_time_zone(zone)
    events = pl.DataFrame({"who": rng.choice(list("abcdef"), n), "at": times.cast(dtype)})
    return events.with_columns(pl.when(pl.int_range(n) != 3).then("at"))


def slow(events, dates, active):
    """Every entity at every date, kept if a plan's window over the log holds a row."""
    rows = events.select("who").unique().join(dates.to_frame("at"), how="cross")
    count = ht.Rolling("log", "count", active or "all")
    plan = ht.Plan([count], time="at", by="who", freq=None, sources={"log": ht.Source(time="at")})
    return rows.filter(plan.fit_transform(rows, sources={"log": events}).to_series() > 0)


@pytest.mark.filterwarnings("ignore:The source 'log' ends")
@pytest.mark.parametrize("active", [None, "10d", "1mo", "3bd", "36h"])
@pytest.mark.parametrize(
    ("dtype", "every"),
    [
        (pl.Date, "7d"),
        (pl.Date, "1mo"),
        (pl.Date, "1bd"),
        (pl.Datetime("ms"), "1d"),
        (pl.Datetime("ns"), "5h"),
        (pl.Datetime("us", "Europe/Berlin"), "1d"),
        (pl.Datetime("us", "Europe/Berlin"), "1h"),
        (pl.Datetime("us", "America/New_York"), "1q"),
    ],
)
def test_they_are_the_dates_at_which_a_window_holds_a_row(dtype, every, active):
    events = log(len(every) + len(active or ""), dtype)
    first = events["at"].dt.truncate(every if every in ("1mo", "1q") else "1d").min()
    make = pl.date_range if dtype == pl.Date else pl.datetime_range
    dates = make(first, events["at"].max(), every.replace("bd", "d"), eager=True).cast(dtype)
    if every == "1bd":
        dates = dates.filter(dates.dt.weekday() <= 5)
    rows = ht.cutoffs(events, "at", "who", every, active=active)
    assert rows.schema == events.schema
    assert rows.sort("who", "at").equals(slow(events, dates, active).sort("who", "at"))


def test_start_and_end_are_both_included():
    events = pl.DataFrame({"at": [date(2023, 12, 1)]})
    rows = ht.cutoffs(events, "at", None, "1mo", start="2024-01-31", end=date(2024, 3, 31))
    assert rows["at"].to_list() == [date(2024, 1, 31), date(2024, 2, 29), date(2024, 3, 31)]
    rows = ht.cutoffs(events, "at", None, "2bd", np.datetime64("2024-01-06"), "2024-01-12")
    assert [day.day for day in rows["at"]] == [8, 10, 12]
    assert ht.cutoffs(events, "at", None, "1d").shape == (0, 1)


@pytest.mark.parametrize(
    "convert",
    [
        lambda at: at,
        lambda at: at.astype("M8[s]"),
        lambda at: at.dt.tz_localize("Asia/Kolkata"),
        lambda at: at.dt.date,
        lambda at: at.astype("date32[pyarrow]"),
    ],
)
def test_pandas_gets_its_own_types_back(convert):
    at = convert(pd.Series(pd.to_datetime(["2024-01-01", "2024-01-05", "2024-01-03"])))
    events = pd.DataFrame({"shop": pd.Categorical(list("xxy")), "till": [1, 1, 2], "at": at})
    rows = ht.cutoffs(events.set_index("till"), "at", ["shop", "till"], "2d")
    assert rows.dtypes.equals(events.dtypes)
    assert rows.to_numpy().tolist() == [["x", 1, at[2]], ["x", 1, at[1]], ["y", 2, at[1]]]


def test_numbers_and_durations_are_times_too():
    cycles = pl.DataFrame({"cycle": pl.Series([3, 31], dtype=pl.Int16)})
    rows = ht.cutoffs(cycles, "cycle", None, 10, end=40, active=17)
    assert rows.equals(pl.DataFrame({"cycle": [10, 20, 40]}))
    assert rows.schema == cycles.schema
    assert ht.cutoffs(pd.DataFrame({"t": [0.1, 1.2]}), "t", [], 0.5)["t"].tolist() == [0.5, 1.0]
    elapsed = pl.DataFrame({"t": [timedelta(seconds=s) for s in (1, 25)]})
    assert ht.cutoffs(elapsed, "t", None, "10s")["t"].dt.total_seconds().to_list() == [10, 20]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"every": "6h"}, "must be whole days"),
        ({"every": 7}, "must be a clock time"),
        ({"every": "1mo2d"}, "mixes units"),
        ({"start": "2024-03-01 12:00"}, "no time of day"),
        ({"start": "soon"}, "must be a date such as"),
        ({"start": datetime(2024, 3, 1, tzinfo=UTC)}, "in no zone"),
        ({"start": "2030-01-01"}, "after their end"),
        ({"by": "at"}, "different columns"),
        ({"by": ht.Columns("w*")}, "by= takes column names"),
        ({"by": 1}, "by= takes column names"),
        ({"by": "whom"}, "no column 'whom'"),
        ({"table": log(0, pl.Date).clear()}, "no row with a time"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    usual = {"table": log(0, pl.Date), "time": "at", "by": "who", "every": "7d"}
    with pytest.raises(ht.HithertoError, match=message):
        ht.cutoffs(**usual | arguments)


def test_too_many_rows_are_refused_before_they_are_made():
    with pytest.raises(ht.PlanError, match="limit is 50,000,000"):
        ht.cutoffs(log(0, pl.Datetime("us")), "at", "who", "1ms")
    many = pl.DataFrame({"who": range(100_000), "at": date(2000, 1, 1)})
    with pytest.raises(ht.PlanError, match="about 876,600,000 cutoffs"):
        ht.cutoffs(many, "at", "who", "1d", end="2024-01-01")
    assert len(ht.cutoffs(many, "at", "who", "1d", end="2024-01-01", active="2d")) == 200_000


def test_cutoffs_a_label_and_five_sources_make_a_training_table():
    rng, n, start = np.random.default_rng(0), 300, np.datetime64("2024-01-01", "us")
    hours = start + np.arange(24 * 200).astype("m8[h]")
    orders = pl.DataFrame(
        {"order": range(n), "customer": rng.integers(0, 20, n), "placed": rng.choice(hours, n)}
    ).with_columns(product=pl.col("order") % 2, amount=rng.gamma(2, 20, n))
    tables = {
        "orders": orders,
        "weather": pl.DataFrame({"station": "Oslo", "hour": hours, "temp": 4.0}),
        "promos": pl.DataFrame({"day": np.arange("2024-01-01", "2024-09-01", 5, "M8[D]")}),
        "customers": pl.DataFrame(
            {"customer": range(20), "city": "Oslo", "joined": date(2023, 1, 1)}
        ),
        "products": pl.DataFrame({"product": [0, 1], "kind": ["food", "toys"]}),
    }
    food = ht.Col("products.kind") == "food"
    plan = ht.Plan(
        time="date",
        by="customer",
        sources={
            "orders": ht.Source(time="placed", delay="1h", id="order", columns={"gap": ht.Since()}),
            "weather": ht.Source(time="hour", on={"customers.city": "station"}),
            "promos": ht.Source(time="day", on=[], known=True),
            "customers": ht.Source(),
            "products": ht.Source(on="product", of="orders"),
        },
        target=ht.Col(ht.Ahead("orders", "count", "28d") == 0, name="churned"),
        features=[
            ht.Rolling("orders.amount", ["sum", "max"], ["7d", "90d"], where=food),
            ht.Rolling("orders.gap", "mean", "1y"),
            ht.Since("orders"),
            ht.Last("weather.temp", within="3h"),
            ht.Ahead("promos", "count", "7d"),
            ht.Col("date") - "customers.joined",
        ],
    )
    rows = ht.cutoffs(orders, time="placed", by="customer", every="14d", active="90d")
    rows = rows.rename({"placed": "date"})
    training = plan.fit(rows, sources=tables).table(rows, sources=tables)
    assert len(training) == len(rows) > 200
    for who, day, churned in training.select("customer", "date", "churned").rows():
        end = day + timedelta(28)
        soon = orders.filter(pl.col("placed").is_between(day, end, "left"), customer=who)
        assert churned == (soon.is_empty() if end <= orders["placed"].max() else None)
