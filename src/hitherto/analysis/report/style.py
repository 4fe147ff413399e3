"""What every plot shares: its colours, its layout, and how text and numbers are written."""

import html
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go

from hitherto.errors import shorten

INK, GREY, PALE, GRID = "#1c2733", "#8a94a0", "#cdd6e0", "#edf0f4"
BLUE, ORANGE, GREEN, RED = "#1f6fd0", "#d9730d", "#1a8a5a", "#c8402f"
PALETTE = (BLUE, ORANGE, GREEN, "#8a5cc7", RED, "#19a3b5", "#c9a400", "#d05fa2", "#7a5c43", GREY)
SKY = "#a9c6ea"
LOW_TO_HIGH = [[0, "#e3edf9"], [0.5, "#5b9be6"], [1, "#0b3672"]]
HEIGHT = 270

_AXIS = {
    "gridcolor": GRID,
    "zerolinecolor": PALE,
    "automargin": True,
    "title": {"standoff": 8, "font": {"size": 12, "color": "#5d6975"}},
}
_TEMPLATE = go.layout.Template(
    layout={
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
        "colorway": PALETTE,
        "xaxis": _AXIS,
        "yaxis": _AXIS,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"},
        "hoverlabel": {"namelength": -1},
        "bargap": 0.25,
    }
)


@dataclass(frozen=True)
class Panel:
    """One plot, not drawn until it is wanted."""

    name: str
    title: str
    # Gives the figure, and a sentence on how to read it. With no figure, that says why not.
    draw: Callable[[], tuple[go.Figure | None, str]]
    # In sixths of the page.
    width: int = 2


def figure(*traces: Any, x: str = "", y: str = "", height: int = HEIGHT) -> go.Figure:
    """`x` and `y` are the axes' titles, as plain text."""
    axes = {"xaxis_title_text": plain(x), "yaxis_title_text": plain(y)}
    return go.Figure(list(traces)).update_layout(template=_TEMPLATE, height=height, **axes)


def bars(
    labels: Sequence[str],
    values: Any,
    notes: Sequence[str],
    colour: Any = BLUE,
    x: str = "",
    longest: int = 60,
) -> go.Figure:
    """Horizontal bars from the top down, each with a note at its end."""
    trace = go.Bar(
        x=values,
        y=np.arange(len(labels)),
        orientation="h",
        marker_color=colour,
        text=list(map(plain, notes)),
        textposition="outside",
        cliponaxis=False,
        constraintext="none",
        hovertext=[plain(label, 300) for label in labels],
        hoverinfo="text",
    )
    drawn = figure(trace, x=x, height=rows_height(len(labels)))
    low, high = min(0, np.min(values)), max(0, np.max(values))
    room = ((high - low) or 1) * (0.08 + 0.02 * min(max(map(len, notes)), 30))
    drawn.update_xaxes(range=[low - room * (low < 0), high + room])
    return drawn.update_yaxes(row_labels(labels, longest))


def row_labels(labels: Sequence[str], longest: int = 60) -> dict[str, Any]:
    """A y axis of labels. They stand at numbers, so that two which read alike stay apart."""
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": [plain(label, longest) for label in labels],
        "range": [len(labels) - 0.4, -0.6],
        "showgrid": False,
        "zeroline": False,
        "ticklabelstandoff": 6,
    }


def rows_height(rows: int) -> int:
    return 70 + 24 * rows


def plain(text: object, longest: int = 80) -> str:
    """Text that Plotly will show as it is. It reads tags, entities, `%{...}` and `$...$`."""
    escaped = html.escape(shorten(" ".join(str(text).split()), longest), quote=False)
    return escaped.replace("%{", "&#37;{").replace("$", "&#36;")


def number(value: float) -> str:
    """Three or so digits.

    >>> [number(value) for value in (12345.6, 58.462, 0.00123, float("nan"))]
    ['12,346', '58.5', '0.00123', 'n/a']
    """
    if np.isnan(value):
        return "n/a"
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"


def colour_of(place: int) -> str:
    return PALETTE[place % len(PALETTE)]
