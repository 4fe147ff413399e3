import operator
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

import hitherto as ht
from hitherto import Col
from hitherto.columns.fields import Field, Kind
from hitherto.graph.conditions import require_condition
from hitherto.io.plan_text import parse_step

TESTS = [operator.gt, operator.ge, operator.lt, operator.le, operator.eq, operator.ne]
SIZES = ["small", "medium", "large"]
BIG = 2**62

# Each is a type and some values of it, in rising order.
KINDS = {
    "real": (pl.Float64, [-np.inf, -0.5, 0.1, 3.0]),
    "float32": (pl.Float32, [0.0, 0.1, 0.7, 1e30]),
    "small": (pl.UInt8, [0, 1, 255]),
    "id": (pl.Int64, [-BIG, BIG, BIG + 1, BIG + 2]),
    "flag": (pl.Boolean, [False, True]),
    "ordered": (pl.Enum(SIZES), SIZES),
    "date": (pl.Date, [date(1500, 1, 1), date(2024, 1, 31), date(2024, 2, 1)]),
    "zoned": (
        pl.Datetime("ns", "Europe/Berlin"),
        [datetime(2024, 10, 27, 0, 30, tzinfo=UTC), datetime(2024, 10, 27, 1, 10, tzinfo=UTC)],
    ),
}


def values_of(step, table):
    return ht.Plan([step]).fit_transform(table).to_series().to_list()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("gaps", [0, 1])
def test_a_comparison_follows_the_order_of_the_values(kind, gaps):
    dtype, values = KINDS[kind]
    a, b = np.random.default_rng(0).integers(-gaps, len(values), (2, 300)).tolist()
    held = pl.Series([*values, None], dtype=dtype)
    table = pl.DataFrame({"a": held[a], "b": held[b]})
    for test in TESTS:
        pairs = [None if min(i, j) < 0 else test(i, j) for i, j in zip(a, b, strict=True)]
        assert values_of(test(Col("a"), Col("b")), table) == pairs
        assert values_of(test(Col("a"), values[1]), table) == [
            None if i < 0 else test(i, 1) for i in a
        ]


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_a_string_is_a_value(dtype):
    table = pl.DataFrame({"a": ["b", "c", None], "b": ["c", "c", "c"]}).cast({"a": dtype})
    result = ht.Plan([Col("a") == "b", Col("a") != Col("b")]).fit_transform(table)
    assert result.to_dict(as_series=False) == {"a_eq_b": [1, 0, None], "a_ne_b": [1, 0, None]}


def test_numbers_of_different_types_compare_exactly():
    table = pl.DataFrame(
        {
            "id": [BIG, BIG + 1],
            "real": [float(BIG)] * 2,
            "byte": pl.Series([0, 255], dtype=pl.UInt8),
        }
    )
    assert values_of(Col("id") == Col("real"), table) == [1, 0]
    assert values_of(Col("id") == float(BIG), table) == [1, 0]
    assert values_of((Col("byte") > -1) & (Col("byte") < 1e300), table) == [1, 1]


def test_a_float32_column_holds_the_number_that_it_prints():
    table = pl.DataFrame({"rate": pl.Series([0.1, 0.0], dtype=pl.Float32), "wide": [0.1, 0.2]})
    plan = ht.Plan([Col("rate") == 0.1, Col("rate") == Col("wide"), Col("rate") < 1e-60])
    assert plan.fit_transform(table).rows() == [(1, 1, 0), (0, 0, 1)]
    assert list(ht.Live(plan).features({"rate": 0.1, "wide": 0.1}).values()) == [1, 1, 0]


def test_logic_is_missing_where_any_input_is():
    table = pl.DataFrame(
        {"a": [True, True, False, False, None], "b": [True, False, False, None, True]}
    )
    result = ht.Plan([Col("a") & "b", "b" | Col("a"), ~Col("a")]).fit_transform(table)
    assert result.to_dict(as_series=False) == {
        "a_and_b": [1, 0, 0, None, None],
        "b_or_a": [1, 1, 0, None, None],
        "not_a": [0, 0, 1, 1, None],
    }


