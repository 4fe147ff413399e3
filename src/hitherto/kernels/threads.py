"""Runs kernels side by side. Work is cut by size alone, so the thread count changes no bit."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

CHUNK_ROWS = 1 << 17


def thread_count() -> int:
    """`HITHERTO_THREADS`, or else the cores that this process may use."""
    asked = os.environ.get("HITHERTO_THREADS", "")
    if asked.isdecimal():
        return max(int(asked), 1)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def parallel(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`work` over `items`, in order. The pool is new each time: a shared one hangs after fork."""
    if len(items) < 2 or (threads := min(thread_count(), len(items))) == 1:
        return [work(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))


def in_chunks(work: Callable[[slice], R], n: int, size: int = CHUNK_ROWS) -> list[R]:
    """`work` over consecutive slices of `range(n)`; over one empty slice when `n` is 0."""
    if n <= size:
        return [work(slice(0, n))]
    return parallel(work, [slice(start, min(start + size, n)) for start in range(0, n, size)])
