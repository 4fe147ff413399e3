"""The table of `Rolling`'s statistics. To add one, write its kernel and its twin, and list it."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any

import numpy as np

from hitherto.errors import PlanError, did_you_mean, shorten
from hitherto.graph.custom import one_number_a_row
from hitherto.kernels import moments, ranks, scans, sequences
from hitherto.kernels.arrays import Floats, Ints
from hitherto.steps.history import twins
from hitherto.steps.history.windowed import Windowed

# Gives a value for each window.
Kernel = Callable[[Windowed], Floats]

_QUANTILE = re.compile(r"q(100|[0-9]{1,2}(\.[0-9]{1,9})?)")


@dataclass(frozen=True)
class Statistic:
    name: str
    # None if `state` is also an output of `moments.sliding`, which writes many in one pass.
    kernel: Kernel | None
    # The output of `moments.expanding` that gives it over all history, from a few running numbers.
    # With None, an "all" window keeps every row.
    state: int | None
    # The slow twin. It takes a window's present values, and if `timed` their ages too.
    twin: Callable[..., float]
    timed: bool = False
    # Whether it only tells values apart, and so takes categories.
    compares: bool = False
    # Whether it gives one of the window's values, or else a value between two of them.
    picks: bool = False
    between: bool = False
    # Its value for a window that holds none.
    empty: float = math.nan

    def slowly(self, values: Sequence[float], ages: Sequence[float]) -> float:
        """The twin's value. An age is in days before the row, or rows before the window's last."""
        if not values:
            return self.empty
        return self.twin(values, ages) if self.timed else self.twin(values)


def _of_present(kernel: Kernel) -> Kernel:
    """Give a kernel only the present values, and only the windows that hold enough of them."""

    @wraps(kernel)
    def compute(windows: Windowed) -> Floats:
        present, rows, _ = windows.present
        out = np.full(len(windows.starts), np.nan)
        if len(rows):
            out[rows] = kernel(present)
        return out

    return compute


def _edge(last: bool, windows: Windowed) -> Floats:
    scans.edges(*windows.arguments, last, out := np.empty(len(windows.starts)))
    return out


def _quantile(share: float, windows: Windowed) -> Floats:
    return windows.by_rank(ranks.quantiles, *windows.arguments, share)


def _tally(give: int, windows: Windowed) -> Floats:
    return windows.by_rank(ranks.tallies, *windows.arguments, give)


@np.errstate(invalid="ignore", over="ignore")
def _iqr(windows: Windowed) -> Floats:
    return _quantile(0.75, windows) - _quantile(0.25, windows)


@_of_present
def _mad(windows: Windowed) -> Floats:
    medians = _quantile(0.5, windows)
    return windows.by_rank(ranks.deviations, windows.x, windows.starts, windows.ends, medians)


def _about_the_mean(kernel: Callable[..., None]) -> Kernel:
    @np.errstate(invalid="ignore")
    def compute(windows: Windowed) -> Floats:
        means, ranges = windows.of_moments(moments.MEAN, moments.RANGE)
        levels = _finite(means + twins.TIE * ranges)
        return windows.by_rank(kernel, windows.x, windows.starts, windows.ends, levels)

    return _of_present(compute)


def _of_changes(output: int, signed: bool) -> Kernel:
    @np.errstate(invalid="ignore", over="ignore")
    def compute(windows: Windowed) -> Floats:
        changes = np.diff(windows.x)
        changes[np.isnan(changes)] = np.inf  # Between two infinities. It must not be skipped.
        pairs = Windowed(changes if signed else np.abs(changes), windows.starts, windows.ends - 1)
        return _finite(pairs.of_moments(output)[0])

    return _of_present(compute)


def _since(sign: int, windows: Windowed) -> Floats:
    present, rows, positions = windows.present
    at = positions[sequences.latest_maxima(sign * present.x, present.starts, present.ends)]
    out, timed = np.full(len(windows.starts), np.nan), windows.timed
    if timed is None:
        out[rows] = windows.ends[rows] - 1 - at
    else:
        out[rows] = (timed.clock.ticks[rows] - timed.ticks[at]) / timed.clock.per_day
    return out


def _finite(values: Floats) -> Floats:
    return np.where(np.isinf(values), np.nan, values)


def _percentile(name: str, share: float, **options: Any) -> Statistic:
    return Statistic(
        name, partial(_quantile, share), None, partial(twins.quantile, share), **options
    )


_PICKS: dict[str, Any] = {"compares": True, "picks": True}
_COUNTS: dict[str, Any] = {"compares": True, "empty": 0.0}
_BUILT_IN = (
    Statistic("count", None, moments.COUNT, len, **_COUNTS),
    Statistic("sum", None, moments.SUM, twins.total, empty=0.0),
    Statistic("mean", None, moments.MEAN, twins.mean, between=True),
    Statistic("min", None, moments.MIN, min, between=True),
    Statistic("max", None, moments.MAX, max, between=True),
    Statistic("var", None, moments.VAR, twins.var),
    Statistic("std", None, moments.STD, lambda values: math.sqrt(twins.var(values))),
    Statistic("rms", None, moments.RMS, twins.rms),
    Statistic("range", None, moments.RANGE, lambda values: max(values) - min(values)),
    Statistic("skew", None, moments.SKEW, twins.skew),
    Statistic("kurt", None, moments.KURT, twins.kurt),
    Statistic("slope", None, moments.SLOPE, twins.slope, timed=True),
    Statistic("first", partial(_edge, False), moments.FIRST, lambda values: values[0], **_PICKS),
    Statistic("last", partial(_edge, True), moments.LAST, lambda values: values[-1], **_PICKS),
    _percentile("median", 0.5, between=True),
    Statistic("iqr", _iqr, None, twins.iqr),
    Statistic("mad", _mad, None, twins.mad),
    Statistic("distinct", partial(_tally, ranks.DISTINCT), None, lambda v: len(set(v)), **_COUNTS),
    Statistic("mode", partial(_tally, ranks.MODE), None, twins.mode, **_PICKS),
    Statistic("entropy", partial(_tally, ranks.ENTROPY), None, twins.entropy, compares=True),
    Statistic("crossings", _about_the_mean(sequences.crossings), None, twins.crossings),
    Statistic("longest_run", _about_the_mean(sequences.longest_runs), None, twins.longest_run),
    Statistic("abs_change", _of_changes(moments.MEAN, signed=False), None, twins.abs_change),
    Statistic("asymmetry", _of_changes(moments.SKEW, signed=True), None, twins.asymmetry),
    Statistic("since_max", partial(_since, 1), None, partial(twins.since, max), timed=True),
    Statistic("since_min", partial(_since, -1), None, partial(twins.since, min), timed=True),
)
STATISTICS = {statistic.name: statistic for statistic in _BUILT_IN}


def statistic_named(name: object) -> Statistic:
    if isinstance(name, str) and name in STATISTICS:
        return STATISTICS[name]
    if isinstance(name, str) and _QUANTILE.fullmatch(name):
        return _percentile(name, float(name[1:]) / 100)
    raise PlanError(
        f"There is no statistic {shorten(repr(name))}. {did_you_mean(name, STATISTICS)} "
        "A quantile is written in percent, as in 'q90'. For one of your own, call "
        "Rolling.add_statistic first."
    )


def add_statistic(
    name: str, twin: Callable[[Floats], float], kernel: Callable[[Floats, Ints, Ints], Any] | None
) -> None:
    """List a user's statistic, which `Rolling.add_statistic` describes."""
    if not (isinstance(name, str) and name.isidentifier()):
        raise PlanError(f"A statistic's name is a word such as 'peaks', not {shorten(repr(name))}.")
    if _QUANTILE.fullmatch(name) or any(name == each.name for each in _BUILT_IN):
        raise PlanError(f"{name!r} is a built-in statistic. Give yours another name.")
    if not callable(twin) or not (kernel is None or callable(kernel)):
        raise PlanError(f"Give {name!r} a function of a window's values, and a kernel or None.")

    def compute(windows: Windowed) -> Floats:
        x, starts, ends = windows.x, windows.starts.copy(), windows.ends.copy()
        if kernel is None:
            found = [twin(x[start:end]) for start, end in zip(starts, ends, strict=True)]
        else:
            found = kernel(x, starts, ends)
        return one_number_a_row(found, len(starts), f"The statistic {name!r}")

    STATISTICS[name] = Statistic(
        name, _of_present(compute), None, lambda values: twin(np.array(values, np.float64))
    )
