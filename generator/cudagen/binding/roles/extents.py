"""Inputs that are memory of a known size, on the host or the device."""

from .base import BaseRole
from .by_type import safe_bits


class Memory(BaseRole):
    words, arity, template = ("read", "write", "device", "device_write"), (0, 1), "memory"

    def resolve(self, *arguments: str) -> None:
        draft = self.draft
        self.writable, self.on_device = self.word.endswith("write"), self.word.startswith("device")
        self.size, self.held = draft.expression(arguments[0]) if arguments else "0", self.name
        if self.on_device and draft.is_integer(self.type):
            self.template, self.spec = "device_number", draft.spec(self.type)
            self.bits, self.wide = safe_bits(draft.scalar(self.type)), draft.is_wide(self.type)
        elif self.writable:
            self.require_writable()
        else:
            self.data_pointee()
        what = "device array" if self.on_device else "buffer or device array"
        size = f" of at least {arguments[0]} bytes" if arguments else ""
        description = f"a {'writable ' if self.writable else ''}{what}{size}, or an address"
        self.takes("_h.DevicePointer" if self.on_device else "_h.Memory", description)
