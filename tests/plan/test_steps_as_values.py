import copy
import inspect
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

import hitherto as ht
from hitherto.io.plan_text import parse_step


def test_steps_are_equal_however_their_arguments_were_written():
    assert ht.Rolling("x", "sum", 3) == ht.Rolling(
        x="x", stats="sum", over=np.int64(3), current=True
    )
    assert ht.Lag("x", timedelta(hours=2)) == ht.Lag("x", "2h") != ht.Lag("x", "2h", name="y")


def test_help_shows_the_arguments_of_a_step():
    assert str(inspect.signature(ht.Log)).startswith("(x, offset=0")


def test_a_step_cannot_be_changed_even_through_its_arguments():
    lags = [1]
    step = ht.Lag("x", lags)
    lags.append(2)
    assert repr(copy.deepcopy(step)) == "Lag('x', [1])"
    with pytest.raises(AttributeError, match="immutable"):
        step.lags = (2,)


def test_equal_inner_steps_are_computed_once():
    calls = []

    class Counted(ht.Step):
        def compute(self, x):
            calls.append(len(x))
            return x

    table = pl.DataFrame({"x": [1, 2, 3]})
    plan = ht.Plan([ht.Lag(Counted("x"), 1), ht.Rolling(Counted("x"), "sum", 2)]).fit(table)
    calls.clear()
    plan.transform(table)
    assert calls == [3]


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os').getcwd()",
        "Lag('x', len('ab'))",
        "Lag(*['x', 1])",
        "Lag('x', 1).key",
        "[1]",
    ],
)
def test_text_holds_steps_literals_and_arithmetic_only(text):
    with pytest.raises(ht.PlanError):
        parse_step(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Lag('x', range(1, 4))", "Write the values out"),
        ("Events({'sale': [date(2024, 3, 1)]})", "Write the values out"),
        ("Col('x') % 2", r"only steps, literals, abs and .*, which Col\('x'\) % 2 does not"),
        ("Col('x') > 1 and Col('y') > 1", "Join conditions with &"),
        ("1 < Col('x') < 5", "Join conditions with &"),
        ("Col('x') > 1 & Col('y') > 1", "in parentheses"),
        ("Log('x' > 1)", "Wrap a column's name in Col"),
        ("Col('x') == None", "Present finds missing values"),
    ],
)
def test_python_that_text_cannot_hold_is_explained(text, message):
    with pytest.raises(ht.PlanError, match=message):
        parse_step(text)


def test_nesting_has_a_limit():
    with pytest.raises(ht.PlanError, match="nest at most 50"):
        parse_step("Log(" * 60 + "'x'" + ")" * 60)
