"""What is settled, what is declared, and what is refused."""

import datetime as dt
import math

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest

import hitherto as ht
import hitherto.dask
from hitherto.analysis.suggest.clock import Pace
from hitherto.columns.times import ORDER_ONLY, Times
from hitherto.io.frames import Frame
from hitherto.io.plan_file import parse_plan_file
from hitherto.io.plan_writing import format_plan_file
from hitherto.time import gaps
from hitherto.time.grid import Grid
from hitherto.time.settling import is_surely_events
from hitherto.time.spans import Span, parse_span
from hitherto.time.timeline import Timeline, timeline_of
from tests.helpers import daily, feature, values

pytestmark = pytest.mark.filterwarnings("error::hitherto.HithertoWarning")


def rows(freq, n=30):
    return pd.DataFrame({"t": pd.date_range("2024-01-01", periods=n, freq=freq), "y": range(n)})


def freq_of(table, **options):
    return ht.Plan(["y"], **{"time": "t", **options}).fit(table).freq_


@pytest.mark.parametrize(
    ("times", "freq"),
    [
        ([1, 2, 3, 6], 1),
        ([0, 5, 10, 20], 5),
        ([0.1, 0.2, 0.3, 0.5], 0.1),
        ([1, 2, 4, 7], None),
        ([0, 2, 4, 7], None),
        ([1, 2, 2, 3], None),
        ([1], None),
        (rows("15min")["t"], "15m"),
        (rows("36h")["t"], "36h"),
        (rows("4W")["t"], "4w"),
        (rows("6MS")["t"], "6mo"),
        (rows("WOM-3FRI")["t"], None),
        (rows("D")["t"].dt.tz_localize("UTC").dt.tz_convert("Europe/Berlin"), "1d"),
        (rows("D", 120)["t"].dt.tz_localize("UTC").dt.tz_convert("Europe/Berlin"), "24h"),
        (pd.to_timedelta([0, 20, 40], unit="ms"), "20ms"),
    ],
)
def test_auto(times, freq):
    assert freq_of(pd.DataFrame({"t": times, "y": 1})) == freq


def test_the_plan_shows_its_step_and_keeps_its_arguments():
    plan = ht.Plan(["y"], time="t")
    assert "freq" not in repr(plan)
    assert repr(plan.fit(rows("W"))) == "Plan(['y'], time='t', freq='1w')"
    assert plan.get_params()["freq"] == "auto"


def test_each_entity_has_its_own_gaps_and_history_counts():
    table = pl.DataFrame({"t": [0, 10, 3, 13], "e": list("aabb"), "y": 1})
    assert (freq_of(table, by="e"), freq_of(table)) == (10, None)
    plan = ht.Plan([ht.Lag("y", 1)], time="t")
    assert plan.fit(rows("h")[29:], history=rows("h")).freq_ == "1h"


def test_gaps_are_tallied_alike_in_any_parts(monkeypatch):
    monkeypatch.setattr(gaps, "_SCAN_ROWS", 7)
    rng = np.random.default_rng(0)
    for _ in range(100):
        groups = [np.cumsum(rng.choice([6, 6, 12, 9], n)) for n in rng.integers(1, 12, 5)]
        offsets = np.cumsum([0, *map(len, groups)])
        line = Timeline(offsets[-1], offsets, Times(np.concatenate(groups), ORDER_ONLY))
        every = np.concatenate([np.diff(group) for group in groups]).tolist()
        least = min(every)
        expected = gaps.Gaps(len(every), least, every.count(least), math.gcd(*every))
        assert gaps.tally_of(line, False, None).fixed == expected


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (rows("h"), {"freq": "1d"}, "does not fit the rows.*pass freq='1h'"),
        (rows("D"), {"freq": "1bd"}, "days off.*pass freq='1d'"),
        (rows("B"), {"freq": "1bd", "workdays": "NYSE"}, "days off"),
        (rows("W"), {"freq": "1mo"}, "pass freq='1w'"),
        (rows("ME"), {"freq": "1q"}, "pass freq='1mo'"),
        (pd.concat([rows("D")] * 2), {"freq": "1d"}, "several rows at one time.*by="),
        (rows("D"), {"freq": 1}, "is a clock"),
        (rows("D"), {"freq": "1d", "time": "y"}, "unit="),
        (rows("D"), {"freq": "daily"}, "Cannot read 'daily' as the freq"),
        (rows("D"), {"freq": "1mo1d"}, "mixes units"),
        (rows("D"), {"freq": 0}, "step between"),
        (rows("D"), {"freq": "1d", "time": None}, "Name that column in time="),
        (rows("D"), {"stamps": "middle"}, "'start' or 'end'"),
        (rows("D"), {"unit": "mo"}, "Give one of"),
        (rows("D"), {"unit": "s"}, "Leave out unit="),
        (rows("D"), {"workdays": "NYES"}, "NYSE"),
    ],
)
def test_a_declaration_that_cannot_hold(table, options, message):
    with pytest.raises(ht.HithertoError, match=message):
        freq_of(table, **options)


