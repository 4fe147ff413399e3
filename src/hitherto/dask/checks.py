"""What the workers do to give a batch's errors and warnings, once for all partitions."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from hitherto.columns.table import Table, stack
from hitherto.dask.exchange import opened, outbox
from hitherto.dask.tasks import Partition, read, without
from hitherto.dask.worker_plan import WorkerPlan
from hitherto.engine.identity import Identity
from hitherto.kernels.arrays import Ints
from hitherto.run import routing
from hitherto.run.missing_targets import lacks_targets, last_rows, warn_of_missing_targets
from hitherto.run.partition import Keys
from hitherto.run.source_checks import sample_of, warn_once


def send_ids(plan: WorkerPlan, partition: Partition, ids: Keys, count: int) -> pd.DataFrame:
    table = replace(read(plan, partition).select(ids), time=None)
    return outbox(routing.split(table, routing.by_entity(plan.graph.schema, table, ids, count)))


def require_distinct(inbox: pd.DataFrame, ids: Keys, where: str) -> None:
    if tables := opened(inbox):
        Identity(ids, (), False).require_distinct(stack(*tables), where)


def sample(plan: WorkerPlan, partition: Partition) -> Table:
    return sample_of(plan.in_memory, read(plan, partition), partition.source)


def warn_of_sources(
    plan: WorkerPlan,
    own: list[Table],
    samples: Mapping[str, list[Table]],
    matches: Mapping[str, list[bool]],
) -> None:
    tables = {name: stack(*parts) for name, parts in samples.items()}
    matched = [name for name, found in matches.items() if any(found)]
    warn_once(plan.in_memory, sample_of(plan.in_memory, stack(*own)), tables, matched)


def has_gaps(plan: WorkerPlan, partition: Partition) -> bool:
    return lacks_targets(plan.graph, read(plan, partition))


def target_rows(
    plan: WorkerPlan, partition: Partition, is_needed: bool, repeats: Ints | None
) -> Table | None:
    return last_rows(plan.graph, without(read(plan, partition), repeats)) if is_needed else None


def warn_of_targets(plan: WorkerPlan, history: Table | None, parts: list[Table | None]) -> None:
    if found := [part for part in parts if part is not None]:
        warn_of_missing_targets(plan.graph, history, [stack(*found)])
