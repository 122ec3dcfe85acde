"""A plan in our own words, for `help()` and the pages."""

from .plan import Plan

_KEEPING = {
    "until": "until {} is released",
    "until_next": "until it is replaced or {} is released",
    "inside": "as long as {}",
}


def raised(plan: Plan) -> str:
    if any(step.template == "counting" for step in plan.steps):
        return "Error, or OSError from errno, if the count is negative."
    return "Error, if the call fails." if plan.failure else ""


def kept_alive(plan: Plan) -> list[str]:
    """A sentence for each thing that outlives the call."""
    sentences = [f"{hold.role.name}: {_KEEPING[hold.keeping].format(hold.until.role.name)}." for hold in plan.holds]
    held = [hold.role for hold in plan.holds]
    return sentences + [f"{role.name}: {role.lifetime}." for role in plan.roles if role.lifetime and role not in held]
