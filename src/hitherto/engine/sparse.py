"""Runs a history step on sparse input, a few columns at a time.

Only the rows that reach one of those columns' non-zeros are computed, and those that give no zero
even for a column of zeros, as a window that is not yet full does.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hitherto.columns.blocks import MAX_DENSE_BYTES, Block, Indicators, Sparse, unpack
from hitherto.columns.columns import as_numbers
from hitherto.columns.indexing import ranges
from hitherto.errors import PlanError
from hitherto.graph.columnwise import ColumnWise
from hitherto.kernels.arrays import Floats, Ints
from hitherto.time.queries import Queries
from hitherto.time.windows import Reach

# The most columns, and cells, that are dense at one time.
_COLUMNS = 64
_CELLS = 1 << 22


def is_sparse(blocks: Sequence[Block]) -> bool:
    return any(isinstance(block, Sparse | Indicators) for block in blocks)


def compute_sparse(
    bound: ColumnWise,
    reaches: Sequence[Reach],
    queries: Queries,
    inputs: Sequence[Block],
    places: Ints | None,
) -> Sparse:
    """`inputs` are in their table's order. Row `i` of the result is the query `places[i]`.

    A place of -1 is a row with no time, which is missing in every column.
    """
    from scipy import sparse

    blocks = sparse.hstack(list(map(_as_matrix, inputs)), format="csr")
    matrix = blocks[queries.timeline.sorted_rows()].tocsc()
    length, columns = matrix.shape
    dense = np.zeros((min(max(_CELLS // max(length, 1), 1), _COLUMNS), length))

    def compute(rows: Ints, values: Floats) -> Floats:
        found = bound.narrowed(len(values)).compute(queries.pick(rows), list(values))
        return np.array(list(map(as_numbers, unpack(found))))

    of_zeros, width = compute(np.arange(queries.n), dense[:1]), len(bound.fields)
    timeless = 0 if places is None else np.count_nonzero(places < 0)
    _check_size(int(np.count_nonzero(of_zeros) * columns + timeless * width), width)
    always, (starts, ends) = np.flatnonzero(of_zeros.any(axis=0)), _rising_bounds(reaches, queries)

    pieces = []
    for first in range(0, columns, len(dense)):
        some = matrix[:, first : first + len(dense)].tocoo()
        rows = np.union1d(always, _reaching(starts, ends, np.unique(some.row)))
        dense[some.col, some.row] = some.data
        found = compute(rows, dense[: some.shape[1]])
        dense[some.col, some.row] = 0
        outputs, at = np.nonzero(found)
        cells = (found[outputs, at], (rows[at], outputs))
        pieces.append(sparse.csc_array(cells, shape=(queries.n, len(found))))
    out = sparse.hstack(pieces, format="csc").tocsr()
    if places is not None:
        out = sparse.vstack([out, sparse.csr_array(np.full((1, width), np.nan))], "csr")[places]
    return Sparse(out.indptr.astype(np.int64), out.indices.astype(np.int32), out.data, width)


def _as_matrix(block: Block) -> Any:
    from scipy import sparse

    block = block.sparse() if isinstance(block, Indicators) else block
    if not isinstance(block, Sparse):
        return sparse.csr_array(np.column_stack(list(map(as_numbers, unpack([block])))))
    arrays: Any = block.values, block.indices, block.indptr
    return sparse.csr_array(arrays, shape=(len(block.indptr) - 1, block.width), dtype=np.float64)


def _rising_bounds(reaches: Sequence[Reach], queries: Queries) -> tuple[Ints, Ints]:
    """Bounds that hold all that each row reads, and that never fall from row to row."""
    starts, ends = np.array([reach.bounds(queries) for reach in reaches]).transpose(1, 0, 2)
    starts = np.where(starts < ends, starts, np.iinfo(np.int64).max).min(axis=0)
    return np.minimum.accumulate(starts[::-1])[::-1].copy(), np.maximum.accumulate(ends.max(axis=0))


def _reaching(starts: Ints, ends: Ints, positions: Ints) -> Ints:
    """The rows whose rising bounds hold any of these rising positions."""
    firsts, stops = ends.searchsorted(positions, "right"), starts.searchsorted(positions, "right")
    firsts[1:] = np.maximum(firsts[1:], stops[:-1])
    return ranges(firsts, np.maximum(firsts, stops))


def _check_size(values: int, width: int) -> None:
    if 12 * values > MAX_DENSE_BYTES:
        raise PlanError(
            f"{values:,} values in its {width:,} columns would be missing or not zero, which is "
            "too many even for sparse output. Keep fewer columns with max_terms= or max_levels=. A "
            "window that is not yet full is missing in each, unless min_values=0 is given."
        )
