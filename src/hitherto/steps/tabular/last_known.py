"""Each entity's last present value, for `Fill(how="last")`."""

from collections.abc import Sequence

import numpy as np

from hitherto.core.blocks import Block, Dense
from hitherto.core.columns import Column, as_numbers, is_missing, take_or_miss
from hitherto.core.delay import NO_DELAY
from hitherto.core.fields import NUMERIC, Field
from hitherto.core.past import PART_ROWS, Past
from hitherto.core.reach import Window
from hitherto.core.table import Seeds
from hitherto.kernels.arrays import Floats
from hitherto.kernels.carry import carry_forward
from hitherto.kernels.threads import even_size

_EVERYTHING = Window(None, NO_DELAY)


class LastKnown:
    """A number is carried as itself, and fits in a seed; anything else as its position."""

    def __init__(self, key: str, fields: Sequence[Field]) -> None:
        self._key = key
        self._numeric = [field.kind in NUMERIC for field in fields]

    def compute(self, past: Past, columns: list[Column]) -> list[Block]:
        carried = self._carried(past, columns)
        if all(self._numeric):
            return [carried]
        return [
            last if numeric else take_or_miss(column, np.nan_to_num(last, nan=-1).astype(np.int64))
            for numeric, column, last in zip(self._numeric, columns, carried.values, strict=True)
        ]

    def fold(self, past: Past, columns: list[Column]) -> Seeds:
        """Seed each group at its newest row, or as far back as the last text that it needs."""
        last = self._carried(past, columns).values
        positions = past.known_end(NO_DELAY) - 1
        for place, numeric in enumerate(self._numeric):
            if not numeric:
                positions = np.fmin(positions, last[place]).astype(np.int64)
        # The values are as of the newest row; the rows kept after the seed only repeat them.
        return Seeds(np.where(positions < past.firsts(), -1, positions), last.T.copy())

    def _carried(self, past: Past, columns: list[Column]) -> Dense:
        sources = [
            as_numbers(column) if numeric else _own_positions(column)
            for numeric, column in zip(self._numeric, columns, strict=True)
        ]

        def write(part: Past, out: Floats) -> None:
            first_end = _EVERYTHING.steady_end(part)
            ends = part.known_end(NO_DELAY) if first_end is None else np.empty(0, np.int64)
            where = (part.offsets, part.splits, ends, first_end or 0)
            at, states = part.seeds(self._key, len(sources))
            for place, values in enumerate(sources):
                seeds = states[:, place].copy() if self._numeric[place] else values[at]
                target = out[place, part.start :]
                carry_forward(values, *where, at, seeds, target)

        # Each part may search back to its group's start, so their number is bounded.
        size = even_size(past.n, PART_ROWS * (1 + past.n // (16 * PART_ROWS)))
        return past.fill(len(sources), write, size)


def _own_positions(column: Column) -> Floats:
    """Each row's position, or NaN where it is missing, and one more NaN for the position -1."""
    return np.append(np.where(is_missing(column), np.nan, np.arange(len(column))), np.nan)
