"""Every history kernel against the slow rules, on seeded awkward tables."""

import math
from datetime import timedelta
from fractions import Fraction

import numpy as np
import polars as pl
import pytest

import hitherto as ht
from tests.steps.history.reference import instants, random_table, statistic, windows

STATS = ["count", "sum", "mean", "min", "max", "var", "std", "skew", "kurt", "slope", "first"]
STATS += ["last", "median", "q25", "q100", "distinct", "mode"]
SHAPES = ["rms", "range", "iqr", "mad", "entropy"]
SHAPES += ["crossings", "longest_run", "abs_change", "asymmetry", "since_max", "since_min"]
HOUR = 3_600_000_000
DAY = 24 * HOUR

# Window, Rolling's options, the plan's options, the table's options.
SETTINGS = [
    (1, {}, {}, {}),
    (5, {}, {}, {}),
    (5, {"min_values": 2}, {"target": "x"}, {}),
    (4, {"current": False}, {}, {}),
    (4, {}, {"horizon": 2, "target": "x"}, {}),
    (3, {}, {"horizon": "3h"}, {}),
    (3, {"max_gap": "2h"}, {}, {}),
    ("6h", {}, {}, {}),
    ("6h", {"min_values": 3}, {"target": "x"}, {}),
    ("5h", {"current": False}, {}, {}),
    ("5h", {"by": "shop"}, {}, {}),
    ("1d", {}, {}, {"zone": "Europe/Berlin", "step": "30m"}),
    ("1d", {}, {"horizon": "1d"}, {"zone": "Europe/Berlin"}),
    ("1mo", {}, {"horizon": "1mo"}, {"zone": "America/New_York", "step": "31h"}),
    ("all", {}, {}, {"wild": False}),
    ("all", {"min_values": 4}, {"target": "x"}, {}),
    ("all", {}, {"horizon": "1d"}, {"zone": "Europe/Berlin", "step": "30m", "n": 140}),
    ("all", {"max_gap": "2h"}, {}, {}),
]


def features(step, table, **options):
    return ht.Plan([step], time="t", by="id", **options).fit_transform(table)


def known_rows(table, over, step, plan):
    return windows(
        table,
        over,
        key=step.get("by", "id"),
        horizon=plan.get("horizon"),
        target="target" in plan,
        current=step.get("current", "by" not in step),
        max_gap=2 * HOUR if "max_gap" in step else None,
    )


@pytest.mark.parametrize(("seed", "stats"), [(0, STATS), (1, STATS), (2, SHAPES)])
@pytest.mark.parametrize(("over", "step", "plan", "shape"), SETTINGS, ids=str)
def test_rolling(seed, stats, over, step, plan, shape):
    table = random_table(seed, **shape)
    found = features(ht.Rolling("x", stats, over, **step), table, **plan).to_numpy()
    x, times = table["x"].to_list(), instants(table)
    per_day = isinstance(over, str) and over != "all"
    for row, window in enumerate(known_rows(table, over, step, plan)):
        present = [(place, r) for place, r in enumerate(window or []) if not math.isnan(x[r])]
        values = [x[r] for _, r in present]
        at = [
            Fraction(times[r] - times[row], DAY) if per_day else place + 1 - len(window)
            for place, r in present
        ]
        short = isinstance(over, int) and len(window or []) < over and "min_values" not in step
        blank = window is None or short or len(values) < step.get("min_values", 0)
        scale = max((abs(value) for value in values if math.isfinite(value)), default=0)
        for stat, value in zip(stats, found[row], strict=True):
            expected = math.nan if blank else statistic(stat, values, at)
            slack = 1e-12 * {"sum": scale, "mean": scale, "slope": 99 * scale}.get(stat, 1)
            assert value == pytest.approx(expected, rel=1e-9, abs=slack, nan_ok=True), (row, stat)


@pytest.mark.filterwarnings("ignore:.*a longer pause")
@pytest.mark.parametrize(("over", "step", "plan", "shape"), SETTINGS, ids=str)
def test_carried_history_under_every_setting(over, step, plan, shape):
    table = random_table(5, **shape).drop_nulls("t").sort("t", maintain_order=True)
    rolling = ht.Rolling("x", ["count", "max", "last"], over, **step)
    whole = features(rolling, table, **plan)
    for cut in range(20, len(table), 9):
        fitted = ht.Plan([rolling], time="t", by="id", **plan).fit(table[:cut])
        assert fitted.transform(table[cut:]).equals(whole[cut:]), cut


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("halflife", [3, "4h"])
@pytest.mark.parametrize("plan", [{}, {"target": "x"}, {"horizon": "2h"}], ids=str)
def test_ewm(seed, halflife, plan):
    table = random_table(seed, wild=False)
    x, times = table["x"].to_numpy(), instants(table)
    expected = []
    for window in known_rows(table, "all", {}, plan):
        at = [
            times[r] / (4 * HOUR) if halflife == "4h" else p / 3 for p, r in enumerate(window or [])
        ]
        values, weights = x[window or []], np.exp2(np.array(at) - max(at, default=0))
        present = ~np.isnan(values)
        expected.append(
            np.average(values[present], weights=weights[present]) if present.any() else np.nan
        )
    found = features(ht.Ewm("x", halflife), table, **plan).to_numpy()[:, 0]
    np.testing.assert_allclose(found, expected, rtol=1e-8, atol=1e-10)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("plan", [{}, {"target": "x"}, {"horizon": "2h"}], ids=str)
