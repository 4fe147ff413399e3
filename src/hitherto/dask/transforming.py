"""A fitted plan's features, as a Dask frame."""

from functools import partial
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.dataframe.utils import clear_known_categories

from hitherto.columns.table import Table
from hitherto.dask import tasks
from hitherto.dask.exchange import later, shared
from hitherto.dask.layout import Layout
from hitherto.dask.partitions import Partitions, in_memory, own_columns, require_dask, sort_sources
from hitherto.dask.worker_plan import WorkerPlan
from hitherto.engine.fitted import CARRIED, Default, Memory
from hitherto.engine.rows import Rows
from hitherto.io.frames import Frame
from hitherto.io.inputs import read_history, read_input
from hitherto.io.output import to_pandas
from hitherto.io.sources import read_sources
from hitherto.plan import Plan
from hitherto.run.given import fitted_of
from hitherto.run.overlap import unread_names


def transform(plan: Plan, ddf: Any, *, history: Any = CARRIED, sources: Any = None) -> Any:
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
        sources: Frames, paths or Dask frames, by name. A Dask frame that has a time stays on the
            cluster, and may be larger than memory. The others are sent to every worker.
    """
    fitted = fitted_of(plan)
    graph = fitted.graph
    small, large = sort_sources(graph, sources)
    blanks = read_sources(graph, {name: each.empty for name, each in large.items()})
    held = fitted.sources(read_sources(graph, small)).tables
    held = {name: table for name, table in held.items() if name not in large}
    sent = WorkerPlan(graph, len(graph.nodes), held, blanks)
    empty, tables = require_dask(ddf)._meta, sent.sources
    if history is not None and history is not CARRIED:
        history = read_history(tables, in_memory(history))
    blank = read_input(tables, Frame(empty))
    earlier = fitted.earlier(Rows(blank), history)
    features = partial(_features, np.dtype(plan.dtype).name)
    meta = features(sent, empty, fitted.rows(Rows(blank, tables), _without_rows(history)))

    partitions = Partitions.of(ddf, [*own_columns(graph), *unread_names(earlier)])
    layout = Layout(sent, {None: partitions, **large})
    if earlier is not None and earlier is not history and fitted.memory is not None:
        ends = [later(tasks.entity_ends, layout.sent, part) for part in layout.parts]
        memory = shared(Memory(fitted.memory.carried))
        layout.follow(later(tasks.carried_before, layout.sent, ends, memory))
    elif earlier is not None:
        layout.follow(shared(earlier))
    results = layout.on_partitions(graph.outputs, [features] * len(layout.parts), is_checked=True)
    open_ended = [f.name for f in graph.fields if f.kind == "category" and f.levels is None]
    meta = clear_known_categories(meta, open_ended, index=False)
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed(results, meta, partitions.divisions, verify_meta=False)


def _without_rows(history: Table | Default | None) -> Table | Default | None:
    return history.take(np.empty(0, np.int64)) if isinstance(history, Table) else history


def _features(dtype: str, plan: WorkerPlan, frame: pd.DataFrame, rows: Rows) -> pd.DataFrame:
    graph = plan.graph
    return to_pandas(graph.fields, rows.outputs(graph.outputs), dtype, frame.index)
