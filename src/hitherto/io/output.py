"""Computed blocks as a Polars or pandas frame, a NumPy array or a sparse matrix."""

import datetime as dt
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from hitherto.core.blocks import Block, Dense, Gapped, Indicators, Sparse, Wide, dense_zeros
from hitherto.core.categories import as_categories, recode
from hitherto.core.columns import Categories, Column, as_numbers, as_text, as_times
from hitherto.core.errors import ColumnError, PlanError
from hitherto.core.fields import NUMERIC, Field, Kind
from hitherto.core.times import NANOS, Times
from hitherto.core.zones import fixed_offset
from hitherto.kernels.arrays import Array, Bytes, Mask
from hitherto.kernels.bitmaps import count_missing, mark_present
from hitherto.kernels.threads import CHUNK_ROWS, in_chunks, parallel

if TYPE_CHECKING:
    import pandas as pd
    from scipy.sparse import csr_array

MAX_FRAME_WIDTH = 200_000
_LONGEST_SERIES = 2**31
_WHOLE = {Kind.FLAG: (np.uint8, pl.UInt8), Kind.INTEGER: (np.int32, pl.Int32)}


def to_polars(fields: Sequence[Field], blocks: Sequence[Block], dtype: str) -> pl.DataFrame:
    _check_frame_width(fields)
    columns: list[pl.Series] = []
    # Polars checks an Enum's codes on one thread, so long columns are made side by side.
    others: dict[int, tuple[Field, Column]] = {}
    for own, block in _with_fields(fields, blocks):
        if isinstance(block, Indicators) and len(block.codes) > CHUNK_ROWS:
            columns += _polars_indicators(own, block, dtype)
        elif isinstance(block, Gapped):
            columns += _polars_gapped(own, block.values, block.missing)
        elif own[0].kind in NUMERIC:
            dense = block if isinstance(block, Dense) else Dense(_matrix(own, block))
            columns += _polars_numbers(own, dense, dtype)
        else:
            assert not isinstance(block, Wide)
            others[len(columns) + len(others)] = own[0], block
    long = any(len(column) > CHUNK_ROWS for _, column in others.values())
    made = (parallel if long else map)(lambda other: _polars_other(*other), list(others.values()))
    for place, series in zip(others, made, strict=True):
        columns.insert(place, series.alias(fields[place].name))
    return pl.DataFrame(columns)


def to_pandas(
    fields: Sequence[Field], blocks: Sequence[Block], dtype: str, index: Any
) -> "pd.DataFrame":
    import pandas as pd

    _check_frame_width(fields)
    parts: list[Any] = []
    for own, block in _with_fields(fields, blocks):
        if own[0].kind not in NUMERIC:
            assert not isinstance(block, Wide)
            parts.append(_pandas_other(own[0], block))
            continue
        if isinstance(block, Gapped) and block.missing.any():
            parts.append(_pandas_gapped(block.values, [block.missing.copy() for _ in own]))
            continue
        values = _matrix(own, block)
        if len({field.kind for field in own}) > 1:
            parts += [
                _pandas_numbers(f.kind, row[None], dtype)
                for f, row in zip(own, values, strict=True)
            ]
        else:
            parts.append(_pandas_numbers(own[0].kind, values, dtype))
    if len(parts) > 1:
        parts = [pd.concat(parts, axis=1, ignore_index=True)]  # Before pandas 3, this copies.
    frame = pd.DataFrame(parts[0], copy=False) if parts else pd.DataFrame(index=index)
    frame.columns, frame.index = pd.Index([field.name for field in fields]), index
    return frame


def to_numpy(fields: Sequence[Field], blocks: Sequence[Block], dtype: str, n: int) -> Array:
    """Column-major, as the blocks are."""
    if len(blocks) == 1 and isinstance(blocks[0], Dense | Sparse):
        return _cast(blocks[0].dense(), dtype).T
    out = dense_zeros(len(fields), n, dtype)
    start = 0
    for own, block in _with_fields(fields, blocks):
        goal = out[start : (start := start + len(own))]
        if isinstance(block, Indicators):
            block.write(goal)
        elif isinstance(block, Gapped):
            _copy(block.values, goal)[:, block.missing] = np.nan
        else:
            _copy(_matrix(own, block), goal)
    return out.T


