"""A live plan's rows as JSON."""

import numpy as np

from hitherto.graph.graph import Graph
from hitherto.io.plan_text import parse_step
from hitherto.io.saved.document import Document, decode, encode, expect
from hitherto.io.saved.tables import decode_indices, decode_table, encode_table
from hitherto.run.live.store import Store
from hitherto.run.live.track import Tracks, keys_of


def encode_tracks(tracks: Tracks, store: Store, graph: Graph) -> Document:
    return {
        "steps": [repr(node.step) for node in store.history_nodes],
        "keys": {
            name: encode([key[place] for key in tracks.keys])
            for place, name in enumerate(store.keys)
        },
        "sizes": np.diff(tracks.offsets).tolist(),
        "settled": tracks.settled.tolist(),
        "table": encode_table(tracks.table, graph),
    }


def decode_tracks(saved: Document, store: Store, graph: Graph) -> Tracks:
    table = decode_table(saved["table"], graph)
    sizes = decode_indices(saved["sizes"], 1, table.n + 1)
    settled = decode_indices(saved["settled"], 0, table.n + 1)
    values = [expect(decode(saved["keys"][name]), list) for name in store.keys]
    keys = keys_of(values, len(sizes))
    if (
        {*map(parse_step, saved["steps"])} != {node.step for node in store.history_nodes}
        or table.columns.keys() != store.blank.table.columns.keys()
        or not table.checkpoints.keys() <= store.folding.keys()
        or not len({*keys}) == len(keys) == len(sizes) == len(settled)
        or sizes.sum() != table.n
        or (settled > sizes).any()
    ):
        raise ValueError("the live rows do not match the steps or the entities")
    return Tracks(keys, np.append(0, sizes.cumsum()), settled, table)
