"""How good the predictions are, and which features they owe it to."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import plotly.graph_objects as go

from hitherto.analysis.report import style
from hitherto.analysis.report.style import Panel, figure, number, plain
from hitherto.analysis.report.view import View, binned, means_by

_MOST_TIMES, _TIMES_IN_SIGHT, _MOST_DOTS = 6000, 400, 2000
_MOST_BARS, _WORST_BARS = 24, 4
_CALIBRATION_BINS, _FEWEST_IN_BIN, _MOST_CLASSES = 10, 10, 20


def panels(view: View) -> Iterator[Panel]:
    yield Panel("gains", "The gain of each feature", partial(_gains, view), 6)
    if view.target.classes:
        yield Panel("calibration", "Calibration", partial(_calibration, view), 3)
        yield Panel("confusion", "Actual against predicted", partial(_confusion, view), 3)
        return
    if view.backtest.cutter.kind != "random":
        yield Panel("predictions", "Actual and predicted", partial(_over_time, view), 4)
    yield Panel("errors", "Row by row", partial(_row_by_row, view))


def _gains(view: View) -> tuple[go.Figure, str]:
    gains = list(view.result.gains.items())
    loss = "log loss" if view.target.classes else "mean absolute error"
    caption = (
        f"How much the {loss} rises when the model is fitted without it. "
        "Features that can stand in for each other each gain little."
    )
    if len(gains) > _MOST_BARS:
        caption += f" These are the best and the worst of {len(gains):,}."
        del gains[_MOST_BARS - _WORST_BARS : -_WORST_BARS]
    if any(trial.sample is not trial.split for trial in view.result.trials):
        caption += f" Measured on a sample of {len(view.sample):,} training rows."
    labels, values = zip(*gains, strict=True)
    least = view.result.scores[view.target.loss_name] / 1000
    colours = [
        style.GREEN if v > least else style.RED if v < -least else style.GREY for v in values
    ]
    notes = [f"{'+' * (v > 0)}{number(v)}" if abs(v) > least else "about 0" for v in values]
    lengths = [value * (abs(value) > least) for value in values]
    return style.bars(labels, lengths, notes, colours, longest=80), caption


def _over_time(view: View) -> tuple[go.Figure, str]:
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
        height=330,
    ).update_layout(hovermode="x unified")
    caption = "The test rows."
    if len(places) < len(codes):
        each = max(round(len(codes) / len(places)), 2)
        caption = f"The test rows; a point is the mean of about {each:,}."
    if len(places) > 2 * _TIMES_IN_SIGHT:
        slider = {"visible": True, "thickness": 0.12}
        sight = places[[0, _TIMES_IN_SIGHT]].tolist()
        drawn.update_xaxes(range=sight, rangeslider=slider)
        caption += " Drag the strip below to see the rest."
    return drawn, caption


def _row_by_row(view: View) -> tuple[go.Figure, str]:
    n, name = len(view.tested), view.target.name
    shown = np.random.default_rng(0).choice(n, min(n, _MOST_DOTS), replace=False)
    actual, predicted = view.target.values[view.tested[shown]], view.predicted[shown]
    dots = {"color": style.BLUE, "size": 4 if n > 300 else 7, "opacity": 0.35 if n > 300 else 0.7}
    drawn = figure(
        go.Scatter(x=predicted, y=actual, mode="markers", marker=dots, hoverinfo="x+y"),
        _diagonal(actual.min(), actual.max()),
        x=f"predicted {name}",
        y=f"actual {name}",
        height=330,
    )
    which = "Each test row" if n == len(shown) else f"{len(shown):,} of the {n:,} test rows"
    return drawn.update_layout(showlegend=False), f"{which}. On the line, the prediction is exact."


def _calibration(view: View) -> tuple[go.Figure, str]:
    actual, classes = view.target.values[view.tested], view.target.classes
    traces: list[go.Scatter] = []
    for place in view.shown_classes if view.is_multiclass else [1]:
        chances = view.predicted[:, place]
        if view.is_multiclass:
            codes = np.minimum(chances * 5, 4).astype(np.intp)
        else:
            edges = np.quantile(chances, np.arange(1, _CALIBRATION_BINS) / _CALIBRATION_BINS)
            codes = edges.searchsorted(chances)
        counts = np.bincount(codes)
        held = counts >= min(_FEWEST_IN_BIN, np.median(counts[counts > 0]))
        trace = go.Scatter(
            x=means_by(codes, chances)[held],
            y=means_by(codes, actual == place)[held],
            name=plain(classes[place] if view.is_multiclass else view.focus_name, 30),
            mode="lines+markers",
            marker_size=4 + 7 * np.sqrt(counts[held] / counts.max()),
            line={"color": style.colour_of(len(traces)), "width": 1.5},
            hovertext=[f"{count:,} rows" for count in counts[held]],
        )
        traces.append(trace)
    top = max(max(*trace.x, *trace.y) for trace in traces)
    drawn = figure(
        *traces, _diagonal(0, top), x="predicted probability", y="actual share", height=330
    )
    drawn.update_layout(xaxis_tickformat=".0%", yaxis_tickformat=".0%", showlegend=True)
    return drawn, "Test rows, grouped by their probability. On the dotted line, it can be trusted."


def _confusion(view: View) -> tuple[go.Figure, str]:
    size = len(view.target.classes)
    pairs = view.target.values[view.tested].astype(np.intp) * size + view.predicted.argmax(axis=1)
    counts = np.bincount(pairs, minlength=size * size).reshape(size, size)
    totals = counts.sum(axis=0) + counts.sum(axis=1)
    met = int(np.count_nonzero(totals))
    shown = np.sort((-totals).argsort(kind="stable")[: min(met, _MOST_CLASSES)])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    cells = go.Heatmap(
        z=shares[shown][:, shown],
        text=counts[shown][:, shown].tolist(),
        texttemplate="%{text:,}",
        hovertemplate="%{text:,} rows, %{z:.0%} of the class<extra></extra>",
        colorscale=[[0, "#f6f9fd"], *style.LOW_TO_HIGH[1:]],
        zmin=0,
        zmax=1,
        showscale=False,
        xgap=2,
        ygap=2,
    )
    name = view.target.name
    drawn = figure(cells, x=f"predicted {name}", y=f"actual {name}", height=330)
    axis = style.row_labels([view.target.classes[place] for place in shown], 20)
    drawn.update_yaxes(axis).update_xaxes(axis | {"range": axis["range"][::-1]})
    some = f" These are the {len(shown)} commonest classes." * (len(shown) < met)
    return drawn, f"Test rows by their likeliest class. The diagonal is right.{some}"


def _diagonal(low: float, high: float) -> go.Scatter:
    line = {"color": style.INK, "width": 1, "dash": "dot"}
    ends = [low, high]
    return go.Scatter(x=ends, y=ends, mode="lines", line=line, showlegend=False, hoverinfo="skip")
