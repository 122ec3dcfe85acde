"""One class for each role. Importing its file enters it in `ROLES`."""

from . import (  # noqa: F401
    callables,
    described_handles,
    extents,
    library_parameters,
    list_variants,
    opaque_records,
    outputs,
    references,
    sequences,
    strings,
    supplied,
    typed,
    typed_arrays,
)
from .base import ROLES, BaseRole, Input, Result
from .by_type import role_by_type

__all__ = ["ROLES", "BaseRole", "Input", "Result", "role_by_type"]
