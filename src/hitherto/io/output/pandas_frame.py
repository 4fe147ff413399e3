"""Computed blocks as a pandas frame."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from hitherto.columns.blocks import Block, Gapped, Wide
from hitherto.columns.categories import as_categories
from hitherto.columns.columns import Categories, Column, as_times
from hitherto.columns.fields import NUMERIC, Field, Kind
from hitherto.columns.zones import fixed_offset, tzinfo_of
from hitherto.io.output.values import (
    WHOLE_TYPES,
    as_type,
    by_kind,
    check_frame_width,
    numbers_of,
    owned,
    ranks_of,
)
from hitherto.kernels.arrays import Array, Mask
from hitherto.kernels.threads import CHUNK_ROWS

if TYPE_CHECKING:
    import pandas as pd

# From 100 blocks on, pandas warns of a fragmented frame.
_MOST_BLOCKS = 50


def to_pandas(
    fields: Sequence[Field], blocks: Sequence[Block], dtype: str, index: Any
) -> "pd.DataFrame":
    import pandas as pd

    check_frame_width(fields)
    parts: list[Any] = []
    taken: set[int] = set()
    for own, block in by_kind(fields, blocks):
        if own[0].kind not in NUMERIC:
            assert not isinstance(block, Wide)
            parts.append(_other(own[0], block))
            continue
        if isinstance(block, Gapped) and block.missing.any():
            parts.append(_gapped(block.values, [block.missing.copy() for _ in own]))
            continue
        parts.append(_numbers(own[0].kind, _unshared(numbers_of(own, block), taken), dtype))
    concat_copies = pd.__version__.startswith("2.") and len(index) > CHUNK_ROWS
    if len(parts) > 1 and len(fields) <= _MOST_BLOCKS and concat_copies:
        parts = [dict(enumerate(own for part in parts for _, own in pd.DataFrame(part).items()))]
    elif len(parts) > 1:
        parts = [pd.concat(parts, axis=1, ignore_index=True)]
    frame = pd.DataFrame(parts[0], copy=False) if parts else pd.DataFrame(index=index)
    frame.columns, frame.index = pd.Index([field.name for field in fields]), index
    return frame


def _unshared(values: Array, taken: set[int]) -> Array:
    """A copy if another column has this memory, since pandas writes in place."""
    first, stride = values.ctypes.data, values.strides[0]
    starts = {first + place * stride for place in range(len(values))}
    if not taken.isdisjoint(starts):
        return values.copy()
    taken |= starts
    return values


def _numbers(kind: Kind, values: Array, dtype: str) -> "pd.DataFrame":
    import pandas as pd

    if kind not in WHOLE_TYPES:
        return pd.DataFrame(owned(as_type(values, dtype)).T, copy=False)
    whole = WHOLE_TYPES[kind][0]
    if values.dtype.kind != "f" or not (missing := np.isnan(values)).any():
        return pd.DataFrame(owned(as_type(values, whole)).T, copy=False)
    return _gapped(np.nan_to_num(values).astype(whole), missing)


def _gapped(values: Array, missing: Iterable[Mask]) -> "pd.DataFrame":
    import pandas as pd

    columns = map(pd.arrays.IntegerArray, values, missing)
    return pd.DataFrame(dict(enumerate(columns)), copy=False)


def _other(field: Field, column: Column) -> "pd.Series[Any]":
    import pandas as pd

    if field.kind is Kind.TIME:
        times = as_times(column)
        series: pd.Series[Any] = pd.Series(times.ticks.astype(times.dtype))
        if field.zone is not None:
            zone = field.zone if fixed_offset(field.zone) is None else tzinfo_of(field.zone)
            series = series.dt.tz_localize("UTC").dt.tz_convert(zone)
        return series
    if field.levels is not None:
        found = Categories(ranks_of(field, column), field.levels)
    else:
        found = as_categories(column)
    levels = pd.CategoricalDtype(list(map(str, found.levels)), ordered=field.levels is not None)
    categorical = pd.Series(pd.Categorical.from_codes(found.codes.copy(), dtype=levels))
    # Whichever type this pandas gives text. Before 3.0, "str" spells a missing value as "nan".
    return categorical.astype(pd.Series([""]).dtype) if field.kind is Kind.TEXT else categorical
