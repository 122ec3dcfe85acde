"""Says why a file is not a C header, and what is likely to help."""

import codecs
import re
from pathlib import Path

from ..diagnostics import InputError, Location, describe, read_source
from ..toolchain import limits
from ..toolchain.compiler import Compiler, Outcome
from ..toolchain.toolkit import WHEEL_REMEDIES
from .preprocess import too_many_tokens
from .tokens import split_tokens

_REMEDIES = {
    **WHEEL_REMEDIES,
    r"No such file or directory|file not found": "Add the folder that holds it with -I DIR.",
    r"nested (too deeply|depth)": "Past the limit: files include each other. Add an include guard.",
    r"nesting level exceeded": "Past the limit: brackets nest too deeply.",
    r"stray '\\|non-ASCII|unexpected character|not valid UTF-8": "Retype the line: it holds a character, perhaps an "
    "invisible one, that is not part of C.",
    r"unknown type name": "Include the header that declares this type, or define it with -D.",
}
_ONE_FILE = "Give --header for each file to bind, and -I for folders to search."
_DEFINE = re.compile(r"\s*#\s*define\s+(\w+)(.*)")
_CPLUSPLUS_INCLUDE = re.compile(r"#\s*include\s*<[a-z_]+>")


def check_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(
            f"{path} is {'a folder' if path.is_dir() else 'not a regular file'}, not a header", remedy=_ONE_FILE
        )
    if path.stat().st_size > limits.HEADER_BYTES:
        raise InputError(
            f"{path}: past the limit: the file has more than {limits.HEADER_BYTES >> 20} MB", remedy="Split it."
        )
    with path.open("rb") as file:
        start = file.read(4096)
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError(f"{path}:1: the file is UTF-16, which C compilers do not read", remedy="Save it as UTF-8.")
    if start.count(0) > 1 + len(start) // 100:
        raise InputError(f"{path}:1: this is a binary file or UTF-16, not a C header", remedy="Name a UTF-8 text file.")


def runaway_macro(header: Path) -> InputError | None:
    """The likely cause when the compiler had to be stopped: the first macro that grows past the limit."""
    sizes: dict[str, int] = {}
    for number, line in enumerate(read_source(header).split("\n"), 1):
        if define := _DEFINE.match(line):
            sizes[define[1]] = sum(sizes.get(token, 1) for token in split_tokens(define[2])) or 1
            if sizes[define[1]] > limits.TOKENS:
                return too_many_tokens(Location(str(header), number))
    return None


def rejection(outcome: Outcome, compiler: Compiler) -> InputError:
    complaints = outcome.complaints()
    if not complaints:
        return InputError(f"{compiler.header}: the C compiler failed:\n{outcome.errors.strip()[:2000]}")
    location, message = complaints[0]
    if location.file == "<stdin>":  # it noticed only once the header had ended
        location = Location(str(compiler.header), len(compiler.header.read_bytes().splitlines()))
    if location.file.startswith("<"):
        return InputError(f"the C compiler rejects an option: {message}", remedy="Check each -D and -I.")
    return InputError(message[:500], location, _remedy(describe(message, location), compiler))


def _remedy(described: str, compiler: Compiler) -> str:
    if re.search(r"#\s*error", described) and "C++" not in described:
        return "The header stops itself here. It may need a -D option, or to be included through another header."
    if _CPLUSPLUS_INCLUDE.search(described) or _looks_like_cplusplus(described, compiler):
        return 'This is a C++ header. cudagen binds C: put what you need behind extern "C" in a C header.'
    matching = (remedy for pattern, remedy in _REMEDIES.items() if re.search(pattern, described))
    return next(matching, "The C compiler rejects this. Mend the header, or pass the -D and -I options that it needs.")


def _looks_like_cplusplus(described: str, compiler: Compiler) -> bool:
    if re.search(r'\n    .*(\b(namespace|template|class|using|constexpr|public)\b|::|extern "C")', described):
        return True
    return "nest" not in described and compiler.run("-fsyntax-only", language="c++").ok
