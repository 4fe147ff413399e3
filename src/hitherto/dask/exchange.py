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
    """Make a task that calls a function. Arguments that are `Later` are computed first."""
    return dask.delayed(function)(*arguments)


def shared(value: object) -> Later:
    """A value that many tasks read, sent to each worker once."""
    return dask.delayed(value, traverse=False)


def outbox(values: Iterable[tuple[int, object]]) -> pd.DataFrame:
    """Pack addressed values as bytes, which need no column types and whose size Dask knows."""
    packed = [(to, pickle.dumps(value, pickle.HIGHEST_PROTOCOL)) for to, value in values]
    addresses, contents = zip(*packed, strict=True) if packed else ((), ())
    content = pd.arrays.ArrowExtensionArray(pa.array(contents, pa.large_binary()))
    return pd.DataFrame({"to": np.array(addresses, np.int64), "content": content})


def opened(inbox: pd.DataFrame) -> list[Any]:
    """Unpack the values in an inbox, in no set order. Only this run's tasks wrote them."""
    return [pickle.loads(content) for content in inbox["content"]]


def exchange(outboxes: Sequence[Later], addresses: int) -> list[Later]:
    """Shuffle the outboxes' values by address, and return the inbox of each address."""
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
