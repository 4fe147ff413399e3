"""What comes round again, and what drifts: circles, seasons and the trend."""

import datetime as dt
from collections.abc import Iterator
from functools import partial

import numpy as np
import plotly.graph_objects as go
import polars as pl

from hitherto.analysis.decompose import MAX_HARMONICS, decompose
from hitherto.analysis.report import style
from hitherto.analysis.report.bins import binned, means_by, on_axis
from hitherto.analysis.report.page import Drawn, Panel
from hitherto.analysis.report.profiles import grouped, input_fields
from hitherto.analysis.report.style import figure, number, plain
from hitherto.analysis.report.view import View
from hitherto.columns.blocks import unpack
from hitherto.columns.columns import Column, as_times
from hitherto.columns.fields import Field
from hitherto.columns.times import NO_TIME
from hitherto.errors import HithertoError
from hitherto.graph.binding import Context, RowWise
from hitherto.graph.node import Node
from hitherto.kernels.arrays import Array
from hitherto.steps.calendar.cyclic import Cyclic
from hitherto.steps.calendar.seasonal import Seasonal
from hitherto.steps.calendar.trend import Trend
from hitherto.time.spans import DAY, parse_length

_MOST_DOTS, _MOST_LABELS, _LONGEST_TICK_LABEL, _BINS = 400, 24, 5, 120
_MICROS_A_DAY = DAY // 1000


def panels(view: View) -> Iterator[Panel]:
    for node in view.nodes(Cyclic):
        for place, field in enumerate(_cycled(view, node)[0]):
            draw = partial(_circle, view, node, place)
            yield Panel(f"circle {field.name}", f"{field.name}, on its circle", draw)
    for node in view.nodes(Trend):
        yield Panel("trend", "Trend", partial(_trend, view, node))
    for node in view.nodes(Seasonal):
        assert isinstance(node.step, Seasonal)
        for period in node.step.periods:
            draw = partial(_season, view, node, period)
            yield Panel(f"season {period}", f"Season of {period}", draw)


def _cycled(view: View, node: Node) -> tuple[list[Field], list[Column]]:
    """What a `Cyclic` puts on its circles. For a `Calendar`, it reads the time itself."""
    assert isinstance(node.step, Cyclic)
    if node.step.calendar is None:
        return input_fields(node), view.inputs(node)
    context = Context((node.inputs[0].fields,), (), view.graph.schema.time, "frame")
    parts = node.step.calendar.bind(context, None)
    assert isinstance(parts, RowWise)
    return list(parts.fields), unpack(parts.compute(view.inputs(node)))


