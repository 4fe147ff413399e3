import polars as pl
import pytest
from polars.testing import assert_frame_equal

import hitherto as ht
from hitherto.run.segments import Segment
from hitherto.run.stream import chunks
from tests.run.scenarios import CARD, SCENARIOS, assert_same, payments, plan_of

pytestmark = pytest.mark.filterwarnings("ignore:.*a longer pause than any in training")

TABLE = payments(300)


@pytest.fixture
def streamed(tmp_path):
    def run(plan, table, kind="parquet", chunk_rows=40, **options):
        getattr(table, f"write_{kind}")(source := tmp_path / f"in.{kind}")
        rows = ht.stream(plan, source, tmp_path / "out.parquet", chunk_rows=chunk_rows, **options)
        assert rows == len(table)
        assert {file.name for file in tmp_path.iterdir()} == {source.name, "out.parquet"}
        return pl.read_parquet(tmp_path / "out.parquet")

    return run


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_stream_follows_the_fitted_rows_or_starts_again(name, streamed):
    plan = plan_of(name).fit(TABLE[:100])
    for table in (TABLE[100:], TABLE):
        assert_same(streamed(plan, table), plan.table(table))


def test_input_sorted_by_entity_carries_one_entity_at_a_time(streamed, monkeypatch):
    table = pl.DataFrame({"shop": pl.int_range(400, eager=True) // 10, "t": range(400), "x": 1.0})
    plan = ht.Plan([ht.Rolling("x", "sum", [3, "all"])], time="t", by="shop").fit(table[:0])
    carried, after = [], Segment.after
    monkeypatch.setattr(
        Segment, "after", lambda carry, *rest: carried.append(carry) or after(carry, *rest)
    )
    assert_frame_equal(streamed(plan, table, chunk_rows=33), plan.table(table))
    assert 0 < max(carry.n for carry in carried[1:]) <= 5


@pytest.mark.parametrize("name", ["target with ties", "nested"])
def test_chunks_stay_small_however_much_is_carried(name, monkeypatch):
    monkeypatch.setattr(chunks, "_CHEAP_CARRY_ROWS", 0)
    plan = plan_of(name).fit(TABLE[:100])
    found = list(chunks.in_chunks(plan, lambda: TABLE[100:].iter_slices(4)))
    assert {len(frame) for frame in found} == {4}
    assert_same(pl.concat(found), plan.table(TABLE[100:]))


def test_some_entities_follow_while_others_start_again(streamed):
    plan = plan_of("target with ties").fit(TABLE[:100])
    table = pl.concat([TABLE[100:].filter(card="ann"), TABLE.filter(card="bob")])
    assert_same(streamed(plan, table), plan.table(table))


def test_csv_is_read_as_the_plan_expects(streamed):
    table = TABLE.with_columns(pl.col("card").replace({"ann": "1", "bob": "2"}))
    plan = plan_of("target with ties").fit(table[:100])
    assert_same(streamed(plan, table[100:], "csv"), plan.table(table[100:]))


def test_the_plans_reading_options_are_used(streamed):
    table = pl.DataFrame({"t": [1, 2, 3], "x": [5, -200, 7]})
    plan = ht.Plan([ht.Lag("x", 1)], time="t").fit(table)
    plan.reading = {"missing": {"x": [-200]}}
    assert streamed(plan, table, "csv", 1)["x_lag_1"].to_list() == [None, 5, None]


def test_history_is_read_and_a_repeated_row_counts_once(streamed):
    table = TABLE.unique(["time", "card"], keep="first", maintain_order=True)
    plan = plan_of("target with ties").fit(table)
    expected = plan.table(table)
    assert_same(streamed(plan, table[100:], history=table[:100]), expected[100:])
    assert_same(streamed(plan, table[100:], history=table[:101]), expected[100:])
    assert_same(streamed(plan, table[100:], history=None), plan.table(table[100:], history=None))
    assert_same(streamed(plan, table[100:], history=table[:150]), expected[100:])
    with pytest.raises(ht.HistoryError, match="windows would be cut off"):
        streamed(plan, table[100:])


def test_a_target_that_earlier_chunks_lack_is_refused(streamed):
    table = pl.DataFrame({"t": range(12), "y": 1.0})
    plan = ht.Plan([ht.Lag("y", 3)], time="t", target="y", horizon=3).fit(table[:6])
    assert streamed(plan, table[6:9].drop("y"), chunk_rows=1)["y_lag_3"].to_list() == [1, 1, 1]
    with pytest.raises(ht.ColumnError, match="lacks 'y'"):
        streamed(plan, table[6:].drop("y"), chunk_rows=1)


def test_rows_with_no_time_and_no_rows_at_all(streamed):
    plan = plan_of("own entities").fit(TABLE)
    gappy = TABLE.with_columns(
        time=pl.when(pl.int_range(300) % 50 > 40).then(None).otherwise("time")
    )
    assert_same(streamed(plan, gappy, chunk_rows=9), plan.table(gappy))
    assert_frame_equal(streamed(plan, TABLE[:0]), plan.table(TABLE[:0]))


def test_disorder_is_refused_and_the_old_file_stays(streamed, tmp_path):
    plan = ht.Plan([ht.Lag("x", 1)], **CARD).fit(TABLE)
    shuffled = TABLE.sample(fraction=1, shuffle=True, seed=0)
    old = streamed(plan, shuffled, chunk_rows=None)
    assert_frame_equal(old, plan.table(shuffled))
    with pytest.raises(ht.HistoryError, match=r"not in time order: row \d+ for card .* after row"):
        streamed(plan, shuffled)
    assert_frame_equal(pl.read_parquet(tmp_path / "out.parquet"), old)
    assert len(list(tmp_path.iterdir())) == 2


def test_order_is_checked_for_every_grouping(streamed):
    with pytest.raises(ht.HistoryError, match="not in time order"):
        streamed(plan_of("own entities").fit(TABLE), TABLE.sort("card", "time"))


def test_a_failure_in_a_late_chunk_leaves_no_output(streamed, tmp_path):
    plan = ht.Plan([ht.Log("x")]).fit(pl.DataFrame({"x": [1]}))
    with pytest.raises(ht.ColumnError, match="Log"):
        streamed(plan, pl.DataFrame({"x": range(99, -2, -1)}))
    assert [file.name for file in tmp_path.iterdir()] == ["in.parquet"]


def test_other_columns_types_and_zones_are_refused(streamed):
    plan = plan_of("target with ties").fit(TABLE)
    for table, message in [
        (TABLE.rename({"card": "cards"}), "no column 'card'. Did you mean 'cards'"),
        (TABLE.with_columns(x=pl.lit("high")), "'x' holds text"),
        (TABLE.with_columns(pl.col("time").dt.convert_time_zone("UTC")), "times in UTC"),
    ]:
        with pytest.raises(ht.ColumnError, match=message):
            streamed(plan, table)


def test_the_input_is_never_the_sink(tmp_path):
    TABLE.write_parquet(path := tmp_path / "in.parquet")
    with pytest.raises(ht.FileError, match="also the input"):
        ht.stream(plan_of("one series").fit(TABLE), path, path)


def test_progress_is_shown(streamed, capsys):
    streamed(plan_of("one series").fit(TABLE), TABLE, progress=True)
    assert "Writing" in capsys.readouterr().err


def test_the_history_is_never_the_sink(tmp_path):
    TABLE[:100].write_parquet(history := tmp_path / "old.parquet")
    TABLE[100:].write_parquet(source := tmp_path / "new.parquet")
    with pytest.raises(ht.FileError, match="also the input"):
        ht.stream(plan_of("one series").fit(TABLE), source, history, history=history)


def test_integers_that_order_rows_are_not_read_as_dates(streamed):
    plan = ht.Plan([ht.Lag("x", 1)], time="t").fit(pl.DataFrame({"t": [1], "x": [5]}))
    plan.reading = {"time": ["t"]}
    table = pl.DataFrame({"t": [1_700_000_000, 1_700_000_001], "x": [6, 7]})
    assert streamed(plan, table, "csv", 1)["x_lag_1"].to_list() == [5, 6]
