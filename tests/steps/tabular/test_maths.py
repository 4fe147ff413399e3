from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import hitherto as ht
from hitherto import Col
from hitherto.io.plan_text import parse_step

BIG = 2**62
TABLE = pl.DataFrame(
    {
        "flag": [True, False, None, True],
        "x": [-3.0, 4.0, 1.0, None],
        "y": [4, 0, 2, 9],
        "id": [BIG + 1] * 4,
        "text": ["a", "b", "c", None],
        "size": pl.Series(["s", "l", "s", "l"], dtype=pl.Enum(["s", "l"])),
        "day": [date(2024, 1, day) for day in (1, 2, 3, 4)],
    }
)


@pytest.mark.parametrize(
    ("step", "name", "values"),
    [
        (ht.Sqrt("y"), "y_sqrt", [2, 0, 2**0.5, 3]),
        (ht.Norm("x", "y"), "x_y_norm", [5, 4, 5**0.5, None]),
        (ht.Clip("x", 0, None), "x_clip", [0, 4, 1, None]),
        (ht.Clip("y", "x", 3), "y_clip", [3, 3, 2, None]),
        (ht.Where("flag", "x"), "x_where_flag", [-3, None, None, None]),
        (ht.Where("flag", 1.5, "y"), "1.5_where_flag_else_y", [1.5, 0, None, 1.5]),
        (ht.Where("flag", False, True), "false_where_flag_else_true", [0, 1, None, 0]),
        (ht.Where("flag", "text", "size"), "text_where_flag_else_size", ["a", "l", None, None]),
        (ht.Where(Col("y") > 4, "day"), "day_where_y_gt_4", [None] * 3 + [date(2024, 1, 4)]),
        (Col(ht.Where("flag", "size") > "s", name="large"), "large", [0, None, None, 1]),
        (Col(ht.Where("flag", "id", BIG) > BIG, name="exact"), "exact", [1, 0, None, 1]),
        (ht.Fill("x", value=Col("y") * 2), "x", [-3, 4, 1, 18]),
        (ht.Fill("text", value=Col("size")), "text", ["a", "b", "c", "l"]),
        (~ht.Fill("flag", value=Col("y") > 1), "not_flag", [0, 1, 0, 0]),
        (~ht.Fill("flag", value=False), "not_flag", [0, 1, 1, 0]),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_values_and_names(step, name, values):
    assert ht.Plan([step]).fit_transform(TABLE).to_dict(as_series=False) == {name: values}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Sqrt('x')", "'x' holds -3, which has no square root"),
        ("Norm('x', 'text')", "numbers are needed"),
        ("Clip('x', 2, 1)", "Swap them"),
        ("Clip('x', None, None)", "Give a low or a high"),
        ("Clip('x', [0, 1], 2)", "low= takes a number, a column or a step"),
        ("Where('x', 1, 0)", "takes a condition, but 'x' holds numbers"),
        ("Where('flag', 'text', 0)", "cannot hold 0"),
        ("Where('flag', 'text', 'x')", "cannot take values from both"),
        ("Fill('x', value=Col('text'))", "cannot take values from both"),
        ("Fill('x', value=Col(['x', 'y']))", "gives 2 columns to fill 1"),
        ("Fill('x', within='1h')", "needs how='last'"),
        ("Fill('x', how='last', within='1h')", "is clock time"),
    ],
)
def test_mistakes_are_explained(text, message):
    with pytest.raises(ht.HithertoError, match=message):
        ht.Plan([parse_step(text)]).fit_transform(TABLE)


@pytest.mark.parametrize(
    "step",
    [
        ht.Fill("x", value=Col("y")),
        ht.Fill("x", how="last", value=Col("y")),
        ht.Fill("y", how="last", within=2),
        ht.Where(Col("y") > 0, "x"),
        ht.Clip("x", None, "y"),
    ],
    ids=repr,
)
def test_the_target_cannot_come_in_by_another_argument(step):
    with pytest.raises(ht.LeakError):
        ht.Plan([step], target="y").fit(TABLE)


@pytest.mark.parametrize("within", ["1h", "3h", 1, 3])
def test_a_value_is_carried_no_further_than_its_limit(within):
    rng = np.random.default_rng(0)
    hours, keys = np.sort(rng.integers(0, 150, 300)).tolist(), rng.integers(0, 2, 300).tolist()
    x = [float(row) if rng.random() < 0.3 else None for row in range(300)]
    expected = []
    for row in range(300):
        own = [each for each in range(row + 1) if keys[each] == keys[row]]
        if isinstance(within, int):
            near = own[-1 - within :]
        else:
            near = [each for each in own if hours[row] - hours[each] <= int(within[0])]
        expected.append(next((x[each] for each in reversed(near) if x[each] is not None), None))
    times = [datetime(2024, 1, 1) + timedelta(hours=hour) for hour in hours]
    table = pl.DataFrame({"time": times, "key": keys, "x": x})
    plan = ht.Plan([ht.Fill("x", how="last", within=within)], time="time", by="key")
    assert plan.fit_transform(table)["x"].to_list() == expected


def test_a_step_of_ones_own_may_have_the_name_of_a_built_in_one(monkeypatch, tmp_path):
    monkeypatch.setitem(ht.Step.classes, "Clip", ht.Clip)

    class Clip(ht.Step):
        def compute(self, x):
            return np.minimum(x, 1)

    plan = ht.Plan([Clip("y"), ht.Clip("x", 0, 2)]).fit(TABLE)
    assert repr(plan.features) == "[Clip('y'), ht.Clip('x', 0, 2)]"
    plan.save(tmp_path / "plan.json")
    assert ht.load(tmp_path / "plan.json").transform(TABLE).rows()[:2] == [(1, 0), (0, 2)]
