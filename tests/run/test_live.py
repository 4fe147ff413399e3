import datetime as dt
import pickle
import re
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest

import hitherto as ht
from hitherto.testing.case import as_polars
from tests.run.scenarios import SCENARIOS, assert_same, payments, plan_of

pytestmark = pytest.mark.filterwarnings("ignore:.*a longer pause than any in training")

DAY = dt.date(2024, 1, 1)


def day(n):
    return DAY + dt.timedelta(n)


def daily(features, n=3, **roles):
    table = pl.DataFrame({"day": [day(i) for i in range(n)], "x": np.arange(n) * 1.0})
    return ht.Plan(features, time="day", **roles).fit(table)


def without(row, name):
    return {key: value for key, value in row.items() if key != name}


@pytest.mark.parametrize("name", SCENARIOS)
def test_rows_agree_with_a_batch_through_trims_and_reloads(name, tmp_path):
    table = payments()
    plan, rest = plan_of(name).fit(table[:100]), table[100:]
    live, found = ht.Live(plan), []
    for place, row in enumerate(rest.to_dicts()):
        found.append(live.features(without(row, plan.target)))
        live.observe(row)
        if place == 300:
            live.save(tmp_path / "live.json")
            live = ht.load(tmp_path / "live.json")
        if place == 400:
            live = pickle.loads(pickle.dumps(live))
    assert_same(found, plan.transform(rest))


@pytest.mark.parametrize("name", ["target with ties", "own entities", "nested", "clock horizon"])
def test_late_rows_and_late_values_are_placed_rightly(name):
    table = payments(700).unique("time", keep="first", maintain_order=True)
    plan, rows = plan_of(name).fit(table), table.to_dicts()
    live, rng = ht.Live(plan, history=table[:100]), np.random.default_rng(0)
    found = []
    for start in range(100, len(rows), 20):
        batch = rows[start : start + 20]
        for place in rng.permutation(len(batch)):
            live.observe(batch[place] | {"x": None, "y": None})
        for place in rng.permutation(len(batch)):
            live.update(batch[place])
        found += map(live.features, rows[start + 20 : start + 21])
    assert_same(found, plan.transform(table, history=None)[120::20])


def test_a_late_row_gets_the_features_of_its_own_time():
    live = ht.Live(daily([ht.Rolling("x", "sum", "3d"), ht.Lag("x", 1)]), history=None)
    for n in (0, 1, 3, 4):
        live.observe({"day": day(n), "x": 10**n})
    assert live.features({"day": day(2), "x": 100}) == {"x_sum_3d": 111, "x_lag_1": 10}


@pytest.mark.parametrize("step", [ht.Rolling("x", "sum", "3d"), ht.Ewm("x", 2)], ids=repr)
def test_rows_older_than_what_is_kept_are_refused(step):
    live = ht.Live(daily([step]))
    for n in range(3, 400):
        live.observe({"day": day(n), "x": 1})
    before = live.features({"day": day(400), "x": 1})
    for call in (live.features, live.observe, live.update):
        with pytest.raises(ht.HistoryError, match="at 2024-01-11 would need history older"):
            call({"day": day(10), "x": 5})
    assert live.features({"day": day(400), "x": 1}) == before


def test_a_late_row_that_one_step_still_reads_is_kept():
    table = pl.DataFrame({"day": [day(0), day(30)], "shop": "a", "x": [1, 2]})
    steps = [ht.Rolling("x", "sum", "7d"), ht.Rolling("x", "sum", "1d", by="shop")]
    live = ht.Live(ht.Plan(steps, time="day").fit(table))
    live.observe({"day": day(27), "shop": "a", "x": 40})
    assert list(live.features({"day": day(31), "shop": "a", "x": 0}).values()) == [42, 2]


