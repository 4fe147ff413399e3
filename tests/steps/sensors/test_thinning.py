import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import hitherto as ht
from hitherto.engine.rows import Rows
from hitherto.engine.thinning import thin, window_rows
from hitherto.io.frames import Frame
from hitherto.io.inputs import read_input

START = np.datetime64("2024-01-01", "ms")


def seconds(times, **columns):
    times = np.array(times)
    return pl.DataFrame({"time": START + 1000 * times, "x": times * 1.0, **columns})


def kept(features, table, share, **roles):
    plan = ht.Plan(["x", *features], time="time", **roles).fit(table)
    return plan.table(table, max_overlap=share)["x"].cast(int).to_list()


def mean(over, x="x", **options):
    return ht.Rolling(x, "mean", over, **options)


@pytest.mark.parametrize(
    ("over", "share", "stride"),
    [(4, 0.5, 2), (5, 0.5, 3), (4, 0, 4), (4, 1, 1), (100, 0.57, 43), (3, 1 / 3, 2), (1, 0.5, 1)],
)
def test_row_windows_start_when_full_and_go_by_a_stride(over, share, stride):
    table, expected = seconds(range(300)), list(range(over - 1, 300, stride))
    assert kept([mean(over)], table, share) == expected
    # A window that may restart is judged row by row.
    assert kept([mean(over, max_gap="1h")], table, share) == expected


@pytest.mark.parametrize(
    ("features", "expected"),
    [
        ([mean([2, 6]), mean("all"), ht.Ewm("x", 50), ht.Lag("x", 9)], [5, 8, 11]),
        ([mean(4, current=False)], [4, 6, 8, 10]),
        ([mean(4, mean(3))], [5, 8, 11]),
        ([ht.Lag(mean(4), 3)], [6, 8, 10]),
        ([mean(4, ht.Change("x", 1))], [4, 6, 8, 10]),
        ([mean("4s")], [4, 6, 8, 10]),
        ([mean("4s", mean("2s"))], [6, 9]),
        ([mean("2s"), mean(6)], [5, 8, 11]),
        ([mean("6s"), mean(2)], [6, 9]),
        ([mean(13)], []),
    ],
    ids=repr,
)
def test_the_longest_window_decides(features, expected):
    assert kept(features, seconds(range(12)), 0.5) == expected


def test_a_clock_window_overlaps_in_time_not_rows():
    table = seconds([0, 9, 10, 11, 12, 14, 15, 15, 40, 41])
    assert kept([mean("10s")], table, 0.5) == [10, 15, 40]
    assert kept([mean("10s"), mean(1)], table, 0.5) == [10, 15, 40]


def test_months_have_their_own_lengths():
    months = pl.date_range(pl.date(2023, 1, 1), pl.date(2023, 6, 1), "1mo", eager=True)
    table = pl.DataFrame({"time": months, "x": range(1, 7)})
    assert kept([mean("1mo")], table, 0) == [2, 3, 4, 5, 6]


def test_a_pause_empties_the_window():
    table = seconds([*range(5), *range(20, 26)])
    assert kept([mean(4, max_gap="2s")], table, 0.5) == [3, 23, 25]


def test_a_delayed_window_is_full_later():
    table = seconds(range(12), y=range(12))
    assert kept([mean(4, "y")], table, 0.5, horizon=2, known=["x"]) == [5, 7, 9, 11]
    assert kept([mean(4, "y")], table, 0.5, target="y") == [4, 6, 8, 10]


@pytest.mark.parametrize("over", [6, "20s"])
def test_entities_are_thinned_apart_and_rows_keep_their_order(over, flavour):
    rng = np.random.default_rng(0)
    table = seconds(rng.permutation(200), who=rng.choice(["a", "b", "c"], 200))
    table = table.with_columns(pl.when(pl.col("x") != 77).then("time"))
    plan = ht.Plan(["x", mean(over), ht.Lag("x", 1)], time="time", by="who").fit(flavour(table))
    own = [x for part in table.partition_by("who") for x in kept([mean(over)], part, 0.5)]
    found, whole = (pl.DataFrame(plan.table(flavour(table), share)) for share in (0.5, None))
    assert len(own) > 30
    assert_frame_equal(found, whole.filter(pl.col("x").cast(int).is_in(own)))


def test_carried_rows_fill_the_first_windows():
    table = seconds(range(16))
    plan = ht.Plan(["x", mean(4)], time="time").fit(table[:10])
    assert plan.table(table[10:], 0.5)["x_mean_4"].to_list() == [8.5, 10.5, 12.5]


def test_cutoffs_are_thinned_by_the_events_in_their_windows():
    log, cutoffs = seconds(range(0, 40, 2)), seconds([3, 9, 10, 11, 13, 30]).drop("x")
    plan = ht.Plan([mean(4, "log.x")], time="time", sources={"log": ht.Source("time")})
    assert plan.fit(cutoffs, sources={"log": log}).table(cutoffs, 0.5)[
        "log.x_mean_4"
    ].to_list() == [5, 9, 25]


def test_only_kept_rows_are_computed():
    seen = []

    class Spy(ht.Step):
        def __init__(self, x):
            super().__init__(x, over=4)

        def compute(self, x):
            seen.append(x[-1])
            return 0

    assert kept([Spy("x")], seconds(range(9)), 0) == seen == [3, 7]


def test_each_kept_rows_window_is_known():
    table = seconds([5, 4, 3, 2, 1, 0])
    plan = ht.Plan([mean(3, mean(2))], time="time").fit(table)
    graph = plan._fitted.graph
    rows, chosen = thin(graph, Rows(read_input(plan._fitted.sources(), Frame(table))), 0.5)
    firsts, lasts = window_rows(graph, rows)
    assert (chosen.tolist(), firsts.tolist(), lasts.tolist()) == ([0, 2], [3, 5], [0, 2])


@pytest.mark.parametrize("over", [3, "3s"])
def test_an_empty_table_stays_empty(over):
    table = seconds(range(9))
    assert ht.Plan([mean(over)], time="time").fit(table).table(table[:0], 0.5).shape == (0, 2)


def test_with_no_bounded_window_every_row_is_kept():
    with pytest.warns(ht.HithertoWarning, match="keeps every row"):
        assert kept([mean("all")], seconds(range(3)), 0.5) == [0, 1, 2]


@pytest.mark.parametrize("share", [-0.1, 50, "0.5", True, float("nan")])
def test_the_overlap_is_a_share(share):
    with pytest.raises(ht.PlanError, match="share from 0 to 1"):
        kept([mean(2)], seconds(range(3)), share)
