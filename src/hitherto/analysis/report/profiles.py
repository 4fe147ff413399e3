"""How the target changes along a category, a pair of them or a number."""

import calendar
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import plotly.graph_objects as go

from hitherto.analysis.report import style
from hitherto.analysis.report.bins import means_by
from hitherto.analysis.report.labels import column_label
from hitherto.analysis.report.page import Drawn, Panel
from hitherto.analysis.report.style import figure, number, plain
from hitherto.analysis.report.tables import MOST_COLUMNS, Bar, Bars, Label, PageTable, Row
from hitherto.analysis.report.view import View
from hitherto.columns.categories import count_levels, recode
from hitherto.columns.columns import Column
from hitherto.columns.fields import NUMERIC, Field
from hitherto.errors import count_of
from hitherto.graph.node import Node
from hitherto.kernels.arrays import Array, Floats
from hitherto.steps.calendar.cyclic import Cyclic
from hitherto.steps.calendar.seasonal import Seasonal
from hitherto.steps.calendar.trend import Trend
from hitherto.steps.history.patterns import Patterns
from hitherto.steps.levels import in_order, level_labels
from hitherto.steps.tabular.encoding import Encoding
from hitherto.steps.tabular.interact import Interact
from hitherto.steps.tabular.one_hot import OneHot
from hitherto.steps.text.text_step import TextStep

_MOST_LEVELS, _MOST_LINES, _NUMBER_BINS = 60, 7, 10
_LEVELS_IN_SIGHT, _CLASSES_IN_SIGHT = 6, 12
_MOST_NUMBERS, _WIDEST_NUMBERS = 6, 2000
# These have plots of their own.
_DRAWN = (OneHot, Interact, Cyclic, Seasonal, Trend, Patterns, TextStep)


def categories(view: View) -> Iterator[Panel]:
    for node in view.nodes(OneHot):
        for place, field in enumerate(input_fields(node)):
            draw = partial(_one_hot, view, node, place)
            yield Panel(f"profile {field.name}", field.name, draw, 2 + view.is_multiclass)
    for node in view.nodes(Interact):
        fields = input_fields(node)
        if len(fields) == 2 and any(_are_categories(node)):
            title = " × ".join(field.name for field in fields)
            name = f"profile {' x '.join(field.name for field in fields)}"
            yield Panel(name, title, partial(_pair, view, node))


def numbers(view: View) -> Iterator[Panel]:
    """The other columns that go most closely with the target, each feature's best first."""
    found: list[tuple[int, float, str, str, Floats]] = []
    for node in view.graph.outputs:
        if isinstance(node.step, _DRAWN) or len(node.fields) > _WIDEST_NUMBERS:
            continue
        if all(field.kind in NUMERIC for field in node.fields):
            names = [field.name for field in view.graph.fields[view.spans[node]]]
            columns = view.values(node)
            weakness = [-view.link(values)[0] for values in columns]
            for rank, place in enumerate(np.argsort(weakness)[:_MOST_NUMBERS].tolist()):
                title = column_label(view, node, place).text
                found.append((rank, weakness[place], names[place], title, columns[place]))
    for _, _, name, title, values in sorted(found, key=lambda each: each[:2])[:_MOST_NUMBERS]:
        draw = partial(_number, view, name, values)
        yield Panel(f"profile {name}", title, draw, 2 + view.is_multiclass)


def input_fields(node: Node) -> list[Field]:
    return [field for child in node.inputs for field in child.fields]


def grouped(field: Field, column: Column, is_category: bool, most: int) -> tuple[Array, list[str]]:
    """Codes and labels for a column's levels, or for its quantiles if it is a fine number."""
    counts = {level: n for level, n in count_levels(column).items() if level is not None}
    if len(counts) > most and not is_category and isinstance(column, np.ndarray):
        bins, held = min(most, _NUMBER_BINS), np.isfinite(column)
        edges = np.unique(np.quantile(column[held], np.arange(1, bins) / bins))
        # A value that fills a quantile has a bin of its own.
        places = edges.searchsorted(column[held]) + edges.searchsorted(column[held], "right")
        if np.bincount(places)[1::2].max(initial=0) < held.sum() / bins:
            places //= 2
        codes = np.full(len(column), -1)
        codes[held] = np.unique(places, return_inverse=True)[1]
        return codes, list(map(number, means_by(codes, np.where(held, column, 0))))
    levels = in_order(field, sorted(counts, key=counts.__getitem__, reverse=True)[:most])
    codes = recode(column, {level: place for place, level in enumerate(levels)}, -1)
    return codes, level_labels(field, levels)