def test_declared_months_may_be_stamped_on_any_day():
    found = ht.Plan([ht.Lag("y", "1mo")], time="t", freq="1mo").fit_transform(rows("WOM-3FRI"))
    assert values(found) == [None, *range(29)]


@pytest.mark.parametrize(
    ("freq", "step", "nearest"),
    [
        ("W", ht.Lag("y", "1y"), "52w"),
        ("W", ht.Change("y", "1mo"), "4w"),
        ("MS", ht.Lag("y", "1m"), "1mo"),
        ("ME", ht.Lag("y", "365d"), "1y"),
        ("QE", ht.Lag("y", "1mo"), "1q"),
        ("B", ht.Lag("y", "1d"), "1bd"),
        ("h", ht.Lag("y", "100m"), "2h"),
    ],
)
def test_a_lag_that_never_lands(freq, step, nearest):
    with pytest.raises(ht.PlanError, match=f"nearest whole number of steps is '{nearest}'"):
        ht.Plan([step], time="t").fit(rows(freq))
    assert ht.Plan([ht.Lag("y", nearest)], time="t").fit_transform(rows(freq, 60)).count().all()
    ht.Plan([step], time="t", freq=None).fit(rows(freq))


@pytest.mark.parametrize("step", [ht.Change("y", "1d"), ht.Lag("y", "1d", origin=True)])
def test_a_horizon_between_rows_is_never_advised_to_be_shorter(step):
    with pytest.raises(ht.PlanError, match="next whole number of steps is '2d'"):
        ht.Plan([step], time="t", horizon="30h").fit(rows("D"))
    ht.Plan([step], time="t", horizon="2d").fit(rows("D"))


def test_lags_that_do_land():
    for freq, lag in [("D", ht.Lag("y", "1mo")), ("B", ht.Lag("y", "1w"))]:
        assert ht.Plan([lag], time="t").fit_transform(rows(freq, 40)).count().all()
    near = ht.Plan([ht.Lag("y", "1y", within="3d")], time="t").fit_transform(rows("W", 54))
    assert values(near)[-1] == 1


def test_working_days_among_events():
    """2024-01-15, a Monday, is a day off."""
    table = daily([11, 12, 13, 15, 16, 16], x=[1, 2, 3, 4, 5, 6])
    assert feature(ht.Lag("x", "1bd"), table) == [None, 1, 2, 2, 4, 4]
    assert feature(ht.Lag("x", "1bd"), table, workdays="US") == [None, 1, 2, 2, 2, 2]


@pytest.mark.parametrize(
    ("text", "span"),
    [
        ("2q", Span(months=6)),
        ("3bd", Span(workdays=3)),
        ("1D30min", Span(days=1, nanos=1800 * 10**9)),
        ("2.56s", Span(nanos=2_560_000_000)),
        ("1us5ns", Span(nanos=1005)),
    ],
)
def test_spans(text, span):
    assert parse_span(text) == span == parse_span(str(span))


@pytest.mark.parametrize("text", ["1.5mo", "0.5d", "0.5ns", "1.s"])
def test_fractions_of_what_has_no_fixed_length(text):
    with pytest.raises(ht.PlanError):
        parse_span(text)


def test_a_span_finer_than_the_times_reads_no_wrong_row():
    table = pl.DataFrame({"day": pl.Series([0, 1, 2], dtype=pl.Datetime("us")), "x": [1, 2, 4]})
    assert feature(ht.Lag("x", "500ns"), table, freq=None) == [None] * 3
    assert feature(ht.Rolling("x", "sum", "1500ns"), table) == [1, 3, 6]
    assert feature(ht.Rolling("x", "sum", "1500ns"), table, target="x") == [0, 1, 2]
    assert feature(ht.Rolling("x", "sum", "all"), table, horizon="1ns") == [0, 1, 3]


