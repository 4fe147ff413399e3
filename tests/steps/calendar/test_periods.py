"""Holidays and events for rows that are longer or shorter than a day; names; fiscal years."""

import datetime as dt

import holidays
import pandas as pd
import polars as pl
import pytest

import hitherto as ht
from tests.helpers import daily


def run(step, times, **options):
    """The features as lists, which a live plan must also give."""
    table = pl.DataFrame({"t": list(times)})
    plan = ht.Plan([step], time="t", **options)
    found, live = plan.fit_transform(table), ht.Live(plan)
    assert [live.features(row) for row in table.to_dicts()] == found.to_dicts()
    return found.to_dict(as_series=False)


@pytest.mark.parametrize(
    ("freq", "period", "end", "stamps"),
    [
        ("W-FRI", "W-FRI", "end", "end"),
        ("W-MON", "W-SUN", "start", "start"),
        ("MS", "M", "start", None),
        ("BME", "M", "end", None),
        ("QS-FEB", "Q-JAN", "start", None),
        ("BQE", "Q", "end", None),
        ("YE-JUN", "Y-JUN", "end", None),
    ],
)
def test_a_row_covers_all_its_days(freq, period, end, stamps):
    times = pd.date_range("2019-11-01", "2021-08-01", freq=freq)
    found = run(ht.Holidays("US", give=["flag", "count", "each"]), times, stamps=stamps)
    calendar = holidays.US(years=range(2018, 2023))
    names = [
        [name for day, name in calendar.items() if own.start_time.date() <= day <= last]
        for own in times.to_period(period)
        for last in [own.end_time.date()]
    ]
    assert found["holiday_count"] == list(map(len, names))
    assert found["holiday"] == list(map(bool, names))
    assert found["holiday_thanksgiving_day"] == ["Thanksgiving Day" in own for own in names]


@pytest.mark.parametrize("step", [ht.Holidays("US"), ht.Events({"sale": "2024-01-03"})])
def test_weekly_rows_must_say_their_stamps(step):
    times = pd.date_range("2024-01-07", periods=2, freq="W")
    with pytest.raises(ht.PlanError, match="stamps='start' or stamps='end'"):
        run(step, times)
    assert list(run(step, times, stamps="end").values()) == [[1, 0]]
    assert list(run(step, times, freq=None).values()) == [[0, 0]]


def test_so_must_rows_of_over_a_week_that_are_no_whole_weeks():
    step, times = (
        ht.Holidays("DE", give="count"),
        pd.date_range("2024-12-10", periods=3, freq="10D"),
    )
    with pytest.raises(ht.PlanError, match="stamps='start' or stamps='end'"):
        run(step, times)
    assert run(step, times, stamps="start") == {"holiday_count": [0, 2, 1]}
    assert run(step, times, stamps="end") == {"holiday_count": [0, 0, 2]}


def test_a_week_from_its_number_suits_either_stamp():
    table = pl.DataFrame({"year": 2024, "week": [47, 48, 49]})
    for stamps in ("start", "end"):
        plan = ht.Plan([ht.Holidays("US")], time=["year", "week"], stamps=stamps)
        assert plan.fit_transform(table)["holiday"].to_list() == [0, 1, 0]


def test_events_over_weeks():
    events = {"sale": ("2024-01-06", "2024-01-09"), "fair": ["2024-01-08", "2024-01-28"]}
    times = pd.date_range("2024-01-01", periods=4, freq="7D")
    assert run(ht.Events(events, ["count", "name", "each"]), times, stamps="start") == {
        "event_count": [2, 2, 0, 1],
        "event_name": ["sale", "sale", None, "fair"],
        "event_sale": [1, 1, 0, 0],
        "event_fair": [0, 1, 0, 1],
    }


def test_holiday_names():
    days = pl.DataFrame({"t": pl.date_range(dt.date(2019, 1, 1), dt.date(2022, 1, 1), eager=True)})
    plan = ht.Plan([ht.Holidays("US", give=["flag", "name", "until"])], time="t").fit(days[:9])
    found = dict(zip(days["t"], plan.transform(days).rows(), strict=True))
    assert found[dt.date(2020, 7, 3)] == (1, "independence day", 0)
    assert found[dt.date(2020, 7, 2)] == (0, None, 1)
    assert found[dt.date(2021, 6, 19)] == (1, "other", 0)


def test_years_that_the_package_covers_only_in_part():
    times = [dt.date(2000, 1, 26), dt.date(2001, 1, 26), dt.date(2001, 1, 29)]
    with pytest.warns(ht.HithertoWarning, match="known from 2001 to 2035") as caught:
        found = run(ht.Holidays("IN", give=["flag", "workday"]), times)
    assert found == {"holiday": [None, 1, 0], "holiday_workday": [None, 0, 1]}
    assert {warning.category for warning in caught} == {ht.HithertoWarning}


WALK = ("2024-03-04 09:30", "2024-03-04 10:30")


def test_an_event_with_a_time_of_day():
    times = [dt.datetime(2024, 3, 4, *at) for at in [(8, 0), (9, 30), (10, 0), (10, 30), (12, 0)]]
    assert run(ht.Events({"walk": WALK}, ["each", "count", "until", "since"]), times) == {
        "event_walk": [0, 1, 1, 0, 0],
        "event_count": [0, 1, 1, 0, 0],
        "event_until": [1.5 / 24, 0, 0, None, None],
        "event_since": [None, 0, 0, 0, 1.5 / 24],
    }
    first, last = ([dt.datetime.fromisoformat(end)] for end in WALK)
    table = pd.DataFrame({"name": ["walk"], "from": first, "to": last})
    assert run(ht.Events(table), [*times, None]) == {"event_walk": [0, 1, 1, 0, 0, None]}


def test_timed_events_beside_whole_days_and_in_other_zones():
    events = {"walk": ("2024-03-04 08:30Z", "2024-03-04 09:30Z"), "fair": "2024-03-04"}
    times = pd.date_range("2024-03-04 09:00", periods=2, freq="h", tz="Europe/Berlin")
    assert run(ht.Events(events), times) == {"event_walk": [0, 1], "event_fair": [1, 1]}


def test_a_day_sees_the_events_within_it(flavour):
    plan = ht.Plan([ht.Events({"night": ("2024-01-02 22:00", "2024-01-04 00:00")})], time="day")
    assert list(plan.fit_transform(flavour(daily([1, 2, 3, 4])))["event_night"]) == [0, 1, 1, 0]


@pytest.mark.parametrize("month", [2, 4, 10])
def test_fiscal_years(month):
    times = pd.date_range("1969-01-01", periods=30, freq="ME")
    periods = times.to_period(f"Q-{times[month - 2]:%b}".upper())
    found = run(ht.Calendar("year", "quarter", year_starts=month), times)
    assert found == {"year": periods.qyear.tolist(), "quarter": periods.quarter.tolist()}
