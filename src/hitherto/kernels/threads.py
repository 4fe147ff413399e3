"""Runs kernels side by side. Work is cut by size alone, so the thread count changes no bit."""

import _thread
import os
from collections import deque
from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

CHUNK_ROWS = 1 << 17


def thread_count() -> int:
    """`HITHERTO_THREADS`, or else this process's cores, up to `OMP_NUM_THREADS`.

    That is how joblib, Dask and batch schedulers share the cores among their workers.
    """
    asked = os.environ.get("HITHERTO_THREADS", "")
    if asked.isdecimal():
        return max(int(asked), 1)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    share = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    return max(min(cores or 1, int(share)) if share.isdecimal() else cores or 1, 1)


def parallel(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`work` over `items`, in order. The pool is new each time: a shared one hangs after fork."""
    if len(items) < 2 or (threads := min(thread_count(), len(items))) == 1:
        return [work(item) for item in items]
    # Threads far apart in the output do not wait on each other's fresh pages.
    stride = -(-len(items) // threads)
    queue = deque(sorted(range(len(items)), key=lambda place: place % stride))
    results: dict[int, R] = {}

    errors: list[BaseException] = []

    def drain(busy: _thread.LockType) -> None:
        try:
            while (place := _pop(queue)) is not None:
                results[place] = work(items[place])
        except BaseException as error:
            errors.append(error)
            queue.clear()  # The others stop too.
        finally:
            busy.release()

    # Unlike `threading`, this does not wait for a thread to start, which outlasts small items.
    locks = [_thread.allocate_lock() for _ in range(threads)]
    for lock in locks:
        lock.acquire()
    for lock in locks[1:]:
        _thread.start_new_thread(drain, (lock,))
    drain(locks[0])
    for lock in locks:
        lock.acquire()
    if errors:
        raise errors[0]
    return [results[place] for place in range(len(items))]


def _pop(queue: deque[int]) -> int | None:
    try:
        return queue.popleft()
    except IndexError:
        return None


def even_size(n: int, most: int) -> int:
    """A size near or below `most` that cuts more rows than that into an even number of like parts.

    It is a multiple of 8, so that parts share no byte of a bitmap.

    >>> even_size(140_000, 100_000)
    70000
    """
    if n <= most:
        return most
    parts = 2 * -(-n // (2 * most))
    return 8 * -(-n // (8 * parts))


def in_chunks(work: Callable[[slice], R], n: int, size: int | None = None) -> list[R]:
    """`work` over consecutive slices of `range(n)`; over one empty slice when `n` is 0."""
    if n <= (size or CHUNK_ROWS):
        return [work(slice(0, n))]
    size = size or even_size(n, CHUNK_ROWS)
    return parallel(work, [slice(start, min(start + size, n)) for start in range(0, n, size)])
