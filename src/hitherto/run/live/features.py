"""Single rows' computed blocks as dicts of Python values, or as a frame."""

import datetime as dt
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hitherto.columns.blocks import Block, Dense, Indicators, Sparse, Wide, unpack
from hitherto.columns.columns import missing_of
from hitherto.columns.fields import NUMERIC, Field, Kind
from hitherto.columns.table import concat
from hitherto.columns.times import MICROS
from hitherto.columns.zones import EPOCH, UTC_EPOCH, tzinfo_of
from hitherto.io.cells import plain
from hitherto.io.frames import Frame
from hitherto.io.output import to_pandas, to_polars

_MICROSECOND = dt.timedelta(microseconds=1)


class Features:
    """Makes a dict of one row's computed blocks."""

    def __init__(self, fields: Sequence[Field], dtype: str) -> None:
        self.fields, self.dtype = fields, dtype
        self.names = [field.name for field in fields]
        real = float if dtype == "float64" else _single_precision
        self.casts = [_cast_of(field, real) for field in fields]
        # Copying this is much quicker than making a dict, and leaves only the non-zeros to set.
        self.zeros = {field.name: 0.0 if field.kind is Kind.REAL else 0 for field in fields}

    def of(self, blocks: Sequence[Block]) -> dict[str, Any]:
        features: dict[str, Any] = self.zeros.copy()
        names, casts, at = self.names, self.casts, 0
        for block in blocks:
            if type(block) is Dense:
                values = block.values.ravel().tolist()
            elif type(block) is Indicators and block.weights is None and block.missing is None:
                if (code := block.codes[:].item(0)) >= 0:
                    features[names[at + code]] = casts[at + code](1)
                at += block.width
                continue
            elif type(block) is Sparse:
                for code, value in zip(block.indices.tolist(), block.values.tolist(), strict=True):
                    features[names[at + code]] = casts[at + code](value) if value == value else None
                at += block.width
                continue
            else:
                values = (
                    block.dense().ravel().tolist() if isinstance(block, Wide) else [plain(block)]
                )
            for value in values:
                features[names[at]] = None if value is None or value != value else casts[at](value)
                at += 1
        return features

    def frame(self, rows: Sequence[Sequence[Block]], like: Frame) -> Any:
        """A frame of the kind of `like`, with its index."""
        columns: list[Block] = [concat(parts) for parts in zip(*map(unpack, rows), strict=True)]
        if not rows:
            columns = [missing_of(field, 0) for field in self.fields]
        if like.is_pandas:
            return to_pandas(self.fields, columns, self.dtype, like.data.index)
        return to_polars(self.fields, columns, self.dtype)


def _cast_of(field: Field, real: Callable[[Any], float]) -> Callable[[Any], Any]:
    if field.kind in NUMERIC:
        return real if field.kind is Kind.REAL else int
    if field.kind is not Kind.TIME:
        return str
    zone = None if field.zone is None else tzinfo_of(field.zone)

    def as_time(nanos: int) -> dt.date:
        elapsed = nanos // MICROS * _MICROSECOND
        if zone is not None:
            return (UTC_EPOCH + elapsed).astimezone(zone)
        return (EPOCH + elapsed).date() if field.is_date else EPOCH + elapsed

    return as_time


def _single_precision(value: float) -> float:
    with np.errstate(over="ignore"):
        return float(np.float32(value))
