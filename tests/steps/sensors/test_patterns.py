import re
from itertools import combinations

import numpy as np
import polars as pl
import pytest

import hitherto as ht
from hitherto.steps.history import apriori
from tests.helpers import with_peak

ITEMS = ["a_x", "a_y", "b_true", "c_true"]


def events(seed, n=60):
    rng = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "time": np.datetime64("2024-01-01", "ms") + 1000 * rng.integers(1, 3, n).cumsum(),
            "who": rng.choice([1, 2], n, p=[0.75, 0.25]),
            "a": rng.choice(["x", "y", None], n, p=[0.5, 0.4, 0.1]).tolist(),
            "b": rng.random(n) < 0.4,
            "c": rng.random(n) < 0.6,
        }
    )


def every_pattern(size):
    if size == 0:
        yield ()
    for first in range(1, size + 1):
        for group in combinations(ITEMS, first):
            yield from ((group, *rest) for rest in every_pattern(size - first))


def endings(pattern, window, max_gap):
    """The rows of a window at which the pattern ends."""
    rows = None
    for group in pattern:
        rows = [
            row
            for row, items in enumerate(window)
            if items.issuperset(group)
            and (rows is None or any(0 <= row - last - 1 <= max_gap for last in rows))
        ]
    return rows


def brute_force(table, over, support, size, give, max_gap):
    rows = table.rows()
    held = [{f"a_{a}", "b_true" * b, "c_true" * c} for _, _, a, b, c in rows]
    windows = []
    for row, (now, who, *_) in enumerate(rows):
        own = [earlier for earlier in range(row + 1) if rows[earlier][1] == who]
        if isinstance(over, str):
            windows.append([held[r] for r in own if (now - rows[r][0]).seconds < int(over[:-1])])
        else:
            windows.append([held[r] for r in own[-over:]] if len(own) >= over else None)
    found = {}
    for pattern in (p for items in range(1, size + 1) for p in every_pattern(items)):
        gap = len(rows) if max_gap is None else max_gap
        counts = [window and len(endings(pattern, window, gap)) for window in windows]
        if np.mean([count > 0 for count in counts if count is not None]) >= support:
            name = "_then_".join("_with_".join(group) for group in pattern)
            if give == "flag":
                found[f"{name}_in_{over}"] = [count and 1 for count in counts]
            else:
                found[f"{name}_count_{over}"] = counts
    return found


@pytest.mark.parametrize("give", ["flag", "count"])
@pytest.mark.parametrize(
    ("over", "support", "max_gap"),
    [(1, 0.1, None), (4, 0.05, None), (7, 0.3, 0), (8, 0.5, 1), (11, 1, None), ("9s", 0.2, 2)],
)
def test_patterns_match_a_search_of_all_candidates(over, support, max_gap, give):
    table = events(seed=int(support * 100))
    step = ht.Patterns(
        "a", "b", "c", over=over, support=support, size=4, give=give, max_gap=max_gap
    )
    found = ht.Plan([step], time="time", by="who").fit_transform(table)
    assert found.to_dict(as_series=False) == brute_force(table, over, support, 4, give, max_gap)


@pytest.mark.parametrize(("over", "max_gap"), [(64, None), (129, None), (300, 70), (20, 2)])
def test_long_tables_and_windows_agree_with_running_maxima(over, max_gap):
    n, rng = 70_001, np.random.default_rng(over)
    table = pl.DataFrame({name: rng.random(n) < 1.5 / over for name in "ab"})
    step = ht.Patterns("a", "b", over=over, support=0.01, max_gap=max_gap)
    plan = ht.Plan([step]).fit(table)

    rows = np.arange(n)
    last_a = np.append(-n, np.maximum.accumulate(np.where(table["a"], rows, -n))[:-1])
    ends = table["b"].to_numpy() & (rows - last_a - 1 <= (max_gap or n))
    expected = (np.maximum.accumulate(np.where(ends, last_a, -n)) > rows - over)[over - 1 :]
    name = f"a_true_then_b_true_in_{over}"
    np.testing.assert_array_equal(plan.transform(table)[name][over - 1 :], expected)
    np.testing.assert_array_equal(plan.table(table, max_overlap=0)[name], expected[::over])
    note = plan.describe().filter(column=name)["learned"].item()
    assert note == f"a is true, then b is true; support {expected.mean():.3g}"


@pytest.mark.parametrize("horizon", [None, 1, 3, 100])
def test_flags_agree_with_counts_for_short_entities_and_delays(horizon):
    table = events(1, n=900).with_columns(who=pl.int_range(900).sqrt().cast(int).clip(0, 20))
    steps = [ht.Patterns("a", over=6, support=0.1, give=give) for give in ("flag", "count")]
    found = ht.Plan(steps, by="who", horizon=horizon).fit_transform(table).to_numpy()
    np.testing.assert_array_equal(found[:, :6], np.sign(found[:, 6:]))


