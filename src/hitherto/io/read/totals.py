"""A totals row at the end of a file, which would otherwise pass for one more entity."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import polars as pl

from hitherto.io.read.options import option
from hitherto.io.read.sources import Block

_LABEL = re.compile(r"((grand )?totals?|sum|summe|gesamt|totale|totaal)\s*:?", re.IGNORECASE)


def without_totals(blocks: Iterable[Block], choice: str | None) -> Iterator[Block]:
    """The blocks of one file. A last row of totals is refused, unless `choice` settles it."""
    held = None
    for block in blocks:
        if held and _last_row(block) is None:
            continue
        if held:
            yield held
        held = block
    if held:
        yield held if choice == "keep" else _check(held, drop=choice == "drop")


def _last_row(block: Block) -> int | None:
    """The last row that is not blank."""
    if block.cells.height and any(cell and cell.strip() for cell in block.cells.row(-1)):
        return block.cells.height - 1
    filled = block.cells.select(pl.any_horizontal(pl.all().str.strip_chars() != "").arg_true())
    return filled.item(-1, 0) if filled.height else None


def _check(block: Block, drop: bool) -> Block:
    row = _last_row(block)
    if not row:
        return block
    cells = block.cells.row(row, named=True)
    name, label = next((n, cell.strip()) for n, cell in cells.items() if cell and cell.strip())
    # A label that recurs is a category.
    if not _LABEL.fullmatch(label) or (block.cells[name].str.strip_chars() == label).sum() > 1:
        return block
    if drop:
        return replace(block, cells=block.cells[:row], lines=block.lines[:row])
    raise block.error(
        row,
        f"{label!r} in column {name!r} looks like a totals row. Leave it out with "
        f"{option('totals', 'drop')}, or read it as data with {option('totals', 'keep')}.",
    )
