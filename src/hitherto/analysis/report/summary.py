"""An evaluation in words: the verdict, the scores, how they were measured, and the columns."""

import numpy as np

from hitherto.analysis.gains import feature_name
from hitherto.analysis.report.cautions import cautions
from hitherto.analysis.report.labels import column_label
from hitherto.analysis.report.page import Score, Summary
from hitherto.analysis.report.style import number
from hitherto.analysis.report.tables import Label, PageTable, Row
from hitherto.analysis.report.texts import topic_words
from hitherto.analysis.report.view import View
from hitherto.errors import count_of, shorten
from hitherto.steps.text.topics import Topics

SCORE_NAMES = {
    "mae": "Mean absolute error",
    "r2": "R²",
    "auc": "AUC",
    "log_loss": "Log loss",
    "accuracy": "Accuracy",
}
_MOST_COLUMNS = 300


def summarise(view: View) -> Summary:
    result, horizon, comparison = view.result, view.graph.roles.horizon, view.comparison
    return Summary(
        title=f"Predicting {shorten(view.target.name, 100)}" + f", {horizon} ahead" * bool(horizon),
        verdict=comparison.verdict("log loss" if view.target.classes else "error"),
        mood=comparison.mood,
        evidence=comparison.evidence(result.baseline_name),
        scores=[
            score_card(name, score, result.baseline.get(name, np.nan))
            for name, score in result.scores.items()
        ],
        facts=_facts(view),
        cautions=cautions(view),
        appendix=[_columns(view)],
    )


def score_card(name: str, score: float, baseline: float) -> Score:
    """`name` is a key of `SCORE_NAMES`."""
    return Score(SCORE_NAMES[name], _score(name, score), f"baseline {_score(name, baseline)}")


def _score(name: str, score: float) -> str:
    if name == "mae" or np.isnan(score):
        return number(score)
    return f"{score:.1%}" if name == "accuracy" else f"{score:z.3f}"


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
    features, response = len(graph.outputs), graph.roles.response
    fitted = "" if response is None else f", fitted to {shorten(repr(response), 200)}"
    return [
        ("Tested on", f"{len(view.tested):,} rows {held}{splits}"),
        ("Trained on", f"{trained} rows"),
        *([("Label", view.meanings.of(graph.label.inputs[0]).summary)] if graph.label else []),
        ("Model", result.learner.name + fitted),
        ("Plan", f"{count_of(features, 'feature')}, {count_of(len(graph.fields), 'column')}"),
    ]


def _columns(view: View) -> tuple[str, PageTable]:
    """Of many columns, each feature shows its first few."""
    rows, width, weights = [], len(view.graph.fields), view.weights
    each = width if width <= _MOST_COLUMNS else _MOST_COLUMNS // len(view.spans) or 1
    for node, span in list(view.spans.items())[:_MOST_COLUMNS]:
        feature = shorten(feature_name(node), 100)
        topics = topic_words(view, node) if isinstance(node.step, Topics) else None
        for place in range(len(node.fields))[:each]:
            text, detail = column_label(view, node, place)
            notes = [detail, feature, topics[place] if topics else node.fields[place].note]
            cells = []
            if weights is not None:
                own = weights[:, span.start + place]
                cells.append(number(own.max()))
                if len(own) > 1:
                    best = view.target.learned_by(view.trial.model)[own.argmax()]
                    notes.append(f"largest for {view.class_names[best]}")
            detail = " · ".join(note for note in notes if note and note != text)
            rows.append(Row(Label(text, detail), cells))
    title = f"{len(rows)} of the" if len(rows) < width else "The"
    heads = ["Coefficient, per unit"] * (weights is not None)
    return f"{title} {count_of(width, 'column')}", PageTable("Column", heads, rows, _MOST_COLUMNS)
