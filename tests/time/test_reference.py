"""Lags and windows on each kind of grid, against a reference that only counts steps."""

import datetime as dt
from zoneinfo import ZoneInfo

import dask
import dask.dataframe as dd
import holidays
import numpy as np
import pandas as pd
import polars as pl
import pytest

import hitherto as ht
import hitherto.dask
from hitherto.io.frames import Frame
from hitherto.time.shifts import moved
from tests.run.scenarios import assert_same

pytestmark = pytest.mark.filterwarnings("ignore::hitherto.HithertoWarning")

STEPS = 40
NYSE = list(holidays.NYSE(years=range(2020, 2026)))


def stamps(freq, start="2021-01-01", zone=None):
    times = pd.date_range(start, periods=STEPS, freq=freq)
    return times.tz_localize(zone, ambiguous=True, nonexistent="shift_forward")


# Every time of the grid, its unit and how many of that a step is, and the plan's arguments.
GRIDS = {
    "month starts": (stamps("MS"), "mo", 1, {}),
    "month ends": (stamps("ME"), "mo", 1, {}),
    "mid-months": (stamps("MS") + pd.Timedelta(days=14, hours=12), "mo", 1, {}),
    "last working days": (stamps("BME"), "mo", 1, {}),
    "first working days": (stamps("BMS"), "mo", 1, {}),
    "last trading days": (stamps(pd.offsets.CBMonthEnd(holidays=NYSE)), "mo", 1, {}),
    "zoned month ends": (stamps("ME", zone="Europe/Berlin"), "mo", 1, {}),
    "quarter starts": (stamps("QS"), "q", 1, {}),
    "quarter ends": (stamps("QE"), "q", 1, {}),
    "working quarter ends": (stamps("BQE"), "q", 1, {}),
    "ends of February": (stamps("YE-FEB"), "y", 1, {}),
    "weeks": (stamps("W"), "w", 1, {}),
    "fortnights": (stamps("2W"), "w", 2, {}),
    "working days": (stamps("B"), "bd", 1, {}),
    "trading days": (stamps(pd.offsets.CDay(holidays=NYSE)), "bd", 1, {"workdays": "NYSE"}),
    "a skipped midnight": (stamps("D", "2024-08-15", "America/Santiago"), "d", 1, {}),
    "a repeated midnight": (stamps("D", "2024-10-10", "America/Havana"), "d", 1, {}),
    "a short day": (stamps("D", "2024-03-05", "Europe/Berlin"), "d", 1, {}),
}


def make(name, seed):
    """A gappy table in time order, a plan, and the features that counting steps gives."""
    times, unit, size, options = GRIDS[name]
    rng = np.random.default_rng([seed, list(GRIDS).index(name)])
    rows = [(k, e) for k in range(STEPS) for e in "ab" if rng.random() < 0.85]
    y, x = (dict(zip(rows, rng.integers(1, 99, len(rows)) * 1.0, strict=True)) for _ in "yx")
    horizon, lag, over = int(rng.integers(0, 3)), *rng.integers(2, 6, 2).tolist()

    def span(steps):
        return f"{steps * size}{unit}"

    features = [
        ht.Lag("y", span(lag), name="lag"),
        ht.Lag("x", span(1), name="known_lag"),
        ht.Rolling("y", "sum", span(over), name="sum"),
        ht.Rolling("x", "sum", span(over), name="known_sum"),
        ht.Change("x", span(lag), name="change"),
    ]
    roles = {"time": "t", "by": "e", "target": "y", "known": ["x"]}
    plan = ht.Plan(features, **roles, horizon=span(horizon) if horizon else None, **options)

    def total(values, e, last):
        return sum(values.get((k, e), 0) for k in range(last - over + 1, last + 1))

    expected = [
        {
            "lag": y.get((k - lag, e)),
            "known_lag": x.get((k - 1, e)),
            "sum": float(total(y, e, k - max(horizon, 1))),
            "known_sum": total(x, e, k),
            "change": x[k, e] - x[k - lag, e] if (k - lag, e) in x else None,
        }
        for k, e in rows
    ]
    steps, entities = zip(*rows, strict=True)
    columns = {"t": times[list(steps)], "e": entities, "y": [*y.values()], "x": [*x.values()]}
    return pd.DataFrame(columns), plan, pl.DataFrame(expected, infer_schema_length=None)


@pytest.mark.parametrize("name", GRIDS)
def test_a_batch_counts_whole_steps(name):
    for seed in range(4):
        table, plan, expected = make(name, seed)
        order = np.random.default_rng(seed).permutation(len(table))
        shuffled = table.iloc[order]
        found = plan.fit_transform(pl.from_pandas(shuffled) if seed % 2 else shuffled)
        assert_same(found, expected[order])
        assert plan.freq_ == f"{GRIDS[name][2]}{GRIDS[name][1]}"


