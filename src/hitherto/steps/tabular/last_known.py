"""Each entity's last present value, for `Fill(how="last")`."""

from collections.abc import Sequence

import numpy as np

from hitherto.columns.blocks import Block, Dense
from hitherto.columns.columns import Column, as_numbers, is_missing, take_or_miss
from hitherto.columns.fields import NUMERIC, Field
from hitherto.columns.table import Checkpoints
from hitherto.kernels.arrays import Floats
from hitherto.kernels.carry import carry_forward
from hitherto.kernels.threads import even_size
from hitherto.time.delay import NO_DELAY
from hitherto.time.queries import PART_ROWS, Queries
from hitherto.time.windows import Window

_EVERYTHING = Window(None, NO_DELAY)


class LastKnown:
    """A number is carried as itself, and fits in a checkpoint; anything else as its position."""

    def __init__(self, key: str, fields: Sequence[Field], window: Window) -> None:
        """No value is taken from before the start of `window`."""
        self._key, self._window = key, window
        # Only a position tells how old a value is.
        self._numeric = [field.kind in NUMERIC and window.is_unbounded for field in fields]

    def compute(self, queries: Queries, columns: list[Column]) -> list[Block]:
        carried = self._carried(queries, columns)
        if all(self._numeric):
            return [carried]
        if not self._window.is_unbounded:
            carried.values[carried.values < self._window.earliest(queries)] = np.nan
        return [
            last if numeric else take_or_miss(column, np.nan_to_num(last, nan=-1).astype(np.int64))
            for numeric, column, last in zip(self._numeric, columns, carried.values, strict=True)
        ]

    def fold(self, queries: Queries, columns: list[Column]) -> Checkpoints:
        """Seed each group at its newest row, or as far back as the last text that it needs."""
        last = self._carried(queries, columns).values
        positions = queries.known_end(NO_DELAY) - 1
        for place, numeric in enumerate(self._numeric):
            if not numeric:
                positions = np.fmin(positions, last[place]).astype(np.int64)
        # The values are as of the newest row; the rows kept after the checkpoint only repeat them.
        return Checkpoints(np.where(positions < queries.firsts(), -1, positions), last.T.copy())

    def _carried(self, queries: Queries, columns: list[Column]) -> Dense:
        sources = [
            as_numbers(column) if numeric else _own_positions(column)
            for numeric, column in zip(self._numeric, columns, strict=True)
        ]

        def write(part: Queries, out: Floats) -> None:
            first_end = _EVERYTHING.steady_end(part)
            ends = part.known_end(NO_DELAY) if first_end is None else np.empty(0, np.int64)
            where = (part.offsets, part.splits, ends, first_end or 0)
            at, states = part.checkpoints(self._key, len(sources))
            for place, values in enumerate(sources):
                checkpoints = states[:, place].copy() if self._numeric[place] else values[at]
                target = out[place, part.start :]
                carry_forward(values, *where, at, checkpoints, target)

        # Each part may search back to its group's start, so their number is bounded.
        size = even_size(queries.n, PART_ROWS * (1 + queries.n // (16 * PART_ROWS)))
        return queries.fill(len(sources), write, size)


def _own_positions(column: Column) -> Floats:
    """Each row's position, or NaN where it is missing, and one more NaN for the position -1."""
    return np.append(np.where(is_missing(column), np.nan, np.arange(len(column))), np.nan)
