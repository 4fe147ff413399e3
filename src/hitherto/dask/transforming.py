"""A fitted plan's features, as a Dask frame."""

from functools import partial
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.dataframe.utils import clear_known_categories

from hitherto.columns.table import Table
from hitherto.dask import meeting, tasks
from hitherto.dask.exchange import later, shared
from hitherto.dask.shipment import Shipment
from hitherto.dask.spread import Partitions, Spread
from hitherto.engine.fitted import CARRIED, Default
from hitherto.engine.rows import Rows
from hitherto.io.inputs import read_history
from hitherto.io.output import to_pandas
from hitherto.plan import Plan
from hitherto.run.given import fitted_of


def transform(plan: Plan, ddf: Any, *, history: Any = CARRIED) -> Any:
    """`plan.transform` of a Dask frame: the same rows, in the same order, with the same index.

    >>> import dask.dataframe as dd, pandas as pd, hitherto as ht, hitherto.dask
    >>> days = dd.from_pandas(pd.DataFrame({"day": [3, 1, 2], "sales": [60, 10, 20]}), 2)
    >>> plan = hitherto.dask.fit(ht.Plan([ht.Lag("sales", 1)], time="day"), days)
    >>> hitherto.dask.transform(plan, days).compute()["sales_lag_1"].tolist()
    [20.0, nan, 10.0]

    Nothing is computed until the result is. It is a frame whatever the plan's `output`.

    Args:
        plan: A fitted plan.
        ddf: A Dask DataFrame, in any row order and partitioned in any way.
        history: As for `Plan.transform`. It must fit in memory; a Dask frame is computed first.
    """
    fitted = fitted_of(plan)
    graph = fitted.graph
    sources = fitted.sources(warns=False)
    shipment = Shipment(graph, len(graph.nodes), sources.tables)
    partitions = Partitions.of(ddf, graph)
    if history is not None and history is not CARRIED:
        history = read_history(sources, in_memory(history))
    blank = tasks.read(shipment, partitions.empty)
    earlier = fitted.earlier(Rows(blank), history)
    spread = Spread(shipment, partitions, None)

    if graph.history_nodes and earlier is not None:
        spread.earlier = shared(earlier)
        if earlier is not history and fitted.memory is not None:
            choice = shared((fitted.memory, history))
            ends = spread.witnesses(meeting.times_of(None))
            spread.earlier = later(meeting.carried_before, spread.sent, ends, choice)

    features = partial(_features, np.dtype(plan.dtype).name)
    results = spread.on_partitions(graph.outputs, [features] * len(partitions.frames))
    meta = features(
        shipment, partitions.empty, fitted.rows(Rows(blank, sources), _without_rows(history))
    )
    open_ended = [f.name for f in graph.fields if f.kind == "category" and f.levels is None]
    meta = clear_known_categories(meta, open_ended, index=False)
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed(results, meta, partitions.divisions, verify_meta=False)


def in_memory(history: Any) -> Any:
    return history.compute() if isinstance(history, dd.DataFrame) else history


def _without_rows(history: Table | Default | None) -> Table | Default | None:
    return history.take(np.empty(0, np.int64)) if isinstance(history, Table) else history


def _features(dtype: str, shipment: Shipment, frame: pd.DataFrame, rows: Rows) -> pd.DataFrame:
    graph = shipment.graph
    return to_pandas(graph.fields, rows.outputs(graph.outputs), dtype, frame.index)
