"""Floats whose missing values are marked in a bitmap, as Polars holds them."""

from dataclasses import dataclass

import numpy as np

from hitherto.kernels.arrays import Bytes, Floats, Mask
from hitherto.kernels.bitmaps import find_gaps, nan_where_clear
from hitherto.kernels.threads import in_chunks


@dataclass(slots=True, eq=False)
class Masked:
    """Only steps that declare `reads_in_pieces` get one; it saves them a copy of the column."""

    values: Floats
    bits: Bytes
    # Row `i` has a value if bit `first_bit + i` is set.
    first_bit: int

    def __len__(self) -> int:
        return len(self.values)

    def at(self, rows: slice, out: Floats | None = None) -> Floats:
        """These rows, with NaN for missing."""
        values = self.values[rows]
        out = np.empty(len(values)) if out is None else out
        nan_where_clear(values, self.bits, self.first_bit + (rows.start or 0), out)
        return out

    def whole(self) -> Floats:
        out = np.empty(len(self))
        in_chunks(lambda rows: self.at(rows, out[rows]), len(self))
        return out

    def missing(self) -> Mask:
        out = np.empty(len(self), bool)
        in_chunks(
            lambda rows: find_gaps(
                self.values[rows], self.bits, self.first_bit + rows.start, out[rows]
            ),
            len(self),
            1 << 19,
        )
        return out
