"""Puts input rows after their history, counting once a row that is in both."""

from collections.abc import Sequence

import numpy as np

from hitherto.columns.categories import group_codes
from hitherto.columns.columns import Column, take
from hitherto.columns.table import Table, stack
from hitherto.engine.rows import Rows
from hitherto.kernels.arrays import Ints, Mask
from hitherto.time.timeline import Timeline

# Fewer steps than this may be even by chance.
_FEWEST_STEPS = 6


def join(history: Table, table: Table, by: tuple[str, ...]) -> tuple[Rows, Ints]:
    """All the rows, and where each of `table`'s lies among them. `by` is the plan's entity."""
    both = Rows(stack(history, table))
    rows = np.arange(history.n, history.n + table.n)
    if both.table.time is None or not both.timeline(by).ties:
        return both, rows
    shared = [name for name in table.columns if name in history.columns]
    old, new = _repeats(both.timeline(by), history.n, [both.table.columns[n] for n in shared])
    if not len(old):
        return both, rows
    # The repeat takes the old row's place among its ties, and brings the newer values.
    kept = np.delete(np.arange(both.table.n), new)
    newest = kept.copy()
    newest[old] = new
    joined = both.table.take(kept)
    joined.columns.update({name: take(both.table.columns[name], newest) for name in table.columns})
    rows = kept.searchsorted(rows)
    rows[new - history.n] = old
    return Rows(joined), rows


def _repeats(timeline: Timeline, first_new: int, values: Sequence[Column]) -> tuple[Ints, Ints]:
    """Pairs of a history row and an input row that are the same row.

    Where an entity has one row per time, the time decides. Otherwise the values must match too.
    """
    assert timeline.time is not None
    ticks = timeline.time.ticks
    rows = timeline.sorted_rows()
    is_new = rows >= first_new
    same_group = np.ones(len(rows) + 1, bool)
    same_group[timeline.offsets] = False
    tied = same_group[1:-1] & (ticks[1:] == ticks[:-1])
    crossing = is_new[1:] != is_new[:-1]
    times_are_unique = not (tied & ~crossing).any()
    overlapping = (same_group[1:-1] & is_new[:-1] & ~is_new[1:]).any() or _several_per_group(
        timeline, tied & crossing
    )
    if times_are_unique and (overlapping or _is_regular(ticks, same_group[1:-1] & ~is_new[1:])):
        pairs = np.flatnonzero(tied)
        return rows[pairs], rows[pairs + 1]

    moments = np.cumsum(np.append(True, ~tied))
    shared = np.isin(moments, moments[1:][tied & crossing])
    old, new = _pair_equal(rows[shared], moments[shared], first_new, values)
    # A history that merely ends where the input starts may well hold a look-alike of an input row.
    if times_are_unique or overlapping or len(new) == np.count_nonzero(is_new):
        return old, new
    return old[:0], new[:0]


def _is_regular(ticks: Ints, steps: Mask) -> bool:
    """Whether the history is a series, where a second row at one time can only be a revision.

    The input has no say, so that a stream, which sees it in parts, decides alike.
    """
    lengths = np.diff(ticks)[steps]
    # Months and days of 25 hours are a little uneven.
    return len(lengths) >= _FEWEST_STEPS and bool(np.quantile(lengths, 0.9) < 1.2 * lengths.min())


def _several_per_group(timeline: Timeline, marked: Mask) -> bool:
    groups = timeline.groups_at(np.flatnonzero(marked))
    return bool((groups[1:] == groups[:-1]).any())


def _pair_equal(
    rows: Ints, moments: Ints, first_new: int, values: Sequence[Column]
) -> tuple[Ints, Ints]:
    """Among rows equal in moment and values, pair the k-th old one with the k-th new one."""
    codes, count = group_codes([moments, *(take(column, rows) for column in values)])
    order = np.argsort(codes, kind="stable")
    rows, codes = rows[order], codes[order]
    olds = np.bincount(codes[rows < first_new], minlength=count)[codes]
    new = np.flatnonzero(rows >= first_new)
    new = new[new - codes.searchsorted(codes[new]) < 2 * olds[new]]
    return rows[new - olds[new]], rows[new]
