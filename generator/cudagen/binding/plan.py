"""The plan of a checked call. The function, its stub, its help, its page and api.json are all made from it."""

from dataclasses import dataclass
from typing import NamedTuple

from .. import ir
from .draft import Callee
from .roles import BaseRole, Input, Result


class Failure(NamedTuple):
    """What the function makes of its status."""

    counting: tuple[int, ...]  # statuses that are no failure when it only asks for a count
    pending: int | None  # the status that means "not yet"
    log: Callee | None  # gives more to say, for the first argument
    reported: tuple[BaseRole, ...]


class Key(NamedTuple):
    """The value whose release ends a hold. `sort` keeps a freed address of one type apart from the next."""

    sort: str
    role: BaseRole


class Hold(NamedTuple):
    role: BaseRole
    until: Key


class Release(NamedTuple):
    key: Key
    local: str


@dataclass(slots=True)
class Plan:
    function: ir.Function
    name: str  # the one that people type
    roles: list[BaseRole]  # one for each C parameter
    inputs: list[Input]
    results: list[Result]
    returns: str  # the annotation
    failure: Failure | None  # None if it returns no status
    value: Result | None  # what C returns, if that is among the results
    counters: list[str]  # those that a first call asks for
    holds: list[Hold]
    releases: list[Release]
    has_roles: bool  # False if some pointer passes as in C

    @property
    def variadic(self) -> bool:
        return self.function.signature.variadic

    @property
    def dropped(self) -> list[BaseRole]:
        """The C parameters that the Python function neither takes nor returns."""
        return [role for role in self.roles if not (role.input or role.result)]

    @property
    def typed_parameters(self) -> list[str]:
        listed = [f"{entry.name}: {entry.annotation}{' = None' if entry.default else ''}" for entry in self.inputs]
        return [*listed, "*_more: _typing.Any"] if self.variadic else listed
