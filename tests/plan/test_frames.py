"""Tables in, tables out."""

import subprocess
import sys
from datetime import datetime, time

import dateutil.tz
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import hitherto as ht
from hitherto.io.series import zone_name
from tests.helpers import daily, feature, values


@pytest.mark.parametrize(
    "columns",
    [
        {"d": ["2024-02-28", "2024-02-29"], "h": [23, 0]},
        {"d": [datetime(2024, 2, 28), datetime(2024, 2, 29)], "h": [time(23, 30), time(0, 30)]},
        {"y": [2024, 2024], "m": [2, 2], "d": [28, 29], "h": [23, 0]},
        {"t": ["2024-02-28T23:00:00", "2024-02-29T00:00:00"]},
    ],
    ids=str,
)
def test_the_time_may_span_columns(columns, flavour):
    table = flavour(pl.DataFrame({**columns, "x": [1, 2]}))
    assert feature(ht.Lag("x", "1h"), table, time=list(columns)) == [None, 1]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"y": [2023], "m": [2], "d": [29]}, "29 in row 0 is not a day of its month"),
        ({"y": [2023], "m": [13]}, "13 in row 0 is not a month"),
        ({"d": ["2024-01-01"], "h": [25]}, "25 in row 0 is not an hour"),
        ({"d": ["01/02/2024"]}, "holds text such as '01/02/2024'.*ht.read"),
        ({"n": [1]}, "'1h' is clock time, but 'n' holds numbers"),
    ],
    ids=str,
)
def test_an_unreadable_time(columns, message):
    with pytest.raises(ht.HithertoError, match=message):
        feature(ht.Lag("x", "1h"), pl.DataFrame({**columns, "x": [1]}), time=list(columns))


DATEUTIL_BERLIN = pytest.param(
    "dateutil/Europe/Berlin",
    marks=pytest.mark.skipif(pd.__version__ < "3", reason="pandas 2 may fail to make this index"),
)


@pytest.mark.parametrize("zone", [None, "Asia/Kolkata", "+05:30", DATEUTIL_BERLIN])
def test_a_pandas_index_may_be_the_time(zone):
    index = pd.date_range("2024-03-30", periods=3, tz=zone, name="at")[::-1]
    table = pd.DataFrame({"x": [3, 2, 1]}, index=index)
    plan = ht.Plan([ht.Lag("x", "1d"), ht.Calendar("hour")], time="at").fit(table)
    found = plan.table(table)
    assert found.index.equals(index)
    assert found["at"].tolist() == index.tolist()
    assert (found["x_lag_1d"].tolist()[:2], found["hour"].tolist()) == ([2, 1], [0, 0, 0])


def test_a_dateutil_zone_has_its_name():
    assert zone_name(dateutil.tz.gettz("Europe/Berlin")) == "Europe/Berlin"


def test_rows_with_no_time_or_no_entity_are_kept(flavour):
    table = flavour(daily([1, None, 2, 3], id=[None, None, None, "a"], x=[1, 10, 100, 1000]))
    assert feature(ht.Rolling("x", "sum", "all"), table, by="id") == [1, None, 101, 1000]


def test_huge_ids_stay_distinct_beside_a_missing_one():
    table = pl.DataFrame({"id": [2**60, 2**60 + 1, None, 2**60], "x": [1, 2, 3, 4]})
    assert feature(ht.Lag("x", 1), table, by="id") == [None, None, None, 1]


@pytest.mark.parametrize("dtype", [pl.Int64, pl.UInt64, pl.Decimal(20, 0)])
def test_huge_ids_stay_distinct_in_history(dtype):
    table = pl.DataFrame(
        {"id": pl.Series([2**60, 2**60, 2**60 + 1, 2**60 + 2]).cast(dtype), "x": 1}
    )
    assert feature(ht.Lag("x", 1), table, by="id") == [None, 1, None, None]
    assert feature(ht.Rolling("id", "distinct", "all"), table) == [1, 1, 2, 3]
    assert feature(ht.IsIn(ht.Rolling("id", "last", 1), [2**60 + 1]), table) == [0, 0, 1, 0]
    assert feature(ht.IsIn(ht.Lag("id", 1), [2**60 + 1]), table)[1:] == [0, 0, 1]


