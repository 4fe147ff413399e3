"""How much worse the predictions get without each feature."""

from collections.abc import Iterator, Sequence

import numpy as np

from hitherto.analysis.models import RIDGE_PENALTY, Learner
from hitherto.analysis.trial import Trial
from hitherto.graph.node import Node
from hitherto.kernels.arrays import Floats

# Past this many features, a model that must be refitted leaves out neighbours together.
MAX_REFITS = 60
# The widest ridge regression whose normal equations are inverted.
_MAX_INVERSE = 5000


def feature_name(node: Node) -> str:
    """A top-level feature as it is written in the plan."""
    return node.column if node.column and node.step.name is None else repr(node.step)


def gains(learner: Learner, trials: Sequence[Trial]) -> dict[str, float]:
    """The rise in the test rows' mean loss when the model is fitted without each feature."""
    names = list(map(feature_name, trials[0].graph.outputs))
    solved = learner.is_default_ridge
    solved &= all(len(trial.graph.fields) <= _MAX_INVERSE for trial in trials)
    runs = np.array_split(
        np.arange(len(names)), len(names) if solved else min(len(names), MAX_REFITS)
    )
    rises = np.zeros(len(runs))
    for trial in trials:
        spans = trial.spans
        left_out = [slice(spans[run[0]].start, spans[run[-1]].stop) for run in runs]
        predictions = (_by_algebra if solved else _by_refitting)(learner, trial, left_out)
        with learner.threads():
            whole, *rest = (learner.target.losses(trial.sample.test, p).mean() for p in predictions)
        rises += (np.array(rest) - whole) * len(trial.split.test)
    rises /= sum(len(trial.split.test) for trial in trials)
    labels = [" ... ".join(dict.fromkeys(names[end] for end in run[[0, -1]])) for run in runs]
    return {labels[place]: float(rises[place]) for place in (-rises).argsort(kind="stable")}


def _by_refitting(learner: Learner, trial: Trial, left_out: Sequence[slice]) -> Iterator[Floats]:
    """The predictions with every column, then without each run of them."""
    design, rows = trial.design, trial.sample.train
    train, test, labels = design.train, design.test, learner.labels(design, rows)
    whole = trial.predicted
    if trial.sample is not trial.split:
        whole = design.in_units(learner.predict(learner.fit(train, labels), test))
    yield whole
    for span in left_out:
        kept = np.delete(np.arange(train.shape[1]), span)
        if len(kept) == train.shape[1]:
            yield whole
        elif len(kept):
            model = learner.fit(train[:, kept], labels)
            yield design.in_units(learner.predict(model, test[:, kept]))
        else:
            typical = learner.target.typical(rows) if design.response is None else labels.mean()
            yield design.in_units(np.broadcast_to(typical, whole.shape))


def _by_algebra(learner: Learner, trial: Trial, left_out: Sequence[slice]) -> Iterator[Floats]:
    """The same for the default ridge regression, from one inverse in place of a fit each.

    With P the inverse of the penalised Gram matrix, holding the weights w[S] at zero moves the
    others by -P[:, S] P[S, S]^-1 w[S].
    """
    train, test = trial.design.train, trial.design.test
    actual = learner.labels(trial.design, trial.sample.train)
    means, gram = np.asarray(train.mean(axis=0)), train.T @ train
    gram = gram if isinstance(gram, np.ndarray) else gram.toarray()
    gram -= len(actual) * np.outer(means, means)
    gram[np.diag_indices_from(gram)] += RIDGE_PENALTY
    inverse = np.linalg.inv(gram)
    weights = inverse @ (train.T @ (actual - actual.mean()))
    whole = test @ weights - means @ weights + actual.mean()
    yield trial.design.in_units(whole)
    for start in range(0, len(left_out), 64):  # One product serves many features.
        spans = left_out[start : start + 64]
        moves = np.stack(
            [inverse[:, s] @ np.linalg.solve(inverse[s, s], weights[s]) for s in spans]
        )
        yield from map(trial.design.in_units, whole - (test @ moves.T - moves @ means).T)