def to_sparse(fields: Sequence[Field], blocks: Sequence[Block], dtype: str, n: int) -> "csr_array":
    from scipy import sparse

    parts: list[Any] = []
    for own, block in _with_fields(fields, blocks):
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
            parts.append(sparse.csr_array(_matrix(own, block).T, dtype=dtype))
    if len(parts) > 1:
        parts = [sparse.hstack(parts, format="csr")]
    matrix: csr_array = parts[0] if parts else sparse.csr_array((n, 0), dtype=dtype)
    return matrix


def _with_fields(
    fields: Sequence[Field], blocks: Sequence[Block]
) -> Iterator[tuple[Sequence[Field], Block]]:
    start = 0
    for block in blocks:
        if width := block.width if isinstance(block, Wide) else 1:
            yield fields[start : (start := start + width)], block
    assert start == len(fields)


def _matrix(fields: Sequence[Field], block: Block) -> Array:
    """A block's numbers, one row per field. An ordered category gives its rank."""
    if isinstance(block, Wide):
        return block.dense()
    field = fields[0]
    if field.kind in NUMERIC:
        return (block if isinstance(block, np.ndarray) else as_numbers(block))[None]
    if field.levels is None:
        field.require_numbers()
    ranks = _ranks(field, block)
    return np.where(ranks < 0, np.nan, ranks)[None]


def _ranks(field: Field, column: Column) -> Array:
    if isinstance(column, Categories) and column.levels == field.levels:
        return column.codes
    places = {level: place for place, level in enumerate(field.levels or ())}
    ranks = recode(column, places, unseen=-2)
    if len(ranks) and ranks.min() == -2:
        raise ColumnError(
            f"{field.name!r} holds {as_text(column)[int(ranks.argmin())]!r}, which was not among "
            "its levels in training. Fit again with that level declared."
        )
    return ranks


