"""Conditions and computed keys on the plan's own table, and `Columns` in a plan."""

import random
from datetime import date, timedelta

import polars as pl
import pytest

import hitherto as ht
from tests.helpers import daily, feature
from tests.run.scenarios import assert_same

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*(longer pause|is missing):hitherto.HithertoWarning"
)


@pytest.mark.parametrize("horizon", [None, "2d", 2])
@pytest.mark.parametrize("target", [None, "x"])
@pytest.mark.parametrize("seed", range(4))
def test_rows_that_do_not_match_are_not_there(seed, target, horizon):
    rng = random.Random(seed)
    days = sorted(rng.choices(range(1, 40), k=60))
    table = daily(
        days,
        row=range(60),
        shop=rng.choices("ab", k=60),
        x=rng.choices(range(9), k=60),
        ok=rng.choices([True, False, False, None], k=60),
    )
    rows = table.to_dicts()

    def known(row):
        own = [each for each in rows[: row["row"] + 1] if each["shop"] == row["shop"]]
        own = own[:-2] if horizon == 2 else own
        if horizon == "2d" or target:
            edge = row["day"] - timedelta(2 if horizon == "2d" else 1)
            own = [each for each in own if each["day"] <= edge]
        return [each for each in own if each["ok"]]

    def slow(row):
        seen = [each["x"] for each in known(row)]
        return sum(seen[-3:]) if len(seen) > 2 else None, sum(seen), seen[-1] if seen else None

    steps = [ht.Rolling("x", "sum", [3, "all"], where="ok"), ht.Last("x", where="ok")]
    plan = ht.Plan(steps, time="day", by="shop", id="row", target=target, horizon=horizon)
    found = plan.fit_transform(table)
    assert found.columns == ["x_sum_3_where_ok", "x_sum_all_where_ok", "x_last_where_ok"]
    assert found.rows() == list(map(slow, rows))
    assert_same(plan.fit(table[:40]).transform(table[40:]), found[40:])


def test_a_lag_counts_the_earlier_rows_that_match():
    table = daily([1, 2, 3, 4, 5], x=[1, 2, 3, 4, 5], ok=[True, False, True, False, True])
    assert feature(ht.Lag("x", 1, where="ok"), table) == [None, 1, 1, 3, 3]
    assert feature(ht.Lag("x", "1d", where="ok"), table) == [None, 1, None, 3, None]
    assert feature(ht.Since(where="ok"), table) == [None, 1, 2, 1, 2]


def test_a_condition_on_the_target_waits_for_it():
    table = daily([1, 2, 3], x=[1, 2, 4], y=[1, 1, 1])
    step = ht.Rolling("x", "sum", "all", where=ht.Col("y") == 1)
    assert feature(step, table, target="y") == [0, 1, 3]


def test_a_condition_must_be_a_flag():
    with pytest.raises(ht.ColumnError, match="where= takes a condition"):
        feature(ht.Rolling("x", "sum", 2, where="x"), daily([1], x=[1]))


def test_a_step_among_the_keys_gives_the_same_weekday_or_holiday():
    table = daily(range(1, 16), x=range(1, 16))
    same_weekday = ht.Rolling("x", "sum", "all", by=ht.Calendar("weekday"))
    assert feature(same_weekday, table)[-2:] == [7, 1 + 8]
    table = pl.DataFrame(
        {"day": [date(2023, 11, 23), date(2024, 7, 4), date(2024, 11, 28)], "x": [1, 2, 3]}
    )
    assert feature(ht.Last("x", by=ht.Holidays("US", give="name")), table) == [None, None, 1]


def test_a_key_reads_no_other_row():
    with pytest.raises(ht.PlanError, match="row-wise steps"):
        feature(ht.Last("x", by=ht.Lag("x", 1)), daily([1], x=[1]))


def test_columns_are_settled_in_fit(flavour, tmp_path):
    table = daily([1, 2], Unit=[1, 1], s1=[1, 2], s2=[3, 4], note=["a", "b"], Y=[0, 1])
    steps = [ht.Lag(ht.Columns(kind="number"), 1), ht.Columns("s?")]
    plan = ht.Plan(steps, time="day", by="unit", target="y", horizon=1, known=ht.Columns("s*"))
    plan.fit(flavour(table)).save(tmp_path / "plan.json")
    later = flavour(table.with_columns(s3=0))
    found = ht.load(tmp_path / "plan.json").transform(later, history=None)
    assert list(found.columns) == ["s1_lag_1", "s2_lag_1", "s1", "s2"]


def test_columns_of_a_source():
    log = daily([1], shop=[1], a=[1], b=[2], c=["x"])
    step = ht.Last(ht.Columns("log.*", "number"))
    plan = ht.Plan([step], time="day", by="shop", sources={"log": ht.Source("day")})
    found = plan.fit_transform(daily([2], shop=[1]), sources={"log": log})
    assert found.to_dicts() == [{"log.a_last": 1, "log.b_last": 2}]


def test_a_lag_does_not_reveal_which_rows_within_the_horizon_match():
    step = ht.Lag("y", 2, where=ht.Col("y") > 0)
    for unknown in (5, -5):
        table = daily([1, 2, 3, 4, 5], y=[1, 2, 3, unknown, 0])
        assert feature(step, table, target="y", horizon=2)[-1] == 2
    plan = ht.Plan([step], time="day", target="y", horizon=2).fit(table[:4])
    assert plan.transform(table[4:]).item() == 2
