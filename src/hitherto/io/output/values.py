"""What every kind of output needs of a block: its fields, and its values in their final type."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from hitherto.columns.blocks import Block, Dense, Wide
from hitherto.columns.columns import Categories, Column, as_numbers
from hitherto.columns.fields import NUMERIC, Field, Kind
from hitherto.errors import PlanError
from hitherto.graph.ranks import ranks_in
from hitherto.kernels.arrays import Array
from hitherto.kernels.threads import CHUNK_ROWS, in_chunks

MAX_FRAME_WIDTH = 200_000
WHOLE_TYPES = {Kind.FLAG: (np.uint8, pl.UInt8), Kind.INTEGER: (np.int32, pl.Int32)}


def check_frame_width(fields: Sequence[Field]) -> None:
    if len(fields) > MAX_FRAME_WIDTH:
        raise PlanError(
            f"A frame of {len(fields):,} columns is past the limit of {MAX_FRAME_WIDTH:,}. "
            'Use output="sparse", or keep fewer columns with max_levels= or max_terms=.'
        )


def with_fields(
    fields: Sequence[Field], blocks: Sequence[Block]
) -> Iterator[tuple[Sequence[Field], Block]]:
    start = 0
    for block in blocks:
        if width := block.width if isinstance(block, Wide) else 1:
            yield fields[start : (start := start + width)], block
    assert start == len(fields)


def by_kind(
    fields: Sequence[Field], blocks: Sequence[Block]
) -> Iterator[tuple[Sequence[Field], Block]]:
    """As `with_fields`, but a block that mixes kinds of number comes a column at a time."""
    for own, block in with_fields(fields, blocks):
        if not isinstance(block, Dense) or len({field.kind for field in own}) == 1:
            yield own, block
            continue
        for place, field in enumerate(own):
            yield [field], block.columns(slice(place, place + 1))


def numbers_of(fields: Sequence[Field], block: Block) -> Array:
    """A block's numbers, one row per field. An ordered category gives its rank."""
    if isinstance(block, Wide):
        return block.dense()
    field = fields[0]
    if field.kind in NUMERIC:
        return (block if isinstance(block, np.ndarray) else as_numbers(block))[None]
    if field.levels is None:
        field.require_numbers()
    ranks = ranks_of(field, block)
    return np.where(ranks < 0, np.nan, ranks)[None]


def ranks_of(field: Field, column: Column) -> Array:
    if isinstance(column, Categories) and column.levels == field.levels:
        return column.codes
    places = {level: place for place, level in enumerate(field.levels or ())}
    return ranks_in(places, field, column, "was not among its levels in training")


def as_type(values: Array, dtype: np.typing.DTypeLike) -> Array:
    return values if values.dtype == dtype else copy_into(values, np.empty(values.shape, dtype))


def copy_into(values: Array, out: Array) -> Array:
    def copy(part: slice) -> None:
        with np.errstate(over="ignore"):  # Too large for float32 is infinite.
            np.copyto(out[..., part], values[..., part], casting="unsafe")

    in_chunks(
        copy, values.shape[-1], 4 * CHUNK_ROWS if values.size == values.shape[-1] else CHUNK_ROWS
    )
    return out


def owned(values: Array) -> Array:
    """A copy if this is still the input's memory, so that changing one frame spares the other.

    An input's numbers come through Polars, so their base is foreign even if they were once ours.
    """
    base = values
    while isinstance(base.base, np.ndarray):
        base = base.base
    return values if base.base is None else values.copy()
