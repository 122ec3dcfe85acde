"""The plan of a checked call. The function, its stub, its help, its page and api.json are all made from it."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from .. import ir
from ..ir.stored import CheckedCall, CheckedInput
from ..phrases import outside_brackets
from .annotations import readable
from .counterparts import Counterpart
from .draft import Callee
from .roles import BaseRole, Input, Result
from .scopes import Step
from .usual_calls import UsualCall


class Failure(NamedTuple):
    """What the function makes of its status."""

    counting: tuple[int, ...]  # statuses that are no failure when it only asks for a count
    pending: int | None  # the status that means "not yet"
    accepted: int | None  # a status that is no failure, and after which the outputs are returned
    log: Callee | None  # gives more to say, for the first argument
    reported: tuple[BaseRole, ...]
    destroy: str  # the function that ends what the call leaves behind in its first argument


class Value(NamedTuple):
    enum: str = ""
    is_text: bool = False


class Key(NamedTuple):
    """The value whose release ends a hold. `sort` keeps a freed address of one type apart from the next."""

    sort: str
    role: BaseRole
    value: str


class Hold(NamedTuple):
    role: BaseRole
    until: Key
    keeping: str  # until, until_next or inside


class Release(NamedTuple):
    key: Key
    local: str


@cache
def _alternatives(annotation: str) -> tuple[str, ...]:
    return tuple(outside_brackets(readable(annotation), " | "))


@dataclass(slots=True)
class Plan:
    function: ir.Function
    name: str  # the one that people type
    declared: str  # the raw module's
    result_type: str  # empty if ctypes' default, a C int, will do
    roles: list[BaseRole]  # one for each C parameter
    inputs: list[Input]
    results: list[Result]
    returns: str  # the annotation
    failure: Failure | None  # None if it returns no status
    value: Value | None  # set if what C returns is the first of the results
    counters: list[str]  # those that a first call asks for
    holds: list[Hold]
    releases: list[Release]
    steps: list[Step]
    counterpart: Counterpart | None
    usual: UsualCall | None
    has_roles: bool  # False if some pointer passes as in C

    @property
    def variadic(self) -> bool:
        return self.function.signature.variadic

    @property
    def collects_uses(self) -> bool:
        return any(role.collects_uses for role in self.roles)

    @property
    def dropped(self) -> list[BaseRole]:
        """The C parameters that the Python function neither takes nor returns."""
        return [role for role in self.roles if not (role.input or role.result)]

    @property
    def outputs(self) -> list[BaseRole]:
        return [role for role in self.roles if role.result]

    @property
    def parameters(self) -> list[str]:
        listed = [f"{entry.name}=None" if entry.default else entry.name for entry in self.inputs]
        return [*listed, "*_more"] if self.variadic else listed

    @property
    def stored(self) -> CheckedCall:
        """What api.json has of it, and `diff` compares."""
        inputs = [CheckedInput(entry.name, _alternatives(entry.annotation), entry.default) for entry in self.inputs]
        if self.variadic:
            inputs.append(CheckedInput("*_more", ("Any",)))
        return CheckedCall(tuple(inputs), tuple(readable(result.annotation) for result in self.results))

    @property
    def typed_parameters(self) -> list[str]:
        listed = [f"{entry.name}: {entry.annotation}{' = None' if entry.default else ''}" for entry in self.inputs]
        return [*listed, "*_more: _typing.Any"] if self.variadic else listed