@pytest.mark.parametrize(
    ("freq", "seasons"),
    [("1h", (24, 168)), ("1d", (7, 365)), ("1bd", (5, 260)), ("1mo", (12,)), ("1y", ())],
)
def test_seasons(freq, seasons):
    assert Grid.declare(freq).seasons == seasons


def test_a_plan_file_holds_the_grid():
    arguments = {"features": ["y"], "time": "t", "freq": None, "unit": "s", "workdays": "US"}
    assert parse_plan_file(format_plan_file(arguments).encode()).arguments == arguments
    assert "freq" not in format_plan_file(ht.Plan(["y"]).get_params())


def live_values(plan, table):
    live, found = ht.Live(plan, history=None), []
    for row in table.to_dicts():
        found += live.features(row).values()
        live.observe(row)
    return found


@pytest.mark.parametrize(
    "times",
    [
        [0.3, -0.1, 0.25],
        pl.Series([0.3, 0.1, 0.25], dtype=pl.Float32),
        [dt.timedelta(seconds=s) for s in (0.3, 0.1, 0.25)],
    ],
)
def test_fractions_and_durations_order_rows(times, flavour):
    table = pl.DataFrame({"t": times, "x": [3, 1, 2]})
    plan = ht.Plan([ht.Rolling("x", "sum", 2)], time="t")
    assert values(plan.fit_transform(flavour(table))) == [5, None, 3]
    assert live_values(plan, table.sort("t")) == [None, 3, 5]


@pytest.mark.parametrize(
    ("times", "unit"),
    [
        ([0.1, 0.2, 0.3], "s"),
        (pl.Series([100.1, 100.2, 100.3], dtype=pl.Float32), "s"),
        ([1_700_000_000.1, 1_700_000_000.2, 1_700_000_000.3], "s"),
        ([100, 200, 300], "ms"),
        ([dt.timedelta(seconds=s) for s in (0.1, 0.2, 0.3)], None),
    ],
)
def test_elapsed_time_is_a_clock(times, unit, tmp_path):
    table = pl.DataFrame({"t": times, "x": [1, 2, 3]})
    plan = ht.Plan([ht.Lag("x", "0.1s")], time="t", unit=unit)
    assert values(plan.fit_transform(table)) == [None, 1, 2]
    assert plan.freq_ == "100ms"
    plan.fit(table[:2]).save(tmp_path / "plan.json", history=True)
    loaded = ht.load(tmp_path / "plan.json")
    assert values(loaded.transform(table[2:])) == [2]
    assert live_values(loaded, table) == [None, 1, 2]


@pytest.mark.parametrize("step", [ht.Calendar("hour"), ht.Holidays("US"), ht.Lag("y", "1mo")])
def test_elapsed_time_has_no_calendar(step):
    with pytest.raises(ht.HithertoError, match="elapsed"):
        ht.Plan([step], time="y", unit="d").fit(rows("D"))


def test_one_fraction_anywhere_in_training_is_enough():
    table = pd.DataFrame({"t": [0.0, 1.0, 2.0, 2.5], "x": [1, 2, 3, 4]})
    plan = ht.Plan([ht.Lag("x", 1)], time="t")
    assert values(plan.fit_transform(table[3:], history=table[:3])) == [3]
    assert values(plan.fit_transform(table[2:3], history=table.assign(t=-table["t"])[3:])) == [4]
    with dask.config.set(scheduler="sync"):
        assert hitherto.dask.fit(plan, dd.from_pandas(table, 2)).freq_ is None
    with pytest.raises(ht.ColumnError, match="as the fitted times were"):
        plan.fit(table[:3]).transform(table[3:])


@pytest.mark.parametrize("times", [[2**63 + 1, 5], [2**63 + 1, None]])
def test_a_time_beyond_64_signed_bits(times):
    table = pl.DataFrame({"day": pl.Series(times, dtype=pl.UInt64), "x": [2, 1]})
    with pytest.raises(ht.ColumnError, match="Subtract the earliest"):
        feature(ht.Lag("x", 1), table)


