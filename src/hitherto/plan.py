"""The plan: time, entity and horizon declared once, and a list of features."""

from collections.abc import Collection, Mapping, Sequence, Set
from os import PathLike
from typing import Any, Self

import numpy as np
import polars as pl

from hitherto.columns.blocks import Block
from hitherto.engine.fitted import CARRIED, Fitted
from hitherto.engine.fitting import TrainingInput, fit
from hitherto.engine.labels import label_of
from hitherto.engine.rows import Rows
from hitherto.engine.sources import SourceTables
from hitherto.engine.window_labels import keep
from hitherto.errors import PlanError, did_you_mean, shorten
from hitherto.graph.graph import Graph
from hitherto.graph.lineage import lineages
from hitherto.graph.literals import as_literal
from hitherto.graph.roles import Roles
from hitherto.graph.sources import Source
from hitherto.graph.step import Input, Inputs, Step, as_step
from hitherto.io.estimator import Transformer, not_fitted
from hitherto.io.frames import Frame
from hitherto.io.inputs import (
    among_history,
    can_label,
    read_history,
    read_input,
    read_training,
    suggesting_spellings,
)
from hitherto.io.labelled import labelled
from hitherto.io.meaning import meanings
from hitherto.io.output import to_numpy, to_pandas, to_polars, to_sparse
from hitherto.io.passed_target import take_y
from hitherto.io.saved import write_plan
from hitherto.io.selection import any_selectors, selected
from hitherto.io.sources import read_sources, source_frames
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
    "id": None,
    "sources": None,
    "response": None,
}


