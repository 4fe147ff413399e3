"""Hitherto among the other things in a process: threads, memory limits, forks and Numba."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import hitherto as ht
from hitherto.columns import buffers
from hitherto.kernels.threads import thread_count


def printed_by(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True, timeout=120)


def test_a_workers_share_of_the_cores_is_honoured(monkeypatch):
    monkeypatch.delenv("HITHERTO_THREADS", raising=False)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(8), raising=False)
    for share, expected in [("1", 1), ("4,2", 4), ("64", 8), ("", 8)]:
        monkeypatch.setenv("OMP_NUM_THREADS", share)
        assert thread_count() == expected
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setenv("HITHERTO_THREADS", "3")
    assert thread_count() == 3


def test_joblib_passes_that_share_on(monkeypatch):
    joblib = pytest.importorskip("joblib")
    monkeypatch.delenv("HITHERTO_THREADS", raising=False)
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        assert joblib.Parallel(2)([joblib.delayed(thread_count)()]) == [1]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems ignore the limit")
def test_more_output_than_the_process_may_hold_is_refused_with_its_size():
    code = """
import resource, numpy as np, polars as pl, hitherto as ht
table = pl.DataFrame({"x": np.arange(200_000.0)})
resource.setrlimit(resource.RLIMIT_AS, (12 * 2**30, 12 * 2**30))
try:
    ht.Plan([ht.Lag("x", list(range(1, 9000)))]).fit_transform(table)
except ht.PlanError as error:
    print(error)
"""
    assert "8,999 columns of 200,000 rows need 13.4 GiB" in printed_by(code)


@pytest.mark.parametrize(
    "step",
    [ht.Lag("x", list(range(1, 9))), ht.Rolling("x", "sum", list(range(1, 9)))],
    ids=["lags", "windows"],
)
def test_so_is_more_than_its_container_may(step, tmp_path, monkeypatch):
    (limit := tmp_path / "memory.max").write_text("5000000\n")
    monkeypatch.setattr(buffers, "_CONTAINER_LIMIT", limit)
    table = pl.DataFrame({"x": np.arange(100_000.0)})
    with pytest.raises(ht.PlanError, match="8 columns of 100,000 rows need"):
        ht.Plan([step]).fit_transform(table)
    limit.write_text("max\n")
    assert ht.Plan([step]).fit_transform(table).width == 8


@pytest.mark.skipif(sys.platform != "linux", reason="forking is unsafe elsewhere")
def test_a_forked_worker_gives_a_result_or_names_spawn(tmp_path):
    (path := tmp_path / "notes.csv").write_text("n,note\n1,a b\n2,b c\n")
    code = f"""
import multiprocessing, hitherto as ht
from hitherto.columns import forks

def words():
    return ht.Plan([ht.TfIdf("note")]).fit_transform(ht.read({str(path)!r})).height

def in_a_fork():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            print(pool.apply_async(words).get(60), flush=True)
        except ht.HithertoError as error:
            print(error, flush=True)

in_a_fork()
words()
forks._PATIENCE_SECONDS = 0.1
in_a_fork()
"""
    before, after = printed_by(code).splitlines()
    assert before == "2"
    assert after == "2" or "get_context('spawn')" in after
