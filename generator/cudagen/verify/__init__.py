"""`cudagen verify`: holds a generated package against the C compiler."""

import contextlib
import json
import os
import platform as host
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .. import ir
from ..binding.spelling import Spelling
from ..diagnostics import InputError, Say
from ..ir import api_json, c_syntax
from ..ir.targets import LINUX_AARCH64, LINUX_X86_64, WINDOWS_X64
from ..passes import selection
from ..passes.older_symbols import read_older
from ..passes.reading import read_sources
from ..passes.sources import Source, release_of, sources_by_release
from ..phrases import counted
from ..profiles import Profile
from ..settings import Settings
from ..toolchain.compiler import Compiler
from ..toolchain.linux_target import C_LIBRARY, is_clang
from . import stand_in
from .facts import Fact, Facts
from .probe import evaluate
from .shapes import Shapes, scalar_questions

_MOST_SHOWN = 200
# The package may name these where the header has not included them.
_STANDARD_NAMES = [
    "#ifndef offsetof",
    "#define offsetof __builtin_offsetof",
    "#endif",
    "typedef __builtin_va_list va_list;",
    "typedef __PTRDIFF_TYPE__ ssize_t;",
    *(f"typedef __{name.upper()}_TYPE__ {name}_t;" for name in ("size", "ptrdiff", "wchar")),
    *(f"typedef __{name.upper()}_TYPE__ {name}_t;" for name in ("intptr", "uintptr", "intmax", "uintmax")),
    *(f"typedef __{sign.upper()}INT{bits}_TYPE__ {sign}int{bits}_t;" for sign in ("", "u") for bits in (8, 16, 32, 64)),
]


class _Outcome(NamedTuple):
    fact: Fact
    difference: str = ""
    refusal: str = ""  # why a checked function could not be called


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
    if sys.platform != "linux":
        raise InputError("verify runs on Linux only", remedy="Run it there, with --target for another platform.")
    return LINUX_AARCH64.name if host.machine() == "aarch64" else LINUX_X86_64.name


def _cross_compiler(compiler: Compiler, triple: str) -> Compiler:
    command = compiler.command
    if not is_clang(command):
        if not shutil.which("clang"):
            raise InputError("--target needs clang", remedy="Install it, or set CC to it.")
        command = ("clang", *(flag for flag in command if flag.startswith(("-I", "-D"))))
    # Another platform's C library is seldom installed. Clang's own headers come first, and have the basic types.
    return compiler._replace(
        command=(*command, "-target", triple, "-ffreestanding", "-nostdlibinc", "-idirafter", str(C_LIBRARY))
    )


@contextlib.contextmanager
def _measuring(request: dict[str, Any], api: ir.Api, python: str, scratch: Path) -> Iterator[Callable[[], list[Any]]]:
    """Runs measure.py beside us, and yields a function that waits for its answers."""
    (asked := scratch / "request.json").write_text(json.dumps(request))
    # Every module gets the stand-in, so that no call can reach a real library.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("CUDAGEN_")}
    environment |= {f"CUDAGEN_{module.name.upper()}_LIBRARY": request["library"] for module in api.modules}
    environment["CUDAGEN_CUDA"] = api.cuda
    command = [python, "-I", "-B", "-W", "error", str(Path(__file__).with_name("measure.py")), str(asked)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, env=environment, text=True, errors="replace") as process:

        def answers() -> list[Any]:
            output, errors = process.communicate()
            if process.returncode:
                cause = errors.strip().rpartition("\n")[2] or f"Python ended with status {process.returncode}"
                subject = Path(request["folder"], f"{request['module']}.py")
                raise InputError(f"cannot use {subject}: {cause}", remedy="Generate the package again.")
            return list(json.loads(output))

        yield answers


def _difference(fact: Fact, ours: Any, theirs: object, shapes: Shapes) -> str:
    if fact.type:
        if theirs != 1:
            return f"{fact.label}: the package has {c_syntax.declaration(fact.type)}, C has {theirs or 'another type'}"
        if fact.question[0] == "function_shape" and isinstance(fact.type, ir.Signature):
            theirs = shapes.of_function(fact.type)
        else:
            theirs = shapes.of(fact.type)
    elif fact.question[0] == "checked_call" and isinstance(ours, list):
        # It may also call others, to ask for a size, say.
        ours = theirs if theirs in ours else " and ".join(ours) or "no call"
    elif fact.form == "int32" and isinstance(ours, int):
        ours %= 1 << 32
    return "" if ours == theirs else f"{fact.label}: the package has {ours}, C has {theirs}"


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


