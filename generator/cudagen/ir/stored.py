"""What api.json has of a package: the declarations, and beside them a record of how Python offers them."""

from collections.abc import Mapping
from dataclasses import field, replace
from typing import NamedTuple

from .nodes import Module, node


class CheckedInput(NamedTuple):
    name: str
    takes: tuple[str, ...]
    default: bool = False


class CheckedCall(NamedTuple):
    inputs: tuple[CheckedInput, ...]
    results: tuple[str, ...]


@node
class StoredModule(Module):
    checked: Mapping[str, CheckedCall] = field(default_factory=dict)
    without_roles: tuple[str, ...] = ()  # the checked functions with a pointer that has no role
    flag_sets: tuple[str, ...] | None = None  # the enums whose values combine; None where that was not recorded


@node
class Api:
    """One generated package. `options` holds the settings that shaped it, without paths."""

    modules: tuple[StoredModule, ...]
    cudagen: str
    cuda: str = ""
    options: Mapping[str, list[str] | bool | str] = field(default_factory=dict)
    older: tuple["Api", ...] = ()  # its other releases, oldest first

    @property
    def releases(self) -> tuple["Api", ...]:
        """Each as if it were a package of its own, oldest first."""
        return (*self.older, replace(self, older=()))
