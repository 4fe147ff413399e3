"""Several output columns held as one value, in whichever form is cheapest to make."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from hitherto.columns.buffers import bitmaps_for, output_rows
from hitherto.columns.categories import Lookup
from hitherto.columns.columns import Categories, Column
from hitherto.columns.masked import Masked
from hitherto.errors import PlanError
from hitherto.kernels.arrays import Array, Bytes, Codes, Floats, Ints, Mask
from hitherto.kernels.bitmaps import mark_present
from hitherto.kernels.indicators import compress, spread
from hitherto.kernels.threads import even_size, in_chunks

MAX_DENSE_BYTES = 8 * 2**30
# So many rows are still in the cache when their bitmap is made. A multiple of 8.
CACHED_ROWS = 1 << 16
_FRESH_CELLS = 1 << 22
_NO_WEIGHTS = np.empty(0)


@dataclass(slots=True, eq=False)
class Dense:
    """Numbers, one output column per row of `values`."""

    values: Array
    # Arrow's bitmaps of the values that are not NaN, if they were cheap to make on the way.
    present: Bytes | None = None
    # Whether it is known to hold no NaN.
    complete: bool = False

    @property
    def width(self) -> int:
        return len(self.values)

    @property
    def is_real(self) -> bool:
        """Whether kernels can write floats to it."""
        return self.values.dtype == np.float64 and self.values.flags.carray

    def dense(self) -> Array:
        return self.values

    def columns(self, some: slice) -> "Dense":
        present = None if self.present is None else self.present[some]
        return Dense(self.values[some], present, self.complete)


@dataclass(slots=True, eq=False)
class Gapped:
    """Flags or counts, laid out as `Dense`, with some rows missing in every column."""

    values: Array
    missing: Mask

    @property
    def width(self) -> int:
        return len(self.values)

    def dense(self) -> Array:
        return np.where(self.missing, np.nan, self.values) if self.missing.any() else self.values

    def take(self, rows: Ints) -> "Gapped":
        """The given rows; -1 is a missing one."""
        if not len(self.missing):
            return Gapped(np.zeros((self.width, len(rows)), self.values.dtype), rows < 0)
        out = np.empty((self.width, len(rows)), self.values.dtype)
        in_chunks(
            lambda some: self.values[some].take(rows, 1, out[some], "clip"),
            self.width,
            _FRESH_CELLS // max(len(rows), 1) + 1,
        )
        return Gapped(out, self.missing[rows] | (rows < 0))


@dataclass(slots=True, eq=False)
class Indicators:
    """At most one non-zero per row: `weights[i]`, or else 1, in column `codes[i]` unless -1."""

    codes: Codes | Lookup
    width: int
    weights: Floats | None = None
    # Rows that are missing in every column, those with a missing weight among them.
    missing: Mask | None = None

    def dense(self) -> Array:
        plain = self.weights is None and self.missing is None
        return self.write(
            dense_zeros(self.width, len(self.codes), np.uint8 if plain else np.float64)
        )

    def write(self, zeros: Array) -> Array:
        """Set the non-zeros in an array of one row per column."""
        codes, weights = self.codes, _NO_WEIGHTS if self.weights is None else self.weights
        if not isinstance(codes, Lookup):
            codes = Lookup(codes, -1, np.arange(-1, self.width, dtype=np.int32))
        values, least, table = codes.values, codes.least, codes.table
        in_chunks(
            lambda rows: spread(values[rows], least, table, weights[rows], rows.start, zeros),
            len(values),
            max(len(values) // 16, CACHED_ROWS // 2),
        )
        if self.missing is not None:
            zeros[:, self.missing] = np.nan
        return zeros

    def sparse(self) -> "Sparse":
        n, weights = len(self.codes), _NO_WEIGHTS if self.weights is None else self.weights
        missing = np.empty(0, bool) if self.missing is None else self.missing
        gaps = np.count_nonzero(missing)
        if 12 * gaps * self.width > MAX_DENSE_BYTES:
            raise PlanError(
                f"{gaps:,} rows are missing in each of {self.width:,} columns, which is too many "
                "even for sparse output. Fill the missing values first."
            )
        capacity = n + gaps * self.width
        indptr, indices, values = (
            np.empty(n + 1, np.int64),
            np.empty(capacity, np.int32),
            np.empty(capacity),
        )
        compress(self.codes[:], weights, missing, self.width, indptr, indices, values)
        return Sparse(indptr, indices[: indptr[n]], values[: indptr[n]], self.width)


@dataclass(slots=True, eq=False)
class Sparse:
    """Compressed sparse rows, with each row's indices rising."""

    indptr: Ints
    indices: Codes
    values: Array
    width: int

    def dense(self) -> Array:
        n = len(self.indptr) - 1
        out = dense_zeros(self.width, n, self.values.dtype)

        # A few rows at a time, or the indices would outweigh the output.
        def scatter(rows: slice) -> None:
            bounds = self.indptr[rows.start : rows.stop + 1]
            own = slice(bounds[0], bounds[-1])
            places = np.arange(rows.start, rows.stop).repeat(np.diff(bounds))
            out[self.indices[own], places] = self.values[own]

        in_chunks(scatter, n, even_size(n, CACHED_ROWS // 4))
        return out


Wide = Dense | Gapped | Indicators | Sparse
Block = Column | Wide


def index_type(size: int) -> type:
    """For the `indptr` of so many values. scikit-learn's solvers take 32-bit indices only."""
    return np.int32 if size < 2**31 else np.int64


def real_block(width: int, n: int, write: Callable[[slice, Floats], object]) -> Dense:
    """Make real columns on all threads. `write(rows, out)` fills `out`, which is those rows."""
    values = output_rows(width, n)
    if n <= CACHED_ROWS:
        write(slice(None), values)
        return Dense(values)
    present = bitmaps_for(values)

    def write_and_mark(rows: slice) -> None:
        write(rows, values[:, rows])
        mark_present(values, rows.start, rows.stop, present)

    in_chunks(write_and_mark, n, even_size(n, CACHED_ROWS))
    return Dense(values, present)


def numbers_at(column: Column, rows: slice) -> Floats:
    """Some rows as floats. Integers widened a stretch at a time never leave the cache."""
    if isinstance(column, Masked):
        return column.at(rows)
    if isinstance(column, Categories):
        return column.numbers(rows)
    assert isinstance(column, np.ndarray)
    return column[rows].astype(np.float64, copy=False)


def dense_zeros(width: int, n: int, dtype: np.typing.DTypeLike) -> Array:
    """Room for mostly-zero columns, unless that would be absurd."""
    size = width * n * np.dtype(dtype).itemsize
    if size > MAX_DENSE_BYTES:
        raise PlanError(
            f"{width:,} columns of {n:,} rows would take {size / 2**30:,.0f} GiB, nearly all "
            'zeros. Use output="sparse", or keep fewer columns with max_levels= or max_terms=.'
        )
    return output_rows(width, n, dtype, zeroed=True)


def unpack(blocks: Iterable[Block]) -> list[Column]:
    """One column per field."""
    columns: list[Column] = []
    for block in blocks:
        if isinstance(block, Wide):
            columns.extend(block.dense())
        else:
            columns.append(block)
    return columns
