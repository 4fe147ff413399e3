"""How well each class is predicted, which are mixed up, and whether probabilities hold."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import plotly.graph_objects as go

from hitherto.analysis.report import style
from hitherto.analysis.report.bins import means_by
from hitherto.analysis.report.page import Drawn, Panel
from hitherto.analysis.report.style import figure, plain
from hitherto.analysis.report.tables import MOST_COLUMNS, Label, PageTable, Row
from hitherto.analysis.report.view import View

_CALIBRATION_BINS, _FEWEST_IN_BIN = 10, 10
# With no more classes than this, a cell has room for its count.
_FEW_CLASSES = 5


def panels(view: View) -> Iterator[Panel]:
    yield Panel("classes", "Each class", partial(_scores, view), 6)
    yield Panel("confusion", "Actual against predicted", partial(_confusion, view), 4)
    yield Panel("calibration", "Calibration", partial(_calibration, view))


def _scores(view: View) -> Drawn:
    from sklearn.metrics import roc_auc_score

    counts, names, rows = view.confusion, view.class_names, []
    actual, sizes = view.target.values[view.tested], counts.sum(axis=1)
    for place in (-sizes).argsort(kind="stable"):
        right, size, chosen = counts[place, place], sizes[place], counts[:, place].sum()
        varies = 0 < size < len(actual)
        area = roc_auc_score(actual == place, view.predicted[:, place]) if varies else np.nan
        mistakes = np.where(np.arange(len(names)) == place, 0, counts[place])
        detail = ""
        if mistakes.any() and view.is_multiclass:
            detail = f"{mistakes.max() / size:.0%} taken for {names[mistakes.argmax()]}"
        cells = [
            f"{size:,}",
            f"{right / size:.0%}" if size else "n/a",
            f"{right / chosen:.0%}" if chosen else "n/a",
            f"{2 * right / (size + chosen):.2f}" if size else "n/a",
            f"{area:.3f}" if varies else "n/a",
        ]
        rows.append(Row(Label(names[place], detail), cells))
    return PageTable(view.target.name, ["Rows", "Recall", "Precision", "F1", "AUC"], rows, 40), (
        "Recall is the share of a class's test rows that were found. Precision is the share of "
        "its predictions that were right."
    )


def _confusion(view: View) -> Drawn:
    counts = view.confusion
    sizes = counts.sum(axis=1)
    met = int(np.count_nonzero(sizes + counts.sum(axis=0)))
    shown = np.lexsort((-counts.sum(axis=0), -sizes))[: min(met, MOST_COLUMNS)]
    names, rows = [view.class_names[place] for place in shown], []
    for name, place in zip(names, shown, strict=True):
        own = counts[place, shown]
        shares = own / max(sizes[place], 1)
        few = len(shown) <= _FEW_CLASSES
        cells = [f"{n:,}" for n in own] if few else list(map(style.percent, shares))
        rows.append(Row(Label(name), cells, shares.tolist()))
    unit = "Test rows" if len(shown) <= _FEW_CLASSES else "Per cent of each class's test rows"
    some = f" These are the {len(shown)} commonest classes." * (len(shown) < met)
    caption = f"{unit}, by the class predicted. The diagonal is right.{some}"
    return PageTable("Actual ↓  Predicted →", names, rows), caption


def _calibration(view: View) -> Drawn:
    actual = view.target.values[view.tested]
    if view.is_multiclass:
        chances, came = view.predicted.max(axis=1), view.predicted.argmax(axis=1) == actual
        x, y = "probability of the likeliest class", "share that was right"
    else:
        chances, came = view.predicted[:, 1], actual == 1
        x, y = "predicted probability", view.response_name
    if (bins := min(len(actual) // _FEWEST_IN_BIN, _CALIBRATION_BINS)) < 2:
        return None, f"It takes {2 * _FEWEST_IN_BIN} test rows to check probabilities."
    edges = np.quantile(chances, np.arange(1, bins) / bins)
    codes = np.unique(edges.searchsorted(chances), return_inverse=True)[1]
    line = go.Scatter(
        x=means_by(codes, chances),
        y=means_by(codes, came),
        mode="lines+markers",
        hovertext=[plain(f"{count:,} rows") for count in np.bincount(codes)],
        hoverinfo="x+y+text",
    )
    drawn = figure(line, style.diagonal(0, max(*line.x, *line.y)), x=x, y=y)
    drawn.update_layout(xaxis_tickformat=".0%", yaxis_tickformat=".0%")
    return drawn, "Test rows, grouped by their probability. On the dotted line, it can be trusted."
