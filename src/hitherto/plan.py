"""The plan: time, entity and horizon declared once, and a list of features."""

from collections.abc import Collection, Mapping, Sequence, Set
from os import PathLike
from typing import Any, Self

import numpy as np
import polars as pl

from hitherto.columns.blocks import Block
from hitherto.engine.fitted import CARRIED, Fitted
from hitherto.engine.fitting import fit
from hitherto.engine.rows import Rows
from hitherto.engine.thinning import thin
from hitherto.errors import NotFittedError, PlanError, did_you_mean, shorten
from hitherto.graph.graph import Graph
from hitherto.graph.lineage import lineages
from hitherto.graph.literals import as_literal
from hitherto.graph.roles import Roles
from hitherto.graph.step import Input, Step, as_step
from hitherto.io.frames import Frame
from hitherto.io.inputs import read_history, read_input, read_training
from hitherto.io.labelled import labelled
from hitherto.io.output import to_numpy, to_pandas, to_polars, to_sparse
from hitherto.io.saved import write_plan
from hitherto.kernels.arrays import Array
from hitherto.time.grid import Grid

_DEFAULTS = {
    "time": None,
    "by": None,
    "target": None,
    "horizon": None,
    "known": (),
    "delay": None,
    "output": "frame",
    "dtype": "float64",
    "freq": "auto",
    "stamps": None,
    "unit": None,
    "workdays": None,
}


