"""A fitted plan as a document: its arguments, its columns, what it learned and its rows."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import zip_longest
from os import PathLike
from typing import Any

from hitherto.columns.table import Table
from hitherto.engine.carried import Carried
from hitherto.engine.fitted import Fitted, Memory
from hitherto.errors import FileError, HistoryError, shorten
from hitherto.graph.graph import Graph, Schema
from hitherto.io.plan_text import parse_step
from hitherto.io.saved.arguments import decode_arguments, encode_arguments
from hitherto.io.saved.document import Document, decode, encode, expect, write_document
from hitherto.io.saved.tables import decode_field, decode_table, encode_field, encode_table
from hitherto.reader import merge_options
from hitherto.time.grid import Grid
from hitherto.time.months import LAST_DAY, LAST_WORKDAY


def write_plan(
    path: str | PathLike[str],
    params: Mapping[str, Any],
    reading: Mapping[str, Any],
    fitted: Fitted,
    history: bool,
) -> None:
    body = encode_plan(params, reading, fitted)
    if history:
        body["history"] = _encode_memory(fitted)
    write_document(path, body)


def encode_plan(params: Mapping[str, Any], reading: Mapping[str, Any], fitted: Fitted) -> Document:
    """All of a fitted plan but its rows."""
    graph = fitted.graph
    schema, read = graph.schema, {node.column for node in graph.nodes}
    # A column that only names the entity may list every entity among its levels.
    columns = [
        field if name in read else replace(field, levels=None, labels=None)
        for name, field in schema.columns.items()
    ]
    body = {
        "plan": encode_arguments(graph, params),
        "reading": encode(dict(reading)),
        "time": None if schema.time is None else encode_field(schema.time),
        "grid": schema.grid.to_json(),
        "columns": list(map(encode_field, columns)),
    }
    if schema.times:
        body["times"] = {name: encode_field(field) for name, field in schema.times.items()}
        body["daily"] = schema.is_daily
    if schema.month_ends:
        body["month_ends"] = dict(schema.month_ends)
    if not schema.names_sources:
        body["names_sources"] = False
    if schema.readings:
        body["source_reading"] = encode(dict(schema.readings))
    body["outputs"] = [field.name for field in graph.fields]
    body["learned"] = [
        {"step": repr(node.step), **({"source": node.scope} if node.scope else {})}
        | {"state": encode(node.state)}
        for node in graph.nodes
        if node.state is not None
    ]
    return body


def decode_plan(body: Document, resolve: Callable[[dict[str, Any]], Graph]) -> Fitted:
    """`resolve` makes an unbound graph of the plan's arguments."""
    arguments, grid = decode_arguments(body["plan"]), Grid.from_json(body["grid"])
    graph = resolve(arguments).afresh(grid)
    readings = expect(decode(body["source_reading"]), dict) if "source_reading" in body else {}
    schema = Schema(
        {field.name: field for field in map(decode_field, body["columns"])},
        decode_field(body["time"]) if graph.roles.time else None,
        grid,
        {name: decode_field(field) for name, field in body.get("times", {}).items()},
        expect(body.get("daily", False), bool),
        expect(body.get("names_sources", True), bool),
        {name: merge_options(options) for name, options in readings.items()},
    )
    if not set((ends := body.get("month_ends", {})).values()) <= {LAST_DAY, LAST_WORKDAY}:
        raise ValueError("a source is stamped on a day that fit could not have settled")
    schema = replace(schema, month_ends=ends)
    learned = {(e.get("source"), parse_step(e["step"]).key): e["state"] for e in body["learned"]}
    graph.bind(
        schema,
        arguments["output"],
        lambda node, _: decode(learned.get((node.scope, node.step.key))),
    )
    for then, now in zip_longest(body["outputs"], (field.name for field in graph.fields)):
        if then != now:
            raise FileError(
                f"It was saved with the column {shorten(repr(then))} where its steps now give "
                f"{now!r}. If a step of your own has changed, fit the plan again."
            )
    return Fitted(graph, _decode_memory(body["history"], graph) if "history" in body else None)


def _encode_memory(fitted: Fitted) -> Document:
    graph, memory = fitted.graph, fitted.memory
    if memory is None and ((graph.history_nodes and graph.roles.time) or graph.tables):
        raise HistoryError(
            "This plan was loaded without its rows, so it has none to save. "
            "Save it with history=False, or fit it again."
        )
    saved: Document = {}
    if memory is not None and (carried := memory.carried) is not None:
        saved["carried"] = encode_table(carried.rows, graph)
        if carried.ends is not None:
            saved["ends"] = encode_table(carried.ends, graph)
        saved["longest_pause"] = int(carried.longest_pause)
    if memory is not None and memory.tables:
        saved["sources"] = {name: encode_table(t, graph) for name, t in memory.tables.items()}
    return saved


def _decode_memory(saved: Document, graph: Graph) -> Memory:
    def table(key: str) -> Table | None:
        return decode_table(saved[key], graph) if key in expect(saved, dict) else None

    rows, carried = table("carried"), None
    if rows is not None:
        carried = Carried(rows, table("ends"), expect(saved["longest_pause"], int))
    tables = saved.get("sources", {}).items()
    return Memory(carried, {name: decode_table(rows, graph, name) for name, rows in tables})
