"""The fitted plan in the body of a saved file."""

from typing import Any

from hitherto.graph.graph import Graph
from hitherto.io.saved import decode_plan
from hitherto.io.saved.document import Document, decode, expect
from hitherto.io.saved.format_1 import migrate
from hitherto.plan import Plan
from hitherto.reader import merge_options


def plan_from(body: Document) -> tuple[Plan, Document]:
    """The plan, and the body in the newest format."""
    plan = Plan([])

    def resolve(arguments: dict[str, Any]) -> Graph:
        return plan.set_params(**arguments)._resolve()

    body = migrate(body) if body["version"] == 1 else body
    plan._fitted = decode_plan(body, resolve)
    plan.reading = merge_options(expect(decode(body["reading"]), dict))
    return plan, body
