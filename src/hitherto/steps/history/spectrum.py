"""The frequencies in a window."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from hitherto.columns.blocks import Block
from hitherto.columns.columns import Column, as_numbers
from hitherto.columns.fields import Field, Kind
from hitherto.errors import ColumnError, PlanError, did_you_mean, shorten
from hitherto.graph.binding import Bound, Context, Historic, State, Training
from hitherto.graph.step import Input, Inputs, Step
from hitherto.kernels import spectra
from hitherto.kernels.arrays import Floats
from hitherto.kernels.simd import WIDTH
from hitherto.steps.arguments import is_number
from hitherto.steps.history.analyser import Analyser, write_any_lengths
from hitherto.steps.history.options import refuse_rereading
from hitherto.steps.history.sampling import learn_sampling
from hitherto.time.grid import Grid
from hitherto.time.queries import Queries
from hitherto.time.spans import SECOND, parse_window

# Three rows have one frequency, which leaves nothing to find.
MIN_ROWS = 4
MAX_ROWS = 1_000_000
# A window that lasts longer than this many times the usual has a pause in it.
_STRETCH = 1.5
_SUMMARIES = {
    "peak": spectra.PEAK,
    "centroid": spectra.CENTROID,
    "entropy": spectra.ENTROPY,
    "power": spectra.POWER,
}


class _Band(NamedTuple):
    label: str
    low: float
    high: float


class Spectrum(Step):
    """The frequencies in a window: the strongest, their mean, their spread and more.

    >>> import polars as pl, hitherto as ht
    >>> wave = pl.DataFrame({"x": [1, 0, -1, 0, 1, 0, -1, 0]})  # repeats every 4 rows
    >>> plan = ht.Plan([ht.Spectrum("x", 8, ["peak", "power"], rate=100)])
    >>> plan.fit_transform(wave).row(-1, named=True)
    {'x_peak_8': 25.0, 'x_power_8': 0.5}

    For a window of n rows, let A be `abs(rfft(window))` without bin 0, at f = k * rate / n.

    | `give` | Value |
    |---|---|
    | `"peak"` | The f of the largest A; the lowest on a tie. |
    | `"centroid"` | ΣfA / ΣA. |
    | `"entropy"` | −Σp ln p, for p = A² / ΣA². |
    | `"power"` | The mean square about the mean: 0.5 for a unit sine. |
    | `"amplitudes"` | One column for each k, scaled so that a unit sine reads 1. |

    All are missing if the window lacks a row, holds a missing or infinite value, or lasts over 1.5
    times as long as usual. The first three are also missing if it is flat.

    Args:
        x: A numeric column or step.
        over: The window, from 4 to 1,000,000 rows. In a series it may be a clock time that is a
            whole number of steps, such as `"2.56s"`. `"all"` is the whole recording so far, and is
            meant for `table(df, rows="last")`; it gives no amplitudes.
        give: One of the above, or a list.
        rate: Samples per second. If None, it is learned from the plan's time; with no clock,
            frequencies are in cycles per row.
        bands: Adds the power from `low` up to `high`, for each `(low, high)` in a list or a dict
            that names them. `high` is left out, unless it is half the rate.
        taper: `"hann"` fades the window's ends, after removing its mean, so that a tone between
            two bins leaks less into far ones. Amplitudes and powers keep their scale.
        by: As for `Rolling`, and so is `where`.
    """

    def __init__(
        self,
        x: Input,
        over: int | str,
        give: str | Sequence[str] = ("peak", "centroid", "entropy"),
        rate: float | None = None,
        *,
        bands: Sequence[Sequence[float]] | Mapping[str, Sequence[float]] | None = None,
        taper: str | None = None,
        by: Inputs | None = None,
        where: Input | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(x, over=over, by=by, where=where, name=name)
        if not (isinstance(over, str) or (isinstance(over, int) and MIN_ROWS <= over <= MAX_ROWS)):
            raise PlanError(
                f"A spectrum needs a window of {MIN_ROWS} to {MAX_ROWS:,} rows, not "
                f"{shorten(repr(over))}. Give over= as such a number, as a clock time, or 'all'."
            )
        self.over = over
        self._span, self.rate, self.taper = parse_window(over), rate, taper
        self.give = tuple(give) if isinstance(give, list | tuple) else (give,)
        self.bands = _parse_bands(bands)
        for word in self.give:
            if word not in (words := [*_SUMMARIES, "amplitudes"]):
                raise PlanError(f"Cannot give {shorten(repr(word))}. {did_you_mean(word, words)}")
        if self._span is None and "amplitudes" in self.give:
            raise PlanError(
                "With over='all', windows differ in length, and so in their amplitudes. "
                "Ask for bands= in their place, or give over= a length."
            )
        if not (self.give or self.bands):
            raise PlanError("Name at least one thing in give=, such as 'peak', or in bands=.")
        if taper not in (None, "hann"):
            raise PlanError(f"taper= is 'hann' or None, not {shorten(repr(taper))}.")
        if rate is not None:
            if not (_is_frequency(rate) and rate > 0):
                raise PlanError(f"rate= is samples per second, above 0, not {shorten(repr(rate))}.")
            self._check_bands(over if isinstance(over, int) else None, rate, "Hz")

    def learn(self, context: Context, training: Training) -> State:
        if not _has_clock(context):
            return None
        sampling = learn_sampling(training)
        if sampling is None and self.rate is None:
            raise ColumnError(
                "Cannot learn the sampling rate, since no entity has rows at two different times. "
                "Give it as rate=, in samples per second."
            )
        return sampling or {"interval": SECOND / (self.rate or 1), "clock_step": 0}

    def bind(self, context: Context, state: State) -> Bound:
        n, window = self.window_rows(context.grid), context.windows[0]
        rate = self.rate or (SECOND / state["interval"] if state else 1.0)
        unit = "Hz" if self.rate or state else "cycles per row"
        self._check_bands(n, rate, unit)
        outputs = self._outputs(n, rate, unit)
        picks = [pick for _, pick, _ in outputs]

        @lru_cache(maxsize=16)
        def analyser(rows: int) -> Analyser:
            bins = self._bins(rows, rate, unit)
            return Analyser(rows, rate / rows, bool(self.taper), bins, picks)

        def compute(queries: Queries, columns: list[Column]) -> list[Block]:
            signals = [as_numbers(column) for column in columns]
            if n is None:
                refuse_rereading(*window.bounds(queries), MAX_ROWS)

            def write(part: Queries, out: Floats) -> None:
                starts, ends = window.bounds(part)
                lengths = ends - starts
                usable = lengths >= MIN_ROWS if n is None else lengths == n
                if state and len(ticks := part.ticks):
                    usual = state["interval"] * ((lengths if n is None else n) - 1)
                    longest = np.maximum(usual * _STRETCH, usual + state["clock_step"])
                    lasts = ticks[ends - 1] - ticks.take(starts, mode="clip")
                    usable &= lasts <= longest / part.clock.unit
                for place, values in enumerate(signals):
                    own = out[place * len(picks) : (place + 1) * len(picks)]
                    if n is None:
                        own = own[:, part.start : part.start + part.n]
                        write_any_lengths(analyser, values, starts, lengths * usable, own)
                    else:
                        analyser(n).write(values, starts, usable, own, part.start)

            return [queries.fill(len(signals) * len(picks), write, _part_size(queries, n))]

        fields = [
            Field(f"{field.name}_{word}_{self.over}{context.suffix}", note=note)
            for field in context.numbers()
            for word, _, note in outputs
        ]
        return Historic(fields, compute)

    def window_rows(self, grid: Grid) -> int | None:
        """The rows in a full window; None for `"all"`."""
        if (span := self._span) is None or span.rows:
            return None if span is None else span.rows
        if not grid.step:
            raise PlanError(
                f"A spectrum over {self.over!r} needs rows at even steps, but these are not a "
                "series. Put them on a grid with ht.resample, or give over= as a number of rows."
            )
        n = grid.steps_in(span)
        if n is None or not MIN_ROWS <= n <= MAX_ROWS:
            nearest = min(max(round(span.usual_nanos / grid.step.usual_nanos), MIN_ROWS), MAX_ROWS)
            raise PlanError(
                f"A spectrum needs a whole number of steps, from {MIN_ROWS} to {MAX_ROWS:,}, and "
                f"the series' step is {grid.freq}. In place of {self.over!r}, give "
                f"over={grid.span_of(nearest)!r}."
            )
        return n

    def _outputs(self, n: int | None, rate: float, unit: str) -> list[tuple[str, int, str]]:
        """For each column of one input: the middle of its name, its result and its note."""
        sampled = f"sampled at {rate:.6g} Hz" if unit == "Hz" else unit
        before_amplitudes = spectra.FIRST_BAND + len(self.bands) - 1
        outputs = []
        for word in self.give:
            if word in _SUMMARIES:
                outputs.append((word, _SUMMARIES[word], sampled))
                continue
            assert n is not None
            outputs += [
                (f"amplitude_{k}", before_amplitudes + k, f"at {k * rate / n:.6g} {unit}")
                for k in range(1, n // 2 + 1)
            ]
        for pick, (label, low, high) in enumerate(self.bands, spectra.FIRST_BAND):
            outputs.append((f"power_{label}", pick, f"{low:g} to {high:g} {unit}"))
        return outputs

    def _slack(self, unit: str) -> float:
        """A rate read from rounded times is a little off, but must not move a bin over an edge."""
        return 1e-5 if self.rate is None and unit == "Hz" else 1e-12

    def _bins(self, n: int, rate: float, unit: str) -> list[tuple[int, int]]:
        """The range of bins in each band, which may be empty."""
        slack, ranges = self._slack(unit), []
        for _, low, high in self.bands:
            first, end = (max(math.ceil(edge * (1 - slack) * n / rate), 1) for edge in (low, high))
            ranges.append((first, n // 2 + 1 if high * (1 + slack) >= rate / 2 else end))
        return ranges

    def _check_bands(self, n: int | None, rate: float, unit: str) -> None:
        for place, (_, low, high) in enumerate(self.bands):
            if high * (1 - self._slack(unit)) > rate / 2:
                remedy = "check rate=" if unit == "Hz" else "give rate= to count in Hz"
                raise PlanError(
                    f"The band {low:g} to {high:g} passes the Nyquist frequency, {rate / 2:.6g} "
                    f"{unit}, the highest that the samples can show. End it there, or {remedy}."
                )
            if n and not range(*self._bins(n, rate, unit)[place]):
                raise PlanError(
                    f"The band {low:g} to {high:g} holds none of this window's frequencies, the "
                    f"multiples of {rate / n:.6g} {unit}. Widen the band or lengthen the window."
                )


def _has_clock(context: Context) -> bool:
    return context.time is not None and context.time.kind is Kind.TIME


def _part_size(queries: Queries, n: int | None) -> int:
    """Rows worth a few milliseconds, so that threads share even a few long windows."""
    if n is None:
        return (queries.n // (4 * WIDTH) + 1) * WIDTH
    if queries.given_positions is None:
        return min(max(4096 // n, 1), 64) * spectra.LONGEST_RUN * WIDTH
    return max(2**17 // n, 1) * WIDTH


def _is_frequency(value: object) -> bool:
    return is_number(value) and 0 <= value < 1e100


def _parse_bands(bands: Any) -> tuple[_Band, ...]:
    if isinstance(bands, dict):
        named = list(bands.items())
    elif isinstance(bands, list | tuple) and not any(map(_is_frequency, bands)):
        named = [(None, pair) for pair in bands]
    else:
        named = [] if bands is None else [(None, bands)]
    parsed = []
    for label, pair in named:
        is_pair = isinstance(pair, list | tuple) and len(pair) == 2
        if not (is_pair and all(map(_is_frequency, pair)) and pair[0] < pair[1]):
            raise PlanError(
                f"A band is two frequencies, the lower first, not {shorten(repr(pair))}. "
                "Write bands=[(0.5, 3), (3, 8)] or bands={'gait': (0.5, 3)}."
            )
        low, high = pair
        parsed.append(_Band(f"{low:g}_to_{high:g}" if label is None else str(label), low, high))
    return tuple(parsed)
