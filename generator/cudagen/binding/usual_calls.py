"""The usual call of a math library: PyTorch's tensors on their current stream, with plain integers.

In a small call, each Python frame and each separate test shows. So one inline test covers all of these arguments, and
the roles' own code runs only if it fails. templates/python/usual_call.j2 has the code.
"""

from typing import NamedTuple

from .draft import Draft
from .roles import BaseRole
from .roles.by_type import Integer
from .roles.typed_arrays import Scalar, TypedArray

_MOST_ARRAYS = 4  # calls with more are not the small ones
_CHECKED_FIRST = ("member", "handle", "grouped", "letter", "floating")  # templates that only check a value


class UsualCall(NamedTuple):
    checked_first: list[BaseRole]
    arrays: list[TypedArray]
    integers: list[Integer]  # none may be negative
    scalars: list[Scalar]
    stream: str  # the call's
    scalars_on_host: bool  # whether `stream` asks the handle for that too, and is None if they are not
    in_group: bool

    @property
    def bits(self) -> int:
        return min(role.bits for role in self.integers)


def usual_call(draft: Draft, roles: list[BaseRole]) -> UsualCall | None:
    scope, arrays = draft.scope, [role for role in roles if isinstance(role, TypedArray)]
    if not (scope and scope.template in ("on_stream", "on_own_stream", "in_group") and not scope.default):
        return None
    if not (0 < len(arrays) <= _MOST_ARRAYS and all(role.items and role.is_use for role in arrays)):
        return None
    checked_first = [role for role in roles if role.template in _CHECKED_FIRST]
    integers = [role for role in roles if type(role) is Integer]
    scalars = [role for role in roles if isinstance(role, Scalar)]
    if len([*checked_first, *arrays, *integers, *scalars]) != len(roles):
        return None
    stream = scope.value or ("0" if scope.stream == "None" else f"{scope.stream} and {scope.stream}.value or 0")
    if asking_both := _stream_and_side(draft, stream, scalars):
        stream = asking_both
    return UsualCall(checked_first, arrays, integers, scalars, stream, bool(asking_both), scope.template == "in_group")


def _stream_and_side(draft: Draft, stream: str, scalars: list[Scalar]) -> str:
    """Empty unless one handle is asked for both."""
    if len({role.side for role in scalars}) != 1:
        return ""
    first, second = draft.planner.questions.get(stream), draft.planner.questions.get(scalars[0].asks_side)
    if not (first and second and first.of == second.of):
        return ""
    return f"{draft.planner.asker_variable(first.getter, second.getter)}({first.of})"