def test_buckets_and_directions_are_items(flavour):
    table = pl.DataFrame({"pulse": [60, 70, 130, 130, 60, 70, 130]})
    level = ht.Bucket("pulse", edges=[65, 120], labels=["low", "normal", "high"], name="level")
    step = ht.Patterns(level, ht.Direction("pulse", 2, 5, name="trend"), over=4, support=1)
    plan = ht.Plan([step])
    found = pl.DataFrame(plan.fit_transform(flavour(table)))
    column = found["level_normal_with_trend_increasing_in_4"]
    assert (column.dtype, column.to_list()) == (pl.UInt8, [None] * 3 + [1] * 4)
    assert "level is normal while trend is increasing; support 1" in plan.describe()["learned"]


def test_a_level_first_met_after_fit_is_no_item():
    plan = ht.Plan([ht.Patterns("a", over=2, support=0.5)]).fit(pl.DataFrame({"a": ["x"] * 3}))
    found = plan.transform(pl.DataFrame({"a": ["z", "z", "x"]}))
    assert found.to_dict(as_series=False) == {
        "a_x_in_2": [None, 0, 1],
        "a_x_then_a_x_in_2": [None, 0, 0],
    }


@pytest.mark.parametrize("limit", ["MAX_PATTERNS", "MAX_CANDIDATES"])
def test_too_many_patterns_names_a_support_that_fits(monkeypatch, limit):
    monkeypatch.setattr(apriori, limit, 40)

    def fit(support):
        return ht.Plan([ht.Patterns("a", "b", "c", over=5, support=support, size=5)]).fit(events(0))

    with pytest.raises(ht.PlanError, match=r"limit of .* Try support=0\.\d+") as caught:
        fit(0.01)
    advised = float(re.search(r"Try support=([\d.]+),", str(caught.value))[1])
    assert len(fit(advised).get_feature_names_out()) > 4


def test_rare_candidates_do_not_count_towards_the_limit(monkeypatch):
    monkeypatch.setattr(apriori, "MAX_PATTERNS", 4)
    plan = ht.Plan([ht.Patterns("a", over=2, support=1e-6)])
    assert plan.fit_transform(pl.DataFrame({"a": ["x", "y"] * 5})).width == 4


def test_patterns_in_every_window_call_for_a_smaller_size(monkeypatch):
    monkeypatch.setattr(apriori, "MAX_PATTERNS", 10)
    table = pl.DataFrame({"a": ["x", "y"] * 20})
    with pytest.raises(ht.PlanError, match="No support is high enough: try size=2"):
        ht.Plan([ht.Patterns("a", over=20, support=0.5, size=9)]).fit(table)


def test_an_output_too_large_for_memory_is_refused(monkeypatch):
    monkeypatch.setattr("hitherto.steps.history.patterns.MAX_DENSE_BYTES", 100)
    with pytest.raises(ht.PlanError, match="patterns for 60 rows would pass the limit"):
        ht.Plan([ht.Patterns("a", over=5, support=0.1)]).fit_transform(events(0))


def test_nothing_frequent_warns(flavour):
    plan = ht.Plan(["who", ht.Patterns("b", over=2, support=1)])
    with pytest.warns(ht.HithertoWarning, match="gives no columns"):
        assert list(plan.fit_transform(flavour(events(0))).columns) == ["who"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"support": bad}, "above 0 and at most 1") for bad in (0, -0.1, 1.5, "0.5", None, True)),
        ({"size": 0}, "size= is a whole number from 1 to 50"),
        ({"over": "all"}, "Give over= a length"),
        ({"give": "counts"}, "'flag' or 'count'"),
        ({"max_gap": "5s"}, "whole number"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ht.PlanError, match=message):
        ht.Patterns("a", **{"over": 5, "support": 0.5, **options})


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([0.5, 1.5, 2.5], "numbers such as 0.5.*Bucket"),
        (range(1001), "1,001 different values"),
        (["x", "y"], "No training row has a full window of 3 rows"),
    ],
)
def test_bad_columns(values, message):
    with pytest.raises(ht.ColumnError, match=message):
        ht.Plan([ht.Patterns("a", over=3, support=0.5)]).fit(pl.DataFrame({"a": values}))


@pytest.mark.parametrize("output", ["frame", "numpy"])
def test_interleaved_entities_and_rows_with_no_time_are_missing_alike(output, flavour):
    table = pl.DataFrame(
        {"t": [1, 1, None, 2, 2, 3], "who": [1, 2, 1, 1, 2, 1], "a": list("xyxyyy")}
    )
    plan = ht.Plan([ht.Patterns("a", over=2, support=0.3, size=1)], "t", "who", output=output)
    found = plan.fit_transform(flavour(table))
    found = found.astype(float) if hasattr(found, "astype") else found
    np.testing.assert_array_equal(found, [[np.nan] * 2] * 3 + [[1, 1], [0, 1], [0, 1]])


def test_flags_are_never_widened_to_floats():
    table = events(0, n=50_000)
    plan = ht.Plan([ht.Patterns("a", "b", "c", over=9, support=0.1, size=3)], by="who").fit(table)
    plan.transform(table)
    (rows, width), peak = with_peak(lambda: plan.transform(table).shape)
    assert peak < 4 * rows * width