def _one_hot(view: View, node: Node, place: int) -> Drawn:
    assert isinstance(node.step, OneHot)
    fields, states, dropped = input_fields(node), node.state, node.step.drop_first
    field, state = fields[place], states[place]
    labels = level_labels(field, state["levels"])
    labels += [extra for extra in ("other", "missing") if state[extra]]
    codes = Encoding(field, state, False).indicators(view.inputs(node)[place]).codes[:]
    counts = np.bincount(codes + 1, minlength=len(labels) + 1)[1:]
    if not counts.any():
        return None, "It is missing in every training row."
    shown = np.sort((-counts).argsort(kind="stable")[:_MOST_LEVELS])
    shown = shown[_calendar_order([labels[level] for level in shown])]
    places = np.full(len(labels) + 1, -1)
    places[shown] = np.arange(len(shown))
    levels = None
    in_units = not view.is_multiclass and view.graph.roles.response is None
    if view.weights is not None and node in view.spans and in_units:
        before = (Encoding(*pair, dropped) for pair in zip(fields, states[:place], strict=False))
        first = view.spans[node].start + sum(len(encoding.names) for encoding in before)
        weights = np.append([0] * dropped, view.weights[0, first : first + len(labels) - dropped])
        levels = _moved(view, weights - np.average(weights, weights=counts))[shown]
    drawn, caption = _profile(view, places[codes], [labels[level] for level in shown], levels)
    if len(shown) < len(labels):
        caption += f" These are the {len(shown)} commonest of {len(labels):,} levels."
    return drawn, caption


def _calendar_order(labels: Sequence[str]) -> Array:
    """Names of months or weekdays in their own order. Other labels stay as they are."""
    for names in (calendar.month_abbr, calendar.month_name, calendar.day_abbr, calendar.day_name):
        places = {name.lower(): place for place, name in enumerate(names)}
        if all(label.lower() in places for label in labels):
            return np.argsort([places[label.lower()] for label in labels])
    return np.arange(len(labels))


def _moved(view: View, effects: Floats) -> Floats:
    """The mean response after a linear model's effects, which for a class are in log odds."""
    mean = float(view.response.mean())
    if not view.target.classes:
        return effects + mean
    return np.asarray(1 / (1 + (1 - mean) / mean * np.exp(-effects.clip(-50, 50))))


def _number(view: View, name: str, values: Floats) -> Drawn:
    codes, labels = grouped(Field(name), values, False, _NUMBER_BINS + 2)
    if not labels:
        return None, "It is missing in every training row."
    if len(labels) <= 2 or view.is_multiclass:
        return _profile(view, codes, labels)
    along, means = (means_by(codes, v) for v in (np.nan_to_num(values), view.response))
    drawn = figure(go.Scatter(x=along, y=means, mode="lines+markers"), x=name, y=view.response_name)
    drawn.update_yaxes(tickformat=".0%" if view.target.classes else "")
    return drawn, f"The {view.response_name} in training, as this rises."


