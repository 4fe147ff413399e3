import datetime as dt
import os
import pickle
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

import hitherto as ht
from hitherto.run.live import store as stores
from tests.run.crashes import survive
from tests.run.scenarios import SCENARIOS, assert_same, payments, plan_of

pytestmark = pytest.mark.filterwarnings("ignore:.*a longer pause than any in training")

START = dt.datetime(2024, 1, 1)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "state.db"


def at(days, user="a", **values):
    return {"time": START + dt.timedelta(days), "user": user, "x": 1.0} | values


def summing(over="all", users=("a",), **roles):
    table = pl.DataFrame([at(0, user, order=-1 - place) for place, user in enumerate(users)])
    step = ht.Rolling("x", "sum", over, current=False, name="sum")
    return ht.Plan([step], time="time", by="user", freq=None, **roles).fit(table)


def query(path, sql):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(sql).fetchall()


@pytest.mark.parametrize("name", SCENARIOS)
def test_rows_agree_with_a_batch_through_restarts(name, path, trims_often, monkeypatch):
    monkeypatch.setattr(stores, "CACHE_BYTES", 4000)
    table = payments(130)
    plan, rest, found = plan_of(name).fit(table[:50]), table[50:], []
    for part in rest.iter_slices(30):
        with ht.Live(plan, store=path) as live:
            for row in part.to_dicts():
                found.append(live.features(row))
                live.observe(row)
    assert_same(found, plan.transform(rest))


def test_late_rows_updates_and_ids_are_kept(path):
    plan = summing(id="order")
    with ht.Live(plan, store=path) as live:
        live.observe([at(n, order=n) for n in (1, 3, 5)])
        live.observe(at(2, order=2, x=10))
        live.update({"order": 3, "x": 100})
    with ht.Live(plan, store=path) as live:
        live.observe(at(2, order=2, x=10))
        live.update({"order": 5, "user": "b"})
        assert live.features([at(3), at(9), at(9, "b")]) == [{"sum": 12}, {"sum": 112}, {"sum": 1}]
        live.save(path.with_name("copy.json"))
    assert ht.load(path.with_name("copy.json")).features(at(9)) == {"sum": 112}


def test_a_killed_writer_loses_and_doubles_nothing(tmp_path):
    assert survive(tmp_path, rounds=3)[0] > 0


def test_the_store_drops_what_no_step_reads(path):
    with ht.Live(summing("3d", id="order"), store=path) as live:
        for start in range(1, 2000, 20):
            live.observe([at(n, order=n) for n in range(start, start + 20)])
    assert query(path, "SELECT count(*) FROM ids")[0][0] < 200
    assert query(path, "SELECT sum(length(data)) FROM records")[0][0] < 200 * 40


def test_the_cache_is_bounded(path, monkeypatch):
    monkeypatch.setattr(stores, "CACHE_BYTES", 20_000)
    users = [f"user {n}" for n in range(200)]
    with ht.Live(summing(users=users), store=path) as live:
        assert live.features([at(1, user) for user in users]) == [{"sum": 1}] * 200
        assert len(live._state._cache) < 20


def test_threads_lose_no_rows(path):
    with ht.Live(summing(), store=path) as live, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: (live.observe(at(1)), live.features(at(2))), range(200)))
    with ht.Live(summing(), store=path) as live:
        assert live.features(at(2)) == {"sum": 201}


def test_only_one_may_have_a_store_open(path):
    ht.Live(plan := summing(), store=path).close()
    with ht.Live(plan, store=path) as live:
        with pytest.raises(ht.FileError, match="open in another Live or program"):
            ht.Live(plan, store=path)
        script = "import sqlite3, sys; sqlite3.connect(sys.argv[1], 0).execute('DELETE FROM ids')"
        other = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
        assert "locked" in other.stderr
        with pytest.raises(ht.FileError, match="cannot be pickled"):
            pickle.dumps(live)
        for own in (path, f"{path}-wal"):
            with pytest.raises(ht.FileError, match="is the store, and saving would replace it"):
                live.save(own)
        live.observe(at(1))
    with pytest.raises(ht.FileError, match="is closed"):
        live.features(at(2))
    assert [file.name for file in path.parent.iterdir()] == [path.name]


def test_a_fork_may_not_use_it(path, monkeypatch):
    with ht.Live(summing(), store=path) as live, monkeypatch.context() as patch:
        patch.setattr(os, "getpid", lambda: 0)
        with pytest.raises(ht.FileError, match="this is a fork"):
            live.observe(at(1))


def test_a_reloaded_plan_is_the_same_plan_and_given_rows_are_not_added_twice(path):
    plan, history = summing(), pl.DataFrame([at(0, x=5.0)])
    ht.Live(plan, history, store=path).close()
    plan.save(path.with_name("plan.json"))
    query(path, "UPDATE about SET value = 'of an earlier release' WHERE name = 'fingerprint'")
    with pytest.warns(ht.HithertoWarning, match="has its rows already"):
        live = ht.Live(ht.load(path.with_name("plan.json")), history, store=path)
    with live:
        assert live.features(at(1)) == {"sum": 5}


