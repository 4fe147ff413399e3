"""The plan that a series is forecast with when none is given."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from hitherto.columns.fields import NUMERIC, Kind
from hitherto.errors import ColumnError, listing
from hitherto.forecasting.default_model import is_mostly_zero
from hitherto.forecasting.examples import count_recent
from hitherto.forecasting.reading import Series
from hitherto.forecasting.seasons import seasons_of
from hitherto.graph.expressions import Col
from hitherto.graph.graph import Graph
from hitherto.graph.node import descend
from hitherto.graph.step import Input, Step
from hitherto.io.frames import Frame
from hitherto.steps.calendar.calendar import Calendar
from hitherto.steps.history.lag import Lag
from hitherto.steps.history.rolling import Rolling
from hitherto.steps.history.steps_ahead import StepsAhead
from hitherto.steps.tabular.log import Log
from hitherto.steps.tabular.one_hot import OneHot
from hitherto.steps.tabular.where import Where
from hitherto.time.grid import Grid
from hitherto.time.spans import DAY, HOUR, MAX_YEARS, Span

# Writes a number of steps as a plan does.
Spelling = Callable[[int], int | str]

# The recent values cover so many seasons, within these numbers of steps.
_SEASONS, _FEWEST_RECENT, _MOST_RECENT = 14, 48, 336
_RECENT_FOR_OWN_MODEL = 8
# Among fewer series, a level or a spread tells trees only the date, and they learn it by heart.
_MANY_SERIES = 10


def time_column(frame: Frame) -> str:
    """The table's one column of dates."""
    kinds = {name: frame.series(name).dtype for name in frame.names}
    found = [
        name
        for name, dtype in kinds.items()
        if str(dtype).lower().startswith(("date", "period", "timestamp"))
    ]
    if len(found) != 1:
        cause = f"the columns of dates {listing(found)}" if found else "no column of dates"
        raise ColumnError(f"The table has {cause}. Name the one that orders the rows in time=.")
    return found[0]


