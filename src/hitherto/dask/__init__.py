"""Plans on a Dask cluster, with the numbers that one machine gives. Needs the `dask` extra."""

try:
    import dask.dataframe  # noqa: F401
except ImportError as error:
    raise ImportError("hitherto.dask needs Dask: pip install '.[dask]'.") from error

from hitherto.dask.fitting import fit
from hitherto.dask.transforming import transform

__all__ = ["fit", "transform"]
