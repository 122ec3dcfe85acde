"""One class for each role. Importing its file enters it in `ROLES`."""

from . import callables, extents, outputs, references, sequences, strings, supplied, typed  # noqa: F401
from . import list_variants as list_variants
from .base import ROLES, BaseRole, Input, Result
from .by_type import role_by_type

__all__ = ["ROLES", "BaseRole", "Input", "Result", "role_by_type"]