def _profile(view: View, codes: Array, labels: Sequence[str], model: Floats | None = None) -> Drawn:
    """`model` is a linear model's step for each level."""
    size = len(labels)
    sizes = [count_of(n, "row") for n in np.bincount(codes + 1, minlength=size + 1)[1:].tolist()]
    if view.is_multiclass:
        return _class_shares(view, codes, labels)
    means = means_by(codes, view.response, size)
    caption = f"The {view.response_name} in training, by level."
    if model is not None:
        caption += " The model's steps hold other features still."
    if not style.fit_an_axis(labels):
        bars = []
        for k in np.flatnonzero(~np.isnan(means)).tolist():
            detail = sizes[k] + ("" if model is None else f"; model {_mean(view, model[k])}")
            bars.append(Bar(Label(labels[k], detail), means[k], _mean(view, means[k]), style.SKY))
        return Bars(bars, _LEVELS_IN_SIGHT), caption
    tips = [f"{plain(label)}: {n}" for label, n in zip(labels, sizes, strict=True)]
    seen = go.Bar(y=means, name="observed", marker_color=style.SKY, hovertext=tips)
    drawn = figure(seen.update(hoverinfo="text+y"), y=view.response_name)
    if model is not None:
        line = {"color": style.ORANGE, "width": 2, "shape": "hvh"}
        edges, steps = [-0.5, *range(size), size - 0.5], np.pad(model, 1, "edge")
        drawn.add_scatter(x=edges, y=steps, name="model", mode="lines", line=line)
    return _labelled(view, drawn.update_layout(showlegend=model is not None), labels), caption


def _class_shares(view: View, codes: Array, labels: Sequence[str]) -> Drawn:
    """Classes run down the side, where their names have room, unless the levels are too many."""
    actual, classes = view.target.values[view.sample], view.common_classes
    shares = np.nan_to_num([means_by(codes, actual == place, len(labels)) for place in classes])
    names, heads = [view.class_names[place] for place in classes], labels
    caption = "Each class's per cent of the training rows at each level."
    if len(labels) > MOST_COLUMNS:
        caption += f" These are the {MOST_COLUMNS} commonest classes." * (len(names) > MOST_COLUMNS)
        names, heads, shares = list(labels), names[:MOST_COLUMNS], shares[:MOST_COLUMNS].T
    rows = [
        Row(Label(name), list(map(style.percent, own)), own.tolist())
        for name, own in zip(names, shares, strict=True)
    ]
    return PageTable("", heads, rows, _CLASSES_IN_SIGHT), caption


def _mean(view: View, mean: float) -> str:
    return f"{mean:.1%}" if view.target.classes else style.brief(mean)


def _are_categories(node: Node) -> list[bool]:
    """For each input of an `Interact`. A one-hot makes a category of a number."""
    assert isinstance(node.step, Interact)
    hot = {x for factor in node.step.factors if isinstance(factor, OneHot) for x in factor.inputs}
    return [f.is_category or child.step in hot for child in node.inputs for f in child.fields]


def _pair(view: View, node: Node) -> Drawn:
    sides = list(zip(input_fields(node), view.inputs(node), _are_categories(node), strict=True))
    # The category with more levels runs along the axis.
    sides.sort(key=lambda side: -len(count_levels(side[1])) * side[2])
    across, labels = grouped(*sides[0], _MOST_LEVELS)
    field, _, is_category = sides[1]
    lines, names = grouped(*sides[1], _MOST_LINES if is_category else 4)
    own_rows = (np.where(lines == line, across, -1) for line in range(len(names)))
    means = np.array([means_by(codes, view.response, len(labels)) for codes in own_rows])
    if not np.isfinite(means).any():
        return None, "No training row has both."
    order = _calendar_order(labels)
    means, labels = means[:, order], [labels[place] for place in order]
    if not style.fit_an_axis(labels):
        shades = np.nan_to_num(means - np.nanmin(means))
        shades /= shades.max() or 1
        rows = [
            Row(Label(label), ["" if np.isnan(v) else _mean(view, v) for v in own], shade.tolist())
            for label, own, shade in zip(labels, means.T, shades.T, strict=True)
        ]
        caption = f"The {view.response_name} in training. The columns are by {field.name}."
        return PageTable(sides[0][0].name, names, rows, _LEVELS_IN_SIGHT), caption
    drawn = figure(x=sides[0][0].name, y=view.response_name)
    for name, own in zip(names, means, strict=True):
        drawn.add_scatter(y=own, name=plain(name), mode="lines+markers", marker_size=4)
    caption = f"The lines are by {field.name}. Where their shapes differ, the pair matters."
    return _labelled(view, drawn.update_layout(showlegend=True), labels), caption


def _labelled(view: View, drawn: go.Figure, labels: Sequence[str]) -> go.Figure:
    drawn.update_xaxes(style.level_ticks(labels))
    return drawn.update_yaxes(tickformat=".0%" if view.target.classes else "")
