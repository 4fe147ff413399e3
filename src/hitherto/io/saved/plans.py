"""A fitted plan as a document: its arguments, its columns, what it learned and its rows."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import zip_longest
from os import PathLike
from typing import Any

import numpy as np

from hitherto.columns.fields import Field, Kind
from hitherto.columns.table import Table
from hitherto.engine.carried import Carried
from hitherto.engine.fitted import Fitted, Memory
from hitherto.errors import FileError, HistoryError, PlanError, shorten
from hitherto.graph.expressions import Col
from hitherto.graph.graph import Graph, Schema
from hitherto.graph.step import Step
from hitherto.io.plan_text import parse_step
from hitherto.io.saved.document import Document, decode, encode, expect, write_document
from hitherto.io.saved.tables import decode_field, decode_table, encode_field, encode_table
from hitherto.time.grid import Grid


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
    return {
        "plan": _encode_arguments(graph, params),
        "reading": encode(dict(reading)),
        "time": None if schema.time is None else encode_field(schema.time),
        "grid": schema.grid.to_json(),
        "columns": list(map(encode_field, columns)),
        "on_cutoffs": fitted.on_cutoffs,
        "outputs": [field.name for field in graph.fields],
        "learned": [
            {"step": repr(node.step), "state": encode(node.state)}
            for node in graph.nodes
            if node.state is not None
        ],
    }


def decode_plan(body: Document, resolve: Callable[[dict[str, Any]], Graph]) -> Fitted:
    """`resolve` makes an unbound graph of the plan's arguments."""
    arguments = dict(decode(body["plan"]))
    texts = expect(arguments["features"], list)
    arguments["features"] = [_as_written(parse_step(expect(text, str))) for text in texts]
    graph = resolve(arguments)

    columns = {field.name: field for field in map(decode_field, body["columns"])}
    time = decode_field(body["time"]) if graph.roles.time else None
    learned = {parse_step(entry["step"]): entry["state"] for entry in body["learned"]}
    graph.bind(
        Schema(columns, time, _decode_grid(body, time)),
        arguments["output"],
        lambda node, _: decode(learned.get(node.step)),
    )
    for then, now in zip_longest(body["outputs"], (field.name for field in graph.fields)):
        if then != now:
            raise FileError(
                f"It was saved with the column {shorten(repr(then))} where its steps now give "
                f"{now!r}. If a step of your own has changed, fit the plan again."
            )
    memory = _decode_memory(body["history"], graph) if "history" in body else None
    return Fitted(graph, expect(body["on_cutoffs"], bool), memory)


def _decode_grid(body: Document, time: Field | None) -> Grid:
    """A file from before plans had a grid is read as events, which keeps its numbers."""
    if "grid" in body:
        return Grid.from_json(body["grid"])
    return Grid() if time is None else Grid(axis="dates" if time.kind is Kind.TIME else "integers")


def _encode_arguments(graph: Graph, params: Mapping[str, Any]) -> Document:
    """From the graph, since the lists that the plan was given may have changed since `fit`."""
    roles = graph.roles
    return {
        "features": list(map(_spell, graph.steps)),
        **roles.arguments(),
        "known": list(roles.known),
        "delay": encode({name: span.literal for name, span in roles.delays.items()}) or None,
        "output": params["output"],
        "dtype": np.dtype(params["dtype"]).name,
    }


def _spell(step: Step) -> str:
    """A column too is saved as a step: its bare name might one day read as a call of one."""
    if parse_step(repr(step)) != step:
        raise PlanError(
            f"{shorten(repr(step), 120)} would not load as it is: another step has its class's "
            "name. Rename your class, or make the plan again from the class's newest definition."
        )
    return repr(step)


def _as_written(step: Step) -> Step | str:
    return step.column if isinstance(step, Col) and step.column and step.name is None else step


def _encode_memory(fitted: Fitted) -> Document:
    graph, memory = fitted.graph, fitted.memory
    if memory is None and graph.history_nodes and (graph.roles.time or fitted.on_cutoffs):
        raise HistoryError(
            "This plan was loaded without its rows, so it has none to save. "
            "Save it with history=False, or fit it again."
        )
    saved: Document = {}
    if memory is not None and (carried := memory.carried) is not None:
        saved["carried"] = encode_table(carried.rows, graph)
        if carried.marks is not None:
            saved["marks"] = encode_table(carried.marks, graph)
        saved["longest_pause"] = int(carried.longest_pause)
    if memory is not None and memory.log is not None:
        saved["log"] = encode_table(memory.log, graph)
    return saved


def _decode_memory(saved: Document, graph: Graph) -> Memory:
    def table(key: str) -> Table | None:
        return decode_table(saved[key], graph) if key in expect(saved, dict) else None

    rows, carried = table("carried"), None
    if rows is not None:
        carried = Carried(rows, table("marks"), expect(saved["longest_pause"], int))
    return Memory(carried, table("log"))