def default_arguments(series: Series, frame: Frame, ahead: int, has_model: bool) -> dict[str, Any]:
    """A plan's `features` and `response`."""
    panel, grid, roles = series.panel, series.schema.grid, series.graph.roles
    season, *longer = seasons_of(panel)
    usual = int(np.median(panel.sizes))
    most = int(Span(months=12 * MAX_YEARS).usual_nanos // (grid.step.usual_nanos or 1))

    def span(steps: int) -> int | str:
        return grid.span_of(min(steps, most)) if steps else 0

    def mean(x: Input, steps: int) -> Step:
        return Rolling(x, "mean", span(steps), min_values=1)

    recent = int(np.clip(_SEASONS * season, _FEWEST_RECENT, _MOST_RECENT))
    recent = max(min(recent, usual * 3 // 4), 2)
    y = panel.y[~np.isnan(panel.y)]
    is_sparse = is_mostly_zero(panel.y)
    own: Step = Col(panel.target)
    x = own
    if y.min() > 0:
        # A later zero, as of a day when a shop is shut, is read as a gap: its logarithm would
        # drag the level far down.
        offset = _round(min(y.min(), 10) / 10)
        own, x = Log(own, offset=offset), Log(Where(own > 0, own, None), offset=offset)
    level_span = span(max(season, 12 if is_sparse else 4))
    level = Rolling(x, "mean", level_span, min_values=1)
    window = max(recent, 2 * season)
    spread = mean(abs(x - Lag(x, span(season))), window)
    if season > 1:  # A series that repeats itself exactly still has a shape.
        spread += Rolling(x, "std", span(window), min_values=2) / 1000
    if is_sparse:  # A series of zeros has no spread, but may yet sell.
        spread += _round(np.abs(y[y != 0]).mean() / 10) if y.any() else 1

    def scaled(step: Step, name: str) -> Step:
        return Col((step - level) / spread, name=name)

    lags = min(recent, _RECENT_FOR_OWN_MODEL) if has_model else recent
    features: list[Input] = [
        scaled(Lag(x, list(map(span, range(lags))), origin=True), "recent"),
        StepsAhead(),
        scaled(mean(x, 4 * max(season, 4)), "longer_mean"),
    ]
    if len(panel) >= _MANY_SERIES:
        overall = scaled(Rolling(x, "mean", "all"), "overall_mean")
        features += [overall, Col(level, name="level"), Col(spread, name="spread")]
    # The default model finds these among the recent values, where those reach far enough.
    periods = [season, *(period for period in longer if period * grid.step.usual_nanos < 300 * DAY)]
    for period in (p for p in periods if p > 1 and (has_model or 2 * p > recent)):
        for back in range(3):
            if (-(-ahead // period) + back) * period < usual:
                latest = _same_point(x, period, back, ahead, span)
                features.append(scaled(latest, f"same_point_of_{period}_back_{back + 1}"))
    if grid.step and grid.is_dated:
        length = usual * grid.step.usual_nanos
        features += _calendar(grid.step, length)
        if (year := grid.steps_in(Span(days=364))) and season < year < usual - 2 * season:
            features.append(
                Col(Lag(_unusual(x, season, span), span(year)) / spread, name="year_ago")
            )
    for name in roles.known:
        if name not in roles.identifiers:
            features += _of_known(frame, name, span(4 * max(season, 4)), level_span, spread)
    return {"features": features, "response": (own - level) / spread}


def on_one_scale(graph: Graph, grid: Grid) -> Graph:
    """For the default model: if the plan leaves series in their own sizes, each over its mean.

    Trees that are shared by large and small series would otherwise miss the small by far.
    """
    roles = graph.roles
    # The linear forecast reads these, in the target's units, and suits any size.
    has_recent = any(count_recent(node, grid) for node in descend(graph.outputs, False))
    if roles.response is not None or not roles.by or has_recent:
        return graph
    assert roles.target is not None
    y = Col(roles.target)
    size = Rolling(abs(y), "mean", "all", min_values=1, where=y != 0)
    return Graph(graph.steps, replace(roles, response=y / size))


def _round(value: float) -> float:
    return float(f"{value:.1g}")


def _same_point(x: Step, period: int, back: int, ahead: int, span: Spelling) -> Step:
    """The value at the row's point of the season, `back` seasons before the latest known one."""
    furthest = -(-ahead // period)
    found: Step = Lag(x, span((furthest + back) * period))
    for seasons in range(min(furthest - 1, 8), 0, -1):
        nearer = Lag(x, span((seasons + back) * period))
        found = Where(StepsAhead() <= seasons * period, nearer, found)
    return found


def _unusual(x: Step, season: int, span: Spelling) -> Step:
    """How far a value lay from those one to three seasons before it."""
    return x - (Lag(x, span(season)) + Lag(x, span(2 * season)) + Lag(x, span(3 * season))) / 3


def _calendar(step: Span, length: int) -> list[Step]:
    """The parts that vary from row to row, and that a series of this length has seen twice."""
    size, year = step.usual_nanos, 365 * DAY
    parts = {
        "minute": size < HOUR and length > 2 * HOUR,
        "hour": size < DAY and length > 2 * DAY,
        "weekday": size < 7 * DAY and length > 14 * DAY,
        "day": DAY <= size <= 14 * DAY and length > 180 * DAY,
        "dayofyear": size < year and length > 1.5 * year,
    }
    wanted = [part for part, is_useful in parts.items() if is_useful]
    return [Calendar(*wanted)] if wanted else []


def _of_known(
    frame: Frame, name: str, longer: int | str, season: int | str, spread: Step
) -> list[Input]:
    field = frame.column(name)[0]
    if field.kind is Kind.TIME:
        raise ColumnError(
            f"The default plan cannot use the dates of {name!r}. Leave it out of known=."
        )
    if field.kind not in NUMERIC:
        return [OneHot(name, max_levels=20)]
    usual = Rolling(name, "mean", longer, min_values=1)
    # What it was in the rows that the level is the mean of.
    lately = Lag(Rolling(name, "mean", season, min_values=1), 0, origin=True)
    return [
        name,
        Col(Col(name) - usual, name=f"{name}_above_usual"),
        Col((Col(name) - lately) / spread, name=f"{name}_above_lately"),
    ]
