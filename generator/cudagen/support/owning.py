"""`owned`, which destroys what a checked function has made."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class owned:
    """`with owned(cu.cuMemAlloc, size) as pointer:` calls the function, and its counterpart when the block ends."""

    def __init__(self, create: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> None:
        self._create, self._arguments, self._keywords = create, arguments, keywords
        written = getattr(create, "__wrapped__", create)  # as when it is traced
        pairs = getattr(written, "__globals__", {}).get("_DESTROY")
        self._destroy: Any = pairs and pairs.get(create)
        self._made: list[Any] = []
        if not self._destroy:
            name = getattr(create, "__name__", create)
            raise TypeError(f"{name} is not a checked function that has a counterpart to destroy what it makes")

    def __enter__(self) -> Any:
        self._made.append(made := self._create(*self._arguments, **self._keywords))
        return made

    def __exit__(self, *exception: object) -> None:
        self._destroy(self._made.pop(), *self._arguments, **self._keywords)