def test_memory_is_bounded_by_what_the_plan_reads():
    table = pl.DataFrame({"t": [0], "x": [0.0], "user": ["first"]})
    steps = [ht.Rolling("x", "mean", [5, "all"]), ht.Rolling("user", "distinct", 5)]
    live, sizes = ht.Live(ht.Plan(steps, time="t").fit(table)), []
    for t in range(1, 3000):
        live.observe({"t": t, "x": t, "user": f"user {t}"})
        if t % 100 == 0:
            sizes.append(len(pickle.dumps(live)))
    assert max(sizes[15:]) < 1.2 * max(sizes[:10])
    assert live.features({"t": 3000, "x": 3000, "user": "z"})["x_mean_all"] == pytest.approx(1500)


def test_missing_values_do_not_poison_an_expanding_mean():
    live = ht.Live(ht.Plan([ht.Rolling("x", "mean", "all")]).fit(pl.DataFrame({"x": [1.0]})))
    found = []
    for x in (2, float("nan"), 4):
        found.append(live.features({"x": x})["x_mean_all"])
        live.observe({"x": x})
    assert found == [2, 2, 3]


def test_labels_of_fitted_rows_can_be_filled_in():
    table = pl.DataFrame({"day": [day(n) for n in range(9)], "x": [1.0] * 7 + [None] * 2})
    plan = ht.Plan([ht.Rolling("x", "sum", "all")], time="day", target="x", delay={"x": "2d"})
    live = ht.Live(plan.fit(table))
    live.update({"day": day(7), "x": 10})
    assert live.features({"day": day(9)}) == {"x_sum_all": 17}


def test_update_tells_tied_rows_apart_or_refuses():
    table = pl.DataFrame({"t": [0], "x": [0.0], "y": [0.0]})
    plan = ht.Plan([ht.Lag(ht.Col("x") * "y", [1, 2])], time="t", target="y").fit(table)
    live = ht.Live(plan)
    live.observe({"t": 1, "x": 2})
    live.observe({"t": 1, "x": 3})
    with pytest.raises(ht.HistoryError, match="Several rows at 1"):
        live.update({"t": 1, "y": 10})
    with pytest.raises(ht.HistoryError, match="no row at 5 to update"):
        live.update({"t": 5, "y": 10})
    live.update({"t": 1, "x": 3, "y": 10})
    assert list(live.features({"t": 2}).values()) == [30, None]


def test_a_row_must_hold_what_a_step_reads_from_it():
    plan = daily([ht.Rolling("x", "sum", "2d")])
    history = pl.DataFrame({"day": [day(1), day(3)], "x": [5, 7]})
    for live in (ht.Live(plan), ht.Live(plan, history)):
        with pytest.raises(ht.ColumnError, match="has no 'x', only 'day'"):
            live.features({"day": day(3)})


@pytest.mark.parametrize("step", [ht.Rolling("x", "sum", "3d"), ht.Ewm("x", 2)], ids=repr)
@pytest.mark.parametrize("call", ["features", "observe", "update"])
def test_the_error_names_the_first_time_that_works(step, call):
    live = ht.Live(daily([step]))
    for n in range(3, 400):
        live.observe({"day": day(n), "x": 1})
    call = getattr(live, call)
    with pytest.raises(ht.HistoryError) as refusal:
        call({"day": day(10), "x": 5})
    first = dt.date.fromisoformat(re.search(r"from (\S+) on", str(refusal.value))[1])
    with pytest.raises(ht.HistoryError):
        call({"day": first - dt.timedelta(1), "x": 5})
    call({"day": first, "x": 5})


def test_lists_and_frames_give_what_single_rows_do(flavour):
    table = payments(90)
    steps = [ht.Rolling("x", "sum", 3), ht.Lag("kind", 1), ht.OneHot("kind"), "time"]
    plan = ht.Plan(steps, time="time", by="card").fit(table[:30])
    singly, listed, framed = (ht.Live(plan) for _ in range(3))
    rows, asked = table[30:80].to_dicts(), table[80:]
    for row in rows:
        singly.observe(row)
    listed.observe(rows)
    framed.observe(flavour(table[30:80]))
    expected = list(map(singly.features, asked.to_dicts()))
    assert listed.features(asked.to_dicts()) == expected
    found = framed.features(flavour(asked))
    assert type(found) is type(flavour(asked))
    assert_same(expected, as_polars(found))
    assert framed.features(flavour(asked[:0])).shape == (0, len(expected[0]))


