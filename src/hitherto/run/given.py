"""The plan that a runner is given."""

from hitherto.engine.fitted import Fitted
from hitherto.errors import PlanError
from hitherto.plan import Plan


def require_plan(plan: object) -> Plan:
    if not isinstance(plan, Plan):
        raise PlanError(
            f"Expected a Plan, not {type(plan).__name__}. For a saved one, pass ht.load(path)."
        )
    return plan


def fitted_of(plan: object) -> Fitted:
    return require_plan(plan).fitted
