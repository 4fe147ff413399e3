"""The target as scikit-learn passes it: `y`, beside the table."""

from collections.abc import Iterator

import numpy as np

from hitherto.columns.categories import group_codes
from hitherto.columns.columns import Column, take
from hitherto.columns.table import concat
from hitherto.errors import ColumnError, LeakError
from hitherto.graph.graph import Graph
from hitherto.graph.node import Node
from hitherto.io.frames import Frame
from hitherto.time.windows import Reach, Window

_Y = "\0y"
_HEAD_ROWS = 64


def take_y(graph: Graph, frame: Frame, y: object) -> None:
    """Add `y` to the frame as the target; with no `target=`, refuse to make a feature of it."""
    roles = graph.roles
    if roles.target is not None:
        if roles.label is None and frame.find(roles.target) is None:
            frame.add(roles.target, y)
        return
    try:
        frame.add(_Y, y)
        field, values = frame.column(_Y)
    except ColumnError:  # Several targets, or some that no column could be.
        return
    for name in dict.fromkeys(name for node in graph.outputs for name in _at_own_row(node)):
        if name in (*roles.identifiers, *roles.known) or frame.find(name) is None or frame.n < 2:
            continue
        own, column = frame.column(name)
        if own.sort == field.sort and _are_equal(column, values):
            raise LeakError(
                f"y is the column {name!r}, which the features read at its own row. Name it in "
                f"target={name!r}, so that each row sees only its past."
            )


def _at_own_row(node: Node) -> Iterator[str]:
    if node.column is not None:
        yield node.column
    elif not node.reaches or (node.reads_own and any(map(_holds_own_row, node.reaches))):
        for child in node.reads:
            yield from _at_own_row(child)


def _holds_own_row(reach: Reach) -> bool:
    at_once = reach.current if isinstance(reach, Window) else reach.from_known or not reach.back
    return at_once and not reach.delay


def _are_equal(first: Column, second: Column) -> bool:
    for rows in (np.arange(min(len(first), _HEAD_ROWS)), np.arange(len(first))):
        codes = group_codes([concat([take(first, rows), take(second, rows)])])[0]
        if not np.array_equal(codes[: len(rows)], codes[len(rows) :]):
            return False
    return True
