"""For each function that makes something, the call that destroys it."""

from typing import NamedTuple

from .draft import Draft, Mistake
from .named_values import Absent
from .roles import BaseRole


class Counterpart(NamedTuple):
    function: str
    # Each is an input of the function that made the thing, or which of its results, and then a field of that.
    arguments: list[tuple[str | int, str]]
    inputs: int  # how many of those inputs, from the first, it takes to reach the ones that it needs


def counterpart(draft: Draft, roles: list[BaseRole]) -> Counterpart | None:
    if not draft.destroyer:
        return None
    profile, outputs = draft.profile, [role for role in roles if role.result]
    key, function, labels = draft.destroyer
    arguments: list[tuple[str | int, str]] = []
    try:
        callee = draft.callee(function)
        if not labels and not outputs:
            raise Mistake(f"{draft.key} returns nothing, so say what {function} takes")
        for label, _, field in (label.partition(".") for label in labels):
            role = draft.parameter(label).role
            if not role or not (role.input or role.result) or field and not (role.result and field.isidentifier()):
                raise Mistake(f"{draft.key} neither takes nor returns {label}")
            arguments.append((outputs.index(role) if role.result else role.name, field))
        inputs = draft.planner.plan(callee.function).inputs
        if not sum(not entry.default for entry in inputs) <= max(len(arguments), 1) <= len(inputs):
            raise Mistake(f"{function} takes {len(inputs)} arguments")
    except (Mistake, Absent) as problem:
        if profile.built_in:  # this release lacks it, or it has no roles there
            return None
        raise profile.mistake(
            f"owned.{key}", f"there is no {problem}" if isinstance(problem, Absent) else str(problem)
        ) from None
    needed = [at + 1 for at, role in enumerate(role for role in roles if role.input) if (role.name, "") in arguments]
    return Counterpart(callee.name, arguments or [(0, "")], max(needed, default=0))
