"""Floats whose missing values are marked in a bitmap, as Polars holds them."""

from dataclasses import dataclass

import numpy as np

from hitherto.kernels.arrays import Bytes, Floats, Ints, Mask
from hitherto.kernels.bitmaps import fill_gaps, find_gaps
from hitherto.kernels.threads import in_chunks

_NO_BITS = np.empty(0, np.uint8)


@dataclass(slots=True, eq=False)
class Masked:
    """Only steps that declare `reads_in_pieces` get one; it saves them a copy of the column."""

    values: Floats
    bits: Bytes
    # Row `i` has a value if bit `first_bit + i` is set, and it is not NaN.
    first_bit: int

    @classmethod
    def of(cls, values: "Floats | Masked") -> "Masked":
        """Bare floats get an empty bitmap, which marks nothing."""
        if isinstance(values, Masked):
            return values
        return cls(np.ascontiguousarray(values), _NO_BITS, 0)

    def __len__(self) -> int:
        return len(self.values)

    def at(self, rows: slice, out: Floats | None = None, fill: float = np.nan) -> Floats:
        """These rows, with `fill` for missing. `out` may be the values themselves."""
        values = self.values[rows]
        out = np.empty(len(values)) if out is None else out
        fill_gaps(values, self.bits, self.first_bit + (rows.start or 0), fill, out)
        return out

    def pick(self, rows: Ints) -> Floats:
        """The values at these rows, less those whose bit is clear."""
        if len(self.bits):
            at = rows + self.first_bit
            present = self.bits.take(at >> 3) >> (at.astype(np.uint8) & 7)
            rows = rows.compress(present & 1 == 1)
        return self.values.take(rows)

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
