"""What several history steps share."""

import numpy as np

# Tells a kernel to count rows.
NO_TICKS = np.empty(0, np.int64)


def entity_suffix(by: tuple[str, ...] | None) -> str:
    """The end of the name of a step that has its own entity."""
    return "" if by is None else "_by_" + ("_".join(by) or "all")
