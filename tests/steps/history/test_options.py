from datetime import datetime, timedelta

import polars as pl
import pytest

import hitherto as ht
from tests.helpers import daily, feature


def test_columns_come_in_the_order_written():
    steps = [
        ht.Rolling("x", ["max", "q90"], [2, "7d"]),
        ht.Rolling("x", "sum", "all", by="shop"),
        ht.Lag("x", ["7d", 1], name="before"),
        ht.Ewm("x", 3, name="smooth"),
    ]
    found = ht.Plan(steps, time="day").fit_transform(daily([1], x=[1], shop=[1]))
    assert found.columns == [
        *("x_max_2", "x_max_7d", "x_q90_2", "x_q90_7d", "x_sum_all_by_shop"),
        *("before_lag_7d", "before_lag_1", "smooth"),
    ]


def test_within_takes_the_nearest_row_but_never_the_row_itself():
    times = [datetime(2024, 1, 1) + timedelta(seconds=s) for s in (0, 58, 63, 121, 200)]
    table = pl.DataFrame({"day": times, "x": [1, 2, 3, 4, 5]})
    assert feature(ht.Lag("x", "1m", within="5s"), table) == [None, 1, 1, 3, None]
    assert feature(ht.Lag("x", "1s", within="10s"), table) == [None, None, 2, None, None]


def test_several_rows_at_a_lagged_time_are_an_error_unless_the_last_is_asked_for():
    table = daily([1, 1, 2], x=[1, 2, 3])
    with pytest.raises(ht.ColumnError, match=r"Several rows have the time 2024-01-01.*by=.*'last'"):
        feature(ht.Lag("x", "1d"), table)
    assert feature(ht.Lag("x", "1d", ties="last"), table) == [None, None, 2]


def test_change_ends_at_the_newest_known_value():
    table = daily([1, 2, 3, 5, 6], x=[1, 2, 4, 8, 16])
    assert feature(ht.Change("x", "1d"), table) == [None, 1, 2, None, 8]
    assert feature(ht.Change("x", "1d"), table, horizon="1d") == [None, None, 1, None, None]
    assert feature(ht.Change("x", "1d"), table, target="x") == [None, None, 1, 2, None]


def test_statistics_of_categories(flavour):
    table = flavour(pl.DataFrame({"c": ["b", "a", None, "a", "c"]}))
    assert feature(ht.Rolling("c", "mode", 3), table) == [None, None, "a", "a", "a"]
    assert feature(ht.Rolling("c", "distinct", "all"), table) == [1, 2, 2, 2, 3]
    assert feature(ht.Rolling("c", "last", 2), table) == [None, "a", "a", "a", "c"]


def test_a_step_with_its_own_entity_reads_strictly_earlier_times():
    table = daily([1, 1, 2, 2], card=[1, 2, 1, 2], shop=["a", "a", "a", "b"], x=[1, 10, 100, 1000])
    assert feature(ht.Rolling("x", "sum", "all", by="shop"), table, by="card") == [0, 0, 11, 0]
    assert feature(ht.Rolling("x", "sum", "1d", by=[]), table, by="card") == [0, 0, 11, 11]
    assert feature(ht.Since(by="shop"), table, by="card") == [None, None, 1, None]


def test_an_unbounded_step_carries_a_state_in_place_of_rows():
    table = daily(range(1, 301), x=range(300))
    steps = [ht.Rolling("x", ["mean", "first"], "all"), ht.Ewm("x", 5), ht.Since("x")]
    assert ht.Plan(steps, time="day").fit(table)._fitted.memory.carried.rows.n == 2


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ht.Rolling("x", "meen", 3), "no statistic 'meen'. Did you mean 'mean'"),
        (lambda: ht.Rolling("x", "mean", "7 days"), "Cannot read '7 days' as the window.*'7d'"),
        (lambda: ht.Rolling("x", "mean", 0), "longer than zero"),
        (lambda: ht.Rolling("x", "mean", 2.5), "Cannot read 2.5"),
        (lambda: ht.Rolling("x", "mean", "500y"), "over 100 years"),
        (lambda: ht.Rolling("x", "mean", 2, min_values=3), "never holds 3 values"),
        (lambda: ht.Rolling("x", [], 2), "at least one statistic"),
        (lambda: ht.Rolling("x", "mean", 2, window=3), "unexpected keyword argument 'window'"),
        (lambda: ht.Lag("x", -1), "read the future"),
        (lambda: ht.Lag("x", 1, within="5s"), "applies to clock lags"),
        (lambda: ht.Lag(3, 1), "Expected a column name or a step, not 3"),
        (lambda: ht.Ewm("x", 3, by="shop"), "must be a clock time"),
    ],
)
def test_bad_arguments(build, message):
    with pytest.raises(ht.PlanError, match=message):
        build()
