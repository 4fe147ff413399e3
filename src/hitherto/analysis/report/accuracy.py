"""Which features the predictions owe most to, and how close those of a number are."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import plotly.graph_objects as go

from hitherto.analysis.report import style
from hitherto.analysis.report.bins import binned, means_by
from hitherto.analysis.report.labels import gain_labels
from hitherto.analysis.report.page import Drawn, Panel
from hitherto.analysis.report.style import figure, number
from hitherto.analysis.report.tables import Bar, Bars
from hitherto.analysis.report.view import View

_MOST_TIMES, _TIMES_IN_SIGHT, _MOST_DOTS = 6000, 400, 2000
_MOST_BARS, _WORST_BARS, _BARS_IN_SIGHT = 60, 10, 6


def panels(view: View) -> Iterator[Panel]:
    if view.backtest.cutter.kind != "random":
        yield Panel("predictions", "Actual and predicted", partial(_over_time, view), 4)
    yield Panel("errors", "Row by row", partial(_row_by_row, view))


def gains(view: View) -> Drawn:
    found = list(view.result.gains.items())
    caption = (
        f"How much the {view.errors.name} rises without each. "
        "Features that can stand in for each other each gain little."
    )
    if len(found) > _MOST_BARS:
        caption += f" These are the best and the worst of {len(found):,}."
        del found[_MOST_BARS - _WORST_BARS : -_WORST_BARS]
    if any(trial.sample is not trial.split for trial in view.result.trials):
        caption += f" Measured on a sample of {len(view.sample):,} training rows."
    labels = gain_labels(view)
    least, bars = view.result.scores[view.target.loss_name] / 1000, []
    for name, gain in found:
        if abs(gain) <= least:
            bars.append(Bar(labels[name], 0, "about 0", style.GREY))
        else:
            note = "+" * (gain > 0) + number(gain)
            bars.append(Bar(labels[name], gain, note, style.GREEN if gain > 0 else style.RED))
    return Bars(bars, _BARS_IN_SIGHT), caption


def _over_time(view: View) -> Drawn:
    moments = view.moments(view.tested)
    timed = ~np.isnan(moments)
    codes, places = binned(moments[timed], _MOST_TIMES)
    series = (view.target.values[view.tested], view.predicted)
    actual, predicted = (means_by(codes, values[timed]) for values in series)
    drawn = figure(
        go.Scatter(x=places, y=actual, name="actual", line={"color": style.GREY, "width": 1.2}),
        go.Scatter(
            x=places, y=predicted, name="predicted", line={"color": style.BLUE, "width": 1.5}
        ),
        x="" if places.dtype.kind == "M" else ", ".join(view.graph.roles.time) or "row",
        y=view.target.name,
        height=280,
    ).update_layout(hovermode="x unified")
    caption = "The test rows."
    if len(places) == 1:
        return None, "The test rows are all at one time, so there is no line to draw."
    if len(places) < len(codes):
        each = max(round(len(codes) / len(places)), 2)
        caption = f"The test rows; a point is the mean of about {each:,}."
    if len(places) > 2 * _TIMES_IN_SIGHT:
        slider = {"visible": True, "thickness": 0.12}
        sight = places[[0, _TIMES_IN_SIGHT]].tolist()
        drawn.update_xaxes(range=sight, rangeslider=slider)
        caption += " Drag the strip below to see the rest."
    return drawn, caption


def _row_by_row(view: View) -> Drawn:
    n, name = len(view.tested), view.target.name
    shown = np.random.default_rng(0).choice(n, min(n, _MOST_DOTS), replace=False)
    actual, predicted = view.target.values[view.tested[shown]], view.predicted[shown]
    dots = {"color": style.BLUE, "size": 4 if n > 300 else 7, "opacity": 0.35 if n > 300 else 0.7}
    drawn = figure(
        go.Scatter(x=predicted, y=actual, mode="markers", marker=dots, hoverinfo="x+y"),
        style.diagonal(actual.min(), actual.max()),
        x=f"predicted {name}",
        y=f"actual {name}",
        height=280,
    )
    which = "Each test row" if n == len(shown) else f"{len(shown):,} of the {n:,} test rows"
    return drawn.update_layout(showlegend=False), f"{which}. On the line, the prediction is exact."
