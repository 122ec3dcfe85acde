"""Inputs that C reads as text, or whole."""

from .base import BaseRole
from .supplied import Supplied


class String(BaseRole):
    names, template = ("string",), "string"

    def resolve(self, *arguments: str) -> None:
        self.require_bytes()
        self.held, self.writable = self.name, not self.draft.is_const(self.pointee())
        self.takes("_h.String", "a str, bytes or a path")


class Image(BaseRole):
    names, template = ("image",), "image"

    def resolve(self, *arguments: str) -> None:
        self.data_pointee()
        self.held = self.name
        self.takes(f"_h.Memory | {self.hints.builtin('str')}", "code, as a str, a buffer or an address")


class Data(BaseRole):
    names, arity, template = ("data",), (1, 1), "data"

    def resolve(self, *arguments: str) -> None:
        self.data_pointee()
        size = self.draft.parameter(arguments[0])
        self.size, self.held = Supplied(self.draft, size, self, size.name), self.name
        self.size.is_number = False  # it is known only once this role has prepared
        self.takes(f"_h.Buffer | {self.hints.builtin('str')}", "a buffer or a str, which is read whole")
