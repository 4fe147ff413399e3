"""Computed blocks as a NumPy array or a sparse matrix."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from hitherto.core.blocks import Block, Dense, Gapped, Indicators, Sparse, dense_room
from hitherto.core.fields import Field
from hitherto.io.output.values import as_type, copy_into, numbers_of, with_fields
from hitherto.kernels.arrays import Array

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def to_numpy(fields: Sequence[Field], blocks: Sequence[Block], dtype: str, n: int) -> Array:
    """Column-major, as the blocks are."""
    if len(blocks) == 1 and isinstance(blocks[0], Dense | Sparse):
        return as_type(blocks[0].dense(), dtype).T
    out = dense_room(len(fields), n, dtype)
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
        if isinstance(block, Sparse):
            # scikit-learn's solvers take 32-bit indices only.
            small = len(block.indices) < 2**31
            arrays: Any = (
                block.values,
                block.indices,
                block.indptr.astype(np.int32 if small else np.int64),
            )
            parts.append(sparse.csr_array(arrays, shape=(n, block.width), dtype=dtype))
        else:
            parts.append(sparse.csr_array(numbers_of(own, block).T, dtype=dtype))
    if len(parts) > 1:
        parts = [sparse.hstack(parts, format="csr")]
    matrix: csr_array = parts[0] if parts else sparse.csr_array((n, 0), dtype=dtype)
    return matrix
