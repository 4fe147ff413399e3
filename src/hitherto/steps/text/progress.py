"""When the text steps show a progress bar."""

import sys
from typing import Any


def bar_options() -> dict[str, Any]:
    """For tqdm: a bar only in a terminal, after two seconds, and gone when the work is done."""
    return {"disable": sys.stderr is None or not sys.stderr.isatty(), "delay": 2, "leave": False}