@pytest.mark.parametrize(
    "months",
    [
        pd.period_range("2024-01", periods=2, freq="M"),
        pd.date_range("2024-01", periods=2, freq="MS", tz="+05:30").astype(
            pd.ArrowDtype(pa.timestamp("us", "+05:30"))
        ),
    ],
    ids=["periods", "arrow"],
)
def test_rarer_pandas_types(months):
    table = pd.DataFrame({"day": months, "x": pd.arrays.SparseArray([7.0, 0.0])})
    assert feature(ht.Lag("x", "1mo"), table) == [None, 7]
    assert feature(ht.Calendar("day"), table) == [1, 1]


def test_utc_has_two_names():
    table = pd.DataFrame({"t": pd.date_range("2024", periods=2, tz="UTC")})
    plan = ht.Plan([ht.Calendar("day")], time="t").fit(table)
    assert values(plan.transform(table.assign(t=table["t"].dt.tz_convert("Etc/UTC")))) == [1, 2]


def test_lists_of_names_may_be_a_frames_columns():
    table = pd.DataFrame({"x": [1], "z": [2]})
    plan = ht.Plan(table.columns, horizon=1, known=table.columns.to_numpy())
    assert plan.fit_transform(table).to_numpy().tolist() == [[1, 2]]
    assert "known=array(['x', 'z']" in repr(plan)
    assert (plan.n_features_in_, list(plan.feature_names_in_)) == (2, ["x", "z"])


def test_output_types():
    table = pl.DataFrame({"x": [1, None], "on": [True, False], "gappy": [True, None]})
    plan = ht.Plan(["x", "on", "gappy"], dtype="float32")
    assert plan.fit_transform(table).dtypes == [pl.Float32, pl.UInt8, pl.UInt8]
    assert list(map(str, plan.transform(table.to_pandas()).dtypes)) == ["float32", "uint8", "UInt8"]
    matrix = plan.set_params(output="numpy").transform(table)
    np.testing.assert_array_equal(
        matrix, np.array([[1, 1, 1], [np.nan, 0, np.nan]], "f4"), strict=True
    )


@pytest.mark.parametrize("output", ["frame", "numpy"])
def test_output_shares_no_memory_with_input(output):
    table = pd.DataFrame({"x": [1.0, 2.0]})
    found = ht.Plan(["x"], output=output).fit_transform(table)
    assert not np.shares_memory(np.asarray(found), table["x"].to_numpy())


def test_table_puts_time_entity_and_target_first_and_once(flavour):
    table = flavour(daily([1, 2], x=[5, 6], y=[1, 2], id=[7, 7]))
    plan = ht.Plan(["x", "id", ht.Lag("y", 1)], time="day", by="id", target="y").fit(table)
    assert list(plan.table(table).columns) == ["day", "id", "y", "x", "y_lag_1"]


def test_names_match_whatever_their_case_or_spaces():
    assert feature(ht.Lag("sales", 1), pl.DataFrame({" Sales ": [1, 2]})) == [None, 1]
    with pytest.raises(ht.ColumnError, match="could be 'Sales' or 'SALES'"):
        feature("sales", pl.DataFrame({"Sales": [1], "SALES": [2]}))


def test_names_suit_boosting_libraries_and_never_collide():
    table = pl.DataFrame({"v[m/s]": [1], "a b": [1], "a_b": [2]})
    assert ht.Plan(["v[m/s]"]).fit_transform(table).columns == ["v_m/s_"]
    with pytest.raises(ht.PlanError, match=r"Two columns would be named 'a_b'.*name="):
        ht.Plan(["a b", "a_b"]).fit(table)


