"""The table of statistics, and those that users add to it."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest
from scipy import stats

import hitherto as ht
from hitherto.steps.history import statistics
from hitherto.steps.history.statistics import STATISTICS
from hitherto.steps.history.summaries import bind_statistics
from hitherto.testing.statistics import check_statistic
from hitherto.time.spans import Span
from tests.helpers import daily, feature


@pytest.fixture(autouse=True)
def _forget_added_statistics(monkeypatch):
    monkeypatch.setattr(statistics, "STATISTICS", dict(STATISTICS))


def last_row(x, names, over=None):
    plan = ht.Plan([ht.Rolling("x", names, over or len(x))])
    return list(plan.fit_transform(pl.DataFrame({"x": x})).row(-1))


@pytest.mark.parametrize("name", [*STATISTICS, "q12.5"])
def test_a_kernel_matches_its_twin(name):
    check_statistic(name, seed=1)


def test_twins_match_scipy():
    x = np.random.default_rng(0).gamma(2, size=30).round(1)
    expected = {
        "skew": stats.skew(x, bias=False),
        "kurt": stats.kurtosis(x, bias=False),
        "std": x.std(ddof=1),
        "iqr": stats.iqr(x),
        "mad": stats.median_abs_deviation(x),
        "asymmetry": stats.skew(np.diff(x), bias=False),
        "entropy": stats.entropy(np.unique(x, return_counts=True)[1]),
        "slope": stats.linregress(np.arange(30), x).slope,
    }
    found = {name: STATISTICS[name].slowly(x.tolist(), range(29, -1, -1)) for name in expected}
    assert found == pytest.approx(expected)


def test_values_that_can_be_checked_by_eye():
    expected = {"range": 6, "rms": math.sqrt(89 / 6), "iqr": 5.25, "mad": 2.5, "crossings": 4}
    expected |= {"longest_run": 2, "abs_change": 22 / 5, "since_max": 1, "since_min": 0}
    found = last_row([0, 6, None, 4, 1, 6, 0], list(expected))
    assert found == pytest.approx(list(expected.values()))


def test_flat_and_short_windows():
    names = ["range", "mad", "crossings", "longest_run", "entropy", "abs_change", "asymmetry"]
    assert last_row([0.1] * 9, names) == [0, 0, 0, 0, 0, 0, None]
    assert last_row([0.1], names) == [0, 0, 0, 0, 0, None, None]
    assert last_row([0.1], names, over=2) == [None] * 7


def test_a_value_that_equals_the_mean_is_never_above_it():
    found = feature(ht.Rolling("x", "longest_run", 3), pl.DataFrame({"x": [0.1, 0.2, 0.3] * 20}))
    assert found[2:] == [1] * 58


def test_ages_are_days_in_a_clock_window():
    table = daily([1, 2, 5, 6], x=[1, 9, 2, 3])
    assert feature(ht.Rolling("x", "since_max", "7d"), table) == [0, 0, 3, 4]
    assert feature(ht.Rolling("x", "since_max", "all"), table) == [0, 0, 1, 2]


def test_entropy_and_count_of_categories():
    table = pl.DataFrame({"c": ["a", "b", None, "b"]})
    assert feature(ht.Rolling("c", "entropy", 2), table) == [None, pytest.approx(math.log(2)), 0, 0]
    assert feature(ht.Rolling("c", "count", "all"), table) == [1, 2, 2, 3]


@pytest.mark.parametrize("options", [{}, {"min_values": 2}, {"current": False}], ids=str)
@pytest.mark.parametrize("x", [[1, 2, 3, 4, 5], [1, None, 3, 4, 5]])
def test_a_count_alone_is_the_count_among_others(x, options):
    alone, among = (
        ht.Plan([ht.Rolling("x", stats, [3, "2d"], **options)], time="day").fit_transform(
            daily([1, 2, 3, 7, 8], x=x)
        )
        for stats in ("count", ["count", "sum"])
    )
    assert alone.equals(among[:, :2])


@pytest.mark.parametrize("over", [5, 700])
def test_long_tables_give_what_their_ends_give(over):
    rng = np.random.default_rng(over)
    x = np.where(rng.random(160_000) < 0.05, np.nan, rng.normal(size=160_000).cumsum().round(1))
    others = ["mad", "crossings", "longest_run", "entropy", "since_min", "abs_change"]
    steps = [ht.Rolling("x", ["rms", "range"], over), ht.Rolling("x", others, over)]
    found = ht.Plan(steps, output="numpy").fit_transform({"x": x})
    for end in rng.integers(over, len(x), 8):
        held = np.flatnonzero(~np.isnan(window := x[end - over : end]))
        values, ages = window[held].tolist(), (over - 1 - held).tolist()
        expected = [STATISTICS[name].slowly(values, ages) for name in ["rms", "range", *others]]
        np.testing.assert_allclose(found[end - 1], expected, rtol=1e-9)


def test_a_users_kernel_gets_only_present_values_and_full_windows():
    def totals(x, starts, ends):
        assert not np.isnan(x).any()
        assert (ends > starts).all()
        return [x[start:end].sum() for start, end in zip(starts, ends, strict=True)]

    ht.Rolling.add_statistic("total", np.sum, totals)
    check_statistic("total")
    table = pl.DataFrame({"x": [1, 2, None, None, 5]})
    assert feature(ht.Rolling("x", "total", 2), table) == [None, 3, 2, None, 5]


def test_the_check_catches_a_kernel_that_subtracts_from_a_sum():
    def totals(x, starts, ends):
        sums = np.append(0, x.cumsum())
        return sums[ends] - sums[starts]

    ht.Rolling.add_statistic("total", np.sum, totals)
    with pytest.raises(AssertionError, match="window of spikes"):
        check_statistic("total")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("mean", np.mean), "built-in"),
        (("q5", np.mean), "built-in"),
        (("a b", np.mean), "is a word"),
        (("own", 3), "a function of a window's values"),
        (("own", np.sort), "The statistic 'own' must return one number for each of 2 rows"),
    ],
)
def test_bad_statistics(arguments, message):
    def add_and_use():
        ht.Rolling.add_statistic(*arguments)
        last_row([1, 2, 3], "own", over=2)

    with pytest.raises(ht.PlanError, match=message):
        add_and_use()


def test_statistics_need_only_a_windows_bounds():
    @dataclass
    class Shifted:
        over: Span
        window: object

        def bounds(self, queries):
            return tuple(np.maximum(edge - 1, 0) for edge in self.window.bounds(queries))

    class Earlier(ht.Step):
        def bind(self, context, state):
            windows = [Shifted(Span(rows=2), context.windows[0])]
            return bind_statistics(self.key, context, ["sum"], windows, ["earlier"])

    assert feature(Earlier("x", over=2), pl.DataFrame({"x": [1, 2, 4, 8]})) == [None, None, 3, 6]


class Spread(ht.Step):
    def compute_windows(self, x, y, starts, ends):
        return {"first": x[starts] - y[starts], "last": x[ends - 1] - y[ends - 1]}


def test_a_step_may_compute_all_its_windows_at_once():
    table = pl.DataFrame({"x": [5, 7, 9], "y": [1, 2, 3]})
    found = ht.Plan([Spread("x", "y", over=2)]).fit_transform(table)
    assert found.to_dict(as_series=False) == {
        "x_y_spread_first_2": [None, 4, 5],
        "x_y_spread_last_2": [None, 5, 6],
    }
    with pytest.raises(ht.PlanError, match="one array for each of 'x', then starts and ends"):
        ht.Plan([Spread("x", over=2)]).fit(table)
    with pytest.raises(ht.PlanError, match="pass over= too"):
        ht.Plan([Spread("x", "y")]).fit(table)
