"""A plan's arguments as JSON. Steps are saved as their text."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hitherto.errors import PlanError, shorten
from hitherto.graph.expressions import Col
from hitherto.graph.graph import Graph
from hitherto.graph.sources import Source
from hitherto.graph.step import Step, as_step
from hitherto.io.plan_text import parse_step
from hitherto.io.saved.document import Document, decode, encode, expect


def encode_arguments(graph: Graph, params: Mapping[str, Any]) -> Document:
    """From the graph, since the lists that the plan was given may have changed since `fit`."""
    roles = graph.roles
    saved = {
        "features": list(map(_spell, graph.steps)),
        **roles.arguments(),
        "known": list(roles.known),
        "delay": encode(roles.delay_argument()),
        "output": params["output"],
        "dtype": np.dtype(params["dtype"]).name,
    }
    if roles.label is not None:
        saved["target"] = {"step": _spell(roles.label)}
    if roles.response is not None:
        saved["response"] = _spell(roles.response)
    if roles.joins:
        saved["sources"] = encode({n: _encode_source(j.declared) for n, j in roles.joins.items()})
    return saved


def decode_arguments(saved: Document) -> dict[str, Any]:
    arguments = dict(decode(saved))
    texts = expect(arguments["features"], list)
    arguments["features"] = [_as_written(parse_step(expect(text, str))) for text in texts]
    if isinstance(target := arguments["target"], dict):
        arguments["target"] = parse_step(expect(target["step"], str))
    if "response" in arguments:
        arguments["response"] = parse_step(expect(arguments["response"], str))
    if "sources" in arguments:
        arguments["sources"] = {n: _decode_source(s) for n, s in arguments["sources"].items()}
    return arguments


def _encode_source(source: Source) -> Document:
    steps = {name: _spell(as_step(step)) for name, step in (source.columns or {}).items()}
    return source.arguments() | ({"columns": steps} if steps else {})


def _decode_source(saved: Document) -> Source:
    texts = saved.get("columns") or {}
    steps = {name: _as_written(parse_step(expect(text, str))) for name, text in texts.items()}
    arguments: Document = saved | {"columns": steps or None}
    return Source(**arguments)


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
