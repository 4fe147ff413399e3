"""Steps to put through the contract. Each module lists some in `EXAMPLES`.

They read the columns of `hitherto.testing.sample_table`.
"""

import importlib
import pkgutil


def all_examples():
    modules = (f"{__name__}.{module.name}" for module in pkgutil.iter_modules(__path__))
    return [step for name in modules for step in importlib.import_module(name).EXAMPLES]
