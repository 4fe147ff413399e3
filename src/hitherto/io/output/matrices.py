"""Computed blocks as a NumPy array or a sparse matrix."""

from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np

from hitherto.columns.blocks import (
    Block,
    Dense,
    Gapped,
    Indicators,
    Sparse,
    dense_zeros,
    index_type,
)
from hitherto.columns.fields import Field
from hitherto.io.output.values import as_type, copy_into, numbers_of, with_fields
from hitherto.kernels.arrays import Array
from hitherto.kernels.threads import in_chunks

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_CACHED_CELLS = 1 << 15


def to_numpy(fields: Sequence[Field], blocks: Sequence[Block], dtype: str, n: int) -> Array:
    """Column-major, as the blocks are."""
    if len(blocks) == 1 and isinstance(blocks[0], Dense | Sparse):
        return as_type(blocks[0].dense(), dtype).T
    out = dense_zeros(len(fields), n, dtype)
    start = 0
    for own, block in with_fields(fields, blocks):
        goal = out[start : (start := start + len(own))]
        if isinstance(block, Indicators):
            block.write(goal)
        elif isinstance(block, Gapped):
            copy_into(block.values, goal)[:, block.missing] = np.nan
        else:
            copy_into(numbers_of(own, block), goal)
    return out.T


def to_sparse(fields: Sequence[Field], blocks: Sequence[Block], dtype: str, n: int) -> "csr_array":
    from scipy import sparse

    parts: list[Any] = []
    for own, block in with_fields(fields, blocks):
        if isinstance(block, Indicators):
            block = block.sparse()
        if not isinstance(block, Sparse):
            block = _compressed(numbers_of(own, block), dtype)
        indptr: Array = block.indptr.astype(index_type(len(block.indices)), copy=False)
        arrays: Any = block.values, block.indices, indptr
        parts.append(sparse.csr_array(arrays, shape=(n, block.width), dtype=dtype))
    if len(parts) > 1:
        parts = [sparse.hstack(parts, format="csr")]
    matrix: csr_array = parts[0] if parts else sparse.csr_array((n, 0), dtype=dtype)
    return matrix


def _compressed(values: Array, dtype: str) -> Sparse:
    """The non-zeros, a few rows at a time: SciPy would hold them three times over."""
    width, n = values.shape
    step = _CACHED_CELLS // width + 1
    sizes = in_chunks(lambda rows: int(np.count_nonzero(values[:, rows] != 0)), n, step)
    *firsts, size = accumulate(sizes, initial=0)
    indptr: Array = np.zeros(n + 1, index_type(size))
    out = Sparse(indptr, np.empty(size, np.int32), np.empty(size, dtype), width)
    columns = np.tile(np.arange(width, dtype=np.int32), min(step, n))

    def compress(rows: slice) -> None:
        cells, first = values[:, rows].T.ravel(), firsts[rows.start // step]
        places = np.flatnonzero(cells != 0)
        own = slice(first, first + len(places))
        out.indices[own] = columns[places]
        copy_into(cells[places], out.values[own])
        indptr[1:][rows] = first + places.searchsorted(np.arange(width, len(cells) + 1, width))

    in_chunks(compress, n, step)
    return out
