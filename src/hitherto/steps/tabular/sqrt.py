"""Square roots."""

import numpy as np

from hitherto.columns.fields import Field
from hitherto.errors import ColumnError
from hitherto.graph.binding import Bound, Context, RowWise, State
from hitherto.graph.formula import each_column
from hitherto.graph.step import Inputs, Step
from hitherto.kernels.arrays import Floats


class Sqrt(Step):
    """The square root.

    >>> import polars as pl, hitherto as ht
    >>> table = pl.DataFrame({"area": [0, 9, None]})
    >>> ht.Plan([ht.Sqrt("area")]).fit_transform(table).to_dict(as_series=False)
    {'area_sqrt': [0.0, 3.0, None]}

    It is an error for a value to be below zero.

    Args:
        x: A column or step of numbers, or a list of them.
    """

    reads_in_pieces = True

    def __init__(self, x: Inputs, *, name: str | None = None) -> None:
        super().__init__(x, name=name)

    def bind(self, context: Context, state: State) -> Bound:
        inputs = context.numbers()

        def write(place: int, values: Floats, out: Floats) -> None:
            if (negative := values < 0).any():
                name = inputs[place].name
                raise ColumnError(
                    f"{name!r} holds {values[negative.argmax()]:.12g}, which has no square root. "
                    "Wrap the input in Clip(..., 0, None) to count such values as zero, "
                    "or use ** 0.5, which makes them missing."
                )
            np.sqrt(values, out)

        return RowWise([Field(f"{field.name}_sqrt") for field in inputs], each_column(write))
