"""Answers questions about a generated package by using it. Runs as a script, in any supported Python.

Standard input holds the package's folder, the module, the platform and the questions, as JSON.
"""

import ctypes
import importlib
import json
import sys
from pathlib import Path
from typing import Any


class Measure:
    def __init__(self, folder: Path, module: str, platform: str) -> None:
        sys.path.insert(0, str(folder.parent))
        self._package = importlib.import_module(folder.name)
        if platform:
            table = "table" if (folder / "_support/table.py").exists() else "types.table"
            vars(importlib.import_module(f"{folder.name}._support.{table}"))["PLATFORM"] = platform
        self._module = importlib.import_module(f"{folder.name}.{module}")
        self._table = self._module.__table__
        self._table.library.with_symbol = self._note_symbol

    def _note_symbol(self, symbol: str, since: str) -> None:
        self._sought = symbol
        raise self._package.UnavailableError

    def _type(self, name: str) -> Any:
        found = getattr(self._module, name)
        return found.ctype if hasattr(found, "__members__") else found

    def _entry(self, name: str) -> tuple[Any, Any]:
        table = self._table
        while table.entries[name][0] == "shared":
            table = importlib.import_module(f"{self._package.__name__}.{table.entries[name][1]}").__table__
        return table, table.entries[name]

    def size(self, name: str) -> int:
        return ctypes.sizeof(self._type(name))

    def alignment(self, name: str) -> int:
        cls = self._type(name)
        align: int = self._package.alignment(cls)
        instances = [make() for make in (cls, cls * 1) for _ in range(4 * (align > 8))]
        return min([align, *(address & -address for address in map(ctypes.addressof, instances))])

    def signed(self, name: str) -> int:
        return int(self._type(name)(-1).value < 0)

    def offset(self, name: str, field: str) -> int:
        """Where the field's accessor really reads, which must be where it says."""
        cls = self._type(name)
        declared: int = getattr(cls, field).offset
        value = getattr(instance := cls(), field)
        is_view = getattr(value, "_b_base_", None) is instance
        return ctypes.addressof(value) - ctypes.addressof(instance) if is_view else declared

    def field_size(self, name: str, field: str) -> int:
        return int(getattr(self._type(name), field).size)

    def bits(self, name: str, field: str) -> str:
        """The record's bytes, with this bit-field full and all else zero."""
        record = self._type(name)()
        try:
            setattr(record, field, -1)
        except OverflowError:
            setattr(record, field, (1 << getattr(type(record), field).bit_size) - 1)
        return bytes(record).hex()

    def member(self, enum: str, name: str) -> int:
        return int(getattr(self._module, enum)[name])

    def value(self, name: str) -> Any:
        found = getattr(self._module, name)
        if isinstance(found, (bytes, str)):
            return [*(found if isinstance(found, bytes) else map(ord, found)), 0]
        if isinstance(found, (int, float)):
            return repr(found) if isinstance(found, float) else int(found)
        return ctypes.cast(found, ctypes.c_void_p).value or 0

    def symbol(self, name: str) -> str:
        self._sought = ""
        try:
            found = getattr(self._module, name)
            found() if hasattr(found, "argtypes") else found.value
        except self._package.UnavailableError:
            pass
        return self._sought

    def notation(self, name: str, field: str = "") -> str:
        """The type that the module builds this from."""
        _, entry = self._entry(name)
        return str(next(row[1] for row in entry[3] if row[0] == field) if field else entry[1])


def main() -> None:
    request = json.load(sys.stdin)
    measure = Measure(Path(request["folder"]), request["module"], request["platform"])
    answers = []
    for question, *arguments in request["questions"]:
        try:
            answers.append(getattr(measure, question)(*arguments))
        except Exception as error:
            answers.append(f"an error ({type(error).__name__}: {error})")
    json.dump(answers, sys.stdout)


if __name__ == "__main__":
    main()
