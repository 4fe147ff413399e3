"""How far ahead a row is predicted."""

import numpy as np

from hitherto.columns.blocks import Block
from hitherto.columns.columns import Column, is_missing
from hitherto.columns.fields import Field
from hitherto.graph.binding import Bound, Context, RowWise, State
from hitherto.graph.expressions import PlanTime
from hitherto.graph.step import Step
from hitherto.time.spans import DAY


class StepsAhead(Step):
    """The number of steps from a forecast's origin to the row: 1 for the next, and so on.

    >>> import polars as pl, hitherto as ht
    >>> plan = ht.Plan([ht.StepsAhead()], time="day", horizon=3)
    >>> plan.fit_transform(pl.DataFrame({"day": [1, 2]})).to_dict(as_series=False)
    {'steps_ahead': [3.0, 3.0]}

    It varies only in the plan of a direct `Forecaster`. In any other it is the horizon, and 1 if
    there is none. Among events, which have no step, a horizon in clock time is counted in days.
    """

    def __init__(self, *, name: str | None = None) -> None:
        super().__init__(PlanTime(), name=name)

    def bind(self, context: Context, state: State) -> Bound:
        horizon, grid = context.horizon, context.grid
        steps = grid.steps_in(horizon) or horizon.rows
        steps_ahead = steps or horizon.usual_nanos / (grid.step.usual_nanos or DAY) or 1

        def compute(columns: list[Column]) -> list[Block]:
            return [np.where(is_missing(columns[0]), np.nan, float(steps_ahead))]

        return RowWise([Field("steps_ahead")], compute)
