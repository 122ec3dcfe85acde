"""One module on its way from the header to the package."""

from collections.abc import Sequence
from typing import NamedTuple

from .. import ir
from ..profiles import Profile


class Unit(NamedTuple):
    """A module, with what the renderers need to know beside its declarations."""

    module: ir.Module
    profile: Profile
    library: str  # replaces the profile's
    extras: tuple[str, ...]  # those of the profile that are kept
    constants: dict[str, object]  # all of the header's, also in a subset
    asked: frozenset[str] | None = None  # in a subset, the names that the user asked for


def cuda_of(units: Sequence[Unit]) -> str:
    """The release that they were read from. Empty if they do not use CUDA."""
    return next((unit.module.version for unit in units if unit.module.version), "")
