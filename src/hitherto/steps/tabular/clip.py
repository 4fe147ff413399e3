"""Numbers held between two limits."""

import numpy as np

from hitherto.columns.blocks import Block, numbers_at, real_block
from hitherto.columns.columns import Column
from hitherto.columns.fields import Field
from hitherto.errors import PlanError
from hitherto.graph.binding import Bound, Context, RowWise, State
from hitherto.graph.expressions import Col
from hitherto.graph.step import Inputs, Operand, Step
from hitherto.kernels.arrays import Floats
from hitherto.steps.tabular.operands import inputs_among, paired_places


class Clip(Step):
    """Each value, raised to `low` if it is below it and lowered to `high` if it is above it.

    >>> import polars as pl, hitherto as ht
    >>> table = pl.DataFrame({"life": [-5, 60, 300, None]})
    >>> ht.Plan([ht.Clip("life", 0, 125)]).fit_transform(table).to_dict(as_series=False)
    {'life_clip': [0.0, 60.0, 125.0, None]}

    Where a limit that is a column or a step is missing, so is the result. Where two such limits
    cross, `high` counts.

    Args:
        x: A column or step of numbers, or a list of them.
        low: A number, a column or a step; None for no limit.
        high: The same.
    """

    reads_in_pieces = True

    def __init__(
        self, x: Inputs, low: Operand | None, high: Operand | None, *, name: str | None = None
    ) -> None:
        x = x if isinstance(x, str | Step) else Col(x)
        super().__init__(x, *inputs_among(low=low, high=high), name=name)
        if low is None and high is None:
            raise PlanError("Give a low or a high limit, or both.")
        if isinstance(low, int | float) and isinstance(high, int | float) and low > high:
            raise PlanError(f"The low limit, {low}, is above the high one, {high}. Swap them.")
        self.low, self.high = low, high

    def bind(self, context: Context, state: State) -> Bound:
        inputs = context.numbers()
        places = paired_places(context, [self.inputs[0], self.low, self.high])
        low = float(self.low) if isinstance(self.low, int | float) else -np.inf
        high = float(self.high) if isinstance(self.high, int | float) else np.inf

        def compute(columns: list[Column]) -> list[Block]:
            def write(rows: slice, out: Floats) -> None:
                for own, (x, below, above) in zip(out, places, strict=True):
                    least = low if below is None else numbers_at(columns[below], rows)
                    most = high if above is None else numbers_at(columns[above], rows)
                    np.clip(numbers_at(columns[x], rows), least, most, out=own)

            return [real_block(len(places), len(columns[0]), write)] if places else []

        return RowWise([Field(f"{inputs[x].name}_clip") for x, _, _ in places], compute)
