"""Writes and compiles the mock libraries, and reads their logs."""

import ctypes
import os
import shlex
import subprocess
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from types import ModuleType

from cudagen import ir

from .calls import definition
from .values import Types

_PRELUDE = Path(__file__).with_name("prelude.h")


def _source(types: Types, logging: bool, omit: Collection[str]) -> Iterator[str]:
    yield f'#include <{types.module.header}>\n#include "{_PRELUDE}"'
    for function in types.functions:
        if function.name in omit:
            continue
        names, call = definition(types, function)
        named = (replace(entry, name=name) for entry, name in zip(function.signature.parameters, names, strict=True))
        signature: ir.Type = replace(function.signature, parameters=tuple(named))
        reads = [f'NOTE("\\n{function.name}");', *call.reads] if logging else []
        yield "\n    ".join([f"{types.spelled(signature, function.name)} {{", *reads, *call.writes]) + "\n}"


def build(
    package: ModuleType,
    folder: Path,
    includes: Sequence[Path],
    *,
    logging: bool = True,
    omit: Collection[str] = (),
    flags: Sequence[str] = (),
) -> dict[str, str]:
    """Builds a library for each module. Returns the environment variables that make the package use them.

    Without `logging`, a function only writes its outputs. `omit` names symbols to leave out.
    """
    compiler = [*shlex.split(os.environ.get("CC") or "cc"), *(f"-I{include}" for include in includes), *flags]
    options = ["-shared", "-fPIC", "-w", "-O0" if logging else "-O1"]
    variables = {}
    for module in package.MODULES:
        source, library = folder / f"mock_{module}.c", folder / f"libmock_{module}.so"
        source.write_text("\n".join(_source(Types(package, module), logging, omit)) + "\n", encoding="utf-8")
        subprocess.run([*compiler, *options, "-o", library, source], check=True)
        variables[f"CUDAGEN_{module.upper()}_LIBRARY"] = str(library)
    return variables


class Mock:
    """The controls of one built library."""

    def __init__(self, path: str) -> None:
        self._library = ctypes.CDLL(path)
        self.status = ctypes.c_int.in_dll(self._library, "mock_status")  # what every function returns

    def take_log(self) -> list[list[str]]:
        """For each call since the last look, the function's name and the values that it received."""
        logged = ctypes.c_size_t.in_dll(self._library, "mock_logged")
        text = (ctypes.c_char * logged.value).in_dll(self._library, "mock_log").raw.decode()
        logged.value = 0
        return [line.split(" ") for line in text.splitlines()[1:]]
