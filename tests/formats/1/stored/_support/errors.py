"""The exceptions of a generated package."""

from __future__ import annotations


class UnavailableError(RuntimeError):
    """A library, a symbol or a declaration cannot be had here. The message says why."""


class CudaError(RuntimeError):
    """A call returned a failing status.

    `status` is the library's enum, `function` the name of the call, and `outputs` what the call
    reported about the failure, if it does so.
    """

    def __init__(self, message: str, status: int = 0, function: str = "", outputs: tuple[object, ...] = ()) -> None:
        super().__init__(message)
        self.status, self.function, self.outputs = status, function, outputs
