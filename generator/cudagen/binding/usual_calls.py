"""The usual call of a math library: PyTorch's tensors on their current stream, with plain numbers.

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
    floats: list[Scalar]  # all the scalars, if they are real and their type is fixed, and otherwise none
    stream: str  # the call's. It may be None where the floats are expected on the device
    on_device: str  # says that, unless `stream` does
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
    floats = scalars if all(role.quick and role.side == scalars[0].side for role in scalars) else []
    stream = scope.value or ("0" if scope.stream == "None" else f"{scope.stream} and {scope.stream}.value or 0")
    on_device = floats[0].asks_side or floats[0].side if floats else "0"
    if (first := draft.questions.get(stream)) and (second := draft.questions.get(on_device)) and first.of == second.of:
        stream, on_device = f"{draft.planner.asker_variable(first.getter, second.getter)}({first.of})", "0"
    return UsualCall(checked_first, arrays, integers, floats, stream, on_device, scope.template == "in_group")
