"""Values of the rarer types are read as they are."""

from datetime import datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import hitherto as ht
from hitherto.columns.categories import as_categories
from hitherto.columns.columns import Text
from hitherto.columns.keys import warn_of_lookalikes
from hitherto.io.series import in_width
from tests.helpers import feature, values

INDIA = timezone(timedelta(hours=5.5))
CAFES = ["Caf\u00e9", "Cafe\u0301"]


def objects(*cells):
    return pd.DataFrame({"x": pd.Series(cells, dtype=object)})


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([np.int64(3), 2.75], [3, 2.75]),
        ([np.int8(1), 300, None, pd.NA], [1, 300, None, None]),
        ([np.float32(0.5), 0.1], [0.5, 0.1]),
        ([np.uint8(1), -1], [1, -1]),
        ([True, 2, np.False_], [1, 2, 0]),
        ([1, 2**70, 10**50], [1, 2.0**70, 1e50]),
        ([Decimal(1) / 3000, Decimal(25_000_000)], [1 / 3000, 25_000_000]),
        ([Decimal("Infinity"), Decimal("NaN"), Decimal("1e60")], [np.inf, None, 1e60]),
        ([Decimal("0.5"), 2, Fraction(1, 4)], [0.5, 2, 0.25]),
        (
            [timedelta(days=109_500), pd.Timedelta("90min"), np.timedelta64(2, "D")],
            [2_628_000, 1.5, 48],
        ),
    ],
    ids=str,
)
def test_objects_keep_their_values(cells, expected):
    assert feature("x", objects(*cells)) == expected
    assert feature("x", pl.DataFrame({"x": pl.Series(cells, dtype=pl.Object)})) == expected


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([1, "a"], "mixes types"),
        ([1, np.timedelta64(1, "h")], "mixes types"),
        ([10**400], "too large for a float"),
        ([datetime(2024, 1, 1), datetime(2024, 1, 1, tzinfo=INDIA)], "mixes time zones"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_objects_with_no_one_meaning_are_refused(cells, message):
    with pytest.raises(ht.ColumnError, match=message):
        feature("x", objects(*cells))


@pytest.mark.parametrize("zone", [INDIA, ZoneInfo("Asia/Kolkata"), None], ids=str)
def test_times_held_as_objects_show_their_own_hour(zone):
    table = objects(
        datetime(2024, 1, 1, 2, tzinfo=zone), None, pd.Timestamp("2024-07-01 3:00", tz=zone)
    )
    assert feature(ht.Calendar("hour"), table, time="x") == [2, None, 3]


def test_periods_held_as_objects():
    table = objects(pd.Period("2024-03"), None, pd.Period("2024Q4"))
    assert feature(ht.Calendar("month"), table, time="x") == [3, None, 10]


@pytest.mark.parametrize("unit", ["ms", "us"])
def test_a_duration_of_centuries(unit):
    table = pl.DataFrame({"x": pl.Series([timedelta(days=109_500), None], dtype=pl.Duration(unit))})
    assert feature("x", table) == [2_628_000, None]
    assert feature("x", table.to_pandas(use_pyarrow_extension_array=True)) == [2_628_000, None]


def test_numbers_in_the_other_byte_order():
    assert feature("x", pd.DataFrame({"x": np.array([1.5, 2], ">f8")})) == [1.5, 2]


SIZES = pa.DictionaryArray.from_arrays([2, 0, None, 1], ["small", "medium", "large"], ordered=True)


def test_an_ordered_arrow_dictionary_keeps_its_order():
    table = pd.DataFrame({"x": pd.arrays.ArrowExtensionArray(SIZES)})
    ranks = ht.Plan(["x"], output="numpy").fit_transform(table)
    np.testing.assert_array_equal(ranks[:, 0], [2, 0, np.nan, 1])


@pytest.mark.parametrize("held", ["polars", "objects", "arrow"])
def test_decimal_ids_stay_distinct(held):
    ids = [Decimal(2**53), Decimal(2**53 + 1), None, Decimal(2**53)]
    table = pl.DataFrame({"id": pl.Series(ids, dtype=pl.Decimal(38, 9)), "x": [1, 2, 3, 4]})
    if held != "polars":
        table = table.to_pandas(use_pyarrow_extension_array=held == "arrow")
    assert feature(ht.Lag("x", 1), table, by="id") == [None, None, None, 1]


def test_fractions_that_floats_would_merge_get_a_warning():
    cells = [Decimal("12345678901.000000001"), Decimal("12345678901.000000002")]
    for table in (objects(*cells), pl.DataFrame({"x": cells})):
        with pytest.warns(ht.HithertoWarning, match="become equal.*as text"):
            assert feature("x", table) == [12345678901, 12345678901]


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
@pytest.mark.parametrize("each", [1, 200])
def test_an_entity_is_one_in_both_unicode_forms(dtype, each, flavour):
    shops = pl.Series([CAFES[0]] * each + ["Cafe"] + [CAFES[1]] * each, dtype=dtype)
    table = pl.DataFrame({"shop": shops, "x": 1})
    assert feature(ht.Rolling("x", "sum", "all"), flavour(table), by="shop")[-1] == 2 * each


def test_an_entity_finds_its_history_in_the_other_unicode_form():
    table = pl.DataFrame({"t": [1, 2], "shop": CAFES, "x": [5, 6]})
    plan = ht.Plan([ht.Lag("x", 1)], time="t", by="shop").fit(table[:1])
    assert values(plan.transform(table[1:])) == [5]


def test_keys_that_differ_only_in_case_or_spaces_get_a_warning():
    warn_of_lookalikes("shop", as_categories(Text(pl.Series(["North", "South", None, *CAFES]))))
    with pytest.warns(ht.HithertoWarning, match="'shop' holds both 'North' and 'north '"):
        warn_of_lookalikes("shop", as_categories(Text(pl.Series(["North", "South", "north "]))))


def test_an_arrow_table_keeps_that_order_too():
    ranks = ht.Plan(["x"], output="numpy").fit_transform(pa.table({"x": SIZES}))
    np.testing.assert_array_equal(ranks[:, 0], [2, 0, np.nan, 1])


def test_a_target_of_objects_keeps_its_values():
    y = np.array([np.int64(3), 2.75, np.nan, 1], object)
    plan = ht.Plan([ht.Lag("y", 1)], target="y")
    assert values(plan.fit_transform(pl.DataFrame({"x": range(4)}), y)) == [None, 3, 2.75, None]


WIDTHS = [pl.Float16, pl.Float32, pl.Float64]


@pytest.mark.parametrize("given", WIDTHS)
@pytest.mark.parametrize("fitted", WIDTHS)
def test_floats_of_another_width_are_as_in_training(fitted, given):
    table = pl.DataFrame({"x": [0.1, 0.5, 0.7, None, -0.3, 2048.0, np.inf]})
    steps = [ht.IsIn("x", [0.1]), ht.Bucket("x", [0.7]), ht.OneHot("x"), "x"]
    plan = ht.Plan(steps)
    expected = plan.fit_transform(table.cast(fitted))
    assert (expected[0, 0], expected[2, 1]) == (1, ">=0.7")
    assert plan.transform(table.cast(given)).equals(expected)


def test_a_narrow_float_is_widened_to_what_it_prints_as():
    rng = np.random.default_rng(0)
    narrow = (rng.normal(size=5000) * 10.0 ** rng.integers(-12, 6, 5000)).astype(np.float32)
    wide, printed = in_width(narrow.astype(float), 32, 64), narrow.astype(str).astype(float)
    np.testing.assert_array_equal(wide.astype(np.float32), narrow)
    np.testing.assert_array_equal(wide, printed)
    np.testing.assert_array_equal(in_width(wide, 64, 32), narrow)


def test_digits_beyond_a_narrow_float_are_kept():
    plan = ht.Plan(["x"]).fit(pl.DataFrame({"x": pl.Series([0.5], dtype=pl.Float32)}))
    numbers = [0.123456789012, 2.0**24 + 1, 1e308, 1e-320]
    assert values(plan.transform(pl.DataFrame({"x": numbers}))) == numbers


KEYS = {
    "decimals": pd.Series([Decimal(2**53), Decimal(2**53 + 1)]),
    "fractions": pd.Series([Decimal("0.1"), Decimal("0.3")]),
    "beyond 64 bits": pd.Series([2**100, 2**100 + 1], dtype=object),
    "uint64": pd.Series([2**64 - 1, 2**64 - 2], dtype="uint64"),
    "float32": pd.Series([0.1, 0.7], dtype="float32"),
    "periods": pd.Series(pd.period_range("2024-01", periods=2, freq="M")),
    "intervals": pd.Series(pd.cut([1, 9], [0, 5, 10])),
    "durations": pd.Series(pd.to_timedelta(["100min", "7s"])),
    "times of day": pd.Series([time(1, 40), time(0, 0, 7)]),
}


@pytest.mark.parametrize("kind", KEYS)
def test_live_takes_the_keys_that_a_batch_takes(kind, tmp_path):
    keys = KEYS[kind].iloc[[0, 1, 0, 1, 0, 1]].reset_index(drop=True)
    table = pd.DataFrame({"t": pd.period_range("2024", periods=6, freq="D"), "id": keys})
    table["x"] = range(6)
    live = ht.Live(ht.Plan([ht.Lag("x", 1)], time="t", by="id").fit(table[:2]))
    found = []
    for place, row in enumerate(table[2:].to_dict("records"), 2):
        if place == 4:  # A key may come as Python's type, as above, or as the column's own.
            row["id"] = keys[place]
            live.save(tmp_path / "live.json")
            live = ht.load(tmp_path / "live.json")
        found.append(live.features(row)["x_lag_1"])
        live.observe(row)
    assert found == [0, 1, 2, 3]


def test_a_live_key_may_be_written_as_a_narrow_float_prints():
    table = pl.DataFrame({"t": [1], "id": pl.Series([0.1], dtype=pl.Float32), "x": [5]})
    live = ht.Live(ht.Plan([ht.Lag("x", 1)], time="t", by="id").fit(table))
    assert live.features({"t": 2, "id": 0.1, "x": 6}) == {"x_lag_1": 5}


@pytest.mark.parametrize("kind", [int, np.int64, np.uint64, Decimal])
def test_a_live_time_may_be_an_integer_that_no_float_holds(kind):
    table = pl.DataFrame({"t": [2**60, 2**60 + 2], "x": [5, 6]})
    live = ht.Live(ht.Plan([ht.Lag("x", 1)], time="t").fit(table))
    assert live.features({"t": kind(2**60 + 3), "x": 7}) == {"x_lag_1": 6}


@pytest.mark.parametrize("fitted", CAFES)
@pytest.mark.parametrize("given", CAFES)
def test_a_live_entity_is_one_in_both_unicode_forms(fitted, given):
    table = pl.DataFrame({"t": [1], "shop": [fitted], "x": [5]})
    live = ht.Live(ht.Plan([ht.Lag("x", 1)], time="t", by="shop").fit(table))
    assert live.features({"t": 2, "shop": given, "x": 6}) == {"x_lag_1": 5}


def test_so_is_one_on_dask():
    import dask.dataframe as dd

    import hitherto.dask

    shops = [f"{cafe} {n}" for cafe in CAFES for n in range(10)]
    table = pd.DataFrame({"t": range(20), "shop": shops, "x": range(20)})
    plan = ht.Plan([ht.Lag("x", 1)], time="t", by="shop").fit(table)
    found = hitherto.dask.transform(plan, dd.from_pandas(table, npartitions=4), history=None)
    assert values(found.compute(scheduler="synchronous")) == [None] * 10 + list(range(10))


def test_fit_warns_of_entities_that_look_alike():
    with pytest.warns(ht.HithertoWarning, match="both 'North' and 'north '"):
        feature(ht.Lag("x", 1), pl.DataFrame({"shop": ["North", "north "], "x": 1}), by="shop")


def test_any_step_that_runs_out_of_memory_is_refused_with_its_size(monkeypatch):
    monkeypatch.setattr("hitherto.steps.history.lag.take_or_miss", lambda *_: np.empty(2**50))
    with pytest.raises(ht.PlanError, match=r"Lag.*2 columns of 3 rows need"):
        ht.Plan([ht.Lag("x", [1, 2])]).fit_transform(pl.DataFrame({"x": list("abc")}))
