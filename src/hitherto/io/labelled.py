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
    label_places: Ints | None = None,
) -> Any:
    """A frame of the input's kind. `kept` are the input's rows that the blocks are for.

    The time, entity and target are the input's own columns, untouched; an absent target is left
    out. `label` is a computed target for all of the input's rows. The target is taken from the
    rows `label_places`, which by default are the kept ones.
    """
    roles, fields = graph.roles, graph.fields
    names = [n for n in roles.labels if n not in (roles.target, *roles.id) or frame.find(n)]
    label_places = kept if label_places is None else label_places
    places = {name: label_places if name == roles.target else kept for name in names}
    passed = {node.column for node in graph.outputs if node.step.name is None}
    repeats = [field.name for field in fields if field.name in names]
    clashes = [name for name in repeats if name not in passed]
    if label is not None and graph.label is not None:
        clashes += [field.name for field in fields if field.name == roles.target]
        fields = [*graph.label.fields, *fields]
        blocks = [label if label_places is None else take(label, label_places), *blocks]
    if clashes:
        raise PlanError(
            f"The feature {clashes[0]!r} has the name of the time, entity or target column. "
            "Give its step another name=."
        )
    if not frame.is_pandas:
        own = ((frame.series(name).alias(name), rows) for name, rows in places.items())
        labels = [series if rows is None else series.gather(rows) for series, rows in own]
        features = to_polars(fields, blocks, dtype).drop(repeats)
        return pl.DataFrame([*labels, *features.get_columns()])

    index = frame.data.index if kept is None else frame.data.index[kept]
    table = to_pandas(fields, blocks, dtype, index).drop(columns=repeats)
    for place, (name, rows) in enumerate(places.items()):
        table.insert(place, name, frame.series(name).array[slice(None) if rows is None else rows])
    return table