@pytest.mark.parametrize("name", GRIDS)
def test_later_rows_agree_when_saved_live_and_streamed(name, tmp_path):
    table, plan, expected = make(name, 4)
    later, expected = table[30:], expected[30:]
    plan.fit(table[:30]).save(tmp_path / "plan.json", history=True)
    loaded = ht.load(tmp_path / "plan.json")
    assert loaded._fitted.graph.schema.grid == plan._fitted.graph.schema.grid
    assert_same(loaded.transform(later), expected)

    pl.from_pandas(later).write_parquet(tmp_path / "in.parquet")
    ht.stream(loaded, tmp_path / "in.parquet", tmp_path / "out.parquet", chunk_rows=9)
    assert_same(pl.read_parquet(tmp_path / "out.parquet", columns=expected.columns), expected)

    live, found = ht.Live(loaded), []
    for row in later.to_dict("records"):
        found.append(live.features(row))
        live.observe(row)
    assert_same(found, expected)


@pytest.mark.parametrize("name", ["last trading days", "trading days", "a skipped midnight"])
def test_dask_settles_the_same_grid(name):
    table, plan, expected = make(name, 5)
    grid = plan.fit(table)._fitted.graph.schema.grid
    parts = dd.from_pandas(table, 3)
    with dask.config.set(scheduler="sync"):
        assert hitherto.dask.fit(plan, parts)._fitted.graph.schema.grid == grid
        assert_same(hitherto.dask.transform(plan, parts).compute(), expected)


@pytest.mark.parametrize("name", [name for name in GRIDS if name != "last trading days"])
def test_times_move_along_the_grid(name):
    every, _, _, options = GRIDS[name]
    table = pd.DataFrame({"t": every})
    plan = ht.Plan([ht.Trend()], time="t", **options).fit(table)
    time = Frame(table).read([], ["t"], plan._fitted.graph.schema)[0].time
    steps = np.random.default_rng(0).permutation(STEPS) - np.arange(STEPS)
    assert (moved(time, steps).ticks == time.ticks[np.arange(STEPS) + steps]).all()
    assert (moved(time, 1).ticks[:-1] == time.ticks[1:]).all()


@pytest.mark.parametrize("freq", ["ME", "BME"])
def test_a_delay_in_days_leaves_a_window_of_months_whole(freq):
    table = pd.DataFrame({"t": stamps(freq), "y": 1})
    plan = ht.Plan([ht.Rolling("y", "sum", "3mo")], time="t", target="y", horizon="1d")
    assert set(plan.fit_transform(table).iloc[3:, 0]) == {3}


def test_stamps_that_fit_could_not_tell_apart():
    """The first two are both month ends and last working days."""
    table = pd.DataFrame({"t": stamps("BME", "2024-01-01"), "y": range(STEPS)})
    plan = ht.Plan([ht.Lag("y", "1mo")], time="t").fit(table[:2])
    assert plan.transform(table[2:]).iloc[:, 0].tolist() == list(range(1, STEPS - 1))


def test_a_monthly_plan_gives_daily_rows_no_more_than_its_horizon():
    plan = ht.Plan([ht.Rolling("y", "max", "all")], time="t", target="y", horizon="1mo")
    plan.fit(pd.DataFrame({"t": stamps("MS"), "y": 1}))
    days = pd.DataFrame({"t": stamps("D", "2024-01-01"), "y": range(1, STEPS + 1)})
    assert plan.transform(days, history=None).iloc[31:34, 0].tolist() == [1, 2, 3]


def test_the_hour_is_the_one_that_the_frame_shows(tmp_path):
    """Polars has zone rules of its own, which may differ from those that pandas reads."""
    moment = dt.datetime(2027, 1, 1, tzinfo=ZoneInfo("America/Vancouver"))
    table = pd.DataFrame({"t": [moment]})
    plan = ht.Plan([ht.Calendar("hour")], time="t")
    polars = pl.from_pandas(table)
    assert plan.fit_transform(polars)["hour"][0] == polars["t"].dt.hour()[0]
    by_name = pd.DataFrame({"t": pd.to_datetime(["2027-01-01"]).tz_localize("America/Vancouver")})
    assert plan.fit_transform(by_name)["hour"][0] == 0
    assert plan.fit_transform(table)["hour"][0] == 0
    plan.save(tmp_path / "plan.json")
    assert ht.Live(ht.load(tmp_path / "plan.json")).features({"t": moment}) == {"hour": 0}
