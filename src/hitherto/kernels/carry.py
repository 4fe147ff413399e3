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
    seed_positions: Ints,
    seed_values: Floats,
    out: Floats,
) -> None:
    """For each row, the last present value of its group before its end. A group's ends rise.

    A group's seed value stands in for all the values up to its seed position.
    """
    for g in range(len(splits) - 1):
        seen, last = offsets[g], np.nan
        seed = seed_positions[g]
        for i in range(splits[g], splits[g + 1]):
            end = ends[np.uint64(i)]
            if seen <= seed < end:
                seen, last = seed + 1, seed_values[g]
            if end == seen + 1:  # The usual case, kept free of a branch on the value.
                value = values[np.uint64(seen)]
                last = value if value == value else last
            else:
                for position in range(end - 1, seen - 1, -1):
                    if values[position] == values[position]:
                        last = values[position]
                        break
            seen = end
            out[np.uint64(i)] = last
