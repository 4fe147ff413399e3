"""Which input rows are rows of the history, and what rows that lack values get."""

import itertools
import json

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hitherto as ht
from tests.helpers import daily, feature, values

TOTAL = ht.Rolling("x", "sum", "all")
ORDERS = daily([1, 2, 3, 3, 9], order=["a", "b", "c", "d", "e"], x=[3, 7, 5, 5, 1])


@pytest.mark.parametrize("options", [{}, {"id": "order"}], ids=str)
def test_tied_events_are_told_apart_by_a_column_that_no_step_reads(options, flavour, tmp_path):
    plan = ht.Plan([TOTAL], time="day", freq=None, **options).fit(flavour(ORDERS[:3]))
    plan.save(tmp_path / "plan.json", history=True)
    for each in (plan, ht.load(tmp_path / "plan.json")):
        assert values(each.transform(flavour(ORDERS[3:]))) == [20, 21]
        assert values(each.transform(flavour(ORDERS[2:]))) == [15, 20, 21]
        assert values(each.transform(flavour(ORDERS[3:]), history=flavour(ORDERS))) == [20, 21]


def test_history_given_to_fit_keeps_what_tells_its_events_apart():
    plan = ht.Plan([TOTAL], time="day", freq=None).fit(ORDERS[:2], history=ORDERS[:3])
    assert values(plan.transform(ORDERS[3:])) == [20, 21]
    assert values(plan.transform(ORDERS[2:])) == [15, 20, 21]


def test_a_column_that_no_step_reads_is_saved_only_as_hashes(tmp_path):
    table = ORDERS.with_columns(email=pl.lit("ann@example.com"), tags=pl.concat_list("x"))
    plan = ht.Plan([TOTAL], time="day").fit(table[:4])
    plan.save(path := tmp_path / "plan.json", history=True)
    assert "example.com" not in path.read_text()
    assert "email" in json.loads(path.read_text())["history"]["carried"]["unread"]["columns"]
    assert values(ht.load(path).transform(table[3:])) == [20, 21]


def test_equal_events_pair_off_one_to_one():
    events = daily([1, 1, 2, 2, 2, 3], x=[1] * 6)
    plan = ht.Plan([TOTAL], time="day").fit(events[:3])
    assert values(plan.transform(events[2:])) == [3, 4, 5, 6]
    assert values(plan.transform(events[5:], history=events)) == [6]


CELL = st.sampled_from([None, 1, 2])
ROWS = st.lists(st.tuples(st.integers(1, 2), CELL, CELL), min_size=1, max_size=5)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(ROWS, ROWS)
def test_events_are_paired_only_if_alike_and_none_that_could_be_is_left(old, new):
    from hitherto.columns.table import Table
    from hitherto.engine.identity import Identity
    from hitherto.io.frames import Frame

    def table(rows) -> Table:
        frame = pl.DataFrame(rows, dict.fromkeys("tab", pl.Int64), orient="row")
        return Frame(frame).read("ab", "t")[0]

    def alike(i, j):
        return all(None in (a, b) or a == b for a, b in zip(old[i], new[j], strict=True))

    olds, news = (x.tolist() for x in Identity((), (), False).pairs(table(old), table(new)))
    assert len(set(olds)) == len(olds) == len(set(news))
    assert all(map(alike, olds, news))
    free = itertools.product(set(range(len(old))) - set(olds), set(range(len(new))) - set(news))
    assert not any(alike(i, j) for i, j in free)


def test_a_row_with_an_id_brings_its_values_and_keeps_the_others():
    history = daily([1, 2], order=[1, 2], x=[1, 10], z=[2, 20])
    plan = ht.Plan([ht.Rolling(["x", "z"], "sum", "all")], time="day", id="order").fit(history)
    again = daily([3, 4], order=[1, 3], x=[100, 0], z=[None, 0])
    assert plan.transform(again, history=history).rows() == [(110, 22), (110, 22)]


