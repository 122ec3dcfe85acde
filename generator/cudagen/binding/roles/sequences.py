"""Inputs that are lists."""

from ... import ir
from ..draft import Mistake
from .base import BaseRole, c_name
from .supplied import Supplied


class Array(BaseRole):
    names, arity, template = ("array",), (1, 3), "array"
    counter: Supplied | None = None  # set on the first array, which gives the count; later ones are held to it
    sizes = ""

    def resolve(self, *arguments: str) -> None:
        draft, element = self.draft, self.sized_pointee()
        count, sizes, write = (*arguments, "", "")[:3]
        if (counter := draft.find(count)) and not counter.role:
            self.counter = Supplied(draft, counter, self, counter.name)
        self.spec, self.count = draft.spec(element), draft.expression(count)
        self.held = draft.local(f"{self.name}_array")
        self.copied_back = isinstance(ir.definition(element, draft.items), ir.Record) and not draft.is_const(element)
        self.mutable = not draft.is_const(element)
        self.written = self.copied_back or bool(write)
        self.follow_pointers(element)
        description = f"a sequence of {c_name(element)}" + ("" if self.counter else f", {count} of them")
        if write not in ("", "write"):
            raise Mistake(f"the third argument of array can only be write, not {write}")
        if sizes:
            if not (draft.pointee(element) or draft.is_integer(element)):
                raise self.refuse("is not an array of addresses")
            self.sizes = listed_numbers(self, sizes)
            self.use()
            description = f"a sequence of arrays or addresses, each with the bytes that {sizes} gives"
        annotation = self.hints.sequence(element)
        self.takes(annotation.replace("_h.DevicePointer", "_h.Memory") if sizes else annotation, description)


def listed_numbers(role: BaseRole, label: str) -> str:
    """The name of another parameter, which must be a list of integers."""
    parameter = role.draft.parameter(label)
    element = role.draft.pointee(parameter.type)
    if parameter.entry.kind != "array" or not (element and role.draft.is_integer(element)):
        raise Mistake(f"{label} is not an array of integers")
    return parameter.name


class KernelArguments(BaseRole):
    """It names the kernel, and then a parameter that may bring the arguments in another way.

    The addresses get a local of their own, as the parameter holds the values.
    """

    names, arity, template = ("arguments",), (0, 2), "kernel_arguments"

    def resolve(self, *arguments: str) -> None:
        self.require_addresses(self.parameter)
        self.function = self.draft.parameter(arguments[0]).name if arguments else "None"
        self.other_way = self.draft.parameter(arguments[1]).name if arguments[1:] else ""
        self.addresses, self.collects_uses = self.draft.local(f"{self.name}_addresses"), True
        self.held = f"({self.addresses}, {self.name}, _uses)"
        self.use()
        self.lifetime = self.lifetime and f"the arrays among them, {self.lifetime}"
        description = "the kernel's arguments themselves, as ctypes values, NumPy scalars and device arrays"
        self.takes("_h.KernelArguments", description)
