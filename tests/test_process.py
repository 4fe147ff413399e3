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
    buffers.release_spare()
    table = pl.DataFrame({"x": np.arange(100_000.0)})
    with pytest.raises(ht.PlanError, match="8 columns of 100,000 rows need"):
        ht.Plan([step]).fit_transform(table)
    limit.write_text("max\n")
    assert ht.Plan([step]).fit_transform(table).width == 8
