"""Fields and rows as JSON."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from hitherto.columns.categories import as_categories, compact
from hitherto.columns.columns import Categories, Column
from hitherto.columns.fields import NUMERIC, Field, Kind
from hitherto.columns.table import Checkpoints, Table, Unread
from hitherto.columns.times import MICROS, NANOS, NO_TIME, ORDER_ONLY, Times
from hitherto.columns.unread import Digests, Kept
from hitherto.columns.zones import periods
from hitherto.graph.graph import Graph
from hitherto.io.plan_text import parse_step
from hitherto.io.saved.document import Document, decode, encode, expect
from hitherto.kernels.arrays import Array, Floats, Ints

_UNITS = {"us": MICROS, "ns": NANOS, "order": ORDER_ONLY}


def encode_field(field: Field) -> Document:
    given = {each.name: (getattr(field, each.name), each.default) for each in fields(field)}
    stated = {name: encode(value) for name, (value, usual) in given.items() if value != usual}
    return {"name": field.name, "kind": None, **stated} | {"kind": field.kind.value}


def decode_field(saved: Document) -> Field:
    levels, labels = (
        tuple(expect(decode(saved[key]), list)) if key in saved else None
        for key in ("levels", "labels")
    )
    zone = expect(saved["zone"], str) if "zone" in saved else None
    if zone is not None:
        periods(zone, MICROS)
    is_date = expect(saved.get("is_date", False), bool)
    name, bits = expect(saved["name"], str), expect(saved.get("bits", 64), int)
    return Field(name, Kind(saved["kind"]), levels, labels, zone, is_date, bits=bits)


def encode_table(table: Table, graph: Graph) -> Document:
    """Checkpoints are filed under their steps' text, which later releases read as this one does."""
    saved: Document = {"rows": table.n}
    if table.time is not None:
        saved["time"] = _encode_column(table.time)
    saved["columns"] = {name: _encode_column(column) for name, column in table.columns.items()}
    steps = {node.step.key: node.step for node in graph.nodes}
    saved["seeds"] = [
        {
            "step": repr(steps[key]),
            "rows": checkpoints.rows.tolist(),
            "states": [_encode_floats(values) for values in checkpoints.states.T],
        }
        for key, checkpoints in table.checkpoints.items()
        if len(checkpoints.rows)
    ]
    if table.unread is not None and (unread := _encode_unread(table)):
        saved["unread"] = unread
    return saved


def decode_table(saved: Document, graph: Graph, source: str | None = None) -> Table:
    """Kernels check no bounds, so every length and index is checked here."""
    n, schema = expect(saved["rows"], int), graph.schema
    columns = {
        name: _decode_column(column, schema.columns[name])
        for name, column in saved["columns"].items()
    }
    time = None
    if (field := schema.time if source is None else schema.times.get(source)) is not None:
        time = _decode_times(saved["time"], field)
        time.grid = schema.grid if source is None else schema.grid_of(source)
    if n < 0 or any(len(column) != n for column in [*columns.values(), time] if column is not None):
        raise ValueError(f"a column does not have {n} rows")
    keys = {node.step: node.step.key for node in graph.nodes}
    checkpoints = {}
    for entry in saved["seeds"]:
        rows = decode_indices(entry["rows"], 0, n)
        states = np.empty((len(rows), len(entry["states"])))
        for place, values in enumerate(entry["states"]):
            states[:, place] = _array(values, np.float64).reshape(len(rows))
        checkpoints[keys[parse_step(entry["step"])]] = Checkpoints(rows, states)
    unread = _decode_unread(saved["unread"], n) if "unread" in saved else None
    return Table(n, columns, time, checkpoints, unread)


def _encode_unread(table: Table) -> Document | None:
    """Only hashes of these values are saved, since no step reads them."""
    assert table.unread is not None
    places = table.unread.rows
    rows = np.arange(table.n) if places is None else np.flatnonzero(places >= 0)
    digests = {name: Digests.of(column) for name, column in table.unread.at(rows).items()}
    columns = {name: _encode_column(column) for name, column in digests.items()}
    return {"rows": rows.tolist(), "columns": columns} if columns else None


def _decode_unread(saved: Document, n: int) -> Unread:
    rows, places = decode_indices(saved["rows"], 0, n), np.full(n, -1)
    places[rows] = np.arange(len(rows))
    columns: dict[str, Column] = {}
    for name, column in saved["columns"].items():
        found = as_categories(_decode_column(column, Field(name, Kind.TEXT)))
        columns[name] = Digests(found.codes.reshape(len(rows)), found.levels)
    return Unread(Kept(columns), places)


def decode_indices(values: list[Any], low: int, stop: int) -> Ints:
    indices = _array(values, np.int64)
    if len(indices) and not low <= indices.min() <= indices.max() < stop:
        raise IndexError(f"an index lies outside {low} to {stop - 1}")
    return indices


def _encode_column(column: Column) -> Document:
    if isinstance(column, Times):
        unit = next(name for name, unit in _UNITS.items() if unit == column.unit)
        ticks = column.ticks.astype(object)
        ticks[column.ticks == NO_TIME] = None
        return {"unit": unit, "ticks": list(ticks)}
    if not isinstance(column, np.ndarray):
        found = compact(as_categories(column))
        return {"levels": encode(list(found.levels)), "codes": found.codes.tolist()}
    if column.dtype.kind == "f":
        return {"numbers": _encode_floats(column)}
    return {"integers": column.tolist()}


def _decode_column(saved: Mapping[str, Any], field: Field) -> Column:
    if field.kind is Kind.TIME:
        return _decode_times(saved, field)
    if field.kind in NUMERIC and "numbers" in saved:
        return _array(saved["numbers"], np.float64)
    if field.kind in NUMERIC and "integers" in saved:
        values = saved["integers"]
        return _array(values, np.uint64 if max(values, default=0) >= 2**63 else np.int64)
    levels = expect(decode(saved["levels"]), list)
    allowed = {int, float} if field.kind in NUMERIC else {str}
    if not {*map(type, levels)} <= allowed or len({*levels}) != len(levels):
        raise TypeError(f"the levels of {field.name!r} are not distinct {field.sort}")
    return Categories(decode_indices(saved["codes"], -1, len(levels)).astype(np.int32), levels)


def _decode_times(saved: Mapping[str, Any], field: Field) -> Times:
    unit = _UNITS[saved["unit"]]
    if (unit == ORDER_ONLY) == (field.kind is Kind.TIME):
        raise ValueError(f"{saved['unit']!r} is not a unit of {field.name!r}")
    ticks = [NO_TIME if tick is None else tick for tick in saved["ticks"]]
    return Times(_array(ticks, np.int64), unit, field.zone)


def _encode_floats(values: Floats) -> list[Any]:
    plain = values.astype(object)
    plain[np.isnan(values)] = None
    plain[values == np.inf], plain[values == -np.inf] = "inf", "-inf"
    return list(plain)


def _array(values: list[Any], dtype: type) -> Array:
    array: Array = np.array(expect(values, list), dtype)
    return array.reshape(len(values))
