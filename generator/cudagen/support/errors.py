"""The exceptions of a generated package."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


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

    def __reduce__(self) -> tuple[Any, ...]:
        """An error must reach another process, also with outputs that alone would refuse to be pickled."""
        state = {name: value for name, value in vars(self).items() if name != "outputs"}
        return _rebuilt, (type(self), self.args, list(map(_recipe, self.outputs))), state


def _recipe(output: Any) -> tuple[Any, tuple[Any, ...]]:
    """A function and its arguments, which give the output again."""
    if hasattr(output, "_reduce_without_targets_"):  # a record
        return output._reduce_without_targets_()  # type: ignore[no-any-return]
    if getattr(output, "_type_", None) == "P":  # a handle
        return type(output), (output.value,)
    if type(output) is list:
        return _made_from, (list(map(_recipe, output)),)
    return _same, (output,)


def _same(value: object) -> object:
    return value


def _made_from(recipes: list[Any]) -> list[object]:
    return [function(*arguments) for function, arguments in recipes]


def _rebuilt(cls: type[CudaError], arguments: tuple[object, ...], recipes: list[Any]) -> CudaError:
    error = cls.__new__(cls, *arguments)
    error.outputs = tuple(_made_from(recipes))
    return error
