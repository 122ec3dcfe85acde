"""The shape of a type: what ctypes can show of it. `*uint32`, `[2]float64`, `*(int32, *void) -> void`.

measure.py writes the shape of a real class. Here it is written for a type that the compiler has confirmed,
with the compiler's answers for the scalars in it.
"""

from collections.abc import Callable, Mapping

from .. import ir
from ..ir.targets import SCALARS
from .probe import Question

_SORTS = ("uint", "int", "float", "bool")


def scalar_questions(items: Mapping[str, ir.Item]) -> dict[str, Question]:
    """For each scalar in use, its bits and its place in `_SORTS`, as one number."""
    used = {name for item in items.values() for name in ir.references(item)}
    used |= {item.storage for item in items.values() if isinstance(item, ir.Enum)}
    return {
        name: ("unsigned", f"32 * sizeof({name}) + (({name})2 == 1 ? 3 : ({name})1 / 2 > 0 ? 2 : ({name})-1 < 0)")
        for name in SCALARS
        if name in used
    }


class Shapes:
    def __init__(self, items: Mapping[str, ir.Item], python_name: Callable[[str], str], scalars: Mapping[str, object]):
        """`scalars` holds the answers to `scalar_questions`."""
        self._items, self._python_name = items, python_name
        self._scalars = {
            name: f"{_SORTS[answer % 4]}{answer // 4}" if isinstance(answer, int) else str(answer)
            for name, answer in scalars.items()
        }

    def of_function(self, signature: ir.Signature, callback: bool = False) -> str:
        result = self.of(signature.result)
        if callback and result.startswith("*"):  # ctypes lets a callback return only plain addresses
            result = "*void"
        return f"({', '.join(self.of(entry.type) for entry in signature.parameters)}) -> {result}"

    def of(self, type_: ir.Type) -> str:
        type_ = ir.resolve(type_, self._items)
        if isinstance(type_, ir.Signature):  # its class is that of the pointer to it
            return f"*{self.of_function(type_, callback=True)}"
        if isinstance(type_, ir.Pointer):
            target = ir.resolve(type_.target, self._items)
            if isinstance(target, ir.Named) and target.name in ("char", "wchar_t"):
                return f"*{target.name}"
            return self.of(target) if isinstance(target, ir.Signature) else f"*{self.of(target)}"
        if isinstance(type_, ir.Array):
            element = ir.resolve(type_.element, self._items)
            is_bytes = isinstance(element, ir.Named) and element.name == "char"
            return f"[{type_.length or 0}]{'uint8' if is_bytes else self.of(element)}"
        item = self._items.get(type_.name)
        scalar = item.storage if isinstance(item, ir.Enum) else type_.name
        return self._scalars.get(scalar) or self._python_name(type_.name)
