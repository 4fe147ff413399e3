"""Hour, weekday, month and the other parts of a time."""

import numpy as np

from hitherto.columns.blocks import Block
from hitherto.columns.columns import Column, as_times
from hitherto.columns.fields import Field
from hitherto.errors import ColumnError, PlanError, did_you_mean, shorten
from hitherto.graph.binding import Bound, Context, RowWise, State
from hitherto.graph.literals import as_tuple
from hitherto.graph.step import Input, Step
from hitherto.kernels.calendar import look_round
from hitherto.steps.arguments import check_whole
from hitherto.steps.calendar.local_time import (
    LocalTimes,
    fill_by_local_time,
    prefix,
    require_dates,
    time_input,
)
from hitherto.steps.calendar.parts import (
    ERA_DAYS,
    ERA_YEARS,
    HEMISPHERES,
    PARTS,
    CalendarPart,
    fiscal_parts,
    values,
)


class Calendar(Step):
    """Parts of the date and time, as the local clock shows them.

    >>> import polars as pl, hitherto as ht
    >>> from datetime import datetime
    >>> table = pl.DataFrame({"at": [datetime(2024, 2, 5, 8), datetime(2024, 12, 29, 23)]})
    >>> plan = ht.Plan([ht.Calendar("hour", "weekday", "month")], time="at")
    >>> plan.fit_transform(table).to_dict(as_series=False)
    {'hour': [8, 23], 'weekday': [0, 6], 'month': [2, 12]}

    Alone, a part is an integer. Inside `OneHot`, `Interact` or `Cyclic` it is a category with
    all its levels, whichever of them the training rows hold.

    | Part | Values |
    |---|---|
    | `second`, `minute`, `hour` | From 0 |
    | `weekday` | Monday 0 to Sunday 6 |
    | `day`, `dayofyear`, `month`, `quarter` | From 1 |
    | `week` | The ISO week, 1 to 53 |
    | `season` | Winter 1 (December to February in the north) to autumn 4 |
    | `year` | Inside `OneHot` or `Interact`, its levels are the years of training |
    | `weekend` | 1 on Saturday and Sunday |

    Args:
        *parts: Names from the table above.
        of: A column of dates or datetimes to read in place of the plan's time.
        hemisphere: `"north"` or `"south"`, for `season`.
        every: Groups this many levels under the first of them: hours in 3s are 0, 3, ... 21.
        year_starts: The month in which a fiscal year starts, for `year` and `quarter`. It is
            named after its end: with 4, April 2024 is in the first quarter of 2025.
    """

    def __init__(
        self,
        *parts: str,
        of: Input | None = None,
        hemisphere: str = "north",
        every: int = 1,
        year_starts: int = 1,
        name: str | None = None,
    ) -> None:
        super().__init__(time_input(of), name=name)
        if not isinstance(hemisphere, str) or hemisphere not in HEMISPHERES:
            raise PlanError(f"hemisphere= is 'north' or 'south', not {shorten(repr(hemisphere))}.")
        check_whole(every, "every", 1, 366)
        what = "part, such as 'hour' or 'weekday'"
        self.words = tuple(w for part in as_tuple(parts, what) for w in as_tuple(part, what))
        for word in self.words:
            _check_part(word, every)
        self.year_starts = check_whole(year_starts, "year_starts", 1, 12)
        if year_starts > 1 and not {"year", "quarter"}.intersection(self.words):
            raise PlanError("year_starts= changes only 'year' and 'quarter'. Ask for one of them.")
        self.of, self.hemisphere, self.every = of, hemisphere, every

    @property
    def parts(self) -> list[CalendarPart]:
        parts = HEMISPHERES[self.hemisphere] | fiscal_parts(self.year_starts)
        return [parts[word] for word in self.words]

    def fields(self, context: Context) -> list[Field]:
        """One per part, for a step whose first input is the time."""
        time = require_dates(context, self.of)
        start, end = prefix(self.of, time), f"_every_{self.every}" * (self.every > 1)
        fields = []
        for word, part in zip(self.words, self.parts, strict=True):
            if part.of_clock and time.is_date:
                raise ColumnError(
                    f"{time.name!r} holds whole days, so it has no {word}. If another column "
                    f"holds the time of day, name both, as in time=[{time.name!r}, 'hour']."
                )
            fields.append(part.field(start + word + end, self.every))
        return fields

    def bind(self, context: Context, state: State) -> Bound:
        kind = np.int32 if "year" in self.words else np.int16
        tables = [
            (part, values(part, 1 if part.levels is None else self.every, kind))
            for part in self.parts
        ]

        def compute(columns: list[Column]) -> list[Block]:
            times = as_times(columns[0])
            out = np.empty((len(tables), len(times)), kind)

            def write(local_times: LocalTimes) -> None:
                for place, (part, table) in enumerate(tables):
                    row = out[place, local_times.rows]
                    look_round(part.places(local_times), 0, table, row)
                    if part.levels is None:
                        row += local_times.days // ERA_DAYS * ERA_YEARS
                        if self.every > 1:
                            row -= row % self.every

            return list(fill_by_local_time(times, out, write))

        return RowWise(self.fields(context), compute)


def _check_part(word: object, every: int) -> None:
    if not isinstance(word, str) or word not in PARTS:
        # By spelling alone, the name that pandas uses is nearest to "dayofyear".
        hint = did_you_mean("weekday" if word in ("dayofweek", "day_of_week") else word, PARTS)
        raise PlanError(f"{shorten(repr(word))} is no part of the calendar. {hint}")
    levels = PARTS[word].levels
    if levels is not None and every >= len(levels):
        raise PlanError(
            f"{word!r} has {len(levels)} levels, so every={every} would leave just one. "
            "Give a smaller number, or move that part to a Calendar of its own."
        )
