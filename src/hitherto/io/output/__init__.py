"""Computed blocks as a Polars or pandas frame, a NumPy array or a sparse matrix."""

from hitherto.io.output.matrices import to_numpy, to_sparse
from hitherto.io.output.pandas_frame import to_pandas
from hitherto.io.output.polars_frame import to_polars

__all__ = ["to_numpy", "to_pandas", "to_polars", "to_sparse"]
