"""In a package of several releases, importing a module chooses none. Its first attribute does."""

from __future__ import annotations

from .loader import release_in_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType
    from typing import Any

_OWN_SPECIAL_NAMES = ("__all__", "__table__")


def forward(namespace: dict[str, Any], chosen: Callable[[], ModuleType]) -> None:
    """Gives a module the attributes of another, which `chosen` imports."""

    def attribute(name: str) -> Any:
        # The import system and tools ask every module for such names.
        if name.startswith("__") and name.endswith("__") and name not in _OWN_SPECIAL_NAMES:
            raise AttributeError(f"module {namespace['__name__']!r} has no attribute {name!r}")
        module = chosen()
        try:
            value = getattr(module, name)
        except AttributeError as error:
            error.args = (f"{error} (CUDA {release_in_use()} is in use)",)
            raise
        return namespace.setdefault(name, value) if name in vars(module) else value

    namespace.update(__getattr__=attribute, __dir__=lambda: dir(chosen()))
