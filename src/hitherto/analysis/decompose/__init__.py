"""A series split into a polynomial trend and a season, by one linear regression."""

import datetime as dt
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from hitherto.analysis.decompose.fit import Fit, solve
from hitherto.columns.blocks import Block
from hitherto.columns.columns import as_numbers
from hitherto.columns.fields import Field, Kind
from hitherto.errors import ColumnError, PlanError, shorten
from hitherto.graph.literals import as_literal, column_names
from hitherto.graph.step import Step
from hitherto.io.frames import Frame
from hitherto.io.output import to_pandas, to_polars
from hitherto.steps.arguments import check_whole
from hitherto.steps.calendar.seasonal import Seasonal
from hitherto.steps.calendar.trend import MAX_DEGREE

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

MAX_HARMONICS = 200
_PARTS = ("trend", "seasonal", "residual", "detrended")


@dataclass(frozen=True, eq=False)
class Decomposition:
    """What `decompose` found. Harmonic k is A·sin(2πk·t/P − φ), t from 1970-01-01 local time.

    Attributes:
        frame: For each input row, its time and value, then `trend`, `seasonal`, `residual` and
            `detrended`, which is the value less the trend.
        amplitudes: A, for each harmonic.
        phases: φ, in radians from −π to π.
        amplitude_errors: The standard errors of A. They take the residuals as independent, so
            they are too small where those drift.
        phase_errors: The standard errors of φ, likewise.
        peak: How far into the period the first harmonic is highest.
        seasonal_peak: How far into the period all the harmonics together are highest.
        r2: The share of the values' variance that trend and season explain.
    """

    frame: Any = field(repr=False)
    amplitudes: list[float]
    phases: list[float]
    amplitude_errors: list[float]
    phase_errors: list[float]
    peak: dt.timedelta
    seasonal_peak: dt.timedelta
    r2: float
    _fit: Fit = field(repr=False)

    def plot(self) -> "Figure":
        """A Plotly figure of the points and the fit, and below it a zoom on the last period."""
        from hitherto.analysis.decompose.plot import draw

        return draw(self._fit, name=self.frame.columns[1])


def decompose(
    df: Any,
    value: str,
    time: str | Sequence[str],
    degree: int = 1,
    period: str = "1y",
    harmonics: int = 1,
) -> Decomposition:
    """Split a series into a polynomial trend and sinusoids of unknown phase.

    >>> import polars as pl, hitherto as ht
    >>> from datetime import datetime, timedelta
    >>> times = [datetime(2024, 1, 1) + timedelta(hours=6 * k) for k in range(8)]
    >>> table = pl.DataFrame({"at": times, "load": [10, 13, 10, 7, 10, 13, 10, 7]})
    >>> found = ht.decompose(table, "load", "at", period="1d")
    >>> round(found.amplitudes[0], 6), str(found.peak)
    (3.0, '6:00:00')

    Since A·sin(θ − φ) = a·sin θ + b·cos θ, least squares on `Trend` and `Seasonal` columns finds
    both at once. Over a short span a polynomial can mimic the season, and the two cancel into
    huge, meaningless amplitudes. Such a fit is refused, naming the highest degree that works.

    This describes the whole series, future included. For features, use `Trend` and `Seasonal`.

    Args:
        df: A Polars or pandas frame, in any row order. Rows that lack a value or a time are left
            out of the fit.
        value: The column to split.
        time: As for `Plan`; dates or datetimes.
        degree: Of the trend; 0 for a constant.
        period: The season's length. `"1y"` is 365.2425 days.
        harmonics: How many sinusoids: the first lasts a period, the second half of one, and so on.
    """
    degree, period, harmonics = as_literal([degree, period, harmonics], Step)
    season = _season(degree, period, harmonics)
    frame = Frame(df)
    if not isinstance(value, str) or not (time_names := column_names(time, "time")):
        raise PlanError("decompose takes the names of a column of values and a column of times.")
    frame.require(value)
    table, schema = frame.read([value], time_names)
    if table.time is None or schema.time is None or schema.time.kind is not Kind.TIME:
        raise ColumnError(
            f"{time_names[0]!r} holds numbers, but a season needs dates or datetimes. "
            "Convert the column first; ht.read does so for files."
        )
    if clash := {schema.time.name, value}.intersection(_PARTS):
        raise ColumnError(f"The result has a column {clash.pop()!r} of its own. Rename yours.")
    schema.columns[value].require_numbers()
    values, moments = as_numbers(table.columns[value]), table.time.local_datetimes()
    if (infinite := np.isinf(values)).any():
        raise ColumnError(f"{value!r} is infinite in row {infinite.argmax()}. Drop that row.")
    usable = ~np.isnat(moments) & ~np.isnan(values)
    fit = solve(moments[usable], values[usable], degree, season)

    trend, seasonal = fit.curves(moments)
    fields = [schema.time, Field(value), *map(Field, _PARTS)]
    blocks: list[Block] = [
        table.time,
        values,
        trend,
        seasonal,
        values - trend - seasonal,
        values - trend,
    ]
    parts = (
        to_pandas(fields, blocks, "float64", df.index)
        if frame.is_pandas
        else to_polars(fields, blocks, "float64")
    )
    amplitudes, phases, amplitude_errors, phase_errors = fit.polar().tolist()
    length = dt.timedelta(microseconds=season.nanos[0] // 1000)
    peak = length * ((phases[0] / math.tau + 0.25) % 1)
    highest = peak if harmonics == 1 else length * _highest_turn(amplitudes, phases)
    return Decomposition(
        parts, amplitudes, phases, amplitude_errors, phase_errors, peak, highest, fit.r2, fit
    )


def _season(degree: object, period: object, harmonics: Any) -> Seasonal:
    check_whole(degree, "degree", 0, MAX_DEGREE)
    if not isinstance(period, str):
        raise PlanError(f"period= is one clock time, such as '1y', not {shorten(repr(period))}.")
    season = Seasonal(period, harmonics)
    if season.harmonics > MAX_HARMONICS:
        raise PlanError(f"decompose fits at most {MAX_HARMONICS} harmonics, not {harmonics}.")
    return season


def _highest_turn(amplitudes: list[float], phases: list[float]) -> float:
    """Where the sum of the harmonics peaks, from 0 to 1: a grid, then finer ones about its best."""
    orders = np.arange(1, len(amplitudes) + 1)
    best, reach = 0.5, 0.5
    for _ in range(2):
        turns = np.linspace(best - reach, best + reach, 10_001)
        heights = np.sin(math.tau * np.outer(turns, orders) - phases) @ amplitudes
        best, reach = float(turns[heights.argmax()]), reach / 5000
    return best % 1
