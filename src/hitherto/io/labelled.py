"""Features beside the time, entity and target that they belong to."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from hitherto.columns.blocks import Block
from hitherto.columns.columns import Column, take
from hitherto.errors import PlanError
from hitherto.graph.graph import Graph
from hitherto.io.frames import Frame
from hitherto.io.output import to_pandas, to_polars
from hitherto.kernels.arrays import Ints


def labelled(
    graph: Graph,
    frame: Frame,
    kept: Ints | None,
    blocks: Sequence[Block],
    dtype: str,
    label: Column | None = None,
) -> Any:
    """A frame of the input's kind. `kept` are the input's rows that the blocks are for.

    The labels are the input's own columns, untouched. An absent target is left out. `label` is
    a computed target, for all of the input's rows.
    """
    roles = graph.roles
    names = [
        name for name in roles.labels if name not in (roles.target, *roles.id) or frame.find(name)
    ]
    passed = {node.column for node in graph.outputs if node.step.name is None}
    repeats = [field.name for field in graph.fields if field.name in names]
    clashes = [name for name in repeats if name not in passed]
    fields = graph.fields
    if label is not None and graph.label is not None:
        clashes += [field.name for field in fields if field.name == roles.target]
        fields = [*graph.label.fields, *fields]
        blocks = [label if kept is None else take(label, kept), *blocks]
    if clashes:
        raise PlanError(
            f"The feature {clashes[0]!r} has the name of the time, entity or target column. "
            "Give its step another name=."
        )
    if not frame.is_pandas:
        labels = [frame.series(name).alias(name) for name in names]
        labels = labels if kept is None else [series.gather(kept) for series in labels]
        features = to_polars(fields, blocks, dtype).drop(repeats)
        return pl.DataFrame([*labels, *features.get_columns()])

    rows = slice(None) if kept is None else kept
    table = to_pandas(fields, blocks, dtype, frame.data.index[rows]).drop(columns=repeats)
    for place, name in enumerate(names):
        table.insert(place, name, frame.series(name).array[rows])
    return table
