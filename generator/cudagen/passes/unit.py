"""One module on its way from the header to the package."""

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