@pytest.mark.parametrize(
    ("ids", "message"), [([7, 7], "several rows with order 7"), ([7, None], "no 'order' in row 1")]
)
def test_ids_are_present_and_distinct(ids, message):
    with pytest.raises(ht.ColumnError, match=message):
        feature(TOTAL, daily([1, 2], order=ids, x=[1, 2]), id="order")


def test_an_unused_column_in_the_history_changes_nothing():
    days = daily(range(1, 9), x=[1] * 8)
    plan = ht.Plan([ht.Since()], time="day")
    history = days[:4].with_columns(extra=1)
    assert values(plan.fit_transform(days[4:], history=history)) == [1] * 4
    assert values(plan.transform(days[4:], history=history)) == [1] * 4


def test_a_misspelt_column_is_not_taken_for_one_that_is_late():
    days = daily(range(1, 9), x=[1] * 8)
    plan, misspelt = ht.Plan([TOTAL], time="day").fit(days), days[4:].rename({"x": "xx"})
    with pytest.raises(ht.ColumnError, match="Did you mean 'xx'"):
        plan.transform(misspelt, history=days[:4])
    with pytest.raises(ht.ColumnError, match="Did you mean 'xx'"):
        plan.fit(misspelt, history=days[:4])


def test_the_last_row_sent_again_with_its_label_is_one_row():
    plan = ht.Plan([ht.Lag("y", 2)], time="day", target="y", horizon=2)
    plan.fit(daily(range(1, 31), y=[*range(29), None]))
    assert values(plan.transform(daily([30, 31], y=[29, None]))) == [27, 28]


def test_another_entitys_repeated_time_changes_nothing():
    a = daily(range(1, 11), shop=["a"] * 10, x=[1] * 10)
    plan = ht.Plan([ht.Rolling("x", "count", "3d"), ht.Lag("x", 1)], time="day", by="shop").fit(a)
    history = pl.concat([a, daily([1, 1], shop=["z", "z"], x=[1, 2])])
    corrected = a[6:].with_columns(x=pl.Series([6, 7, 8, 9]))
    assert plan.transform(corrected, history=history).rows() == [(3, 1), (3, 6), (3, 7), (3, 8)]


def test_with_no_time_input_inside_its_history_needs_an_id():
    table = pl.DataFrame({"row": range(6), "y": [1, 2, 4, 8, 16, 32]})
    plan = ht.Plan([ht.Lag("y", 1)], target="y").fit(table)
    with pytest.raises(ht.HistoryError, match="id="):
        plan.transform(table[2:4], history=table)
    assert values(plan.transform(table[2:4], history=table[:2])) == [2, 4]
    assert values(plan.set_params(id="row").fit(table).transform(table[2:4], history=table)) == [
        2,
        4,
    ]


def test_unlabelled_rows_beyond_the_horizon_get_a_warning():
    plan = ht.Plan([ht.Rolling("y", "sum", "7d")], time="day", target="y", horizon="2d")
    plan.fit(daily(range(1, 21), y=[1.0] * 20))
    assert values(plan.transform(daily([21, 22], y=[None] * 2))) == [7, 7]
    with pytest.raises(ht.ColumnError, match="longer horizon"):
        plan.transform(daily([21, 22, 23]))
    with pytest.warns(ht.HithertoWarning, match="missing from 2024-01-21 on.*to 2024-01-23"):
        plan.transform(daily([21, 22, 23], y=[float("nan")] * 3))


@pytest.mark.filterwarnings("ignore::hitherto.HithertoWarning")
def test_a_row_beyond_a_row_horizon_does_not_change_those_within_it():
    days = daily(range(1, 11), y=range(10))
    plan = ht.Plan([ht.Lag("y", 2)], time="day", target="y", horizon=2).fit(days)
    later = daily([11, 12, 13], y=[None] * 3)
    assert values(plan.transform(later, history=days)) == [8, 9, None]
    assert values(plan.transform(later[:2].drop("y"), history=days)) == [8, 9]


