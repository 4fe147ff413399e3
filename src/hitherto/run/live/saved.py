"""A `Live`'s rows as JSON."""

from collections.abc import Iterator, Sequence

import numpy as np

from hitherto.graph.graph import Graph
from hitherto.io.plan_text import parse_step
from hitherto.io.saved.document import Document, decode, encode, expect
from hitherto.io.saved.format_1 import LOG
from hitherto.io.saved.tables import decode_indices, decode_table, encode_table
from hitherto.run.live.entities import Entities, as_kept, zipped
from hitherto.run.live.grouping import Grouping


def encode_entities(grouping: Grouping, entities: Entities) -> Document:
    saved: Document = {} if grouping.source is None else {"source": grouping.source}
    saved |= {
        "steps": [repr(node.step) for node in grouping.steps],
        "keys": {
            name: encode([key[place] for key in entities.keys])
            for place, name in enumerate(grouping.keys)
        },
        "sizes": np.diff(entities.offsets).tolist(),
        "settled": entities.old.tolist(),
        "table": encode_table(entities.table, grouping.graph),
    }
    return saved | ({"dropped_ids": encode(entities.dropped_ids)} if entities.dropped_ids else {})


def decode_groupings(
    body: Document, groupings: Sequence[Grouping]
) -> Iterator[tuple[Grouping, Entities]]:
    """Each grouping's rows in the body of a saved file."""
    left = {(g.source, frozenset(node.step.key for node in g.steps)): g for g in groupings}
    # In format 1, the steps that read a log have the order that they have now.
    read_log = {parse_step(old).key for old in body.get("renamed", ())}
    of_log = [each for each in groupings if each.source == LOG]
    for saved in body["live"]["stores"]:
        if not read_log.isdisjoint(steps := _steps_of(saved)):
            saved = _as_source(saved, of_log.pop(0))
            steps = _steps_of(saved)
        grouping = left.pop((saved.get("source"), frozenset(steps)))
        yield grouping, _decode_entities(saved, grouping, grouping.graph)
    if left:
        raise ValueError("some steps have no live rows")


def _steps_of(saved: Document) -> list[str]:
    return [parse_step(text).key for text in saved["steps"]]


def _decode_entities(saved: Document, grouping: Grouping, graph: Graph) -> Entities:
    table = as_kept(decode_table(saved["table"], graph, grouping.source))
    sizes = decode_indices(saved["sizes"], 1, table.n + 1)
    old = decode_indices(saved["settled"], 0, table.n + 1)
    values = [expect(decode(saved["keys"][name]), list) for name in grouping.keys]
    keys = zipped(values, len(sizes))
    if (
        table.columns.keys() != grouping.blank.table.columns.keys()
        or not table.checkpoints.keys() <= grouping.folding.keys()
        or not len({*keys}) == len(keys) == len(sizes) == len(old)
        or sizes.sum() != table.n
        or (old > sizes).any()
    ):
        raise ValueError("the live rows do not match the steps or the entities")
    dropped = list(map(tuple, decode(saved.get("dropped_ids", []))))
    return Entities(keys, np.append(0, sizes.cumsum()), old, table, dropped)


def _as_source(saved: Document, grouping: Grouping) -> Document:
    """Rows of the log of a format-1 file, as those of the source that it has become."""
    table, fields = saved["table"], grouping.graph.schema.columns
    steps = [repr(node.step) for node in grouping.steps]
    renamed = dict(zip(_steps_of(saved), steps, strict=True))
    keys = {f"{LOG}.{name}": values for name, values in saved["keys"].items()}
    columns = {f"{LOG}.{name}": column for name, column in table["columns"].items()}
    owners = np.arange(len(saved["sizes"])).repeat(saved["sizes"]).tolist()
    for name in keys.keys() - columns.keys():
        values = decode(keys[name])
        if fields[name].sort.startswith("times"):
            columns[name] = {"unit": "ns", "ticks": [values[owner] for owner in owners]}
        else:
            levels = list(dict.fromkeys(value for value in values if value is not None))
            codes = {level: code for code, level in enumerate(levels)}
            found = [codes.get(values[owner], -1) for owner in owners]
            columns[name] = {"levels": encode(levels), "codes": found}
    # One old step may have become two: at the cutoffs, and among the source's `columns=`.
    checkpoints = []
    for entry in table["seeds"]:
        step = parse_step(entry["step"])
        # A step with no input timed the log's rows, and the last of them is all that it needs.
        texts = [entry["step"], *filter(None, [renamed.get(step.key)] * bool(step.inputs))]
        checkpoints += [
            entry | {"step": text} for text in texts if parse_step(text).key in grouping.folding
        ]
    columns = {name: columns[name] for name in grouping.blank.table.columns}
    table = table | {"columns": columns, "seeds": checkpoints}
    return saved | {"source": LOG, "steps": steps, "keys": keys, "table": table}
