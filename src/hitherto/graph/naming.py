"""The names of a plan's output columns."""

from collections.abc import Sequence
from dataclasses import replace

from hitherto.columns.fields import Field, model_safe
from hitherto.columns.lazy_fields import LazyFields, join_fields
from hitherto.errors import PlanError, shorten
from hitherto.graph.node import Node

MAX_WIDTH = 20_000_000


def apply_name(name: str, fields: Sequence[Field], inputs: Sequence[Field]) -> list[Field]:
    """A step's `name=`: all of a lone column's name, or the start of several columns' names."""
    if len(fields) == 1:
        return [replace(fields[0], name=name)]
    stem = f"{inputs[0].name}_" if len(inputs) == 1 else ""
    return [replace(field, name=f"{name}_{field.name.removeprefix(stem)}") for field in fields]


def output_fields(outputs: Sequence[Node]) -> Sequence[Field]:
    """The outputs' fields, under names that LightGBM and XGBoost accept and can tell apart."""
    if (width := sum(len(node.fields) for node in outputs)) > MAX_WIDTH:
        raise PlanError(
            f"The plan would give {width:,} columns; the limit is {MAX_WIDTH:,}. "
            "Keep fewer with max_levels= or max_terms=."
        )
    runs = [node.fields for node in outputs]
    return join_fields(runs) if _plainly_fine(runs) else _respelled(outputs)


def _plainly_fine(runs: Sequence[Sequence[Field]]) -> bool:
    """Whether no name needs changing or can collide. A lazy run is judged by its prefix."""
    prefixes, names = [], []
    for run in runs:
        if isinstance(run, LazyFields) and run.prefix:
            prefixes.append(run.prefix)
        else:
            names += [field.name for field in run]
    names += prefixes
    joined = "".join(names)
    if " " in joined or model_safe(joined) != joined or len(set(names)) < len(names):
        return False
    return all(sum(name.startswith(prefix) for name in names) == 1 for prefix in prefixes)


def _respelled(outputs: Sequence[Node]) -> list[Field]:
    fields = []
    owners: dict[str, Node] = {}
    for node in outputs:
        for field in node.fields:
            name = model_safe(field.name)
            # LightGBM turns spaces into underscores before it compares names.
            if (spelling := name.replace(" ", "_")) in owners:
                steps = {shorten(repr(n.step), 100): None for n in (owners[spelling], node)}
                raise PlanError(
                    f"Two columns would be named {name!r}, from {' and '.join(steps)}. "
                    "Give one step another name=, or drop it if it is a repeat."
                )
            owners[spelling] = node
            fields.append(field if name == field.name else replace(field, name=name))
    return fields
