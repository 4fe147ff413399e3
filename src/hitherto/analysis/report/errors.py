"""When and where predictions are wrong: by the clock, by period and by entity."""

import calendar
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import plotly.graph_objects as go
import polars as pl

from hitherto.analysis.report import style
from hitherto.analysis.report.bins import means_by
from hitherto.analysis.report.page import Drawn, Panel
from hitherto.analysis.report.style import figure, number
from hitherto.analysis.report.tables import Label, PageTable, Row
from hitherto.errors import count_of
from hitherto.kernels.arrays import Array, Floats

_WORST = 6
# Periods from the longest down, and how each is written. The first that gives enough is used.
_PERIODS = {"day": ("1d", "%a %-d %b %Y"), "hour": ("1h", "%a %-d %b %Y, %H:00")}
_PERIODS |= {"minute": ("1m", "%-d %b %Y, %H:%M")}
_FEWEST_PERIODS = 5
# A time is weak if the loss is this many times the baseline's, over at least so many rows.
_WELL_AHEAD, _FEW_ROWS = 1.2, 30


@dataclass(frozen=True)
class Errors:
    """Each test row's loss, and the baseline's. `name` is what their mean is called."""

    name: str
    losses: Floats
    baseline: Floats
    # Of a number. Classes have neither.
    actual: Floats | None = None
    predicted: Floats | None = None

    def take(self, rows: Array) -> "Errors":
        arrays = {key: v[rows] for key, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, **arrays)  # type: ignore[arg-type]


def over_time(errors: Errors, moments: Array) -> Iterator[Panel]:
    """The error by hour, weekday and month, and the worst periods. `moments` are local times."""
    if moments.dtype.kind != "M":
        return
    timed = ~np.isnat(moments)
    errors, times = errors.take(timed), pl.Series(moments[timed])
    for part, codes, labels in _calendar_parts(times):
        draw = partial(by_level, errors, codes, labels, part)
        yield Panel(f"error by {part}", f"Error by {part}", draw)
    yield Panel("worst periods", "The worst periods", partial(_worst_periods, errors, times), 3)


def weak_times(errors: Errors, moments: Array) -> list[str]:
    """The hours, weekdays and months at which the baseline is well ahead, in words."""
    if moments.dtype.kind != "M":
        return []
    timed = ~np.isnat(moments)
    errors, found = errors.take(timed), []
    for part, codes, labels in _calendar_parts(pl.Series(moments[timed])):
        behind = means_by(codes, errors.losses) > _WELL_AHEAD * means_by(codes, errors.baseline)
        if weak := [labels[k] for k in np.flatnonzero(behind & (np.bincount(codes) >= _FEW_ROWS))]:
            found.append(f"{part}{'s' * (len(weak) > 1)} {', '.join(weak)}")
    return found


def by_level(errors: Errors, codes: Array, labels: Sequence[str], what: str) -> Drawn:
    """The mean loss at each of a few short `labels`, which `codes` index."""
    used, codes = np.unique(codes, return_inverse=True)
    labels = [labels[code] for code in used]
    own, naive = means_by(codes, errors.losses), means_by(codes, errors.baseline)
    counts = np.bincount(codes).tolist()
    tips = [f"{x}: {count_of(n, 'row')}" for x, n in zip(labels, counts, strict=True)]
    dash = {"color": style.INK, "symbol": "line-ew", "size": 8, "line_width": 2}
    drawn = figure(
        go.Bar(y=own, name="model", marker_color=style.SKY, hovertext=tips, hoverinfo="text+y"),
        go.Scatter(y=naive, name="baseline", mode="markers", marker=dash, hoverinfo="y+name"),
        y=errors.name,
        height=200,
    )
    top, lost = int(own.argmax()), int((own > naive).sum())
    name = f"{what} {labels[top]}" if labels[top].isdigit() else labels[top]
    caption = f"Highest for {name}: {number(own[top])}. "
    caption += f"The baseline wins {lost} of {len(own)}." if lost else "The baseline never wins."
    return drawn.update_xaxes(style.level_ticks(labels)), caption


def worst(errors: Errors, codes: Array, spell: Callable[[int], str], what: str) -> Drawn:
    """The groups with the highest mean loss. `codes` count from 0, and `spell` names one."""
    columns = {"Model": errors.losses, "Baseline": errors.baseline}
    if errors.actual is not None and errors.predicted is not None:
        columns |= {"Actual": errors.actual, "Predicted": errors.predicted}
    means = [means_by(codes, values) for values in columns.values()]
    counts = np.bincount(codes)
    size = np.count_nonzero(counts)
    shown = (-means[0]).argsort(kind="stable")[: min(_WORST, size)].tolist()
    cells = zip(*(style.aligned(values[shown].tolist()) for values in means), strict=True)
    rows = [
        Row(Label(spell(k)), [f"{counts[k]:,}", *own]) for k, own in zip(shown, cells, strict=True)
    ]
    overall = number(errors.losses.mean())
    caption = f"The {errors.name} of the model, which is {overall} overall, and of the baseline."
    if len(shown) < size and (total := errors.losses.sum()):
        share = means[0][shown] @ counts[shown] / total
        caption += (
            f" These {len(shown)} of {size:,} hold {counts[shown].sum() / len(codes):.1%} of the "
            f"rows and {share:.1%} of the error."
        )
    return PageTable(what, ["Rows", *columns], rows), caption


def _calendar_parts(times: pl.Series) -> Iterator[tuple[str, Array, list[str]]]:
    """The parts that tell these times apart: a name, each row's code, and the codes' labels."""
    days = times.dt.date().unique().sort().to_physical().to_numpy()
    parts = {
        "hour": (times.dt.hour(), list(map(str, range(24)))),
        "weekday": (times.dt.weekday() - 1, list(calendar.day_abbr)),
        "month": (times.dt.month() - 1, list(calendar.month_abbr)[1:]),
    }
    if not (np.diff(days) < 7).any():  # The weekday of a month's or a week's row means nothing.
        del parts["weekday"]
    for part, (codes, labels) in parts.items():
        if codes.n_unique() > 1:
            yield part, codes.to_numpy().astype(np.intp), labels


def _worst_periods(errors: Errors, times: pl.Series) -> Drawn:
    for what, (every, form) in _PERIODS.items():
        starts = times.dt.truncate(every)
        if starts.n_unique() >= min(_FEWEST_PERIODS, times.n_unique()):
            places, codes = np.unique(starts.to_numpy(), return_inverse=True)
            names = pl.Series(places).dt.strftime(form)
            return worst(errors, codes, names.item, what.capitalize())
    return None, "The test rows span too short a time to be cut into periods."
