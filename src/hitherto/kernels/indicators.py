"""Combines and spreads out columns of which a row sets at most one."""

import numpy as np

from hitherto.kernels.arrays import Array, Codes, Floats, Ints, Mask
from hitherto.kernels.jit import kernel

_TILE_BYTES = 1 << 18


@kernel
def cross_codes(left: Codes, right: Codes, width: int, out: Codes) -> None:
    """Each pair's column among all pairs, given the right side's width; -1 if either is -1."""
    for i in range(len(left)):
        out[i] = left[i] * width + right[i] if (left[i] | right[i]) >= 0 else -1


@kernel
def spread(
    values: Array, least: int, table: Codes, weights: Floats, start: int, out: Array
) -> None:
    """From row `start`: column `table[value - least]` gets the row's weight, or 1; the rest, 0."""
    # A tile that has just been cleared is still in the cache.
    tile = max(_TILE_BYTES // max(len(out), 1), 4096) // out.itemsize
    for first in range(0, len(values), tile):
        stop = min(first + tile, len(values))
        for column in range(len(out)):
            own = out[column, start + first :]
            for i in range(stop - first):
                own[i] = 0
        for i in range(first, stop):
            code = table[np.uint64(np.int64(values[np.uint64(i)]) - least)]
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
