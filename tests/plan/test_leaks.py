"""What a plan refuses before it sees any data."""

import pytest

import hitherto as ht
from tests.helpers import daily, feature

TABLE = daily([1, 2, 3, 4], y=[1, 2, 4, 8], temp=[5, 6, 7, 8], promo=[0, 1, 0, 1], shop=[1] * 4)


@pytest.mark.parametrize(
    ("step", "options", "message"),
    [
        ("y", {}, r"'y' would leak: 'y' is the target.*Lag\('y', 1\)"),
        (ht.Col("y") * 2 + "temp", {}, "'y' is the target"),
        (ht.Fill("y", how="last"), {}, "'y' is the target"),
        (ht.Lag("y", 0), {}, "lag of 0 rows is too short"),
        ("temp", {"horizon": "1d"}, r"known only 1d later.*Lag\('temp', '1d'\).*known="),
        ("promo", {"known": ["promo"], "delay": {"promo": "1h"}}, "known only 1h later"),
        (ht.Lag("y", "1d"), {"horizon": "2d"}, "Use a lag of '2d' or more"),
        (ht.Lag("y", "23h"), {"horizon": "1d"}, "too short"),
        (ht.Lag("y", "2d"), {"horizon": "1d", "delay": {"y": "36h"}}, "'1d36h' or more"),
        (ht.Lag("y", 1), {"horizon": 2}, "Use a lag of 2 or more"),
        (ht.Lag("y", 7), {"horizon": "1d"}, "Cannot check a lag of 7 rows"),
        (ht.Rolling("y", "sum", "7d"), {"horizon": 1}, "Cannot check a window of 7d"),
        (ht.Rolling("y", "sum", "7d", by="shop"), {"horizon": "1d"}, "Grouping by 'shop'"),
        (ht.Rolling("temp", "sum", "all", by="y"), {}, "Grouping by 'y'"),
        ("promo", {"known": ["y"]}, "cannot be known in advance"),
    ],
    ids=str,
)
def test_leaks_are_refused_with_the_remedy(step, options, message):
    with pytest.raises(ht.LeakError, match=message):
        feature(step, TABLE, target="y", **options)


def test_known_columns_and_the_time_are_not_delayed():
    plan = {"target": "y", "horizon": "2d", "known": ["promo"]}
    assert feature(ht.Rolling("promo", "sum", "2d"), TABLE, **plan) == [0, 1, 1, 1]
    assert feature(ht.Calendar("day"), TABLE, **plan) == [1, 2, 3, 4]


def test_a_row_wise_step_has_its_inputs_longest_delay():
    step = ht.Rolling(ht.Col("y") + "temp", "last", "all")
    assert feature(step, TABLE, horizon="1d", delay={"temp": "1d"}) == [None, None, 6, 8]


def test_inner_steps_are_evaluated_at_their_own_row():
    step = ht.Lag(ht.Lag("y", "1d"), "1d")
    assert feature(step, TABLE, target="y", horizon="1d") == [None, None, 1, 2]


@pytest.mark.parametrize("options", [{"target": "why"}, {"delay": {"tmp": "1d"}}], ids=str)
def test_a_mistyped_role_cannot_leak_in_silence(options):
    with pytest.raises(ht.ColumnError, match="has no column"):
        feature(ht.Col("y") + "temp", TABLE, **options)


def test_another_letter_case_cannot_smuggle_the_target_out():
    with pytest.raises(ht.ColumnError, match="spells one column 'y' and 'Y'"):
        feature("Y", TABLE, target="y")


def test_users_own_steps_get_the_leak_check():
    class Double(ht.Step):
        def compute(self, x):
            return 2 * x

    class Spread(ht.Step):
        def compute(self, window):
            return window.max() - window.min()

    with pytest.raises(ht.LeakError):
        feature(Double("y"), TABLE, target="y")
    assert feature(Spread("y", over=2), TABLE, target="y") == [None, None, 1, 2]