class Plan(Transformer):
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
        target: What is predicted: a column, or a step that makes a label. No row sees its own
            target, or that of a row tied with it.
        horizon: How long before a row's time its prediction is made, in clock time or rows.
            It delays every column but the time, the entity and those in `known`, and the fact
            that a row exists.
        known: Columns that are planned or never change. The time among them says that rows are
            scheduled.
        delay: A further delay for each column that arrives late, such as `{"temp": "1h"}`;
            `"never"` for one that is not at hand when predicting.
        output: `"frame"` for the input's kind of frame, `"numpy"`, or `"sparse"` for CSR.
        dtype: `"float64"` or `"float32"`, for real values. In a frame, flags are UInt8.
        freq: The step between an entity's rows, such as `"1h"`, `"1bd"` or `"1mo"`; None for
            events. `"auto"` settles it in `fit`, and `freq_` then shows it.
        stamps: `"start"` or `"end"`: which end of its week a weekly row is stamped at.
        unit: What a time of numbers counts, such as `"s"`, so that spans can be clock time.
        workdays: A market or place, such as `"NYSE"`, whose days off `"bd"` skips.
        id: The column or columns that tell rows apart, so that one sent twice counts once.
        sources: The other tables that steps read, each a `Source`, by name.
        response: What a model is fitted to: a formula that holds the target once, such as
            `Log("y")` or `Col("y") - Lag("y", "7d")`. `evaluate`, `suggest` and `Forecaster` fit
            to it, and turn their predictions back into the target's units.
    """

    def __init__(
        self,
        features: Sequence[Input],
        time: str | Sequence[str] | None = None,
        by: str | Sequence[str] | None = None,
        target: Input | None = None,
        horizon: int | str | None = None,
        known: Inputs = (),
        delay: Mapping[str, int | str] | None = None,
        output: str = "frame",
        dtype: str = "float64",
        *,
        freq: str | float | None = "auto",
        stamps: str | None = None,
        unit: str | None = None,
        workdays: str | None = None,
        id: str | Sequence[str] | None = None,
        sources: Mapping[str, Source] | None = None,
        response: Step | None = None,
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
        self.id = id
        self.sources = sources
        self.response = response
        # How the training file was read, so that later files are read alike.
        self.reading: dict[str, Any] = {}
        self._state: Fitted | None = None

    def fit(self, X: Any, y: Any = None, *, history: Any = None, sources: Any = None) -> Self:
        """Learn levels, means and the like, and keep what each entity's next rows will need.

        Args:
            X: A Polars or pandas frame, in any row order.
            y: The target, if it is not in `X`.
            history: Earlier rows of the same table, which are read but get no output.
            sources: The table of each source by its name, as a frame or a path. They serve
                later calls too.
        """
        self._fit(Frame(X), y, history, sources)
        return self

    def fit_transform(
        self, X: Any, y: Any = None, *, history: Any = None, sources: Any = None
    ) -> Any:
        """`fit`, then the training rows' features."""
        frame = Frame(X)
        return self._features(frame, self._fit(frame, y, history, sources))

    def transform(self, X: Any, *, history: Any = CARRIED, sources: Any = None) -> Any:
        """The features: one row per input row, in input order.

        Args:
            X: Rows that follow each entity's fitted rows, or start again from the first of them.
            history: Earlier rows to read in place of those that `fit` kept; None for none.
            sources: Tables to read in place of those of the same names that `fit` was given.
        """
        frame, tables = Frame(X), self._tables(sources)
        own = Rows(read_input(tables, frame), tables)
        return self._features(frame, self._after(history, frame, own, tables))

    def table(
        self,
        df: Any,
        max_overlap: float | None = None,
        label: str = "last",
        rows: str = "all",
        *,
        history: Any = CARRIED,
        sources: Any = None,
    ) -> Any:
        """A frame of time, entity and target, then the features.

        A target whose column or source is not at hand, as for tomorrow's rows, is left out.

        Args:
            df: As for `transform`.
            max_overlap: Keep, and compute, only rows whose longest bounded window is full and
                overlaps the last kept row's by at most this share.
            label: `"last"` is the row's own target. `"mode"` is the commonest among the input's
                rows in that window, and `"pure"` drops the windows that hold several.
            rows: `"last"` keeps one row for each entity, such as a recording, which is then the
                window that is labelled.
            history: As for `transform`.
            sources: As for `transform`.
        """
        frame, tables, graph = Frame(df), self._tables(sources), self._fitted.graph
        has_label, name = can_label(tables, frame), graph.roles.target
        own = Rows(read_input(tables, frame, has_label, with_roles=rows == "last"), tables)
        target = computed = (
            label_of(graph, among_history(tables, own, history)) if has_label else None
        )
        if label != "last" and graph.label is None and name and frame.find(name):
            target = frame.column(name)[1]
        kept = keep(
            graph, own, self._after(history, frame, own, tables), target, max_overlap, label, rows
        )
        blocks, dtype = kept.rows.outputs(graph.outputs), self._dtype()
        return labelled(graph, frame, kept.places, blocks, dtype, computed, kept.label_places)

    def describe(self) -> pl.DataFrame:
        """Each output column: its meaning, step, sources and reach, and what it learned."""
        graph = self._fitted.graph
        found, texts = lineages(graph), [repr(node.step) for node in graph.outputs]
        origins = [lineage for node in graph.outputs for lineage in found[node]]
        columns = {
            "column": [field.name for field in graph.fields],
            "meaning": list(meanings(graph)),
            "step": [
                text for text, node in zip(texts, graph.outputs, strict=True) for _ in node.fields
            ],
            "sources": [", ".join(origin.sources) for origin in origins],
            "reach": [origin.reach for origin in origins],
            "learned": [field.note for field in graph.fields],
        }
        return pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))

    def save(self, path: str | PathLike[str], history: bool = False) -> None:
        """Write the fitted plan as JSON, for `ht.load`. `history=True` adds the rows it holds."""
        write_plan(path, self.get_params(), self.reading, self._fitted, history)

    @property
    def _fitted(self) -> Fitted:
        """The resolved plan, for the runners and analyses built on it."""
        if self._state is None:
            raise not_fitted("This plan is not fitted. Call fit or fit_transform first.")
        return self._state

    @_fitted.setter
    def _fitted(self, fitted: Fitted) -> None:
        self._state = fitted

    @property
    def freq_(self) -> str | float | None:
        """The step between an entity's rows, as `fit` settled it; None for events."""
        return self._fitted.graph.schema.grid.freq

    def _resolve(self, frame: Frame | None = None, others: Mapping[str, Frame] = {}) -> Graph:
        """Check the arguments and the features for leaks, which needs no data.

        Only `Columns` needs the frames. Without them, the graph is of no features, if any has one.
        """
        self._dtype()
        if not isinstance(self.output, str) or self.output not in ("frame", "numpy", "sparse"):
            raise PlanError(f"output= is 'frame', 'numpy' or 'sparse', not {self.output!r}.")
        features = [self.features] if isinstance(self.features, str | Step) else self.features
        is_listed = isinstance(features, Collection) and not isinstance(features, Set | Mapping)
        if not is_listed or not len(features):
            raise PlanError(f"features= takes a list of steps and column names, not {features!r}.")
        given: dict[str, Any] = {"features": list(map(as_step, features)), "known": self.known}
        given |= {"target": self.target, "sources": self.sources}
        if any_selectors(given, roles := self._roles(known=())):
            bare: dict[str, Any] = {"features": [], "known": ()}
            given = bare if frame is None else selected(given, roles, frame, others)
        return Graph(given.pop("features"), self._roles(**given))

    def _read_training(
        self, frame: Frame, y: Any = None, history: Any = None, sources: Any = None
    ) -> TrainingInput:
        """What `fit` makes of its arguments, before the grid is settled. Changes nothing."""
        others = source_frames(self._roles(known=()), sources, self.features, frame)
        graph = self._resolve(frame, others)
        if y is not None:
            take_y(graph, frame, y)
        return read_training(graph, frame, history, others)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """The output columns' names."""
        return np.array([field.name for field in self._fitted.graph.fields], object)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("features", *_DEFAULTS)}

    def set_params(self, **params: Any) -> Self:
        """Change arguments. Any but `output` and `dtype` call for a new `fit`."""
        for name, value in params.items():
            if name not in (names := self.get_params()):
                raise PlanError(f"A plan has no argument {name!r}. {did_you_mean(name, names)}")
            setattr(self, name, value)
        if params.keys() - {"output", "dtype"}:
            self._state = None
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return self._state is not None

    def __repr__(self) -> str:
        given = self.get_params()
        if self._state and self._state.graph.roles.time:
            grid = self._state.graph.schema.grid
            given["freq"] = grid.freq if grid.is_settled else self.freq
        shown = {name: repr(given[name]) for name in _DEFAULTS}
        changed = [
            f"{name}={shown[name]}" for name in shown if shown[name] != repr(_DEFAULTS[name])
        ]
        return f"Plan({', '.join([repr(self.features), *changed])})"

    def _roles(self, **changes: Any) -> Roles:
        grid = Grid.declare(as_literal(self.freq, str), self.stamps, self.unit, self.workdays)
        names = ("time", "by", "target", "horizon", "known", "delay", "id", "sources", "response")
        return Roles.parse(grid=grid, **{name: getattr(self, name) for name in names} | changes)

    def _fit(self, frame: Frame, y: Any, history: Any, sources: Any) -> Rows:
        self._state, rows = fit(
            self._read_training(frame, y, history, sources).settled(), self.output
        )
        self.feature_names_in_ = np.array(list(map(str, frame.data.columns)), object)
        self.n_features_in_ = len(self.feature_names_in_)
        return rows

    def _tables(self, sources: Any) -> SourceTables:
        return self._fitted.sources(read_sources(self._fitted.graph, sources))

    def _after(self, history: Any, frame: Frame, rows: Rows, tables: SourceTables) -> Rows:
        if history is not None and history is not CARRIED:
            history = read_history(tables, history)
        with suggesting_spellings(tables.graph, frame):
            return self._fitted.rows(rows, history)

    def _features(self, frame: Frame, rows: Rows) -> Any:
        graph, dtype = self._fitted.graph, self._dtype()
        blocks: list[Block] = rows.outputs(graph.outputs)
        kind = self._frame_kind()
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
