"""Finds rows of one table in another, by their keys."""

from collections.abc import Sequence

import numpy as np

from hitherto.columns.categories import group_codes, level_at
from hitherto.columns.columns import Column
from hitherto.columns.table import concat
from hitherto.kernels.arrays import Codes, Ints


def shared_codes(left: Sequence[Column], right: Sequence[Column]) -> tuple[Codes, Codes, int]:
    """Codes that are equal where two tables' keys are, and a bound above them all."""
    codes, count = group_codes([concat(pair) for pair in zip(left, right, strict=True)])
    return codes[: len(left[0])], codes[len(left[0]) :], count


def find_keys(wanted: Sequence[Column], distinct: Sequence[Column]) -> Ints:
    """For each wanted row, the row of `distinct` with its keys, or -1.

    >>> find_keys([np.array([7, 3, 9])], [np.array([3, 7])]).tolist()
    [1, 0, -1]
    """
    ours, theirs, count = shared_codes(wanted, distinct)
    rows = np.full(count, -1)
    rows[theirs] = np.arange(len(theirs))
    return rows.take(ours)


def first_repeat(keys: Sequence[Column]) -> int | None:
    """A row whose keys another row has too."""
    if not len(keys[0]):
        return None
    codes, count = group_codes(keys)
    counts = np.bincount(codes, minlength=count)
    return int((counts[codes] > 1).argmax()) if counts.max() > 1 else None


def spell_keys(names: Sequence[str], keys: Sequence[Column], row: int) -> str:
    """One row's keys, for a message."""
    pairs = zip(names, keys, strict=True)
    return ", ".join(f"{name} {level_at(key, row)!r}" for name, key in pairs)
