import os
import signal
import time

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from distributed import Client, LocalCluster

import hitherto as ht
import hitherto.dask
from tests.run.scenarios import CARD, SCENARIOS, assert_same, payments, plan_of

pytestmark = pytest.mark.filterwarnings("ignore:.*a longer pause than any in training")

TABLE = payments(300)


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as local,
        Client(local, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def _in_this_process():
    with dask.config.set({"scheduler": "synchronous", "dataframe.convert-string": False}):
        yield


def spread(frame, partitions=4):
    """With an index in no order, and an empty partition."""
    frame = frame.to_pandas() if isinstance(frame, pl.DataFrame) else frame
    frame = frame.set_axis(np.arange(len(frame))[::-1] // 2)
    parts = [frame.iloc[rows] for rows in np.array_split(np.arange(len(frame)), partitions - 1)]
    parts.insert(1, frame.iloc[:0])
    return dd.from_map(lambda part: part, parts, meta=frame.iloc[:0]), frame


def assert_agrees(plan, local, table, **options):
    ddf, frame = spread(table)
    found = hitherto.dask.transform(plan, ddf, **options).compute()
    assert found.index.equals(frame.index)
    assert_same(found, local.transform(frame, **options))


@pytest.mark.parametrize("name", SCENARIOS)
def test_fit_and_transform_agree_with_one_machine(name):
    head, rest = (t.sample(fraction=1, shuffle=True, seed=0) for t in (TABLE[:150], TABLE[150:]))
    ddf, frame = spread(head)
    plan, local = hitherto.dask.fit(plan_of(name), ddf), plan_of(name).fit(frame)
    assert_agrees(plan, local, rest)
    assert_same(plan.transform(frame), local.transform(frame))


@pytest.mark.parametrize("name", ["target with ties", "one series"])
def test_history_may_overlap_or_be_none(name):
    plan = plan_of(name).fit(TABLE)
    assert_agrees(plan, plan, TABLE)
    assert_agrees(plan, plan, TABLE[100:], history=TABLE[:200])
    assert_agrees(plan, plan, TABLE[100:], history=None)
    with pytest.raises(ht.HistoryError, match="cut off"):
        assert_agrees(plan, plan, TABLE[100:])


def test_one_long_series_learns_exactly():
    rng = np.random.default_rng(0)
    nanos = rng.integers(19_000_000, 21_000_000, 400).cumsum()
    frame = pd.DataFrame({"t": nanos.astype("M8[ns]"), "x": rng.normal(size=400)})
    features = [ht.Spectrum("x", 16), ht.Patterns(ht.Bucket("x", [0]), over=3, support=0.3)]
    plan = hitherto.dask.fit(ht.Plan(features, time="t"), spread(frame)[0])
    local = ht.Plan(features, time="t").fit(frame)
    assert plan._fitted.graph.states == local._fitted.graph.states
    assert_agrees(plan, local, frame)


def test_keys_meet_whatever_their_type_in_each_partition():
    parts = [
        pd.DataFrame({"shop": shops, "t": [t, t], "x": [1.0, 2.0]})
        for t, shops in enumerate([[0, 7], [-0.0, np.nan], pd.array([None, 7], "Int8")])
    ]
    ddf = dd.from_map(lambda part: part, parts, meta=parts[1].iloc[:0], enforce_metadata=False)
    plan = hitherto.dask.fit(ht.Plan([ht.Lag("x", 1)], time="t", by="shop"), ddf)
    found = hitherto.dask.transform(plan, ddf).compute()["x_lag_1"]
    np.testing.assert_array_equal(found, [np.nan, np.nan, 1, np.nan, 2, 2])


def test_a_sample_is_seeded_whatever_the_partitions():
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=2000)})

    def edges(partitions, **options):
        plan = ht.Plan([ht.Bucket("x", quantiles=4)])
        hitherto.dask.fit(plan, dd.from_pandas(frame, partitions), **options)
        return plan._fitted.graph.states

    assert edges(3) == ht.Plan([ht.Bucket("x", quantiles=4)]).fit(frame)._fitted.graph.states
    assert edges(2, sample_rows=200) == edges(5, sample_rows=200) != edges(3)
    assert edges(2, sample_rows=200) != edges(2, sample_rows=200, seed=1)