def _polars_numbers(fields: Sequence[Field], block: Dense, dtype: str) -> list[pl.Series]:
    values, present, n = block.values, block.present, block.values.shape[1]
    if values.dtype == np.float64 and present is None and n > CHUNK_ROWS and not block.complete:
        present = bits = np.empty((len(values), (n + 7) // 8), np.uint8)
        in_chunks(lambda part: mark_present(values, part.start, part.stop, bits), n, 4 * CHUNK_ROWS)
    columns = []
    for place, (field, row) in enumerate(zip(fields, values, strict=True)):
        whole = _WHOLE.get(field.kind)
        if whole and row.dtype.kind != "f":
            columns.append(pl.Series(field.name, _owned(_cast(row, whole[0]))))
            continue
        row = _owned(row if whole else _cast(row, dtype))
        if present is None:
            series = pl.Series(field.name, row, nan_to_null=not block.complete)
        else:
            series = _with_bitmap(row, present[place]).alias(field.name)
        columns.append(series.cast(whole[1]) if whole else series)
    return columns


def _polars_indicators(fields: Sequence[Field], block: Indicators, dtype: str) -> list[pl.Series]:
    """Straight into their final type, with one bitmap for them all."""
    kind = np.uint8 if block.weights is None else dtype
    values = replace(block, missing=None).write(dense_zeros(block.width, len(block.codes), kind))
    return _polars_gapped(fields, values, block.missing)


def _polars_gapped(fields: Sequence[Field], values: Array, missing: Mask | None) -> list[pl.Series]:
    columns = _named_rows(fields, values)
    if not columns or missing is None or not missing.any():
        return columns
    # Beside a lone null, Polars copies nothing: the columns share one bitmap.
    present = pl.Series(~missing)
    null = columns[0].clear(1)
    return [column.zip_with(present, null) for column in columns]


def _named_rows(fields: Sequence[Field], values: Array) -> list[pl.Series]:
    """Slices of one series are made three times as fast as series are."""
    if not values.flags.c_contiguous or values.size > _LONGEST_SERIES:
        return [pl.Series(field.name, row) for field, row in zip(fields, values, strict=True)]
    flat, n = pl.Series(values.reshape(-1)), values.shape[1]
    return [flat.slice(place * n, n).alias(field.name) for place, field in enumerate(fields)]


def _with_bitmap(values: Array, present: Bytes) -> pl.Series:
    import nanoarrow

    n, nulls = len(values), count_missing(present, len(values))
    if not nulls:
        return pl.Series(values)
    schema = _arrow_type(values.dtype.name)
    return pl.Series(nanoarrow.c_array_from_buffers(schema, n, [present, values], nulls))


@cache
def _arrow_type(name: str) -> Any:
    import nanoarrow

    return nanoarrow.c_schema(getattr(nanoarrow, name)())


def _polars_other(field: Field, column: Column) -> pl.Series:
    if field.kind is Kind.TIME:
        times = as_times(column)
        series = pl.Series(_datetimes(times))
        if field.zone:
            # Polars has no name for most fixed offsets; the instants are the same in UTC.
            zone = "UTC" if fixed_offset(field.zone) is not None else field.zone
            return series.dt.replace_time_zone("UTC").dt.convert_time_zone(zone)
        return series.cast(pl.Date) if field.is_date else series
    if field.levels is None:
        return as_text(column).cast(pl.String if field.kind is Kind.TEXT else pl.Categorical)
    labels = [str(level) for level in field.levels]
    ranks, enum = _ranks(field, column), pl.Enum(labels)
    if len(ranks) <= CHUNK_ROWS or len(labels) >= 255:
        return pl.Series([*labels, None], dtype=enum).gather(ranks)
    codes = ranks.astype(np.uint8)
    return _with_bitmap(codes, np.packbits(codes != 255, bitorder="little")).cat.to(enum)


def _pandas_numbers(kind: Kind, values: Array, dtype: str) -> "pd.DataFrame":
    import pandas as pd

    if kind not in _WHOLE:
        return pd.DataFrame(_owned(_cast(values, dtype)).T, copy=False)
    whole = _WHOLE[kind][0]
    if values.dtype.kind != "f" or not (missing := np.isnan(values)).any():
        return pd.DataFrame(_owned(_cast(values, whole)).T, copy=False)
    return _pandas_gapped(np.nan_to_num(values).astype(whole), missing)


def _pandas_gapped(values: Array, missing: Iterable[Mask]) -> "pd.DataFrame":
    import pandas as pd

    columns = map(pd.arrays.IntegerArray, values, missing)
    return pd.DataFrame(dict(enumerate(columns)), copy=False)


def _pandas_other(field: Field, column: Column) -> "pd.Series[Any]":
    import pandas as pd

    if field.kind is Kind.TIME:
        series: pd.Series[Any] = pd.Series(_datetimes(as_times(column)))
        if field.zone is not None:
            offset = fixed_offset(field.zone)
            zone = field.zone if offset is None else dt.timezone(dt.timedelta(seconds=offset))
            series = series.dt.tz_localize("UTC").dt.tz_convert(zone)
        return series
    if field.levels is not None:
        found = Categories(_ranks(field, column).copy(), field.levels)
    else:
        found = as_categories(column)
    levels = pd.CategoricalDtype(list(map(str, found.levels)), ordered=field.levels is not None)
    categorical = pd.Series(pd.Categorical.from_codes(found.codes, dtype=levels))
    # Whichever type this pandas gives text. Before 3.0, "str" spells a missing value as "nan".
    return categorical.astype(pd.Series([""]).dtype) if field.kind is Kind.TEXT else categorical


def _datetimes(times: Times) -> Array:
    return times.ticks.astype("M8[ns]" if times.unit == NANOS else "M8[us]")


def _cast(values: Array, dtype: np.typing.DTypeLike) -> Array:
    return values if values.dtype == dtype else _copy(values, np.empty(values.shape, dtype))


def _copy(values: Array, out: Array) -> Array:
    def copy(part: slice) -> None:
        with np.errstate(over="ignore"):  # Too large for float32 is infinite.
            np.copyto(out[..., part], values[..., part], casting="unsafe")

    in_chunks(
        copy, values.shape[-1], 4 * CHUNK_ROWS if values.size == values.shape[-1] else CHUNK_ROWS
    )
    return out


def _owned(values: Array) -> Array:
    """A copy if this is still the input's memory, so that changing one frame spares the other."""
    base = values
    while isinstance(base.base, np.ndarray):
        base = base.base
    return values if base.base is None else values.copy()


def _check_frame_width(fields: Sequence[Field]) -> None:
    if len(fields) > MAX_FRAME_WIDTH:
        raise PlanError(
            f"A frame of {len(fields):,} columns is past the limit of {MAX_FRAME_WIDTH:,}. "
            'Use output="sparse", or keep fewer columns with max_levels= or max_terms=.'
        )