@pytest.mark.parametrize("call", ["observe", "update"])
def test_a_list_is_applied_whole_or_not_at_all(call):
    live = ht.Live(daily([ht.Rolling("x", "sum", "9d", current=False)]))
    with pytest.raises(ht.ColumnError, match="Row 1: 'x' is text"):
        getattr(live, call)([{"day": day(2), "x": 50}, {"day": day(1), "x": "7"}])
    assert live.features({"day": day(3)}) == {"x_sum_9d": 3}


@pytest.mark.parametrize(
    "moment",
    [
        day(3),
        dt.datetime(2024, 1, 4),
        "2024-01-04",
        "2024-01-04T00:00:00",
        np.datetime64("2024-01-04"),
        np.datetime64("2024-01-04", "ns"),
        pd.Timestamp("2024-01-04"),
    ],
    ids=repr,
)
def test_times_in_every_form(moment):
    live = ht.Live(daily([ht.Lag("x", "1d"), ht.Calendar("day")]))
    assert live.features({"Day ": moment, "x": 0}) == {"x_lag_1d": 2, "day": 4}


def test_zoned_times_and_nanoseconds():
    berlin = ZoneInfo("Europe/Berlin")
    table = pd.DataFrame({"t": [pd.Timestamp("2024-07-01 12:00", tz=berlin)], "x": [1.0]})
    plan = ht.Plan([ht.Calendar("hour"), ht.Lag("x", "1h"), "t"], time="t").fit(table)
    live, one = ht.Live(plan), dt.datetime(2024, 7, 1, 13, tzinfo=berlin)
    for moment in (one, "2024-07-01T11:00Z", pd.Timestamp(one).tz_convert("Asia/Tokyo")):
        assert live.features({"t": moment}) == {"hour": 13, "x_lag_1h": 1, "t": one}
    live.observe({"t": "2024-07-01T13:00:00.000000005+02:00", "x": 2})
    later = pd.Timestamp("2024-07-01 14:00", tz=berlin)
    assert live.features({"t": later})["x_lag_1h"] is None
    assert live.features({"t": later + pd.Timedelta(5, "ns")})["x_lag_1h"] == 2
    with pytest.raises(ht.ColumnError, match=r"no time zone .* fitted on times in Europe/Berlin"):
        live.features({"t": dt.datetime(2024, 7, 1)})


def test_a_time_in_several_columns():
    table = pl.DataFrame({"day": [DAY], "at": [dt.time(23)], "x": [4]})
    live = ht.Live(ht.Plan([ht.Lag("x", "2h")], time=["day", "at"]).fit(table))
    for at in (dt.time(1), 1, "01:00"):
        assert live.features({"day": day(1), "at": at}) == {"x_lag_2h": 4}
    table = pl.DataFrame({"year": [2023], "month": [12], "x": [4]})
    live = ht.Live(ht.Plan([ht.Lag("x", "1mo")], time=["year", "month"]).fit(table))
    assert live.features({"year": 2024, "month": np.int8(1)}) == {"x_lag_1mo": 4}


def test_numbers_and_missing_values_in_every_form():
    live = ht.Live(daily(["x", ht.Lag("x", 1)]))
    for value in (1, 1.0, True, np.float32(1), np.uint8(1), np.True_, Decimal(1)):
        assert repr(live.features({"day": day(3), "x": value})["x"]) == "1.0"
    for value in (None, np.nan, pd.NA, pd.NaT, np.float32("nan"), np.datetime64("NaT", "s")):
        assert live.features({"day": value, "x": value}) == {"x": None, "x_lag_1": None}
    assert live.features(pd.Series({"day": day(3), "x": 7})) == {"x": 7, "x_lag_1": 2}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"day": day(3), "x": "7"}, r"'x' is text \('7'\), but the plan was fitted on numbers"),
        ({"day": "04/01/2024", "x": 7}, "Cannot read '04/01/2024' in 'day' as a time"),
        ({"day": 19726, "x": 7}, "'day' is of type int"),
        ({"dya": day(3), "x": 7}, "no 'day', only 'dya'"),
        ({"day": day(3), "x": -1}, "Log"),
        ([day(3), 7], "one row as a dict"),
    ],
)
def test_bad_rows_are_refused_and_leave_no_trace(row, message):
    live = ht.Live(daily([ht.Rolling(ht.Log("x", offset=1), "count", 9, min_values=1)]))
    with pytest.raises(ht.HithertoError, match=message):
        live.observe(row)
    assert list(live.features({"day": day(4), "x": 1}).values()) == [4]


