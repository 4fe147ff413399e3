"""What the plots read of an evaluation: its last split, and a sample of the training rows."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from hitherto.analysis.report.bins import on_axis
from hitherto.analysis.report.comparison import Comparison
from hitherto.analysis.report.errors import Errors
from hitherto.analysis.results import Results
from hitherto.columns.blocks import unpack
from hitherto.columns.columns import Column, as_numbers
from hitherto.engine.rows import Rows, Subset
from hitherto.graph.node import Node, descend
from hitherto.io.meaning import Meanings
from hitherto.kernels.arrays import Array, Floats, Ints


class View:
    def __init__(self, result: Results) -> None:
        self.result, self.backtest, self.target = result, result.backtest, result.target
        self.trial = result.trials[-1]
        self.graph, self.table = self.trial.graph, result.backtest.table
        self.sample = self.trial.sample.train
        self.spans = dict(zip(self.graph.outputs, self.trial.spans, strict=True))
        self.weights, self.meanings = self.trial.weights, Meanings()
        self.is_multiclass = len(self.target.classes) > 2
        self.tested = np.concatenate([trial.split.test for trial in result.trials])
        self.predicted = np.concatenate([trial.predicted for trial in result.trials])

    def nodes(self, kind: Any) -> Iterator[Node]:
        """The steps of a kind that are computed at the table's own rows, nested ones too."""
        found = descend(self.graph.outputs, past_history=False)
        return (node for node in found if isinstance(node.step, kind))

    def rows(self, rows: Ints) -> Rows:
        return Subset(self.table.take(rows), self._whole, rows)

    def inputs(self, node: Node) -> list[Column]:
        """What a row-wise step is given at the sample."""
        return unpack(self.sampled.outputs(node.inputs))

    def values(self, node: Node) -> list[Floats]:
        """A step's numbers at the sample."""
        return list(map(as_numbers, unpack(self.sampled.blocks(node))))

    def moments(self, rows: Ints) -> Array:
        """Where the rows stand on an axis: by their time, or with none, by their number."""
        time = self.table.time
        return rows if time is None else on_axis(time.like(time.ticks[rows]))

    @cached_property
    def sampled(self) -> Rows:
        return self.rows(self.sample)

    @cached_property
    def errors(self) -> Errors:
        guesses = self.predicted, np.concatenate(self.result.naive)
        own, naive = (self.target.losses(self.tested, guess) for guess in guesses)
        if self.target.classes:
            return Errors("log loss", own, naive)
        actual = self.target.values[self.tested]
        return Errors("mean absolute error", own, naive, actual, self.predicted)

    @cached_property
    def comparison(self) -> Comparison:
        cutter, along = self.backtest.cutter, self.tested
        if cutter.kind == "groups":
            along = cutter.group_codes[along]
        elif self.table.time is not None:
            along = self.table.time.ticks[along]
        return Comparison.of(self.errors.losses, self.errors.baseline, along)

    @cached_property
    def confusion(self) -> Array:
        """The test rows' counts, by actual class and then by likeliest class."""
        size, actual = len(self.target.classes), self.target.values[self.tested].astype(np.intp)
        pairs = actual * size + self.predicted.argmax(axis=1)
        return np.bincount(pairs, minlength=size * size).reshape(size, size)

    @cached_property
    def class_names(self) -> list[str]:
        return list(map(str, self.target.classes))

    @cached_property
    def common_classes(self) -> list[int]:
        """The classes of the sample, commonest first."""
        shares = self.target.typical(self.sample)
        return list((-shares).argsort(kind="stable")[: np.count_nonzero(shares)].tolist())

    @cached_property
    def response(self) -> Floats:
        """The sample's target as a number: for classes, whether it is the one in focus."""
        actual = self.target.values[self.sample]
        return (actual == self._focus).astype(float) if self.target.classes else actual

    @property
    def response_name(self) -> str:
        if self.target.classes:
            return f"share of {self.focus_name}"
        return f"mean {self.target.name}"

    @property
    def focus_name(self) -> str:
        """The target, or the class of it that `response` stands for."""
        classes = self.target.classes
        return f"{self.target.name} = {classes[self._focus]}" if classes else self.target.name

    def link(self, values: Floats) -> tuple[float, str]:
        """A column's strongest correlation with the target, and that in words."""
        held = np.isfinite(values)
        if not held.any() or not (spread := values[held].std()):
            return 0.0, ""
        scores = (values[held] - values[held].mean()) / spread / held.sum()
        if not self.is_multiclass:
            response = self.response[held]
            strength = float(scores @ response / (response.std() or np.inf))
            return abs(strength), f"{'more' if strength > 0 else 'less'} {self.focus_name}"
        actual = self.target.values[self.sample][held].astype(np.intp)
        shares = np.bincount(actual) / len(actual)
        links = np.bincount(actual, scores) / np.sqrt(np.maximum(shares * (1 - shares), 1e-12))
        best = int(links.argmax())
        return float(links[best]), self.class_names[best]

    @property
    def _focus(self) -> int:
        return int(self.target.typical(self.sample).argmax()) if self.is_multiclass else 1

    @cached_property
    def _whole(self) -> Rows:
        return self.backtest.surround(self.graph)
