"""Sends values from many tasks to many, through Dask's own shuffle."""

import pickle
from collections.abc import Iterable, Sequence
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa

# A result that the cluster is yet to compute.
Later = Any


def later(function: Any, *arguments: Any) -> Later:
    """A task. Arguments that are `Later` arrive computed."""
    return dask.delayed(function)(*arguments)


def shared(value: object) -> Later:
    """A value that many tasks read, sent to each worker once."""
    return dask.delayed(value, traverse=False)


def outbox(values: Iterable[tuple[int, object]]) -> pd.DataFrame:
    """Values with their addresses, as bytes: these need no types, and Dask knows their size."""
    packed = [(to, pickle.dumps(value, pickle.HIGHEST_PROTOCOL)) for to, value in values]
    addresses, contents = zip(*packed, strict=True) if packed else ((), ())
    content = pd.arrays.ArrowExtensionArray(pa.array(contents, pa.large_binary()))
    return pd.DataFrame({"to": np.array(addresses, np.int64), "content": content})


def opened(inbox: pd.DataFrame) -> list[Any]:
    """What this run's own tasks sent here, in no set order."""
    return [pickle.loads(content) for content in inbox["content"]]


def exchange(outboxes: Sequence[Later], addresses: int) -> list[Later]:
    """The inbox of each address."""
    # Unlike the peer-to-peer shuffle, this one redoes only a lost worker's share.
    method = dask.config.get("dataframe.shuffle.method", None) or "tasks"
    frame = dd.from_delayed(list(outboxes), meta=outbox([]), verify_meta=False)
    if addresses == 1:
        frame = frame.repartition(npartitions=1)
    else:
        divisions = [*range(addresses), addresses]
        frame = frame.set_index("to", divisions=divisions, shuffle_method=method)
    inboxes: list[Later] = frame.to_delayed()
    assert len(inboxes) == addresses
    return inboxes
