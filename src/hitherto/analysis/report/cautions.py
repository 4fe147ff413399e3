"""What to distrust in an evaluation: each check gives a few words, and then its reason."""

from collections.abc import Iterator

import numpy as np

from hitherto.analysis.report.errors import weak_times
from hitherto.analysis.report.labels import gain_labels
from hitherto.analysis.report.profiles import input_fields
from hitherto.analysis.report.style import number
from hitherto.analysis.report.view import View
from hitherto.columns.columns import as_text
from hitherto.errors import count_of, listing, shorten
from hitherto.steps.text.text_step import TextStep

Cautions = Iterator[tuple[str, str]]

_FEW_ROWS, _FEW_IN_CLASS = 100, 20
# Saving this share of the baseline's loss is rare without a leak.
_SUSPECT_CUT = 0.95
# Shares of the mean loss: of a mean error that counts as a bias, and of a gain that counts as harm.
_BIAS, _HARM = 0.3, 0.01
# A gap between the mean probability of the likeliest class and the accuracy.
_MISCALIBRATED = 0.1
_NOTABLE_SHARE = 0.01
# Of normal errors, the worst 5% hold 15% of the sum.
_HEAVY_TAIL = 0.3


def cautions(view: View) -> list[tuple[str, str]]:
    """The gravest come first."""
    checks = _test, _leaks, _classes if view.target.classes else _numbers, _times, _features
    return [caution for check in checks for caution in check(view)]


def _test(view: View) -> Cautions:
    actual = view.target.values[view.tested]
    if len(actual) < _FEW_ROWS:
        yield f"Only {count_of(len(actual), 'test row')}.", "Other rows may score very differently."
    if actual.min() == actual.max():
        what, score = ("class", "AUC") if view.target.classes else ("value", "R²")
        reason = f"So {score} cannot be shown, nor whether the model tells rows apart."
        yield f"The test rows have one {what} only.", reason


def _leaks(view: View) -> Cautions:
    roles = view.graph.roles
    if view.comparison.cut > _SUSPECT_CUT:
        reason = "Check that no column is filled in after the target is known, or made from it."
        yield "Almost too good.", reason
    for name in dict.fromkeys(f.name for n in view.nodes(TextStep) for f in input_fields(n)):
        if name in view.table.columns:
            texts, (train, test) = as_text(view.table.columns[name]), view.trial.split
            seen = texts.gather(test).is_in(texts.gather(train).implode()).sum()
            if seen >= _NOTABLE_SHARE * len(test):
                reason = f"Their {listing([name])} is in training too, which can flatter scores."
                yield f"{seen:,} of {len(test):,} test texts are repeats.", reason
    if roles.horizon and (known := sorted(set(roles.known) & set(view.graph.columns))):
        reason = f"The test used the true {listing(known, 5)}. With forecasts, expect worse."
        yield f"Some columns are taken as known {roles.horizon} ahead.", reason
    if roles.time and (lookups := [n for n in view.graph.tables if roles.joins[n].is_lookup]):
        reason = f"If values in {listing(lookups, 5)} changed since, the test saw them too early."
        yield "Lookups are taken as never changing.", reason
    computed = view.backtest.computed
    if (
        computed
        and computed.closings
        and (share := 1 - view.target.present.mean()) >= _NOTABLE_SHARE
    ):
        reason = "They were left out, so the model has learned from the shorter waits."
        yield f"{share:.0%} of the rows have no label yet.", reason
    if view.backtest.cutter.kind == "random":
        reason = "If rows have an order or come in groups, name time= or groups= for a fair test."
        yield "The split is random.", reason


def _numbers(view: View) -> Cautions:
    actual, predicted = view.target.values[view.tested], view.predicted
    bias, loss = (predicted - actual).mean(), view.errors.losses.mean()
    if abs(bias) > _BIAS * loss and view.comparison.cut <= _SUSPECT_CUT:
        reason = f"Their mean is {number(predicted.mean())}, against {number(actual.mean())}."
        yield f"Predictions run {'high' if bias > 0 else 'low'}.", reason
    if len(actual) >= _FEW_ROWS and loss:
        worst = np.sort(view.errors.losses)[-(len(actual) // 20) :]
        if (share := worst.sum() / view.errors.losses.sum()) > _HEAVY_TAIL:
            reason = f"The worst 5% of the rows hold {share:.0%} of the error."
            yield "Some misses are far larger than the rest.", reason
    if np.nanmin(view.target.values) >= 0 and (share := (predicted < 0).mean()) >= _NOTABLE_SHARE:
        yield f"{share:.0%} of the predictions are negative.", "The target never is."


def _classes(view: View) -> Cautions:
    counts, names = view.confusion, np.array(view.class_names, object)
    sizes, unseen = counts.sum(axis=1), np.zeros(len(names), bool)
    for train, test in view.backtest.splits:
        unseen |= (view.target.typical(train) == 0) & (view.target.typical(test) > 0)
    missed = (counts.diagonal() < sizes / 4) & ~unseen
    for found, point, reason in (
        (unseen, "Not in training", "No model could predict such rows, and they swamp the loss"),
        (missed, "Mostly missed", "The model finds under a quarter of such test rows"),
        (sizes < _FEW_IN_CLASS, "Barely tested", f"Under {_FEW_IN_CLASS} test rows say little"),
    ):
        if found.any():
            first, rest = names[found][:3], names[found][3:]
            more = f" and {len(rest)} more" * bool(len(rest))
            yield f"{point}: {listing(first)}{more}.", f"{reason}."
    sure, right = view.predicted.max(axis=1).mean(), counts.trace() / counts.sum()
    if abs(sure - right) > _MISCALIBRATED:
        reason = f"It gives its choice {sure:.0%} on average, and is right {right:.0%} of the time."
        yield f"The model is too {'sure' if sure > right else 'unsure'}.", reason


def _times(view: View) -> Cautions:
    if view.comparison.mood == "good" and (
        weak := weak_times(view.errors, view.moments(view.tested))
    ):
        yield "At some times the baseline is better.", f"It is well ahead for {'; '.join(weak)}."


def _features(view: View) -> Cautions:
    loss, gains = view.errors.losses.mean(), view.result.gains
    if loss and (harmful := [name for name in reversed(gains) if gains[name] < -_HARM * loss]):
        point = f"{count_of(len(harmful), 'feature')} did harm."
        share = -gains[harmful[0]] / loss
        name = shorten(gain_labels(view)[harmful[0]].text, 200)
        yield point, f"The {view.errors.name} is {share:.0%} lower without {name}."
