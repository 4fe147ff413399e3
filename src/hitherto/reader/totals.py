"""A totals row at the end of a file, which would otherwise pass for one more entity."""

import re
from dataclasses import replace

from hitherto.reader.options import option
from hitherto.reader.sources import Block, is_filled

_LABEL = re.compile(r"((grand )?totals?|sum|summe|gesamt|totale|totaal)\s*:?", re.IGNORECASE)


def without_totals(block: Block, choice: str | None) -> Block:
    """Refuse a last row of totals, unless `choice` settles what to do with it."""
    row = _last_row(block) if block.is_last and choice != "keep" else None
    if row is None:
        return block
    name, label = _labels(block, row)[0]
    # A label that recurs is a category.
    if not _LABEL.fullmatch(label) or (block.cells[name].str.strip_chars() == label).sum() > 1:
        return block
    if choice == "drop":
        return replace(block, cells=block.cells[:row])
    raise block.error(
        row,
        f"{label!r} in column {name!r} looks like a totals row. Leave it out with "
        f"{option('totals', 'drop')}, or read it as data with {option('totals', 'keep')}.",
    )


def _labels(block: Block, row: int) -> list[tuple[str, str]]:
    cells = block.cells.row(row, named=True).items()
    return [
        (name, text) for name, cell in cells if cell is not None and (text := str(cell).strip())
    ]


def _last_row(block: Block) -> int | None:
    """The last row that is not blank."""
    if block.cells.height and _labels(block, -1):
        return block.cells.height - 1
    filled = block.cells.select(is_filled().arg_true())
    return filled.item(-1, 0) if filled.height else None
