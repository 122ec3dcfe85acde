"""Inputs that are memory of a known size, on the host or the device."""

from typing import ClassVar

from ...profiles.role_syntax import Role
from ..draft import Mistake
from ..memory_needs import MEMORY_WORDS, memory_needs
from .base import BaseRole, safe_bits

_PLACES = {"host": "host buffer", "device": "device array"}


class Memory(BaseRole):
    """The arguments are a size in bytes, or the width in bytes, the number and the pitch of rows."""

    names: ClassVar[tuple[str, ...]] = MEMORY_WORDS
    arity, template = (0, 3), "memory"

    @classmethod
    def writes(cls, entry: Role) -> bool:
        return entry.kind.endswith("write")

    def resolve(self, *arguments: str) -> None:
        draft, word = self.draft, self.word or "device"
        if len(arguments) == 2:
            raise Mistake(f"'{word}' has the wrong number of arguments")
        self.writable, place = word.endswith("write"), word.partition("_")[0]
        self.extent, self.held = [draft.expression(argument) for argument in arguments] or ["0"], self.name
        self.needs = memory_needs(
            word, {other.name: other.type for other in draft.parameters if arguments}, draft.planner
        )
        if draft.is_integer(self.type):
            if not draft.is_wide(self.type):  # no array's address fits
                self.template, self.spec, self.wide, self.signed = "integer", draft.spec(self.type), False, False
                self.bits = safe_bits(draft.scalar(self.type))
                self.takes("int", "an address")
                return
        elif self.writable:
            self.require_writable()
        else:
            self.data_pointee()
        self.size = self.extent[0] if len(arguments) < 3 else "{2} * ({1} - 1) + {0}".format(*self.extent)
        self.collects_uses = not self.parameter.entry.until
        self.use()
        size = f" of at least {arguments[0]} bytes" if arguments else ""
        if len(arguments) > 1:
            size = f" with {arguments[1]} rows of {arguments[0]} bytes, {arguments[2]} bytes apart"
        what = _PLACES.get(place, "buffer or device array")
        description = f"a {'writable ' if self.writable else ''}{what}{size}, or an address"
        self.takes("_h.DevicePointer" if place == "device" else "_h.Memory", description)


class SharedHandle(Memory):
    """A number that is passed as the address itself, or a record, as a table says for the call's handle type."""

    names, arity = ("shared_handle",), (2, 2)

    def resolve(self, *arguments: str) -> None:
        self.word = "read"
        super().resolve()
        key, self.table = self.draft.number(arguments[0]).name, self.draft.table("attributes", arguments[1])
        self.extent = [f"_calls.record_size(_kinds, {self.table.variable}, {key})"]
        self.takes("_h.Memory", f"the number or the record that {key} calls for")