def test_describe_traces_each_column():
    steps = [ht.Fill(ht.Lag("y", ["1d", "2d"]), ht.Rolling(ht.Lag("x", "1d"), "max", "3d"))]
    plan = ht.Plan(steps, time="day", horizon="1d").fit(daily([1, 2, 3], x=[1, 2, 3], y=[4, 5, 6]))
    described = plan.describe()
    assert described.select("column", "sources", "reach").rows() == [
        ("y_lag_1d", "y", "1d"),
        ("y_lag_2d", "y", "2d"),
        ("x_lag_1d_max_3d", "x", "3d, each reading 1d"),
    ]
    assert "4.5" in described["learned"][0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: ht.Plan(["sale"]).fit(t), "no column 'sale'. Did you mean 'sales'"),
        (
            lambda t: ht.Plan([ht.Rolling("shop", "sum", 2)]).fit(t),
            "'shop' holds text, but numbers",
        ),
        (lambda t: ht.Plan(["shop"], output="numpy").fit_transform(t), "'shop' holds text.*OneHot"),
        (lambda t: ht.Plan(["sales"], horizon="soon").fit(t), "Cannot read 'soon' as the horizon"),
        (lambda t: ht.Plan(["sales"]).transform(t), "not fitted"),
        (lambda t: ht.Plan([]).fit(t), "takes a list of steps"),
        (lambda t: ht.Plan([ht.Calendar("hour")]).fit(t), "Name that column in time="),
        (lambda t: ht.Plan(["sales"]).fit(t.to_numpy()), "not ndarray"),
        (
            lambda t: ht.Plan(["sales"]).fit(t).transform(t.with_columns(sales=pl.lit("n/a"))),
            "holds text, such as 'n/a', but the plan was fitted on numbers",
        ),
    ],
)
def test_bad_input_gets_a_clear_error(call, message):
    with pytest.raises(ht.HithertoError, match=message):
        call(pl.DataFrame({"sales": [1, 2], "shop": ["a", "b"]}))


def test_an_all_missing_column_may_have_any_type():
    plan = ht.Plan(["x"]).fit(pl.DataFrame({"x": [1.0]}))
    assert values(plan.transform(pl.DataFrame({"x": pl.Series([None], dtype=pl.String)}))) == [None]


def test_importing_loads_no_heavy_library():
    code = "import sys, hitherto; print({'numba', 'pandas', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("step", [ht.Rolling("x", "mean", "3m"), ht.Lag("x", "12h")], ids=str)
def test_a_span_within_a_day_on_dates_gets_a_warning_at_the_users_line(step):
    with pytest.warns(ht.HithertoWarning, match="no earlier day.*'mo'") as caught:
        ht.Plan([step], time="day", freq=None).fit(daily([1, 2], x=[1, 2]))
    assert caught[0].filename == __file__


@pytest.mark.parametrize("n", [100, 140_000])
def test_a_pandas_output_column_can_be_changed_alone(n):
    ids = pd.Categorical.from_codes(np.arange(n) % 40_000, [f"k{i}" for i in range(40_000)])
    table = pd.DataFrame({"id": ids, "x": np.arange(n) / 2, "whole": np.arange(n)})
    steps = ["id", "x", "whole", ht.Col("x") * 2, ht.Lag("x", 1), ht.Present("x")]
    twins = [ht.Col(step, name=f"twin{place}") for place, step in enumerate(steps)]
    found = ht.Plan(steps + twins).fit_transform(table)
    given, before = table.copy(), found.copy()
    for place in range(len(steps)):
        found.iloc[3, place] = "k0" if place == 0 else 0
    assert found.iloc[:, len(steps) :].equals(before.iloc[:, len(steps) :])
    assert table.equals(given)


@pytest.mark.parametrize("n", [3, 140_000])
@pytest.mark.parametrize("name", ["^a$", "^($", "*"])
@pytest.mark.parametrize(
    "dtype", [pl.Enum(["0", "1"]), pl.Categorical, pl.String, pl.Date, pl.Float64]
)
def test_a_name_is_never_a_pattern(name, dtype, n):
    bits = pl.Series(np.arange(n) % 2).scatter(0, None)
    column = (bits if dtype in (pl.Date, pl.Float64) else bits.cast(pl.String)).cast(dtype)
    table = pl.DataFrame({name: column, "x": bits})
    assert ht.Plan([name]).fit_transform(table).to_series().to_list() == column.to_list()
    assert ht.Plan([ht.Bucket("x", [1], name=name)]).fit_transform(table).columns == [name]
