"""An entity's rows as the bytes of one record in the store.

A record is a CRC-32 of the rest, a line of JSON, and arrays of little-endian numbers end to end.
The JSON is `[rows, first, second, columns, checkpoints]`:

- `first` and `second` are `old` and `limit` of a whole entity, or `start` and `stop` of an edit.
- `columns` describes the time, if there is one, and then the columns in the order of their names:
  null for floats, a number for ticks of so many nanoseconds, or the levels of 4-byte codes.
- `checkpoints` has `[step, count, width]` for each step that has some. Their rows and their
  states follow the columns.
"""

import json
import zlib

import numpy as np

from hitherto.columns.categories import compact
from hitherto.columns.columns import Categories, Column
from hitherto.columns.table import Checkpoints, Table
from hitherto.columns.times import Times
from hitherto.kernels.arrays import Array
from hitherto.run.live.entities import Key
from hitherto.run.live.grouping import Grouping

_FLOATS, _INTS, _CODES = map(np.dtype, ("<f8", "<i8", "<i4"))
_to_json = json.JSONEncoder(separators=(",", ":")).encode


def encode_key(key: Key) -> str:
    """Text that equal keys share.

    >>> encode_key((7.0, "a", None))
    '[7,"a",null]'
    """
    return _to_json([v if v is None or isinstance(v, str) or v % 1 else int(v) for v in key])  # type: ignore[operator, call-overload]


def decode_key(text: str) -> Key:
    return tuple(json.loads(text))


def encode_record(grouping: Grouping, table: Table, first: int, second: int) -> bytes:
    columns = [table.columns[name] for name in grouping.blank.table.columns]
    kinds: list[object] = []
    arrays: list[Array] = []
    for column in columns if table.time is None else (table.time, *columns):
        if isinstance(column, Times):
            kinds.append(column.unit)
            arrays.append(column.ticks.astype(_INTS, copy=False))
        elif isinstance(column, Categories):
            column = compact(column) if len(column.levels) > table.n else column
            kinds.append(list(column.levels))
            arrays.append(column.codes.astype(_CODES, copy=False))
        else:
            kinds.append(None)
            arrays.append(np.asarray(column, _FLOATS))
    checkpoints = []
    for key, (rows, states) in table.checkpoints.items():
        checkpoints.append([list(grouping.folding).index(key), *states.shape])
        arrays += [rows.astype(_INTS), states.astype(_FLOATS)]
    head = _to_json([table.n, first, second, kinds, checkpoints]).encode()
    body = b"".join([head, b"\n", *(array.tobytes() for array in arrays)])
    return zlib.crc32(body).to_bytes(4, "little") + body


def decode_record(grouping: Grouping, record: bytes) -> tuple[Table, int, int]:
    """Kernels check no bounds, so every length and index is checked here."""
    if zlib.crc32(memoryview(record)[4:]).to_bytes(4, "little") != record[:4]:
        raise ValueError("a checksum does not match")
    at = record.index(b"\n", 4) + 1
    n, first, second, kinds, folded = json.loads(record[4:at].decode())

    def array(dtype: np.dtype[np.generic], count: int, bounds: range | None = None) -> Array:
        nonlocal at
        values = np.frombuffer(record, dtype, max(count, 0), at).astype(dtype.type)
        at += values.nbytes
        if (
            bounds is not None
            and count
            and not bounds.start <= values.min() <= values.max() < bounds.stop
        ):
            raise ValueError("an index is out of bounds")
        return values

    def column(like: Column, kind: object) -> Column:
        if isinstance(like, Times) and isinstance(kind, int):
            return Times(array(_INTS, n), kind, like.zone, like.grid)
        if isinstance(kind, list):
            return Categories(array(_CODES, n, range(-1, len(kind))), kind)
        return array(_FLOATS, n)

    blank, time = grouping.blank.table, None
    if blank.time is not None:
        time = Times(array(_INTS, n), kinds.pop(0), blank.time.zone, blank.time.grid)
    pairs = zip(blank.columns.items(), kinds, strict=True)
    table = Table(n, {name: column(like, kind) for (name, like), kind in pairs}, time)
    for step, count, width in folded:
        rows, states = array(_INTS, count, range(n)), array(_FLOATS, count * width)
        table.checkpoints[list(grouping.folding)[step]] = Checkpoints(
            rows, states.reshape(count, width)
        )
    if at != len(record) or n < 1:
        raise ValueError("a record has the wrong length")
    return table, first, second
