"""Loads a saved `Plan` or `Live`. `ht.load` adds forecasters, which are in a higher layer."""

from os import PathLike

from hitherto.errors import FileError
from hitherto.io.saved.document import Document, decoding, read_document
from hitherto.plan import Plan
from hitherto.run.live import Live, restore
from hitherto.run.saved_plan import plan_from


def load_plan_or_live(path: str | PathLike[str], body: Document | None = None) -> Plan | Live:
    """The fitted `Plan` or the `Live` saved at `path`. Pass `body` if the file has been read."""
    body = read_document(path) if body is None else body
    if "forecaster" in body:
        raise FileError(
            f"{path} holds a Forecaster, not a plan. In Python, use ht.load(path).predict()."
        )
    with decoding(path, body):
        plan, body = plan_from(body)
        return restore(plan, body) if "live" in body else plan
