"""The report's words: the verdict, the scores, how they were measured, and the columns."""

from typing import Any

import numpy as np

from hitherto.analysis.gains import feature_name
from hitherto.analysis.report.style import number
from hitherto.analysis.report.view import View
from hitherto.errors import count_of, shorten

SCORE_NAMES = {
    "mae": "Mean absolute error",
    "r2": "R²",
    "auc": "AUC",
    "log_loss": "Log loss",
    "accuracy": "Accuracy",
}
_MOST_COLUMNS = 300
# A change in the loss of less than this share is called none.
_NO_CHANGE = 0.005


def summarise(view: View) -> dict[str, Any]:
    result, roles = view.result, view.graph.roles
    verdict, mood = _verdict(view)
    return {
        "target": shorten(view.target.name, 100),
        "ahead": f", {roles.horizon} ahead" * bool(roles.horizon),
        "verdict": verdict,
        "mood": mood,
        "scores": [
            (SCORE_NAMES[name], _score(name, score), _score(name, result.baseline[name]))
            for name, score in result.scores.items()
        ],
        "facts": _facts(view),
        "width": len(view.graph.fields),
        "has_weights": view.weights is not None,
        "columns": _columns(view),
    }


def _score(name: str, score: float) -> str:
    if name == "mae" or np.isnan(score):
        return number(score)
    return f"{score:.1%}" if name == "accuracy" else f"{score:.3f}"


def _verdict(view: View) -> tuple[str, str]:
    result, loss = view.result, view.target.loss_name
    own, naive, guess = result.scores[loss], result.baseline[loss], result.baseline_name
    what = "log loss" if view.target.classes else "error"
    if own < naive * (1 - _NO_CHANGE):
        cut = min(1 - own / naive, 0.99)
        return f"The features help: {cut:.0%} less {what} than guessing {guess}.", "good"
    if own <= naive * (1 + _NO_CHANGE):
        return f"The features do not help: the {what} is that of guessing {guess}.", "even"
    more = f"{own / naive - 1:,.0%} more" if naive else "more"
    if result.scores.get("accuracy", 0) > result.baseline.get("accuracy", 1):
        return (
            f"The model is right more often than a guess, but too sure: it has {more} log loss "
            f"than {guess}."
        ), "even"
    return f"The features do not help: {more} {what} than guessing {guess}.", "bad"


def _facts(view: View) -> list[tuple[str, str]]:
    result, cutter, graph = view.result, view.backtest.cutter, view.graph
    sizes = sorted({len(trial.split.train) for trial in result.trials})
    trained = " to ".join(dict.fromkeys(f"{size:,}" for size in (sizes[0], sizes[-1])))
    if cutter.kind == "time":
        assert view.table.time is not None
        ticks = view.table.time.ticks[view.tested]
        first, last = (
            view.table.time.spell(view.tested[at]) for at in (ticks.argmin(), ticks.argmax())
        )
        held = f"from {first} to {last}"
    elif cutter.kind == "groups":
        count = len(np.unique(cutter.group_codes[view.tested]))
        held = f"of {count_of(count, 'held-out value')} of {', '.join(cutter.how.groups)}"
    else:
        held = "chosen at random" if cutter.kind == "random" else "from the end of each series"
    splits = f", in {len(result.trials)} splits" * (len(result.trials) > 1)
    features = len(graph.outputs)
    return [
        ("Tested on", f"{len(view.tested):,} rows {held}{splits}"),
        ("Trained on", f"{trained} rows"),
        ("Model", result.learner.name),
        ("Plan", f"{count_of(features, 'feature')}, {count_of(len(graph.fields), 'column')}"),
    ]


def _columns(view: View) -> list[tuple[str, str, str, str]]:
    """Name, feature, coefficient and note. Of many, each feature shows its first few."""
    rows = []
    fields, weights = view.graph.fields, view.weights
    each = len(fields) if len(fields) <= _MOST_COLUMNS else _MOST_COLUMNS // len(view.spans) or 1
    for node, span in list(view.spans.items())[:_MOST_COLUMNS]:
        feature = shorten(feature_name(node), 100)
        for place in range(span.start, span.stop)[:each]:
            field = fields[place]
            weight = "" if weights is None else ", ".join(map(number, weights[:8, place]))
            rows.append((shorten(field.name, 100), feature, weight, shorten(field.note, 200)))
    return rows
