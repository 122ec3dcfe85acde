"""How each library is found. A package gets this file from templates/python/libraries.py.j2."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LIBRARIES: dict[str, dict[str, dict[str, Any]]] = {}