def test_observing_a_row_without_a_column_that_is_not_late_warns():
    with pytest.warns(ht.HithertoWarning, match="no 'x'"):
        ht.Live(daily([ht.Lag("x", 1)])).observe({"day": day(3), "sales": 1})


def test_a_plan_saved_without_rows_asks_for_history(tmp_path):
    daily([ht.Lag("x", "7d")]).save(tmp_path / "plan.json")
    with pytest.raises(ht.HistoryError, match=r"'x' over 7d.*history="):
        ht.Live(ht.load(tmp_path / "plan.json"))


def test_threads_lose_no_rows():
    table = pl.DataFrame({"x": [0.0]})
    live = ht.Live(ht.Plan([ht.Rolling("x", "sum", "all")]).fit(table))

    def work(_):
        for _ in range(200):
            live.features({"x": 0})
            live.observe({"x": 1})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert live.features({"x": 0}) == {"x_sum_all": 800}


def test_asking_again_gives_the_same_features():
    table = payments(60)
    waves = ht.Cyclic(ht.Calendar("hour"))
    steps = [
        ht.Scale(waves) * 2,
        ht.Fill(ht.Seasonal("1d")) + 1,
        ht.OneHot("kind"),
        ht.TfIdf("card"),
    ]
    plan = ht.Plan(steps, time="time").fit(table)
    live = ht.Live(plan)
    thrice = [live.features(row) for row in table.to_dicts() for _ in range(3)]
    for turn in range(3):
        assert_same(thrice[turn::3], plan.transform(table))


def test_a_misspelled_late_value_is_not_lost_in_silence():
    table = pl.DataFrame({"t": [1], "sales": [5]})
    live = ht.Live(ht.Plan([ht.Lag("sales", 1)], time="t", target="sales").fit(table))
    with pytest.warns(ht.HithertoWarning, match="no 'sales'.*spelling"):
        live.observe({"t": 2, "sale": 7})
    with pytest.raises(ht.ColumnError, match="holds 't', 'sale', and the plan keeps 'sales'"):
        live.update({"t": 2, "sale": 7})
    live.update({"t": 2, "Sales": 7})
    assert live.features({"t": 3}) == {"sales_lag_1": 7}


@pytest.mark.parametrize("call", ["features", "observe"])
def test_starting_long_after_the_fitted_rows_warns(call):
    plan = daily([ht.Rolling("x", "sum", "3d")])
    with pytest.warns(ht.HithertoWarning, match="starts at 2024-01-31.*longer pause"):
        getattr(ht.Live(plan), call)({"day": day(30), "x": 1})


def test_a_path_is_no_plan():
    with pytest.raises(ht.PlanError, match=r"not str.*pass ht\.load"):
        ht.Live("plan.json")


def test_a_days_row_cannot_come_again_with_a_time_of_day():
    days = pl.DataFrame({"day": [dt.date(2024, 1, day) for day in (1, 2, 3)], "x": [1, 2, 3]})
    live = ht.Live(ht.Plan([ht.Lag("x", 1)], time="day").fit(days))
    with pytest.raises(ht.ColumnError, match="Give the date alone"):
        live.observe({"day": "2024-01-03T12:00", "x": 9})
    assert live.features({"day": "2024-01-04"}) == {"x_lag_1": 3}
