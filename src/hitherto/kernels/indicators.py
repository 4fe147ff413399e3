"""Combines and spreads out columns of which a row sets at most one."""

import numpy as np

from hitherto.kernels.arrays import Array, Codes, Floats, Ints, Mask
from hitherto.kernels.jit import compiled_when_busy, kernel


@kernel
def cross_codes(left: Codes, right: Codes, width: int, out: Codes) -> None:
    """Each pair's column among all pairs, given the right side's width; -1 if either is -1."""
    for i in range(len(left)):
        out[i] = left[i] * width + right[i] if (left[i] | right[i]) >= 0 else -1


@compiled_when_busy
def spread(
    values: Array, least: int, table: Codes, weights: Floats, start: int, out: Array
) -> None:
    """From the row `start`, set each row's column `table[value - least]` to its weight, or 1."""
    for i in range(len(values)):
        code = table[np.uint64(np.int64(values[i]) - least)]
        if code >= 0:
            out[np.uint32(code), np.uint64(start + i)] = weights[i] if len(weights) else 1


@kernel
def compress(
    codes: Codes,
    weights: Floats,
    missing: Mask,
    width: int,
    indptr: Ints,
    indices: Codes,
    values: Floats,
) -> None:
    """Compressed sparse rows, with no zeros. A missing row is NaN in every column."""
    end = indptr[0] = 0
    for i in range(len(codes)):
        weight = weights[i] if len(weights) else 1.0
        if len(missing) and missing[i]:
            for column in range(width):
                indices[end], values[end] = column, np.nan
                end += 1
        elif codes[i] >= 0 and weight != 0:
            indices[end], values[end] = codes[i], weight
            end += 1
        indptr[i + 1] = end