class Plan:
    """Turns a table into features, using for each row only what was known at its time.

    >>> import polars as pl, hitherto as ht
    >>> days = pl.DataFrame({"day": [1, 2, 3, 4], "sales": [10, 20, 60, 50]})
    >>> plan = ht.Plan([ht.Rolling("sales", "mean", over=2)], time="day", target="sales")
    >>> plan.fit_transform(days[:3])["sales_mean_2"].to_list()
    [None, None, 15.0]
    >>> plan.transform(days[3:])["sales_mean_2"].to_list()  # sees the end of the fitted rows
    [40.0]

    A plan is a scikit-learn transformer. Its arguments are checked when it is fitted.

    Args:
        features: Steps, and names of columns to pass through.
        time: A date or datetime column, or a pandas index's name. Or a list: a date and a time
            of day or hour; or parts such as year, quarter, month, week, day and hour. Or a column
            of durations. Numbers only order rows, unless they have a `unit`. With None, rows are
            in order as given.
        by: The column or columns that name the entity. History never crosses entities.
        target: What is predicted. No row sees its own target, or that of a row tied with it.
        horizon: How long before a row's time its prediction is made, in clock time or rows.
            It delays every column but the time, the entity and those in `known`.
        known: Columns that are planned or never change.
        delay: A further delay for each column that arrives late, such as `{"temp": "1h"}`.
        output: `"frame"` for the input's kind of frame, `"numpy"`, or `"sparse"` for CSR.
        dtype: `"float64"` or `"float32"`, for real values. In a frame, flags are UInt8.
        freq: The step between an entity's rows, such as `"1h"`, `"1bd"` or `"1mo"`; None for
            events. `"auto"` settles it in `fit`, and `freq_` then shows it.
        stamps: `"start"` or `"end"`: which end of its week a weekly row is stamped at.
        unit: What a time of numbers counts, such as `"s"`, so that spans can be clock time.
        workdays: A market or place, such as `"NYSE"`, whose days off `"bd"` skips.
    """

    def __init__(
        self,
        features: Sequence[Input],
        time: str | Sequence[str] | None = None,
        by: str | Sequence[str] | None = None,
        target: str | None = None,
        horizon: int | str | None = None,
        known: Sequence[str] = (),
        delay: Mapping[str, int | str] | None = None,
        output: str = "frame",
        dtype: str = "float64",
        *,
        freq: str | float | None = "auto",
        stamps: str | None = None,
        unit: str | None = None,
        workdays: str | None = None,
    ) -> None:
        self.features = features
        self.time = time
        self.by = by
        self.target = target
        self.horizon = horizon
        self.known = known
        self.delay = delay
        self.output = output
        self.dtype = dtype
        self.freq = freq
        self.stamps = stamps
        self.unit = unit
        self.workdays = workdays
        # How the training file was read, so that later files are read alike.
        self.reading: dict[str, Any] = {}
        self._fitted: Fitted | None = None

    def fit(self, X: Any, y: Any = None, *, history: Any = None) -> Self:
        """Learn levels, means and the like, and keep what each entity's next rows will need.

        Args:
            X: A Polars or pandas frame, in any row order.
            y: The target, if it is not in `X`.
            history: Earlier rows, which are read but get no output. If `X` lacks a column that
                steps read from them, its rows are cutoffs in that log of events.
        """
        self._fit(Frame(X), y, history)
        return self

    def fit_transform(self, X: Any, y: Any = None, *, history: Any = None) -> Any:
        """`fit`, then the training rows' features."""
        frame = Frame(X)
        return self._features(frame, self._fit(frame, y, history))

    def transform(self, X: Any, *, history: Any = CARRIED) -> Any:
        """The features: one row per input row, in input order.

        Args:
            X: Rows that follow each entity's fitted rows, or start again from the first of them.
            history: Earlier rows to read in place of those that `fit` kept; None for none.
        """
        frame = Frame(X)
        return self._features(frame, self._rows(frame, history))

    def table(self, df: Any, max_overlap: float | None = None, *, history: Any = CARRIED) -> Any:
        """A frame of time, entity and target, then the features.

        Args:
            df: As for `transform`.
            max_overlap: Keep, and compute, only rows whose longest bounded window is full and
                overlaps the last kept row's by at most this share.
            history: As for `transform`.
        """
        frame, graph = Frame(df), self.fitted.graph
        rows, kept = self._rows(frame, history), None
        if max_overlap is not None:
            rows, kept = thin(graph, rows, max_overlap)
        return labelled(graph, frame, kept, rows.outputs(graph.outputs), self._dtype())

    def describe(self) -> pl.DataFrame:
        """Each output column, its step, its sources, how far back it reads and what it learned."""
        graph = self.fitted.graph
        found, texts = lineages(graph), [repr(node.step) for node in graph.outputs]
        origins = [lineage for node in graph.outputs for lineage in found[node]]
        columns = {
            "column": [field.name for field in graph.fields],
            "step": [
                text for text, node in zip(texts, graph.outputs, strict=True) for _ in node.fields
            ],
            "sources": [", ".join(origin.sources) for origin in origins],
            "reach": [origin.reach for origin in origins],
            "learned": [field.note for field in graph.fields],
        }
        return pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))

    def save(self, path: str | PathLike[str], history: bool = False) -> None:
        """Write the fitted plan as JSON, for `ht.load`. `history=True` adds the carried rows."""
        write_plan(path, self.get_params(), self.reading, self.fitted, history)

    @property
    def fitted(self) -> Fitted:
        """The resolved plan, for the runners and analyses built on it."""
        if self._fitted is None:
            raise NotFittedError("This plan is not fitted. Call fit or fit_transform first.")
        return self._fitted

    @fitted.setter
    def fitted(self, fitted: Fitted) -> None:
        self._fitted = fitted

    @property
    def freq_(self) -> str | float | None:
        """The step between an entity's rows, as `fit` settled it; None for events."""
        return self.fitted.graph.schema.grid.freq

    def resolve(self) -> Graph:
        """Check the arguments and the features for leaks, which needs no data."""
        self._dtype()
        if not isinstance(self.output, str) or self.output not in ("frame", "numpy", "sparse"):
            raise PlanError(f"output= is 'frame', 'numpy' or 'sparse', not {self.output!r}.")
        features = [self.features] if isinstance(self.features, str | Step) else self.features
        is_listed = isinstance(features, Collection) and not isinstance(features, Set | Mapping)
        if not is_listed or not len(features):
            raise PlanError(f"features= takes a list of steps and column names, not {features!r}.")
        grid = Grid.declare(as_literal(self.freq, str), self.stamps, self.unit, self.workdays)
        roles = Roles.parse(
            self.time, self.by, self.target, self.horizon, self.known, self.delay, grid
        )
        return Graph([as_step(feature) for feature in features], roles)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """The output columns' names."""
        return np.array([field.name for field in self.fitted.graph.fields], object)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("features", *_DEFAULTS)}

    def set_params(self, **params: Any) -> Self:
        """Change arguments. Any but `output` and `dtype` call for a new `fit`."""
        for name, value in params.items():
            if name not in (names := self.get_params()):
                raise PlanError(f"A plan has no argument {name!r}. {did_you_mean(name, names)}")
            setattr(self, name, value)
        if params.keys() - {"output", "dtype"}:
            self._fitted = None
        return self

    def set_output(self, *, transform: str | None = None) -> Self:
        """Give `"pandas"` or `"polars"` frames whatever the input; `"default"` follows `output`."""
        if transform not in (None, "default", "pandas", "polars"):
            raise PlanError(f"transform= is 'default', 'pandas' or 'polars', not {transform!r}.")
        if transform is not None:
            # scikit-learn's `clone` copies the attribute of this name.
            self._sklearn_output_config = {"transform": transform}
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted is not None

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        inputs = InputTags(allow_nan=True, categorical=True, string=True)
        return Tags(None, TargetTags(required=False), TransformerTags(), input_tags=inputs)

    def __repr__(self) -> str:
        given = self.get_params()
        if self._fitted and self._fitted.graph.roles.time:
            grid = self._fitted.graph.schema.grid
            given["freq"] = grid.freq if grid.is_settled else self.freq
        shown = {name: repr(given[name]) for name in _DEFAULTS}
        changed = [
            f"{name}={shown[name]}" for name in shown if shown[name] != repr(_DEFAULTS[name])
        ]
        return f"Plan({', '.join([repr(self.features), *changed])})"

    def _fit(self, frame: Frame, y: Any, history: Any) -> Rows:
        graph = self.resolve()
        if y is not None and self.target is not None and frame.find(self.target) is None:
            frame.add(self.target, y)
        self.feature_names_in_ = np.array(list(map(str, frame.data.columns)), object)
        self.n_features_in_ = len(self.feature_names_in_)
        schema, table, earlier, is_log = read_training(graph, frame, history)
        self._fitted, rows = fit(graph, schema, self.output, table, earlier, is_log)
        return rows

    def _rows(self, frame: Frame, history: Any) -> Rows:
        graph = self.fitted.graph
        if history is not None and history is not CARRIED:
            history = read_history(graph, history) if graph.history_nodes else None
        return self.fitted.rows(read_input(graph, frame), history)

    def _features(self, frame: Frame, rows: Rows) -> Any:
        graph, dtype = self.fitted.graph, self._dtype()
        blocks: list[Block] = rows.outputs(graph.outputs)
        kind = getattr(self, "_sklearn_output_config", {}).get("transform", "default")
        kind = self.output if kind == "default" else kind
        if kind == "numpy":
            return to_numpy(graph.fields, blocks, dtype, frame.n)
        if kind == "sparse":
            return to_sparse(graph.fields, blocks, dtype, frame.n)
        if kind == "polars" or (kind == "frame" and not frame.is_pandas):
            return to_polars(graph.fields, blocks, dtype)
        index = frame.data.index if frame.is_pandas else range(frame.n)
        return to_pandas(graph.fields, blocks, dtype, index)

    def _dtype(self) -> str:
        for name in ("float64", "float32"):
            if self.dtype in (name, np.dtype(name), np.dtype(name).type):
                return name
        raise PlanError(f"dtype= is 'float64' or 'float32', not {shorten(repr(self.dtype))}.")
