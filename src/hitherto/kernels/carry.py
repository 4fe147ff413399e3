"""Carries the last present value forward."""

import numpy as np

from hitherto.kernels.arrays import Floats, Ints
from hitherto.kernels.jit import kernel


@kernel
def carry_forward(
    values: Floats,
    offsets: Ints,
    splits: Ints,
    ends: Ints,
    first_end: int,
    checkpoint_positions: Ints,
    checkpoint_values: Floats,
    out: Floats,
) -> None:
    """For each row, the last present value of its group before its end. A group's ends rise.

    With no `ends`, they run on from `first_end`.
    A group's checkpoint value stands in for all the values up to that checkpoint's position.
    """
    for g in range(len(splits) - 1):
        seen, last = offsets[g], np.nan
        checkpoint = checkpoint_positions[g]
        i, stop = splits[g], splits[g + 1]
        while i < stop:
            end = ends[np.uint64(i)] if len(ends) else first_end + i
            if seen <= checkpoint < end:
                seen, last = checkpoint + 1, checkpoint_values[g]
            for position in range(end - 1, seen - 1, -1):
                if values[position] == values[position]:
                    last = values[position]
                    break
            out[np.uint64(i)] = last
            seen, i = end, i + 1
            # Usually each next row knows one more value, which takes no branch on the value.
            while (
                checkpoint < seen and i < stop and (not len(ends) or ends[np.uint64(i)] == seen + 1)
            ):
                value = values[np.uint64(seen)]
                last = out[np.uint64(i)] = value if value == value else last
                seen, i = seen + 1, i + 1