@pytest.mark.parametrize("days", [[1, 2, 3, 4, 5], [1, 2, 2, 3, 5]], ids=["series", "events"])
def test_that_a_row_exists_obeys_the_horizon(days):
    table, options = daily(days, shop=[1] * 5), {"by": "shop", "horizon": "2d"}
    count = ht.Rolling("shop", "count", "all")
    assert feature(count, table, **options) == [sum(s <= t - 2 for s in days) for t in days]
    assert feature(ht.Since(), table, **options)[-1] == 2
    assert feature(count, table, known=["day"], **options) == [1, 2, 3, 4, 5]
    assert feature(ht.Since(), table, known=["day"], **options)[-1] == 5 - days[-2]


def test_among_events_a_known_column_does_not_reveal_them():
    table = daily([1, 2, 2, 3, 5], age=[30] * 5)
    options = {"horizon": "2d", "known": ["age"]}
    assert feature(ht.Rolling("age", "count", "all"), table, **options) == [0, 0, 0, 1, 4]
    assert feature(ht.Lag("age", 1), table, **options) == [None, None, None, 30, 30]
    with pytest.raises(ht.LeakError, match="'day' is listed in known="):
        feature(ht.Lag("age", "1d"), table, **options)


@pytest.mark.parametrize(
    "step",
    ["rul", ht.Lag("rul", 50), ht.Ewm(ht.Col("rul") + 1, 2), ht.Since(where=ht.Col("rul") > 1)],
    ids=str,
)
def test_a_column_that_is_never_at_hand_cannot_be_read(step):
    with pytest.raises(ht.LeakError, match="'rul' is never at hand"):
        feature(step, daily([1, 2], rul=[2, 1]), target="rul", delay={"rul": "never"})


def test_own_keys_under_a_horizon_of_rows_get_a_remedy_that_works():
    step, table = ht.Rolling("y", "mean", "all", by=[]), daily([1, 2, 3], y=[1, 2, 3])
    with pytest.raises(ht.PlanError, match="Give the horizon and any delay in clock time"):
        feature(step, table, target="y", horizon=2)
    assert feature(step, table, target="y", horizon="2d") == [None, None, 1]


def test_with_no_time_input_that_runs_on_from_inside_its_history_is_refused():
    table = pl.DataFrame({"y": [1, 2, 4, 8, 16, 32]})
    plan = ht.Plan([ht.Lag("y", 1)], target="y").fit(table)
    with pytest.raises(ht.HistoryError, match="id="):
        plan.transform(table[2:], history=table[:5])


def test_a_row_that_fit_has_summed_up_cannot_move():
    events = daily([1, 2, 4, 7, 11], x=[1, 2, 4, 8, 16], order=range(5))
    plan = ht.Plan([ht.Rolling("x", "sum", ["all", "30d"])], time="day", id="order").fit(events)
    moved = daily([12], x=[2], order=[1])
    with pytest.raises(ht.HistoryError, match=r"moves the row at 2024-01-02.*history="):
        plan.transform(moved)
    assert plan.transform(moved, history=events).row(0) == (31, 31)


def test_an_unread_float_of_another_width_is_the_same_value():
    events = ORDERS.with_columns(weight=0.1)
    plan = ht.Plan([TOTAL], time="day").fit(events)
    assert values(plan.transform(events[3:].cast({"weight": pl.Float32}), history=events)) == [
        20,
        21,
    ]


def test_a_late_column_that_is_misspelt_or_empty_does_not_pass_in_silence():
    plan = ht.Plan([ht.Rolling("x", "sum", "7d")], time="day", horizon="2d")
    plan.fit(daily(range(1, 21), x=[1.0] * 20))
    with pytest.raises(ht.ColumnError, match="Did you mean 'xx'"):
        plan.transform(daily([21, 22, 23], xx=[1] * 3))
    with pytest.warns(ht.HithertoWarning, match="'x' is missing from 2024-01-21 on"):
        plan.transform(daily([21, 22, 23], x=[None] * 3))