def _circle(view: View, node: Node, place: int) -> Drawn:
    assert isinstance(node.step, Cyclic)
    fields, columns = _cycled(view, node)
    sines, cosines = view.values(node)[2 * node.step.harmonics * place :][:2]
    codes, labels = grouped(fields[place], columns[place], fields[place].is_category, _MOST_DOTS)
    if not labels:
        return None, "It is missing in every training row."
    angles = np.arctan2(means_by(codes, sines), means_by(codes, cosines))
    most = _MOST_LABELS if max(map(len, labels)) <= 2 else _MOST_LABELS // 2
    means, stride = means_by(codes, view.response), -(-len(labels) // most)
    tick_labels, key = labels[::stride], ""
    if max(map(len, tick_labels)) > _LONGEST_TICK_LABEL:
        key = " " + "; ".join(f"{k}: {text}" for k, text in enumerate(tick_labels, 1)) + "."
        tick_labels = [str(k + 1) for k in range(len(tick_labels))]
    bar = {"thickness": 8, "len": 0.8, "outlinewidth": 0}
    dots = go.Scatter(
        x=np.sin(angles),
        y=np.cos(angles),
        mode="markers",
        marker={
            "color": means,
            "colorscale": style.LOW_TO_HIGH,
            "size": int(np.clip(340 / len(labels), 6, 20)),
            "colorbar": bar | {"tickformat": ".0%" if view.target.classes else ""},
        },
        hovertext=[f"{plain(x)}: {number(mean)}" for x, mean in zip(labels, means, strict=True)],
        hoverinfo="text",
    )
    names = go.Scatter(
        x=1.3 * np.sin(angles[::stride]),
        y=1.3 * np.cos(angles[::stride]),
        text=list(map(plain, tick_labels)),
        mode="text",
        cliponaxis=False,
        textfont_size=11,
        hoverinfo="skip",
    )
    drawn = figure(dots, names).update_layout(showlegend=False)
    drawn.add_shape(type="circle", x0=-1, y0=-1, x1=1, y1=1, line_color=style.PALE, layer="below")
    for x, y, name in ((0.8, 0, "sin"), (0, 0.8, "cos")):
        drawn.add_shape(type="line", x0=-x, y0=-y, x1=x, y1=y, line_color=style.GRID, layer="below")
        drawn.add_annotation(
            x=0.8 * x, y=0.8 * y, text=name, showarrow=False, font_color=style.GREY
        )
    axis = {"range": [-1.5, 1.5], "visible": False, "constrain": "domain"}
    drawn.update_xaxes(axis).update_yaxes(axis, scaleanchor="x")
    top = labels[means.argmax()]
    return drawn, f"Darker is a higher {view.response_name}: highest at {top}.{key}"


def _timed(view: View, node: Node) -> tuple[Array, Array]:
    """The sample's times as a step sees them, in local time, and the response at each."""
    times = as_times(view.inputs(node)[0])
    held = times.ticks != NO_TIME
    ticks = times.local()[held]
    moments = (ticks // (1000 // times.unit)).view("M8[us]") if times.unit else ticks
    return moments, view.response[held]


def _trend(view: View, node: Node) -> Drawn:
    assert isinstance(node.step, Trend)
    moments = on_axis(as_times(view.inputs(node)[0]))
    # Fitted beside the plan's seasons, which a span of part periods would otherwise tilt.
    waves = [values for season in view.nodes(Seasonal) for values in view.values(season)]
    held = ~np.isnan((trends := view.values(node))[0])
    moments, response = moments[held], view.response[held]
    design = np.nan_to_num(np.column_stack([np.ones(len(held)), *trends, *waves])[held])
    weights = np.linalg.lstsq(design, response, rcond=1e-3)[0]
    trend = design[:, : len(trends) + 1] @ weights[: len(trends) + 1]
    codes, places = binned(moments, _BINS)
    line = means_by(codes, trend)
    drawn = _fitted(view, places, means_by(codes, response), places, line)
    return drawn, (
        f"A polynomial of degree {node.step.degree} through the training rows runs from "
        f"{number(line[0])} to {number(line[-1])}."
    )


def _season(view: View, node: Node, period: str) -> Drawn:
    assert isinstance(node.step, Seasonal)
    moments, response = _timed(view, node)
    degree = max((len(trend.fields) for trend in view.nodes(Trend)), default=0)
    table = pl.DataFrame({"value": response, "time": moments})
    try:
        harmonics = min(node.step.harmonics, MAX_HARMONICS)
        found = decompose(table, "value", "time", degree, period, harmonics)
    except HithertoError as error:
        return None, str(error)
    length = parse_length(period, "period").usual_nanos // 1000
    # Whole weeks are drawn from a Monday.
    start = 4 * _MICROS_A_DAY * (length % (7 * _MICROS_A_DAY) == 0)
    within: Array = (moments.view(np.int64) - start) % length
    if length >= 7 * _MICROS_A_DAY:  # By whole days, or the day's own cycle would hide the season.
        days = within // _MICROS_A_DAY
        within = means_by(days, within.astype(float))[days]
    codes, places = binned(within, _BINS)
    grid = np.linspace(0, length, 240)
    angles = np.outer(grid + start, np.arange(1, harmonics + 1)) * (2 * np.pi / length)
    curve = np.sin(angles - found.phases) @ found.amplitudes
    means = means_by(codes, found.frame["detrended"].to_numpy())
    dates, grid_dates = ((micros + start).astype("M8[us]") for micros in (places, grid))
    drawn = _fitted(view, dates, means, grid_dates, curve)
    peak = (found.seasonal_peak // dt.timedelta(microseconds=1) - start) % length + start
    moment = dt.datetime(1970, 1, 1) + dt.timedelta(microseconds=peak)
    form = _form(length)
    ticks = {"%a %H:%M": "%a", "%d %b": "%b"}.get(form, form)
    drawn.add_scatter(x=[moment], y=[curve.max()], mode="markers", name="peak")
    drawn.update_traces(marker={"color": style.ORANGE, "size": 9}, selector={"name": "peak"})
    drawn.update_xaxes(tickformat=ticks, hoverformat=form, nticks=8)
    rest = "trend" if degree else "mean"
    drawn.update_yaxes(title_text=plain(f"{view.focus_name}, less its {rest}"))
    size = found.amplitudes[0] if harmonics == 1 else np.ptp(curve) / 2
    return drawn, f"Amplitude {number(size)}, peak at {moment:{form}}, in the training rows."


def _form(micros: int) -> str:
    """How to write a place in a period of this length."""
    days = micros / _MICROS_A_DAY
    if days <= 1:
        return "%H:%M" if days > 1 / 24 else "%M:%S"
    if days == 7:
        return "%a %H:%M"
    if days <= 366:
        return "%d %b" if days > 365 else "day %j"
    return "%b %Y"


def _fitted(view: View, x: Array, means: Array, grid: Array, curve: Array) -> go.Figure:
    dots = {"color": style.GREY, "size": 5, "opacity": 0.7}
    drawn = figure(
        go.Scatter(x=x, y=means, name="observed", mode="markers", marker=dots),
        go.Scatter(x=grid, y=curve, name="fit", mode="lines", line_color=style.BLUE),
        y=view.response_name,
    )
    return drawn.update_yaxes(tickformat=".0%" if view.target.classes else "")
