"""Natural logarithms."""

from typing import NoReturn

import numpy as np

from hitherto.columns.blocks import Block, numbers_at, real_block
from hitherto.columns.columns import Column, as_numbers
from hitherto.columns.fields import Field
from hitherto.errors import ColumnError
from hitherto.graph.binding import Bound, Context, RowWise, State
from hitherto.graph.step import Inputs, Step
from hitherto.kernels.arrays import Floats
from hitherto.kernels.elementwise import shift_above_zero
from hitherto.steps.arguments import check_number


class Log(Step):
    """The natural logarithm, ln(x + offset).

    >>> import polars as pl, hitherto as ht
    >>> table = pl.DataFrame({"sales": [0, 9, None]})
    >>> ht.Plan([ht.Log("sales", offset=1)]).fit_transform(table)["sales_log"].round(3).to_list()
    [0.0, 2.303, None]

    It is an error for `x + offset` to be zero or less.

    Args:
        x: A column or step of numbers, or a list of them.
        offset: Added first. Use 1 for counts, which may be zero.
    """

    reads_in_pieces = True

    def __init__(self, x: Inputs, offset: float = 0, *, name: str | None = None) -> None:
        super().__init__(x, name=name)
        self.offset = check_number(offset, "offset")

    def bind(self, context: Context, state: State) -> Bound:
        inputs = context.numbers()

        def compute(columns: list[Column]) -> list[Block]:
            def write(rows: slice, out: Floats) -> None:
                for place, column in enumerate(columns):
                    logs = out[place]
                    if not shift_above_zero(numbers_at(column, rows), self.offset, logs):
                        self._refuse(inputs[place], as_numbers(column))
                    np.log(logs, logs)

            return [real_block(len(columns), len(columns[0]), write)] if columns else []

        return RowWise([Field(f"{field.name}_log") for field in inputs], compute)

    def _refuse(self, field: Field, values: Floats) -> NoReturn:
        least = float(np.nanmin(values))
        remedy = f"Use an offset above {0 - least:.12g}, such as offset={1 - least:.12g}"
        raise ColumnError(
            f"{field.name!r} holds {least:.12g}, and ln({least + self.offset:.12g}) is undefined. "
            f"{remedy if np.isfinite(least) else 'Remove that value first'}."
        )
