"""A totals row or notes at the end of a table, which would otherwise pass for more entities."""

import re
from dataclasses import replace

import polars as pl

from hitherto.errors import shorten
from hitherto.reader.remedies import Choice, refusal, skipping
from hitherto.reader.sources import Block

_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|totale|totaal)\s*:?", re.IGNORECASE)
_NOTE = re.compile(
    r"(sources?|(foot)?notes?|quelle|fuente|fonte)\b.{0,20}:|copyright |last updated|data from "
    r"|(created|generated|exported|downloaded)(:| on| at| by| from)|[©*#] ?\w+\W|\(?\d\) |_{3}",
    re.IGNORECASE,
)
_MOST_NOTES = 60


def without_ending(block: Block, totals: str | None) -> Block:
    """Refuse notes or totals under the table, unless `totals` settles what to do with them."""
    if not block.is_last or totals == "keep":
        return block
    height = block.cells.height
    rows = block.filled(pl.int_range(max(height - _MOST_NOTES, 0), height, eager=True))
    filled = (rows if len(rows) else block.filled())[-_MOST_NOTES:].to_list()
    _refuse_notes(block, filled)
    if not filled:
        return block
    name, label = _labels(block, filled[-1])[0]
    # A label that recurs is a category.
    if not _TOTAL.fullmatch(label) or (block.cells[name].str.strip_chars() == label).sum() > 1:
        return block
    if totals == "drop":
        return replace(block, cells=block.cells[: filled[-1]])
    raise refusal(
        block.error(filled[-1], f"{label!r} in column {name!r} looks like a totals row."),
        Choice({"totals": "drop"}, "to leave it out"),
        Choice({"totals": "keep"}, "to read it as data"),
    )


def _refuse_notes(block: Block, filled: list[int]) -> None:
    """Notes fill one cell each, and start with a usual word or after the only blank row."""
    at = len(filled)
    while at and len(_labels(block, filled[at - 1])) == 1:
        at -= 1
    for place, row in enumerate(filled[at:] if at else (), at):
        name, text = _labels(block, row)[0]
        is_apart = row - filled[place - 1] > 1 and filled[place - 1] - filled[0] == place - 1
        if name == block.cells.columns[0] and (_NOTE.match(text) or (is_apart and " " in text)):
            first, last = block.line(row), block.line(filled[-1])
            raise refusal(
                block.error(row, f"{shorten(text)!r} looks like a note under the table."),
                Choice(skipping(range(first, last + 1), last), "to leave the notes out"),
                Choice({"totals": "keep"}, "to read them as data"),
            )


def _labels(block: Block, row: int) -> list[tuple[str, str]]:
    cells = block.cells.row(row, named=True).items()
    return [
        (name, text) for name, cell in cells if cell is not None and (text := str(cell).strip())
    ]
