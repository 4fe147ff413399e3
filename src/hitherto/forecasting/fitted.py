"""A trained model, and the rows that its forecasts go on from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from tqdm import tqdm

from hitherto.columns.columns import as_numbers
from hitherto.columns.matching import spell_keys
from hitherto.columns.table import Table
from hitherto.engine.identity import Identity
from hitherto.engine.rows import Rows
from hitherto.engine.sources import SourceTables
from hitherto.errors import ColumnError, warn
from hitherto.forecasting.bands import quantile_name
from hitherto.forecasting.frames import Flavour
from hitherto.forecasting.future import known_columns, next_rows, with_known
from hitherto.forecasting.panel import Panel
from hitherto.forecasting.reading import refuse_infinity
from hitherto.forecasting.strategies import Needed
from hitherto.forecasting.trained import Forecast, Trained
from hitherto.graph.graph import Graph
from hitherto.io.frames import Frame
from hitherto.io.sources import read_sources
from hitherto.kernels.arrays import Mask
from hitherto.steps.text.progress import bar_options
from hitherto.time.settling import settle, tally

_NAMED = 5


@dataclass
class FittedForecaster:
    trained: Trained
    panel: Panel
    flavour: Flavour
    # The few rows of the panel that a recursive forecast reads.
    needed: Needed | None = None

    @property
    def graph(self) -> Graph:
        return self.trained.strategy.graph

    def trained_afresh(self) -> "FittedForecaster":
        with tqdm(total=3, desc="Fitting the forecaster", unit="stage", **bar_options()) as bar:
            trained = self.trained.on(self.panel, bar.update)
        return replace(self, trained=trained).going_on_from(self.panel)

    def going_on_from(self, panel: Panel) -> "FittedForecaster":
        is_direct = self.graph.roles.forecasts
        needed = None if is_direct else self.trained.strategy.needed(panel)
        return replace(self, panel=panel, needed=needed)

    def with_sources(self, given: Any) -> "FittedForecaster":
        if given is None:
            return self
        strategy, graph = self.trained.strategy, self.graph
        tables = {**strategy.sources.tables, **read_sources(graph, given)}
        sources = SourceTables(graph, graph.schema, tables)
        trained = replace(self.trained, strategy=replace(strategy, sources=sources))
        table = sources.with_lookups(self.panel.table, graph.columns)
        return replace(self, trained=trained).going_on_from(replace(self.panel, table=table))

    def with_rows(self, frame: Frame) -> "FittedForecaster":
        graph, held = self.graph, self.panel
        roles, names = graph.roles, graph.given(self.panel.table.columns)
        for name in (*roles.time, *names):
            frame.require(name)
        table = frame.read(names, roles.time, graph.schema)[0]
        table = self.trained.strategy.sources.with_lookups(table, graph.columns)
        if Rows(table).timeline(roles.by).ties:
            raise ColumnError("The new rows hold an entity twice at one time. Drop the repeats.")
        refuse_infinity(as_numbers(table.columns[held.target]), held.target)
        rows, _ = Identity((), roles.by, is_series=True).append(held.table, table)
        grid = graph.schema.grid
        try:
            settle(replace(grid, declared=grid.freq), tally(grid, rows.timeline(roles.by)))
        except ColumnError:
            raise ColumnError(
                f"Some new rows are off the series' grid: they are no whole number of steps of "
                f"{grid.freq} from their entity's other rows. Correct their times, or drop them."
            ) from None
        return self.going_on_from(Panel.of(rows, roles.by, held.target))

    def forecast(self, future: Any, shares: Sequence[float]) -> tuple[Table, Forecast]:
        """Each entity's next rows, and their forecast."""
        rows = next_rows(self.graph, self.panel, self.trained.strategy.ahead)
        rows = with_known(self.graph, rows, future, self.panel.table)
        return rows, self.trained.forecast(self.panel, rows, shares, self.needed)

    def predict(self, future: Any, shares: Sequence[float]) -> Any:
        trained, ahead = self.trained, self.trained.strategy.ahead
        rows, found = self.forecast(future, shares)
        self._warn(found.is_simple)
        values = {"step": np.arange(rows.n) % ahead + 1, "forecast": found.values}
        values |= dict(zip(map(quantile_name, shares), found.quantiles, strict=True))
        return self.flavour.frame(trained.strategy.sources, rows, values)

    def _warn(self, is_simple: Mask) -> None:
        panel, by = self.panel, self.graph.roles.by
        if known_columns(self.graph) and np.isnan(panel.y[panel.lasts]).all():
            warn(
                f"Every series ends in rows with no {panel.target!r}, and the forecast starts "
                "after those. If they are the rows to forecast, pass them as future= instead."
            )
        if not is_simple.any():
            return
        who = f"{is_simple.sum():,} of {len(panel):,} series have" if by else "The series has"
        empty = " One with no value at all has a missing forecast." * (not panel.counts.all())
        warn(
            f"{who} too little recent past for the model, or no change in it, so the forecast "
            "repeats the last season or the last value"
            f"{f': {self.names_of(is_simple)}' * bool(by)}.{empty}"
        )

    def names_of(self, entities: Mask) -> str:
        """The first few, for a message."""
        panel, by = self.panel, self.graph.roles.by
        keys, rows = [panel.table.columns[name] for name in by], panel.lasts[entities].tolist()
        names = [spell_keys(by, keys, row) for row in rows[:_NAMED]]
        return "; ".join(names + ["..."] * (len(rows) > _NAMED))