@pytest.mark.parametrize(
    ("parts", "moment"),
    [
        ({"year": 2024, "quarter": 3}, "2024-07-01"),
        ({"Qtr": "Q2", "fiscal_year": 2024}, "2024-04-01"),
        ({"year": 2020, "week": 53}, "2020-12-28"),
        ({"year": 2025, "week_of_year": 1}, "2024-12-30"),
        ({"year": 2024, "doy": 366, "hour": 5}, "2024-12-31 05:00"),
        ({"day": 3, "month": "Sept", "year": 2024}, "2024-09-03"),
        ({"a": 2024, "b": 2, "c": 3, "d": 4, "e": 5, "f": 6}, "2024-02-03 04:05:06"),
        ({"date": dt.date(2024, 2, 3), "minute": 90}, "2024-02-03 01:30"),
        ({"hour": 7, "day": dt.date(2024, 2, 3), "minute": 9}, "2024-02-03 07:09"),
    ],
)
def test_time_in_parts(parts, moment, flavour):
    table, expected = pl.DataFrame([parts]), pd.Timestamp(moment)
    time = Frame(flavour(table)).read([], list(parts))[0].time
    assert time.local_datetimes()[0] == expected
    plan = ht.Plan([ht.Seasonal("1y")], time=list(parts)).fit(table)
    assert ht.Live(plan).features(parts) == plan.transform(table).to_dicts()[0]


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"year": 2024, "quarter": 5}, "a quarter from 1 to 4"),
        ({"year": 2024, "week": 53}, "an ISO week of its year"),
        ({"year": 2023, "doy": 366}, "a day of its year"),
        ({"year": 2024, "month": "Mai"}, "'Mai' is no month"),
        ({"year": 2024, "day": 3}, "make no date"),
        ({"year": 2024, "week": 3, "day_of_week": 1}, "make no date"),
        ({"year": 2024, "month": 3, "mo": 3}, "both 'month' and 'mo'"),
    ],
)
def test_parts_that_make_no_time(parts, message):
    with pytest.raises(ht.ColumnError, match=message):
        ht.Plan([ht.Calendar("month")], time=list(parts)).fit(pl.DataFrame([parts]))


def test_a_sample_rules_out_events_but_never_a_series():
    rng, n = np.random.default_rng(0), 100_000

    def is_ruled_out(ticks, entities=0):
        table = pl.DataFrame({"t": pl.Series(ticks, dtype=pl.Datetime("us")), "e": entities})
        return is_surely_events(Grid(), Frame(table).read(["e"], ["t"])[0], ("e",))

    assert is_ruled_out(rng.integers(0, 10**14, n))
    assert is_ruled_out(rng.integers(0, 10**4, n))
    gappy = np.cumsum(np.where(np.arange(n) % 2, 1, rng.integers(2, 10**6, n)))
    for entities in (0, np.arange(n) // 2, np.arange(n) // 1000):
        assert not is_ruled_out(gappy, entities)


@pytest.mark.parametrize(
    ("times", "unit", "test_from"),
    [
        (np.arange(40) / 2, None, 15),
        (np.arange(40) / 2, "s", 14.75),
        (np.arange(40) / 2, "m", "900s"),
        (pd.to_timedelta(np.arange(40) / 2, "s"), None, dt.timedelta(seconds=15)),
    ],
)
def test_a_backtest_starts_at_an_elapsed_time(times, unit, test_from):
    table = pd.DataFrame({"t": times, "y": range(40)})
    plan = ht.Plan([ht.Trend()], time="t", target="y", unit=unit)
    ((_, tested),) = ht.Splits(plan, test_from=test_from).split(table)
    assert tested.tolist() == list(range(30, 40))


def test_suggest_counts_in_working_days():
    table = rows("B", 300)
    timeline = timeline_of(Frame(table).read([], ["t"])[0], [])
    pace = Pace.of(timeline, in_rows=False)
    assert (pace.span(2), pace.is_regular, pace.slack) == ("2bd", True, None)


def test_a_lag_of_working_days_within_the_horizon():
    roles = {"time": "t", "target": "y", "horizon": "7d"}
    with pytest.raises(ht.LeakError, match="'5bd' or more"):
        ht.Plan([ht.Lag("y", "2bd")], **roles).fit(rows("B"))
    assert values(ht.Plan([ht.Lag("y", "5bd")], **roles).fit_transform(rows("B")))[5] == 0