class _Comparison:
    """One package, on one platform, under one Python."""

    def __init__(self, package: Path, api: ir.Api, triple: str, python: str, scratch: Path) -> None:
        self._package, self._api, self._triple, self._python, self._scratch = package, api, triple, python, scratch
        self.platform = _platform(triple) if triple else _host_platform()

    def compiler(self, source: Source) -> Compiler:
        return _cross_compiler(source.compiler, self._triple) if self._triple else source.compiler

    def outcomes(
        self, module: ir.Module, profile: Profile, compiler: Compiler, library: Path, preamble: Sequence[str] = ()
    ) -> Iterator[_Outcome]:
        spelling, items = Spelling(module, profile), module.items_on(self.platform)
        is_recorded = any(stored.checked for stored in self._api.modules if stored.name == module.name)
        checked = is_recorded or (self._package / "checked" / f"{module.name}.py").exists()
        listing = Facts(
            spelling,
            items,
            microsoft=self.platform == WINDOWS_X64.name,
            only_in_enums=bool(self._api.options.get("used_in")),
            checked=checked,
        )
        facts, scalars = list(listing), scalar_questions(items)
        records = (item for item in items.values() if isinstance(item, ir.Record))
        request = {
            "folder": str(self._package.resolve()),
            "module": module.name,
            "checked": checked,
            "platform": self.platform if self._triple else "",
            "library": str(library),
            "symbols": stand_in.symbols_of(self._api),
            "records": {spelling.name(record.name): record.fields is None for record in records},
            "questions": [fact.question for fact in facts],
        }
        with _measuring(request, self._api, self._python, self._scratch) as answers:
            questions = [*((fact.form, fact.expression) for fact in facts), *scalars.values()]
            compiled = evaluate(
                compiler, questions, [*_STANDARD_NAMES, *preamble, *listing.preamble()], listing.names()
            )
            measured = answers()
        shapes = Shapes(items, spelling.name, dict(zip(scalars, compiled[len(facts) :], strict=True)))
        for fact, ours, theirs in zip(facts, measured, compiled[: len(facts)], strict=True):
            if isinstance(ours, dict):
                yield _Outcome(fact, refusal=ours["refusal"])
            else:
                yield _Outcome(fact, _difference(fact, ours, theirs, shapes))


def _report(outcomes: list[_Outcome], missing: list[str], say: Say) -> int:
    """Gives the number of differences."""
    sorts = Counter(outcome.fact.sort for outcome in outcomes if not outcome.refusal)
    say(f"  compared {', '.join(f'{count} {sort}' for sort, count in sorted(sorts.items())) or 'nothing'}")
    differences = [*(outcome.difference for outcome in outcomes if outcome.difference), *missing]
    for difference in differences[:_MOST_SHOWN]:
        say(f"  differs: {difference}")
    for fact, _, refusal in outcomes:
        if refusal:
            say(f"  not called: the checked {fact.expression} took none of the arguments tried ({refusal})")
    return len(differences)


def _without_older(
    module: ir.Module, declared: ir.Module, source: Source, comparison: _Comparison, library: Path
) -> tuple[ir.Module, list[_Outcome]]:
    """The rest of the module, and the outcomes for its older symbols, which C sees only under a macro."""
    undeclared = module.items.keys() - declared.items.keys()
    if not (source.profile.older_symbols and undeclared):
        return module, []
    source, older = read_older(source, declared)
    if not (hidden := undeclared & older.items.keys()):
        return module, []
    functions = [item for name, item in older.items.items() if name in hidden and isinstance(item, ir.Function)]
    renames = [f"#define {function.name} {function.symbol}" for function in functions]
    compiler = comparison.compiler(source)
    outcomes = comparison.outcomes(selection.closure(module, hidden), source.profile, compiler, library, renames)
    return selection.only(module, module.items.keys() - hidden), list(outcomes)


def _verify_release(
    package: Path, api: ir.Api, sources: Sequence[Source], triple: str, python: str, say: Say
) -> tuple[int, int]:
    """The number of differences, and of checked functions that could not be called."""
    modules = {module.name: module for module in api.modules}
    differences = not_called = 0
    with tempfile.TemporaryDirectory() as scratch, stand_in.building(api, sources, Path(scratch)) as library:
        comparison = _Comparison(package, api, triple, python, Path(scratch))
        for source, declared in read_sources(sources):
            if (module := modules.get(source.name)) is None:
                raise InputError(f"{package} has no module for {source.found.path.name}. It has: {', '.join(modules)}")
            compiler = comparison.compiler(source)
            current, outcomes = _without_older(module, declared, source, comparison, library())
            outcomes += comparison.outcomes(current, source.profile, compiler, library())
            say(f"{module.name}: {source.found.path}, by {Path(compiler.command[0]).name} for {comparison.platform}")
            differences += _report(outcomes, list(_missing(module, declared, api)), say)
            not_called += sum(1 for outcome in outcomes if outcome.refusal)
    if others := modules.keys() - {source.name for source in sources}:
        say(f"Not compared: {', '.join(sorted(others))}")
    return differences, not_called


def _release_for(sources: Sequence[Source], api: ir.Api, package: Path) -> ir.Api:
    """A package of one release is held against any headers, since that shows how they differ."""
    if not api.older:
        return api
    found = release_of(sources)
    for release in api.releases:
        if release.cuda.partition(".")[0] == found.partition(".")[0]:
            return release
    offered = " and ".join(release.cuda for release in api.releases)
    raise InputError(f"the headers are of CUDA {found or 'of no known release'}, but {package} is for {offered}")


def run_verify(package: Path, options: dict[str, Any], triple: str, python: str, say: Say) -> bool:
    api = api_json.load(package)
    _host_platform()
    recorded = api.options.get("defines", [])
    defines = (*(recorded if isinstance(recorded, list) else []), *options.get("defines", ()))
    options = {"headers": tuple(module.header for module in api.modules), **options, "defines": defines}
    waiting = [release.cuda for release in api.releases]
    if api.older and not (options.get("cuda") or options.get("toolkits")):
        options["cuda"] = tuple(waiting)
    differences = not_called = 0
    for sources in sources_by_release(Settings(**options), say):
        release = _release_for(sources, api, package)
        if api.older:
            say(f"CUDA {release.cuda}:")
        requested = [source for source in sources if source.requested]
        counts = _verify_release(package, release, requested, triple, python, say)
        differences, not_called = differences + counts[0], not_called + counts[1]
        waiting = [cuda for cuda in waiting if cuda != release.cuda]
    if waiting:
        say(f"Not compared: CUDA {' and '.join(waiting)}")
    verdict = counted(differences, "difference") if differences else "No difference"
    say(f"{verdict}; {counted(not_called, 'checked function')} could not be called" if not_called else verdict)
    return not differences