def test_a_fill_that_fails_leaves_a_store_that_can_be_filled(path):
    with pytest.raises(ht.ColumnError, match="history lacks 'x'"):
        ht.Live(summing(), pl.DataFrame([at(0)]).drop("x"), store=path)
    with ht.Live(summing(), store=path) as live:
        assert live.features(at(1)) == {"sum": 1}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: None, "made by another plan"),
        (lambda path: path.write_text("time,x\n" * 99), "damaged, or is no store"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "damaged, or is no store"),
        (lambda path: query(path, "DROP TABLE records"), "damaged, or is no store"),
        (lambda path: query(path, "PRAGMA application_id = 7"), "some other SQLite file"),
        (lambda path: query(path, "PRAGMA user_version = 2"), "from a newer release"),
    ],
)
def test_another_file_is_refused_and_left_untouched(spoil, message, path):
    ht.Live(summing(), store=path).close()
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(ht.FileError, match=message):
        ht.Live(summing("3d"), store=path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_a_store_that_a_crash_left_is_untouched_by_another_plan(path):
    left = [path.with_name(name) for name in ("left.db", "left.db-wal")]
    with ht.Live(summing(), store=path) as live:
        live.observe(at(1))
        before = [path.with_name(name).read_bytes() for name in ("state.db", "state.db-wal")]
    for file, content in zip(left, before, strict=True):
        file.write_bytes(content)
    with pytest.raises(ht.FileError, match="made by another plan"):
        ht.Live(summing("3d"), store=left[0])
    assert [file.read_bytes() for file in left] == before
    with ht.Live(summing(), store=left[0]) as live:
        assert live.features(at(2)) == {"sum": 2}


def test_damage_within_the_rows_is_found_when_they_are_read(path):
    plan = summing(users="ab")
    ht.Live(plan, pl.DataFrame([at(0, x=1.5), at(0, "b")]), store=path).close()
    path.write_bytes(before := path.read_bytes().replace(b"\0\0\xf8\x3f", b"\0\0\xf9\x3f"))
    with ht.Live(plan, store=path) as live:
        for user in "ab":
            with pytest.raises(ht.FileError, match=r"damaged.*checksum"):
                live.observe(at(1, user))
    assert path.read_bytes() == before


def test_a_full_disk_is_an_error_and_the_row_can_be_sent_again(path):
    with ht.Live(summing(), store=path) as live:
        rows = [at(1, f"user {n}") for n in range(300)]
        live._state._db.execute("PRAGMA max_page_count = 1")
        with pytest.raises(ht.FileError, match=r"disk is full.*not applied"):
            live.observe([at(1), *rows])
        assert live.features([at(2), at(2, "user 0")]) == [{"sum": 1}, {"sum": 0}]
        live._state._db.execute("PRAGMA max_page_count = 9999")
        live.observe([at(1), *rows])
        assert live.features([at(2), at(2, "user 0")]) == [{"sum": 2}, {"sum": 1}]


@pytest.mark.parametrize("stored", [False, True])
def test_idle_entities_are_forgotten_and_features_stay_the_same(stored, path):
    plan = summing("10d", id="order")
    rows = [at(n, f"user {n // 3 % 20}", order=n) for n in range(1, 150)]
    live, found = ht.Live(plan, store=path if stored else None, forget="10d"), []
    for row in rows:
        found.append(live.features(row))
        live.observe(row)
    assert_same(found, plan.transform(pl.DataFrame(rows)))
    (grouping,) = live._groupings
    assert len(live._state.entities(grouping)) <= 6
    assert len(live._state.ids(grouping)) <= 18
    live.save(path.with_name("live.json"))
    live.close()
    with ht.Live(plan, store=path) if stored else ht.load(path.with_name("live.json")) as live:
        assert live.features(at(149, "user 9")) == {"sum": 2}
        with pytest.raises(ht.HistoryError, match="rows that forget= has dropped"):
            live.features(at(100, "user 13"))


def test_a_row_from_the_far_future_does_not_make_every_entity_idle():
    live = ht.Live(summing("10d"), forget="10d")
    today = (dt.datetime.now() - START).days
    live.observe([at(today - 1), at(today + 99_999, "b")])
    assert live.features(at(today)) == {"sum": 1}


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (ht.Rolling("x", "sum", "91d"), "91d back"),
        (ht.Lag(ht.Rolling("x", "sum", "60d"), "31d"), "91d back"),
        (ht.Lag("x", 1), "any length of time"),
        (ht.Ewm("x", "1d"), "any length of time"),
        (ht.Since(), "any length of time"),
    ],
    ids=repr,
)
def test_forgetting_what_a_step_reads_is_refused(step, message, path):
    plan = ht.Plan([step], time="time", by="user", freq=None).fit(pl.DataFrame([at(0)]))
    with pytest.raises(ht.PlanError, match=f"forget='90d' would drop.*{message}"):
        ht.Live(plan, store=path, forget="90d")
    assert not path.exists()


@pytest.mark.parametrize(
    "folder", sorted(Path(__file__).parent.glob("live_fixtures/store-*")), ids=lambda f: f.name
)
def test_stores_of_every_release_open(folder, path):
    shutil.copy(folder / "state.db", path)
    rows, found = pl.read_parquet(folder / "input.parquet"), []
    with ht.Live(ht.load(folder / "plan.json"), store=path) as live:
        for row in rows.to_dicts():
            found.append(live.features(row))
            live.observe(row)
    assert_same(found, pl.read_parquet(folder / "expected.parquet"))
