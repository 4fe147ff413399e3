from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

import hitherto as ht


def days(n, shops=1):
    dates = [date(2024, 1, 1) + timedelta(day) for day in range(n)]
    return pl.DataFrame(
        {"day": dates * shops, "shop": np.arange(shops).repeat(n), "y": np.arange(n * shops) % 7}
    )


def lists(splits, frame):
    return [(train.tolist(), test.tolist()) for train, test in splits.split(frame)]


def timed(**roles):
    return ht.Plan([ht.Calendar("weekday")], time="day", target="y", **roles)


def test_the_last_fifth_is_tested_in_any_row_order(flavour):
    assert lists(ht.Splits(timed()), flavour(days(10)[::-1])) == [([*range(2, 10)], [0, 1])]


def test_rows_of_one_time_stay_together():
    ((train, test),) = lists(ht.Splits(timed(by="shop")), days(4, shops=3))
    assert (len(train), test) == (9, [3, 7, 11])


@pytest.mark.parametrize(
    ("roles", "last"),
    [({}, 15), ({"horizon": "3d"}, 13), ({"horizon": "3d", "delay": {"y": "2d"}}, 11)],
)
def test_only_labels_known_at_the_first_prediction_are_trained_on(roles, last):
    assert lists(ht.Splits(timed(**roles)), days(20)) == [([*range(last + 1)], [16, 17, 18, 19])]


def test_a_rolling_origin_moves_on():
    found = lists(ht.Splits(timed(horizon="2d"), "2024-01-07", splits=2), days(10))
    assert found == [([0, 1, 2, 3, 4], [6, 7]), ([0, 1, 2, 3, 4, 5, 6], [8, 9])]


def test_the_test_grows_to_give_each_split_a_time():
    assert [test for _, test in lists(ht.Splits(timed(), splits=3), days(6))] == [[3], [4], [5]]


def test_with_no_time_each_entity_gives_its_last_fifth():
    frame = pl.DataFrame({"id": [0] * 10 + [1] * 5, "y": range(15)})
    plan = ht.Plan([ht.Lag("y", 2)], by="id", target="y", horizon=2)
    assert lists(ht.Splits(plan), frame) == [([*range(7), 10, 11, 12], [8, 9, 14])]


def test_only_a_plan_with_no_order_is_split_at_random():
    folds = lists(ht.Splits(ht.Plan(["shop"], target="y"), splits=4), days(100))
    assert sorted(row for _, test in folds for row in test) == [*range(100)]
    assert all(sorted(train + test) == [*range(100)] for train, test in folds)
    assert all(min(test) < 50 < max(test) for _, test in folds)


def test_a_random_split_balances_classes_and_follows_no_pattern_of_the_rows():
    frame = pl.DataFrame({"x": range(100), "rare": np.arange(100) < 10, "y": range(100)})
    ((_, test),) = ht.Splits(ht.Plan(["x"], target="rare")).split(frame)
    assert (len(test), frame["rare"][test].sum()) == (20, 2)
    ((_, test),) = ht.Splits(ht.Plan(["x"], target="y")).split(frame)
    assert set(test % 5) == {0, 1, 2, 3, 4}


def test_groups_are_held_out_whole():
    frame = days(3, shops=6)
    for train, test in ht.Splits(timed(), groups="shop", splits=3).split(frame):
        assert (len(test), set(frame["shop"][train]) & set(frame["shop"][test])) == (6, set())
    named = ht.Splits(timed(), groups="shop", test_groups=[5, "0"])
    assert lists(named, frame)[0][1] == [0, 1, 2, 15, 16, 17]


@pytest.mark.parametrize(
    "start",
    [
        "2024-03-31 03:00",
        datetime(2024, 3, 31, 3),
        np.datetime64("2024-03-31T03"),
        datetime(2024, 3, 31, 1, tzinfo=UTC),
    ],
)
def test_a_start_with_no_zone_is_on_the_wall_clock(start):
    hours = pl.datetime_range(
        datetime(2024, 3, 31), datetime(2024, 3, 31, 4), "1h", time_zone="Europe/Berlin", eager=True
    )
    assert lists(ht.Splits(timed(), start), pl.DataFrame({"day": hours})) == [([0, 1], [2, 3])]


def test_neighbours_in_a_thinned_table_are_left_out():
    frame = pl.DataFrame({"t": range(44), "x": np.arange(44.0), "y": range(44)})
    plan = ht.Plan([ht.Rolling("x", "mean", over=8)], time="t", target="y")
    thinned = plan.fit(frame).table(frame, max_overlap=0.75)
    train, test = next(ht.Splits(plan, max_overlap=0.75).split(thinned))
    assert thinned["t"][int(test[0])] - thinned["t"][int(train[-1])] == 8


def test_scikit_learn_takes_it_as_cv(flavour):
    frame = flavour(days(140))
    plan = ht.Plan([ht.Fill(ht.Lag("y", "7d"))], time="day", target="y")
    cv, pipeline = ht.Splits(plan, splits=2), make_pipeline(plan, Ridge())
    scores = cross_val_score(pipeline, frame, np.array(frame["y"]), cv=cv)
    assert scores == pytest.approx([1, 1], abs=0.001)
    search = GridSearchCV(pipeline, {"ridge__alpha": [1000, 1]}, cv=cv)
    assert search.fit(frame, np.array(frame["y"])).best_params_ == {"ridge__alpha": 1}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"test_from": "2023-01-01"}, "no rows to train on.*from 2024-01-01 to 2024-01-10"),
        ({"test_from": date(2025, 1, 1)}, "too few rows to test"),
        ({"test_from": "1/7/2024"}, "takes a time, such as"),
        ({"test_from": 5}, "takes a time, such as"),
        ({"splits": 0}, "splits= counts from 1"),
        ({"splits": 10}, "Too few rows to split"),
        ({"groups": "shop"}, "Too few rows to split.*1 group"),
        ({"groups": "shpo"}, "Did you mean 'shop'"),
        ({"groups": "shop", "test_groups": [9]}, "names 9, which 'shop' never holds"),
        ({"test_groups": [0]}, "needs one column in groups="),
        ({"groups": "day", "test_groups": "2020-01-01"}, "Choose from .2024-01-01., .2024-01-02"),
        ({"groups": "shop", "test_groups": []}, "is empty"),
        ({"groups": "shop", "test_from": "2024-01-05"}, "not by both"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(ht.HithertoError, match=message):
        ht.Splits(timed(), **arguments).split(days(10))


def test_a_late_label_is_never_split_at_random():
    plan = ht.Plan(["shop"], target="y", delay={"y": 3})
    assert lists(ht.Splits(plan), days(10)) == [([*range(6)], [8, 9])]
    with pytest.raises(ht.PlanError, match="clock time"):
        ht.Splits(plan.set_params(delay={"y": "3d"})).split(days(10))


@pytest.mark.parametrize(
    ("column", "named"),
    [("day", date(2024, 1, 2)), ("day", ["2024-01-02"]), ("flag", True), ("flag", ["true"])],
)
def test_groups_may_be_dates_or_flags(column, named, flavour):
    frame = flavour(days(4).with_columns(flag=pl.col("y") == 1))
    assert lists(ht.Splits(timed(), groups=column, test_groups=named), frame) == [([0, 2, 3], [1])]


def test_a_start_past_the_last_nanosecond_is_too_late():
    frame = days(10).with_columns(pl.col("day").cast(pl.Datetime("ns")))
    with pytest.raises(ht.ColumnError, match="too few rows to test"):
        ht.Splits(timed(), "9999-01-01").split(frame)
