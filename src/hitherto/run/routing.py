"""Which share of the work each row goes to: by its entity, or else by its stretch of time."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from hitherto.columns.categories import as_categories
from hitherto.columns.columns import Column, as_numbers, is_missing
from hitherto.columns.fields import NUMERIC, Field
from hitherto.columns.keys import as_keys
from hitherto.columns.table import Table
from hitherto.columns.times import NO_TIME, Times
from hitherto.graph.graph import Schema
from hitherto.kernels.arrays import Array, Ints
from hitherto.run.partition import Keys, detached

_SAMPLED_TIMES = 256


def by_entity(schema: Schema, table: Table, keys: Keys, count: int) -> Ints:
    """Each row's share, by its keys. Equal keys get one share, however a partition stores them."""
    mixed = np.zeros(table.n, np.uint64)
    for name in keys:
        column = table.columns[name]
        hashes = _hashes(schema.columns[name], column)
        mixed = _hash(mixed + np.where(is_missing(column), np.uint64(0), hashes))
    return (mixed % np.uint64(count)).astype(np.int64)


def by_time(time: Times, cuts: Ints) -> Ints:
    """Each row's share, by its stretch of time. Rows with the same time get the same share."""
    return cuts.searchsorted(time.coarse())


def sample_times(time: Times) -> tuple[Ints, float]:
    """Some of a partition's times, and how many rows each stands for."""
    ticks = time.coarse()
    ticks = ticks[ticks != NO_TIME]
    sample = ticks[np.linspace(0, len(ticks) - 1, min(len(ticks), _SAMPLED_TIMES), dtype=np.int64)]
    return sample, len(ticks) / max(len(sample), 1)


def cut_times(samples: Sequence[tuple[Ints, float]], earlier: Table | None) -> Ints:
    """Where to cut time into as many stretches, of like size, as there are samples."""
    ticks = np.concatenate([sample for sample, _ in samples])
    if not len(ticks):
        return ticks
    order = ticks.argsort()
    counts = np.concatenate([np.full(len(sample), n) for sample, n in samples])[order].cumsum()
    cuts: Ints = ticks[order][
        counts.searchsorted(np.arange(1, len(samples)) * counts[-1] / len(samples))
    ]
    if earlier is not None and earlier.checkpoints and earlier.time is not None and earlier.n:
        # Rows before a checkpoint are not all there, so they can only be read together with it.
        cuts = np.maximum(cuts, earlier.time.coarse().max())
    return cuts


def split(table: Table, addresses: Ints) -> Iterator[tuple[int, Table]]:
    """The rows for each address that has any, in their order."""
    if not table.n:
        return
    # NumPy sorts small integers in linear time.
    offsets = addresses - addresses.min()
    order = np.argsort(offsets.astype(np.min_scalar_type(offsets.max())), kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(offsets[order])) + 1):
        yield int(addresses[rows[0]]), detached(table.take(rows))


def _hashes(field: Field, column: Column) -> Array:
    if isinstance(column, Times):
        return _hash(column.coarse())
    if field.kind in NUMERIC:
        return _hash(as_numbers(column) + 0.0)  # Adding zero turns -0.0 into 0.0.
    found = as_keys(as_categories(column))
    return _hash([*map(str, found.levels), ""])[found.codes]


def _hash(values: Array | list[str]) -> Array:
    return pl.Series(values).hash().to_numpy()
