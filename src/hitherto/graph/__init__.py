# `Step` finds the steps that its operators build by name, so they are defined with the package.
from hitherto.graph import conditions, expressions  # noqa: F401
