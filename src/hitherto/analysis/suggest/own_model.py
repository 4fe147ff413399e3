"""Chooses among the candidates with the user's own model, which may see what a line cannot."""

from time import monotonic
from typing import Any

import numpy as np

from hitherto.analysis.evaluate import Evaluation
from hitherto.analysis.suggest.candidates import Candidate
from hitherto.analysis.suggest.columns import relevance
from hitherto.analysis.suggest.finals import Finals
from hitherto.analysis.suggest.profile import profile_of
from hitherto.analysis.suggest.search import Search
from hitherto.columns.fields import Field
from hitherto.graph.step import Input
from hitherto.steps.tabular.fill import Fill

# The model starts from so many features, none of which follows another this closely.
_POOL, _MOST_CORRELATION = 64, 0.95
# Lists are judged on the rows that they were picked on, which flatters short ones. So below this
# length, a feature goes only if shuffling it raises the loss by less than this share.
_FEWEST, _LEAST_RELIANCE = 16, 0.001
# Candidates are compared, and the model's reliance on them measured, on so many rows.
_COMPARED_ROWS, _SHUFFLED_ROWS = 5000, 2000


def pool_of(search: Search, plain: list[Candidate], until: float) -> list[Candidate]:
    """What the search chose, the plain columns, and the most telling of the rest."""
    target = search.setting.target
    rows = np.flatnonzero(target.present)
    rows = rows[:: -(-len(rows) // _COMPARED_ROWS)]
    firsts = dict.fromkeys([*search.chosen, *plain[: _POOL // 2]])
    others = [x for x in search.tried if not (x in firsts or x.factors or x.is_sparse)]
    ranked = []
    for made in search.matrices.of([*firsts, *others]):
        column, worth = np.zeros(len(rows)), np.inf
        if not made.candidate.is_sparse:
            column = made.matrix[rows, 0] - made.matrix[rows, 0].mean()
        if made.candidate not in firsts:
            if monotonic() > until:
                search.is_cut_short = True
                break
            if not np.ptp(made.matrix[search.last_train], axis=0).all():
                continue
            worth = relevance(profile_of(Field(""), made.matrix[:, 0]), target)
        ranked.append((worth, made.candidate, made.names, column / (np.linalg.norm(column) or 1)))
    pool: list[Candidate] = []
    columns, taken = np.zeros((len(firsts) + _POOL, len(rows))), set[str]()
    for worth, candidate, names, column in sorted(ranked, key=lambda entry: -entry[0]):
        is_new = np.abs(columns[: len(pool)] @ column).max(initial=0) < _MOST_CORRELATION
        if not names & taken and (worth == np.inf or (len(pool) < _POOL and is_new)):
            columns[len(pool)] = column
            pool.append(candidate)
            taken |= names
    return pool


def as_given_to(model: Any, candidates: list[Candidate]) -> list[Input]:
    """A model that takes missing values gets them, in place of the mean."""
    tags = model.__sklearn_tags__() if hasattr(model, "__sklearn_tags__") else None
    steps = [candidate.step for candidate in candidates]
    if tags is None or not tags.input_tags.allow_nan:
        return steps
    return [x.inputs[0] if isinstance(x, Fill) and x.value is None else x for x in steps]


def halve(finals: Finals, features: list[Input]) -> None:
    """Enter the features, then the half that the model relies on most, while that is no worse."""
    while result := finals.score(features):
        if not finals.enter(features) or (reliance := _reliance(result, finals)) is None:
            return
        least = _LEAST_RELIANCE * result.scores[result.target.loss_name] * len(result.trials)
        count = max(len(features) // 2, min(np.count_nonzero(reliance > least), _FEWEST), 1)
        if count == len(features):
            return
        features = [features[place] for place in np.argsort(-reliance, kind="stable")[:count]]


def _reliance(result: Evaluation, finals: Finals) -> Any:
    """The rise in loss when each feature is shuffled among the test rows; None if time is up."""
    rng, rises = np.random.default_rng(0), np.zeros(len(result.trials[0].spans))
    for trial in result.trials:
        some = rng.permutation(len(trial.sample.test))[:_SHUFFLED_ROWS]
        rows, design = trial.sample.test[some], trial.design.take(some[:0], some)
        X = design.test if isinstance(design.test, np.ndarray) else design.test.toarray()
        predicted = design.in_units(result.learner.predict(trial.model, X))
        usual = result.target.losses(rows, predicted).mean()
        for place, span in enumerate(trial.spans):
            if finals.is_past():
                return None
            kept = X[:, span].copy()
            X[:, span] = np.roll(kept, 1, axis=0)
            predicted = design.in_units(result.learner.predict(trial.model, X))
            rises[place] += result.target.losses(rows, predicted).mean() - usual
            X[:, span] = kept
    return rises