def test_a_time_index_and_its_divisions_are_kept():
    frame = TABLE.to_pandas().set_index("time").convert_dtypes()
    ddf, plan = dd.from_pandas(frame, 3), plan_of("target with ties").fit(frame)
    found = hitherto.dask.transform(plan, ddf)
    assert found.divisions == ddf.divisions
    assert_same(found.compute(), plan.transform(frame))


def test_parquet_in_and_out(tmp_path):
    spread(TABLE)[0].to_parquet(tmp_path / "in", write_index=False)
    ddf = dd.read_parquet(tmp_path / "in")
    plan = hitherto.dask.fit(ht.Plan([ht.Lag("kind", 1), ht.Lag("x", 1)], **CARD), ddf)
    hitherto.dask.transform(plan, ddf).to_parquet(tmp_path / "out", write_index=False)
    assert_same(pl.read_parquet(tmp_path / "out"), plan.transform(TABLE))


def test_a_partition_that_changes_is_refused():
    calls, frame = iter(range(99)), TABLE.to_pandas()
    plan = ht.Plan([ht.Lag("x", 1)], **CARD).fit(frame)
    ddf = dd.from_map(lambda _: frame.sample(frac=1, random_state=next(calls)), [0], meta=frame[:0])
    (task,) = hitherto.dask.transform(plan, ddf).to_delayed(optimize_graph=False)
    graph = dict(task.dask)
    sent = {key: dask.get(graph, key) for key in graph if str(key).startswith("send_partition")}
    with pytest.raises(ht.HithertoError, match="another order"):
        dask.get(graph | sent, task.key)


def test_bad_input_is_refused_before_any_work():
    plan = plan_of("target with ties").fit(TABLE)
    with pytest.raises(ht.ColumnError, match="Expected a Dask DataFrame"):
        hitherto.dask.transform(plan, TABLE)
    with pytest.raises(ht.ColumnError, match="Did you mean 'cards'"):
        hitherto.dask.transform(plan, spread(TABLE.rename({"card": "cards"}))[0])


def learner():
    features = [
        ht.OneHot("kind"),
        ht.Scale(ht.Rolling("y", "mean", ["5h", "all"])),
        ht.Rolling(ht.Fill("x", how="median"), "sum", "2h", by=[]),
        ht.Words("kind", name="word"),
    ]
    return ht.Plan(features, **CARD, target="y")


def test_on_a_cluster(cluster):
    ddf, frame = spread(TABLE[:150])
    with dask.config.set(scheduler=cluster):
        assert_agrees(hitherto.dask.fit(learner(), ddf), learner().fit(frame), TABLE[150:])


def test_a_worker_is_killed_midway(cluster, tmp_path):
    ddf, frame = spread(TABLE, 8)
    plan = learner().fit(frame)

    def hold(part):
        """Whoever first finishes a partition waits, with the exchanged rows, to be killed."""
        try:
            (tmp_path / "held").symlink_to(str(os.getpid()))
        except FileExistsError:
            return part
        time.sleep(60)
        raise AssertionError("This worker was not killed.")

    features = hitherto.dask.transform(plan, ddf)
    result = cluster.compute(features.map_partitions(hold, meta=features._meta))
    deadline = time.monotonic() + 120
    while not (tmp_path / "held").is_symlink() and time.monotonic() < deadline:
        time.sleep(0.02)
    victim = int((tmp_path / "held").readlink().name)
    assert victim in {worker.pid for worker in cluster.cluster.workers.values()}
    os.kill(victim, signal.SIGKILL)
    assert_same(result.result(timeout=120), plan.transform(frame))


@pytest.mark.parametrize("given", [False, True])
def test_a_revised_last_row_counts_once_in_a_short_series_too(given):
    """The long series shows that a second row at one time is a revision, but is sent elsewhere."""
    shops = [0] * 20 + [1, 2, 3, 4] * 2
    old = pd.DataFrame({"shop": shops, "t": [*range(20), *[18] * 4, *[19] * 4], "x": 1.0})
    new = pd.DataFrame({"shop": [0, 1, 2, 3, 4] * 2, "t": [19] * 5 + [20] * 5, "x": 10.0})
    plan = ht.Plan([ht.Rolling("x", "sum", 10, min_values=1)], time="t", by="shop").fit(old)
    options = {"history": old} if given else {}
    expected = plan.transform(new, **options)
    assert expected.iloc[-1, 0] == 21
    found = hitherto.dask.transform(plan, dd.from_pandas(new, 5), **options)
    assert_same(found.compute(), expected)