def test_a_time_minus_a_time_is_days():
    noon = pl.Series([datetime(2024, 3, 30, 12), datetime(2024, 3, 31, 12), None])
    at = noon.dt.replace_time_zone("Europe/Berlin")
    table = pl.DataFrame({"at": at, "first": at[[0, 0, 0]], "joined": [date(2024, 3, 30)] * 3})
    for frame in (table, table.to_pandas()):
        plan = ht.Plan([Col("at") - "joined", (Col("at") - "first") * 24], output="numpy")
        days, hours = plan.fit_transform(frame).T
        np.testing.assert_array_equal(days, [0.5, 1.5, np.nan])
        np.testing.assert_allclose(hours, [0, 23, np.nan])


def test_a_nanosecond_counts():
    table = pd.DataFrame({"a": pd.to_datetime([-1, 0, 1]), "b": np.zeros(3, "M8[us]")})
    result = ht.Plan([Col("a") < Col("b"), Col("a") > "1970-01-01"]).fit_transform(table)
    assert result.to_numpy().T.tolist() == [[1, 0, 0], [0, 0, 1]]


def test_a_power_of_a_missing_value_is_missing():
    table = pl.DataFrame({"x": [-3.0, 4.0, None]})
    steps = [Col("x") ** 2, Col("x") ** 0.5, Col("x") ** 0, 1 ** Col("x"), abs(Col("x"))]
    assert ht.Plan(steps).fit_transform(table).rows() == [
        (9, None, 1, 1, 3),
        (16, 2, 1, 1, 4),
        (None,) * 5,
    ]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (Col("x") > "y", r"Write a number. .* write Col\('y'\)"),
        (Col("day") > "joined", r"such as '2024-01-31'.* write Col\('joined'\)"),
        (Col("day") > 2024, "Write a date"),
        (Col("day") > "2024-01-01T00:00+01:00", "Leave its offset out"),
        (Col("text") == 1, "Put it in quotes"),
        (Col("text") > "a", "no order"),
        (Col("size") == "smal", "Did you mean 'small'"),
        (Col("size") > Col("text"), "'a', which has no place"),
        (Col("text") == Col("x"), "Cannot compare 'text'"),
        (Col("naive") - "zoned", "Give 'naive' its time zone"),
        (Col("day") + "day", "numbers are needed"),
        (~Col("x"), r"~ takes a condition.*Col\('x'\) != 0"),
        ((Col("x") > 0) & "text", "& takes a condition"),
    ],
    ids=repr,
)
def test_what_cannot_be_compared_is_explained(step, message):
    noon = datetime(2024, 1, 1, 12)
    table = pl.DataFrame(
        {"x": 1, "text": "a", "day": noon.date(), "naive": noon, "zoned": noon.replace(tzinfo=UTC)}
    ).with_columns(size=pl.lit("small", pl.Enum(SIZES)))
    with pytest.raises(ht.ColumnError, match=message):
        values_of(step, table)


def test_a_condition_on_rows_is_one_flag():
    flag = Field("a", Kind.FLAG)
    assert require_condition([flag]) is flag
    with pytest.raises(ht.PlanError, match="where= takes one condition, but this gives 2 columns"):
        require_condition([flag, flag])
    with pytest.raises(ht.ColumnError, match="where= takes a condition, but 'x' holds numbers"):
        require_condition([Field("x")])


@pytest.mark.parametrize(
    "mistake",
    [
        lambda a: a > 1 and a < 5,
        lambda a: a == "food" or a == "drink",
        lambda a: 1 < a < 5,
        lambda a: not ((a > 1) & (a < 5)),
        lambda a: a > 1 & a < 5,
    ],
)
def test_pythons_own_logic_is_refused(mistake):
    with pytest.raises(ht.PlanError, match="Join conditions with &"):
        mistake(Col("a"))


def test_equality_between_steps_still_says_whether_they_are_the_same():
    assert Col("a") == Col("a") != Col("b")
    assert (Col("a") > 1) == (np.int64(1) < Col("a")) != (Col("a") >= 1)
    assert (Col("a") == "b") != (Col("a") == Col("b"))
    assert {Col("a") > 1: "found"}[Col("a") > 1] == "found"
    assert Col("a") not in [None, Col("b")]


@pytest.mark.parametrize(
    "text",
    [
        "(Col('a') > -1) & (~(Col('b') == 'it is'))",
        "'flag' | (Lag('x', 1) != Col('y'))",
        "(-2) ** (Col('a') ** -1)",
        "abs(Col('a') - 'b') <= 1e999",
        "(Col('a') > 1) * 2",
    ],
)
def test_text_reads_back(text):
    assert repr(parse_step(text)) == text


def test_text_may_put_the_value_first():
    assert parse_step("5 >= Col('a')") == (Col("a") <= 5)
