"""`cudagen verify`: holds a generated package against the C compiler."""

import json
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from .. import ir
from ..binding.spelling import Spelling
from ..diagnostics import InputError
from ..ir import api_json, c_syntax, notation
from ..ir.targets import LINUX_AARCH64, LINUX_X86_64, WINDOWS_X64
from ..passes import selection
from ..passes.reading import read_sources
from ..passes.sources import find_sources
from ..phrases import counted
from ..settings import Settings
from ..toolchain.compiler import Compiler, is_clang
from .facts import Fact, Facts
from .probe import Question, evaluate

_MOST_SHOWN = 200
# The package may name these where the header has not included them.
_STANDARD_TYPES = [
    "typedef __builtin_va_list va_list;",
    "typedef __SIZE_TYPE__ size_t;",
    "typedef __PTRDIFF_TYPE__ ssize_t;",
    *(f"typedef __{sign.upper()}INT{bits}_TYPE__ {sign}int{bits}_t;" for sign in ("", "u") for bits in (8, 16, 32, 64)),
]
# Another platform's C library is seldom installed. Clang's own headers cover what CUDA's take from these.
_STAND_INS = dict.fromkeys(("stdlib.h", "string.h", "math.h", "assert.h"), "#include <stddef.h>\n") | {
    "stdio.h": "#include <stddef.h>\ntypedef struct FILE FILE;\n"
}


def _platform(triple: str) -> str:
    if triple.startswith("x86_64") and "windows" in triple and "gnu" not in triple:
        return WINDOWS_X64.name
    if triple.startswith(("x86_64", "aarch64")) and "linux" in triple:
        return LINUX_X86_64.name if triple.startswith("x86_64") else LINUX_AARCH64.name
    raise InputError(
        f"--target {triple} is not one of the three platforms",
        remedy="Use x86_64-linux-gnu, aarch64-linux-gnu or x86_64-pc-windows-msvc.",
    )


def _host_platform() -> str:
    from ..support.types.table import PLATFORM

    return PLATFORM


def _cross_compiler(compiler: Compiler, triple: str, scratch: Path) -> Compiler:
    command = compiler.command
    if not is_clang(command):
        if not shutil.which("clang"):
            raise InputError("--target needs clang", remedy="Install it, or set CC to it.")
        command = ("clang", *(flag for flag in command if flag.startswith(("-I", "-D"))))
    for name, text in _STAND_INS.items():
        (scratch / name).write_text(text)
    return compiler._replace(
        command=(*command, "-target", triple, "-ffreestanding", "-nostdlibinc", "-idirafter", str(scratch))
    )


def _measure(package: Path, module: str, platform: str, facts: list[Fact], python: str) -> list[Any]:
    request = {
        "folder": str(package.resolve()),
        "module": module,
        "platform": platform,
        "questions": [fact.question for fact in facts],
    }
    command = [python, "-I", "-B", "-W", "error", str(Path(__file__).with_name("measure.py"))]
    result = subprocess.run(
        command, input=json.dumps(request), capture_output=True, text=True, errors="replace", check=False
    )
    if result.returncode:
        cause = result.stderr.strip().rpartition("\n")[2]
        raise InputError(f"cannot import {package / module}.py: {cause}", remedy="Generate the package again.")
    return list(json.loads(result.stdout))


def _question(fact: Fact, answer: Any, spelling: Spelling, items: dict[str, ir.Item]) -> Question:
    """A type is compared by the compiler: the package's, spelled in C, with the header's."""
    if fact.form != "type":
        return fact.form, fact.expression
    try:
        spelled = c_syntax.declaration(notation.read(spelling.in_c_names(answer)), items=items, parameter_names=False)
    except (ValueError, IndexError):
        return "unsigned", "0"
    return "unsigned", f"__builtin_types_compatible_p({fact.expression}, {spelled})"


def _differences(facts: list[Fact], measured: list[Any], compiled: list[object]) -> Iterator[str]:
    for fact, ours, theirs in zip(facts, measured, compiled, strict=True):
        if fact.form == "type":
            if theirs != 1:
                yield f"{fact.label}: the package has {ours}, C has {theirs or 'another type'}"
        elif (ours % (1 << 32) if fact.form == "int32" and isinstance(ours, int) else ours) != theirs:
            yield f"{fact.label}: the package has {ours}, C has {theirs}"


def _missing(module: ir.Module, declared: ir.Module, api: ir.Api) -> Iterator[str]:
    skipped = api.options.get("skip", [])
    declared = selection.skip(declared, skipped if isinstance(skipped, list) else [])
    present = set(selection.all_names(module))
    if not (api.options.get("allow") or api.options.get("used_in")):
        yield from (
            f"{name}: the header has it, the package does not"
            for name in selection.all_names(declared)
            if name not in present
        )
    for name, item in declared.items.items():
        if isinstance(item, ir.Record) and isinstance(bound := module.items.get(name), ir.Record):
            known = {member.name for member in bound.fields or ()}
            absent = (member.name for member in item.fields or () if member.name not in known)
            yield from (f"{name}.{field}: the header has it, the package does not" for field in absent)


def run_verify(package: Path, options: dict[str, Any], triple: str, python: str, say: Callable[[str], None]) -> bool:
    api = api_json.load(package)
    modules = {module.name: module for module in api.modules}
    recorded = api.options.get("defines", [])
    defines = (*(recorded if isinstance(recorded, list) else []), *options.get("defines", ()))
    options = {"headers": tuple(module.header for module in api.modules), **options, "defines": defines}
    sources = [source for source in find_sources(Settings(**options)) if source.requested]
    platform, total = _platform(triple) if triple else _host_platform(), 0
    for source, declared in read_sources(sources):
        if (module := modules.get(source.name)) is None:
            raise InputError(f"{package} has no module for {source.found.path.name}. It has: {', '.join(modules)}")
        spelling, items = Spelling(module, source.profile), dict(module.items_on(platform))
        listing = Facts(spelling, items, platform == WINDOWS_X64.name, bool(api.options.get("used_in")))
        facts = list(listing)
        measured = _measure(package, module.name, platform, facts, python)
        questions = [_question(fact, answer, spelling, items) for fact, answer in zip(facts, measured, strict=True)]
        with tempfile.TemporaryDirectory() as scratch:
            compiler = _cross_compiler(source.compiler, triple, Path(scratch)) if triple else source.compiler
            compiled = evaluate(compiler, questions, [*_STANDARD_TYPES, *listing.preamble()])
        differences = [*_differences(facts, measured, compiled), *_missing(module, declared, api)]
        counts = ", ".join(f"{count} {sort}" for sort, count in sorted(Counter(fact.sort for fact in facts).items()))
        say(f"{module.name}: {source.found.path}, by {Path(compiler.command[0]).name} for {platform}")
        say(f"  compared {counts or 'nothing'}")
        for difference in differences[:_MOST_SHOWN]:
            say(f"  differs: {difference}")
        total += len(differences)
    if others := modules.keys() - {source.name for source in sources}:
        say(f"Not compared: {', '.join(sorted(others))}")
    say(counted(total, "difference") if total else "No difference")
    return not total
