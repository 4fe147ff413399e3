"""What every plot shares: its colours, its layout, and how text and numbers are written."""

import html
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from hitherto.errors import shorten

INK, GREY, PALE, GRID = "#1c2733", "#8a94a0", "#cdd6e0", "#edf0f4"
BLUE, ORANGE, GREEN, RED = "#1f6fd0", "#d9730d", "#1a8a5a", "#c8402f"
PALETTE = (BLUE, ORANGE, GREEN, "#8a5cc7", RED, "#19a3b5", "#c9a400", "#d05fa2", "#7a5c43", GREY)
SKY = "#a9c6ea"
LOW_TO_HIGH = [[0, "#e3edf9"], [0.5, "#5b9be6"], [1, "#0b3672"]]
HEIGHT = 230
# The characters that fit along the narrowest axis, and in a label that may be skipped.
_ACROSS, _SHORT = 36, 4

_AXIS = {
    "gridcolor": GRID,
    "zerolinecolor": PALE,
    "automargin": True,
    "title": {"standoff": 8, "font": {"size": 12, "color": "#5d6975"}},
}
_TEMPLATE = go.layout.Template(
    layout={
        "font": {"family": "system-ui, sans-serif", "size": 11, "color": INK},
        "colorway": PALETTE,
        "xaxis": _AXIS,
        "yaxis": _AXIS,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"},
        "hoverlabel": {"namelength": -1},
        "bargap": 0.25,
    }
)


def figure(*traces: Any, x: str = "", y: str = "", height: int = HEIGHT) -> go.Figure:
    """`x` and `y` are the axes' titles, as plain text."""
    axes = {"xaxis_title_text": plain(x), "yaxis_title_text": plain(y)}
    return go.Figure(list(traces)).update_layout(template=_TEMPLATE, height=height, **axes)


def diagonal(low: float, high: float) -> go.Scatter:
    line = {"color": INK, "width": 1, "dash": "dot"}
    ends = [low, high]
    return go.Scatter(x=ends, y=ends, mode="lines", line=line, showlegend=False, hoverinfo="skip")


def fit_an_axis(labels: Sequence[str]) -> bool:
    """Whether labels can stand side by side: all of them, or every few if they are short."""
    longest = max(map(len, labels), default=0)
    return longest <= _SHORT or (longest + 1) * len(labels) <= _ACROSS


def level_ticks(labels: Sequence[str]) -> dict[str, Any]:
    """An x axis for labels that `fit_an_axis`, which stand at 0, 1, 2 and so on."""
    stride = -(-len(labels) * (max(map(len, labels), default=0) + 1) // _ACROSS)
    stride = 1 if len(labels) <= 12 else stride  # Twelve months are turned rather than skipped.
    return {
        "tickvals": list(range(0, len(labels), stride)),
        "ticktext": list(map(plain, labels[::stride])),
        "autotickangles": [0, -90],
        "showgrid": False,
        "zeroline": False,
    }


def plain(text: object, longest: int = 200) -> str:
    """Text that Plotly will show as it is. It reads tags, entities, `%{...}` and `$...$`."""
    escaped = html.escape(shorten(" ".join(str(text).split()), longest), quote=False)
    return escaped.replace("%{", "&#37;{").replace("$", "&#36;")


def wrapped(text: str, width: int) -> str:
    """As `plain`, on up to four lines."""
    return "<br>".join(map(plain, textwrap.wrap(text, width, max_lines=4)))


def number(value: float) -> str:
    """Three or so digits.

    >>> [number(value) for value in (12345.6, 58.462, 0.00123, float("nan"))]
    ['12,346', '58.5', '0.00123', 'n/a']
    """
    if np.isnan(value):
        return "n/a"
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"


def brief(value: float) -> str:
    """As `number`, for a narrow cell.

    >>> [brief(value) for value in (1234.5, -123456, 999_999, 4.2e9)]
    ['1,234', '-123k', '1M', '4.2G']
    """
    rounded = float(f"{value:.3g}")
    for size, prefix in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(rounded) >= max(size, 1e5):
            return f"{rounded / size:.3g}{prefix}"
    return number(value)


def aligned(values: Sequence[float]) -> list[str]:
    """A column of numbers with the same decimals.

    >>> aligned([2, 1.994, 0.5])
    ['2.00', '1.99', '0.50']
    """
    top = max(map(abs, values), default=0)
    if not 0.001 <= top < 1e6:
        return list(map(brief, values))
    return [f"{value:,.{max(2 - int(np.floor(np.log10(top))), 0)}f}" for value in values]


def percent(share: float) -> str:
    """For a narrow cell: no sign, and nothing at all for none.

    >>> [percent(share) for share in (0.456, 0.001, 0)]
    ['46', '<1', '']
    """
    return f"{100 * share:.0f}" if share > 0.005 else "<1" if share > 0 else ""


def colour_of(place: int) -> str:
    return PALETTE[place % len(PALETTE)]
