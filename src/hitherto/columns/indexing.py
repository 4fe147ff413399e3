"""Lists of row numbers: following, joining and sorting them."""

from collections.abc import Sequence

import numpy as np

from hitherto.kernels import order as kernels
from hitherto.kernels.arrays import Array, Codes, Ints
from hitherto.kernels.threads import CHUNK_ROWS, in_chunks, thread_count

# NumPy sorts this many as quickly, with nothing to compile.
_SHORT_ROWS = 1000


def gather(values: Array, rows: Ints) -> Array:
    """`values[rows]` of flat numbers, on all threads. The rows must exist."""
    if len(rows) <= CHUNK_ROWS:
        return values.take(rows)
    # As plain words, so that one kernel is compiled for all the types of a size.
    words, out = values.view(f"i{values.itemsize}"), np.empty(len(rows), f"i{values.itemsize}")
    in_chunks(lambda part: kernels.gather(words, rows[part], out[part]), len(rows))
    return out.view(values.dtype)


def inverse(order: Ints, n: int) -> Ints:
    """The place of each of `n` rows in an order of some of them, or -1.

    >>> inverse(np.array([2, 0]), 3).tolist()
    [1, -1, 0]
    """
    places = np.full(n, -1) if len(order) < n else np.empty(n, np.int64)
    if len(order) <= CHUNK_ROWS:
        places[order] = np.arange(len(order))
    else:
        in_chunks(lambda part: kernels.invert(order[part], part.start, places), len(order))
    return places


def union(parts: Sequence[Ints]) -> Ints:
    """The distinct rows among several lists of them, rising. np.unique is ten times slower."""
    rows = parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, np.int64), *parts])
    if (rows[1:] > rows[:-1]).all():
        return rows
    rows = np.sort(rows)
    return rows.compress(np.append(True, rows[1:] != rows[:-1]))


def ranges(starts: Ints, ends: Ints) -> Ints:
    """`range(start, end)` for each pair, end to end.

    >>> ranges(np.array([1, 7]), np.array([3, 8])).tolist()
    [1, 2, 7]
    """
    out = np.empty((ends - starts).sum(), np.int64)
    kernels.fill_ranges(starts, ends, out)
    return out


def counting_sort(codes: Codes, count: int) -> tuple[Ints, Ints]:
    """Sort codes under `count`, stably: each code's total, and each place's row."""
    if (n := len(codes)) <= _SHORT_ROWS:
        return np.bincount(codes, minlength=count), codes.argsort(kind="stable")
    size = max(4 * CHUNK_ROWS, 16 * count, -(-n // thread_count()))

    def tally(part: slice) -> Ints:
        counts = np.zeros(count, np.int64)
        kernels.count_groups(codes[part], counts)
        return counts

    counts = np.array(in_chunks(tally, n, size))
    totals = counts.sum(axis=0)
    slots = totals.cumsum() - totals + counts.cumsum(axis=0) - counts
    order = np.empty(n, np.int64)

    def place(part: slice) -> None:
        kernels.sort_by_group(codes[part], part.start, slots[part.start // size], order)

    in_chunks(place, n, size)
    return totals, order


def whole_group_parts(offsets: Ints, size: int) -> list[int]:
    """Where to cut, about every `size` rows, so that no group is split: from 0 to the end."""
    cuts = offsets[offsets.searchsorted(np.arange(0, offsets[-1], size))]
    return list(dict.fromkeys([*cuts.tolist(), int(offsets[-1])]))
