"""Brings back whatever was saved, a forecaster included."""

from os import PathLike
from typing import Any

from hitherto.io.saved.document import decoding, read_document
from hitherto.run.load import load_plan_or_live


def load(path: str | PathLike[str]) -> Any:
    """The fitted `Plan`, the `Live` or the `Forecaster` that was saved at `path`.

    >>> import tempfile, polars as pl, hitherto as ht
    >>> days = pl.DataFrame({"day": [1, 2, 3], "sales": [10, 20, 60]})
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ht.Plan([ht.Lag("sales", 1)], time="day").fit(days).save(f"{folder}/sales.json")
    ...     plan = ht.load(f"{folder}/sales.json")
    >>> plan.transform(days[2:], history=days[:2])["sales_lag_1"].to_list()
    [20.0]

    The file is read as data: nothing in it is executed. Define your own steps' classes first.

    Raises:
        FileError: If the file is cut short, was edited, or is from a newer release.
    """
    body = read_document(path)
    if "forecaster" not in body:
        return load_plan_or_live(path, body)
    from hitherto.forecasting.forecaster import Forecaster
    from hitherto.forecasting.saved import decode_forecaster

    with decoding(path, body):
        plan, fitted = decode_forecaster(body)
    strategy = body["forecaster"]["strategy"]
    forecaster = Forecaster(plan, fitted.trained.strategy.ahead, strategy=strategy)
    forecaster._fitted = fitted
    return forecaster
