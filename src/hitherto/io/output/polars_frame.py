"""Computed blocks as a Polars frame, which takes their memory as it is where it can."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from hitherto.columns.blocks import Block, Dense, Gapped, Indicators, Wide, dense_zeros
from hitherto.columns.buffers import bitmaps_for
from hitherto.columns.columns import Column, as_text, as_times
from hitherto.columns.fields import NUMERIC, Field, Kind
from hitherto.columns.zones import fixed_offset
from hitherto.io.output.values import (
    WHOLE_TYPES,
    as_type,
    by_kind,
    check_frame_width,
    numbers_of,
    owned,
    ranks_of,
)
from hitherto.kernels.arrays import Array, Bytes, Mask
from hitherto.kernels.bitmaps import count_missing, mark_present
from hitherto.kernels.threads import CHUNK_ROWS, in_chunks, parallel

_LONGEST_SERIES = 2**31


def to_polars(fields: Sequence[Field], blocks: Sequence[Block], dtype: str) -> pl.DataFrame:
    check_frame_width(fields)
    columns: list[pl.Series] = []
    # Polars checks an Enum's codes on one thread, so long columns are made side by side.
    others: dict[int, tuple[Field, Column]] = {}
    for own, block in by_kind(fields, blocks):
        if isinstance(block, Indicators) and len(block.codes) > CHUNK_ROWS:
            columns += _indicators(own, block, dtype)
        elif isinstance(block, Gapped):
            columns += _gapped(own, block.values, block.missing)
        elif own[0].kind in NUMERIC:
            dense = block if isinstance(block, Dense) else Dense(numbers_of(own, block))
            columns += _numbers(own, dense, dtype)
        else:
            assert not isinstance(block, Wide)
            others[len(columns) + len(others)] = own[0], block
    if others:
        long = any(len(column) > CHUNK_ROWS for _, column in others.values())
        made = (parallel if long else map)(lambda other: _other(*other), list(others.values()))
        for place, series in zip(others, made, strict=True):
            columns.insert(place, series.alias(fields[place].name))
    # The constructor would inspect each column in Python.
    return columns[0].to_frame().hstack(columns[1:], in_place=True) if columns else pl.DataFrame()


def _numbers(fields: Sequence[Field], block: Dense, dtype: str) -> list[pl.Series]:
    values, present, n = block.values, block.present, block.values.shape[1]
    whole = WHOLE_TYPES.get(fields[0].kind)
    if whole and values.dtype.kind != "f":
        return _named_rows(fields, owned(as_type(values, whole[0])))
    if values.dtype == np.float64 and present is None and n > CHUNK_ROWS and not block.complete:
        present = bits = bitmaps_for(values)
        in_chunks(lambda part: mark_present(values, part.start, part.stop, bits), n, 4 * CHUNK_ROWS)
    rows = owned(values if whole else as_type(values, dtype))
    if present is None:
        columns = _named_rows(fields, rows, nan_to_null=not block.complete)
    else:
        columns = list(map(_with_bitmap, [field.name for field in fields], rows, present))
    return [column.cast(whole[1]) for column in columns] if whole else columns


def _indicators(fields: Sequence[Field], block: Indicators, dtype: str) -> list[pl.Series]:
    """Straight into their final type, with one bitmap for them all."""
    kind = np.uint8 if block.weights is None else dtype
    values = replace(block, missing=None).write(dense_zeros(block.width, len(block.codes), kind))
    return _gapped(fields, values, block.missing)


def _gapped(fields: Sequence[Field], values: Array, missing: Mask | None) -> list[pl.Series]:
    columns = _named_rows(fields, values)
    if not columns or missing is None or not missing.any():
        return columns
    # Beside a lone null, Polars copies nothing: the columns share one bitmap.
    present = pl.Series(~missing)
    null = columns[0].clear(1)
    return [column.zip_with(present, null) for column in columns]


def _named_rows(
    fields: Sequence[Field], values: Array, nan_to_null: bool = False
) -> list[pl.Series]:
    """Slices of one series are made three times as fast as series are."""
    if len(values) == 1 or not values.flags.c_contiguous or values.size > _LONGEST_SERIES:
        rows = zip(fields, values, strict=True)
        return [pl.Series(field.name, row, nan_to_null=nan_to_null) for field, row in rows]
    flat, n = pl.Series(values.reshape(-1), nan_to_null=nan_to_null), values.shape[1]
    return [flat.slice(place * n, n).alias(field.name) for place, field in enumerate(fields)]


def _with_bitmap(name: str, values: Array, present: Bytes) -> pl.Series:
    import nanoarrow

    if not (nulls := count_missing(present, len(values))):
        return pl.Series(name, values)
    schema = _arrow_type(values.dtype.name)
    array = nanoarrow.c_array_from_buffers(schema, len(values), [present, values], nulls)
    return pl.Series(array).alias(name)


@cache
def _arrow_type(name: str) -> Any:
    import nanoarrow

    return nanoarrow.c_schema(getattr(nanoarrow, name)())


def _other(field: Field, column: Column) -> pl.Series:
    if field.kind is Kind.TIME:
        times = as_times(column)
        series = pl.Series(times.ticks.astype(times.dtype))
        if field.zone:
            # Polars has no name for most fixed offsets; the instants are the same in UTC.
            zone = "UTC" if fixed_offset(field.zone) is not None else field.zone
            return series.dt.replace_time_zone("UTC").dt.convert_time_zone(zone)
        return series.cast(pl.Date) if field.is_date else series
    if field.levels is None:
        return as_text(column).cast(pl.String if field.kind is Kind.TEXT else pl.Categorical)
    labels = [str(level) for level in field.levels]
    ranks, enum = ranks_of(field, column), pl.Enum(labels)
    if len(ranks) <= CHUNK_ROWS or len(labels) >= 255:
        return pl.Series([*labels, None], dtype=enum)[ranks]
    codes = ranks.astype(np.uint8)
    return _with_bitmap("", codes, np.packbits(codes != 255, bitorder="little")).cat.to(enum)
