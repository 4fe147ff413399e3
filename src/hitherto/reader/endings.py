"""A totals row or notes at the end of a table, which would otherwise pass for more entities."""

import re
from dataclasses import replace

from hitherto.errors import shorten
from hitherto.reader.input_files import Block
from hitherto.reader.remedies import Choice, skipping

_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|totale|totaal)\s*:?", re.IGNORECASE)
_NOTE = re.compile(
    r"(sources?|(foot)?notes?|quelle|fuente|fonte)\b.{0,20}:|copyright |last updated|data from "
    r"|(created|generated|exported|downloaded)(:| on| at| by| from)|[©*#] ?\w+\W|\(?\d\) |_{3}",
    re.IGNORECASE,
)
_MOST_NOTES = 60


def without_ending(block: Block, totals: str | None) -> Block:
    """Refuse notes or totals under the table, unless `totals` settles what to do with them."""
    if not block.is_last or totals == "keep" or block.filled.is_empty():
        return block
    filled = block.filled[-_MOST_NOTES:].to_list()
    _refuse_notes(block, filled)
    name, label = _labels(block, filled[-1])[0]
    # A label that recurs is a category.
    if not _TOTAL.fullmatch(label) or (block.cells[name].str.strip_chars() == label).sum() > 1:
        return block
    if totals == "drop":
        return replace(block, cells=block.cells[: filled[-1]])
    raise block.error(
        filled[-1],
        f"{label!r} in column {name!r} looks like a totals row.",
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
            last = block.lines[filled[-1]]
            raise block.error(
                row,
                f"{shorten(text)!r} looks like a note under the table.",
                skipping(range(block.lines[row], last + 1), last, "the notes"),
                Choice({"totals": "keep"}, "to read them as data"),
            )


def _labels(block: Block, row: int) -> list[tuple[str, str]]:
    cells = block.cells.row(row, named=True).items()
    return [(name, str(x).strip()) for name, x in cells if x is not None and str(x).strip()]