def test_since(seed, plan):
    table = random_table(seed).with_columns(pl.col("x").fill_nan(None) < 0)
    x, times = table["x"].to_list(), instants(table)
    expected = [
        min(((now - times[r]) / DAY for r in window or [] if x[r]), default=np.nan)
        for now, window in zip(times, known_rows(table, "all", {}, plan), strict=True)
    ]
    np.testing.assert_allclose(features(ht.Since("x"), table, **plan).to_numpy()[:, 0], expected)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("horizon", [None, "24h"])
def test_a_day_lag_reads_the_same_local_time_if_it_is_known(seed, horizon):
    table = random_table(seed, n=160, zone="Europe/Berlin", ties=False)
    local = table["t"].dt.replace_time_zone(None).to_list()
    x, times, keys = table["x"].to_list(), instants(table), table["id"].to_list()
    first_instant = {}
    for hour in pl.datetime_range(table["t"].min(), table["t"].max(), "1h", eager=True):
        first_instant.setdefault(hour.replace(tzinfo=None, fold=0), hour.timestamp() * 1e6)
    value_at = dict(zip(zip(keys, times, strict=True), x, strict=True))
    expected = []
    for key, now, clock in zip(keys, times, local, strict=True):
        then = clock and first_instant.get(clock - timedelta(days=1))
        known = then and (not horizon or then <= now - DAY)
        expected.append(value_at.get((key, then), np.nan) if known else np.nan)
    found = features(ht.Lag("x", "1d"), table, horizon=horizon).to_numpy()[:, 0]
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("plan", [{}, {"target": "x"}, {"horizon": 2}], ids=str)
def test_row_lags_and_changes(seed, plan):
    table = random_table(seed, wild=False)
    x = table["x"].to_list()
    hidden = plan.get("horizon", "target" in plan)
    rows = [[np.nan] * 4 + [x[r] for r in w or []] for w in known_rows(table, "all", {}, plan)]
    lags = features(ht.Lag("x", 3), table, **plan).to_numpy()[:, 0]
    np.testing.assert_array_equal(lags, [known[hidden - 4] for known in rows])
    changes = features(ht.Change("x", 2), table, **plan).to_numpy()[:, 0]
    np.testing.assert_array_equal(changes, [known[-1] - known[-3] for known in rows])


@pytest.mark.parametrize("plan", [{}, {"target": "x"}, {"horizon": 3}], ids=str)
@pytest.mark.parametrize("shuffled", [False, True])
def test_large_tables_match_polars_on_any_number_of_threads(plan, shuffled, monkeypatch):
    rng, n = np.random.default_rng(0), 200_000
    x = np.where(np.arange(n) == 150_000, np.nan, rng.normal(size=n))
    ids = np.sort(rng.zipf(1.3, n) % 3000)
    table = pl.DataFrame({"id": ids, "t": np.arange(n), "x": x}, nan_to_null=True)
    stats, lengths = ["sum", "mean", "min", "max", "var", "std"], [2, 37]
    known = pl.col("x").shift(plan.get("horizon", int("target" in plan)))
    expected = table.select(
        pl.when(pl.int_range(pl.len()) + 1 - plan.get("horizon", int("target" in plan)) >= length)
        .then(getattr(known, f"rolling_{stat}")(length, min_samples=1))
        .over("id")
        .alias(f"x_{stat}_{length}")
        for stat in [*stats, "median"]
        for length in lengths
    )
    order = rng.permutation(n) if shuffled else np.arange(n)
    steps = [ht.Rolling("x", stats, lengths), ht.Rolling("x", "median", lengths)]
    found = ht.Plan(steps, time="t", by="id", **plan).fit_transform(table[order])
    assert found.null_count().equals(expected.null_count())
    np.testing.assert_allclose(found.to_numpy(), expected[order].to_numpy(), atol=1e-6)
    monkeypatch.setenv("HITHERTO_THREADS", "1")
    assert ht.Plan(steps, time="t", by="id", **plan).fit_transform(table[order]).equals(found)
