"""Work shared among threads comes back in order, and so do its errors."""

import threading

import pytest

from hitherto.kernels.threads import parallel


@pytest.fixture(autouse=True)
def three_threads(monkeypatch):
    monkeypatch.setenv("HITHERTO_THREADS", "3")


def test_results_keep_their_order():
    assert parallel(str, range(50)) == list(map(str, range(50)))


def test_an_error_on_another_thread_reaches_the_caller():
    caller, all_at_work = threading.get_ident(), threading.Barrier(3, timeout=30)

    def work(item):
        all_at_work.wait()
        if threading.get_ident() != caller:
            raise KeyError(item)

    with pytest.raises(KeyError):
        parallel(work, range(3))
