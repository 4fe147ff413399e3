"""The length of a vector."""

import numpy as np

from hitherto.columns.blocks import Block, numbers_at, real_block
from hitherto.columns.columns import Column
from hitherto.columns.fields import Field
from hitherto.errors import PlanError
from hitherto.graph.binding import Bound, Context, RowWise, State
from hitherto.graph.literals import as_tuple
from hitherto.graph.step import Inputs, Step
from hitherto.kernels.arrays import Floats

_COLUMNS_IN_NAME = 4


class Norm(Step):
    """The Euclidean length of its inputs, sqrt(x² + y² + ...), such as a sensor's magnitude.

    >>> import polars as pl, hitherto as ht
    >>> table = pl.DataFrame({"x": [3, 1], "y": [-4, None]})
    >>> ht.Plan([ht.Norm("x", "y")]).fit_transform(table).to_dict(as_series=False)
    {'x_y_norm': [5.0, None]}

    It is one column, however many the inputs have, and is missing where any of them is.

    Args:
        *xs: Columns or steps of numbers.
    """

    reads_in_pieces = True

    def __init__(self, *xs: Inputs, name: str | None = None) -> None:
        super().__init__(*as_tuple(xs, "column"), name=name)

    def bind(self, context: Context, state: State) -> Bound:
        names = [field.name for field in context.numbers()]
        if not names:
            raise PlanError("Its inputs give no columns. Give at least one.")
        if len(names) > _COLUMNS_IN_NAME:
            names = [names[0], "to", names[-1]]
        return RowWise([Field("_".join([*names, "norm"]))], _lengths)


def _lengths(columns: list[Column]) -> list[Block]:
    def write(rows: slice, out: Floats) -> None:
        out[0] = 0
        with np.errstate(over="ignore"):
            for column in columns:
                out[0] += np.square(numbers_at(column, rows))
        np.sqrt(out[0], out[0])

    return [real_block(1, len(columns[0]), write)]
