from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import hitherto as ht
from hitherto.io.plan_text import parse_step


def day(number):
    return date(2024, 1, 1) + timedelta(int(number))


@pytest.mark.parametrize("n", [40, 3000])
@pytest.mark.parametrize("seed", range(3))
def test_overlapping_events_match_a_slow_reference(seed, n):
    rng = np.random.default_rng(seed)
    runs = {name: rng.integers(0, (80, 6), (4, 2)).cumsum(axis=1).tolist() for name in "abc"}
    days = {name: {d for a, b in own for d in range(a, b + 1)} for name, own in runs.items()}
    every = set().union(*days.values())
    rows = rng.integers(-10, 100, n).tolist()
    expected = [
        (
            *(row in own for own in days.values()),
            row in every,
            min((d - row for d in every if d >= row), default=None),
            min((row - d for d in every if d <= row), default=None),
            day(row).weekday() < 5 and row not in every,
        )
        for row in rows
    ]
    events = {name: [(day(a), day(b)) for a, b in own] for name, own in runs.items()}
    step = ht.Events(events, give=["each", "flag", "until", "since", "workday"])
    table = pl.DataFrame({"at": [*map(day, rows), None]})
    assert ht.Plan([step], time="at").fit_transform(table).rows() == [*expected, (None,) * 7]


def test_a_pair_is_a_run_and_a_list_is_separate_days(features):
    events = {"run": (day(0), day(2)), "two": [day(0), day(2)], "one": "2024-01-02", "none": []}
    assert features(ht.Events(events), [day(0), day(1), day(2)]) == {
        "event_run": [1, 1, 1],
        "event_two": [1, 0, 1],
        "event_one": [0, 1, 0],
        "event_none": [0, 0, 0],
    }


def test_counts_go_on_for_years(features):
    step = ht.Events({"launch": day(0)}, give="since")
    assert features(step, [day(4000)], fit=[day(1)]) == {"event_since": [4000]}


def test_a_table_says_the_same_as_a_dict(flavour):
    table = pl.DataFrame(
        {"from": [day(0), day(9), day(4)], "what": ["a", "b", "a"], "to": [day(1), None, day(4)]}
    )
    step = ht.Events(flavour(table))
    assert repr(step) == (
        "Events({'a': [('2024-01-01', '2024-01-02'), '2024-01-05'], 'b': ['2024-01-10']})"
    )
    assert parse_step(repr(step)) == step == ht.Events(events=flavour(table))


def test_names_stay_distinct(features):
    found = features(
        ht.Events(dict.fromkeys(["a b", "a_b", "until"], day(0)), ["each", "until"]), [day(0)]
    )
    assert list(found) == ["event_a_b_2", "event_a_b", "event_until_2", "event_until"]


def test_the_local_date_counts(features):
    at = pl.Series([datetime(2023, 12, 31, 16)]).dt.replace_time_zone("UTC")
    step = ht.Events({"sale": day(0)}, name="on_sale")
    assert features(step, at.dt.convert_time_zone("Asia/Tokyo")) == {"on_sale": [1]}


def test_national_holidays_from_the_favorita_file(data):
    def read(name):
        table = pl.read_csv(data / "favorita" / name)
        return table.with_columns(pl.col("date").str.to_date("%m/%d/%Y"))

    days_off = read("holidays_events.csv").filter(
        pl.col("type").is_in(["Holiday", "Transfer", "Additional", "Bridge"]),
        locale="National",
        transferred=False,
    )
    plan = ht.Plan([ht.Events(days_off.select("description", "date"), give="flag")], time="date")
    assert plan.fit_transform(read("transactions.csv"))["event"].sum() == 3703


@pytest.mark.parametrize(
    ("events", "message"),
    [
        ({}, "Give the events as in"),
        ({1: day(0)}, "name is a string"),
        ({"sale": ["03/01/2024"]}, "Cannot read '03/01/2024'"),
        ({"sale": [(day(0), day(1), day(2))]}, "Cannot read"),
        ({"sale": (day(3), day(1))}, "would end on 2024-01-02"),
        (pl.DataFrame({"a": ["x"], "b": ["y"], "on": [day(0)]}), "Select those columns"),
        (pl.DataFrame({"a": ["x", "y"], "on": [day(0), None]}), "Row 1"),
    ],
)
def test_bad_events(events, message):
    with pytest.raises(ht.PlanError, match=message):
        ht.Events(events)
