"""Tells whether two fitted plans are the same one."""

from hitherto.io.saved import encode_plan
from hitherto.io.saved.document import Document, checksum
from hitherto.plan import Plan
from hitherto.run.saved_plan import plan_from


def plan_body(plan: Plan) -> Document:
    """The plan as it is saved, without the settings that do not affect its features' values."""
    params = plan.get_params() | {"output": plan._fitted.graph.output, "dtype": "float64"}
    return encode_plan(params, {}, plan._fitted)


def fingerprint_of_saved(body: Document, version: int) -> str:
    """The fingerprint of a saved plan, rewritten first in case another release saved it."""
    return checksum(plan_body(plan_from(body | {"version": version})[0]))
