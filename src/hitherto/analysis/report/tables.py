"""Plots whose labels are the user's own words. A page sets them as HTML, in which text wraps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import plotly.graph_objects as go

from hitherto.analysis.report import style
from hitherto.analysis.report.style import plain

# More columns than this do not fit across a phone.
MOST_COLUMNS = 16


class Label(NamedTuple):
    """What a row is called, and a line in small type under that."""

    text: str
    detail: str = ""


class Bar(NamedTuple):
    """A bar from `start` to `value`, with `note` written beside it."""

    label: Label
    value: float
    note: str
    colour: str = style.BLUE
    start: float = 0.0


@dataclass(frozen=True)
class Bars:
    """Horizontal bars from the top down. On a page, those past `in_sight` open on a click."""

    form: ClassVar = "bars"
    bars: Sequence[Bar]
    in_sight: int = 12

    def placed(self) -> list[tuple[Bar, float, float]]:
        """Each bar with its left edge and its length, in per cent of the room."""
        ends = np.sort([(bar.start, bar.value) for bar in self.bars]).reshape(-1, 2)
        ends = ends - ends.min(initial=0)
        ends = ends * 100 / (ends.max(initial=0) or 1)
        return [(bar, low, high - low) for bar, (low, high) in zip(self.bars, ends, strict=True)]

    def figure(self) -> go.Figure:
        trace = go.Bar(
            x=[bar.value - bar.start for bar in self.bars],
            base=[bar.start for bar in self.bars],
            orientation="h",
            marker={"color": [bar.colour for bar in self.bars]},
            marker_line={"color": [bar.colour for bar in self.bars], "width": 2},
            hovertext=[plain(bar.label.detail, 300) for bar in self.bars],
            hoverinfo="text",
        )
        drawn = style.figure(trace).update_xaxes(visible=False)
        # The notes are the labels of a second axis, on the right, where nothing runs into them.
        notes = _ticks([bar.note for bar in self.bars]) | {"overlaying": "y", "matches": "y"}
        drawn.add_scatter(yaxis="y2").update_layout(showlegend=False)
        _with_rows(drawn, [bar.label.text for bar in self.bars])
        return drawn.update_layout(yaxis2=notes | {"side": "right"})


@dataclass(frozen=True)
class Lists:
    """Short lists of bars side by side, each under its title."""

    form: ClassVar = "lists"
    lists: Sequence[tuple[str, Bars]]

    def figure(self) -> go.Figure:
        bars = [
            bar._replace(label=Label(f"{title}: {bar.label.text}", bar.label.detail))
            for title, own in self.lists
            for bar in own.bars
        ]
        return Bars(bars).figure()


class Row(NamedTuple):
    label: Label
    cells: Sequence[str]
    # From 0 to 1: how dark each cell is.
    shades: Sequence[float] = ()


@dataclass(frozen=True)
class PageTable:
    """Labelled rows of short cells. `corner` heads the labels, and `heads` the cells."""

    form: ClassVar = "table"
    corner: str
    heads: Sequence[str]
    rows: Sequence[Row]
    in_sight: int = 20

    @property
    def is_shaded(self) -> bool:
        return any(len(row.shades) for row in self.rows)

    def heads_fit(self, characters: int) -> bool:
        """Whether the heads fit across so many. Where they do not, numbers stand in for them."""
        width = characters // max(len(self.heads), 1)
        fit = (len(h) <= 3 * width and all(len(w) < width for w in h.split()) for h in self.heads)
        return not self.is_shaded or all(fit)

    @property
    def is_square(self) -> bool:
        """Whether the rows are the columns, and so can serve as the key to their numbers."""
        return [row.label.text for row in self.rows] == list(self.heads)

    def figure(self) -> go.Figure:
        labels = [row.label.text for row in self.rows]
        texts = [list(map(plain, row.cells)) for row in self.rows]
        if not self.is_shaded:
            cells = go.Table(
                header_values=list(map(plain, [self.corner, *self.heads])),
                cells_values=[list(map(plain, labels)), *zip(*texts, strict=True)],
                columnwidth=[3, *[1] * len(self.heads)],
            )
            return style.figure(cells, height=70 + 30 * len(labels))
        cells = go.Heatmap(
            z=[row.shades for row in self.rows],
            text=texts,
            texttemplate="%{text}",
            hoverinfo="text",
            colorscale=style.LOW_TO_HIGH,
            zmin=0,
            zmax=1,
            showscale=False,
        )
        drawn = style.figure(cells).update_xaxes(_ticks(self.heads))
        return _with_rows(drawn, labels)


def _with_rows(drawn: go.Figure, labels: Sequence[str]) -> go.Figure:
    axis = _ticks(labels)
    lines = max((text.count("<br>") + 1 for text in axis["ticktext"]), default=1)
    drawn.update_yaxes(axis, range=[len(labels) - 0.4, -0.6], ticklabelstandoff=6)
    return drawn.update_layout(height=70 + (8 + 16 * lines) * len(labels))


def _ticks(labels: Sequence[str]) -> dict[str, Any]:
    """Labels stand at numbers, so that two which read alike stay apart."""
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": [style.wrapped(label, 50) for label in labels],
        "showgrid": False,
        "zeroline": False,
    }
