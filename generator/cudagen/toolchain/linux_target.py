"""Finds a C compiler, and has it read headers as Linux does, so that the output is the same on every host."""

import contextlib
import importlib.util
import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from ..diagnostics import InputError
from .compiler import Job, Outcome

C_LIBRARY = Path(__file__).with_name("c_library")
_CLANG_TARGET = ("-target", "x86_64-linux-gnu")
_GLIBC_IN_ZIG = ("x86-linux-gnu", "generic-glibc", "x86-linux-any", "any-linux-any")
# gcc has a single target, so it is given the macros that headers ask about.
_LINUX_MACROS = (
    *("__linux__", "__linux", "__unix__", "__unix", "__ELF__", "__x86_64__", "__amd64__", "__LP64__", "_LP64"),
    *("__SIZEOF_POINTER__=8", "__SIZEOF_LONG__=8", "__CHAR_BIT__=8"),
    *("__ORDER_LITTLE_ENDIAN__=1234", "__ORDER_BIG_ENDIAN__=4321", "__BYTE_ORDER__=__ORDER_LITTLE_ENDIAN__"),
)
# What holds on each platform of a package, unless an option has changed it.
_USUAL_LAYOUTS = """
#define USUAL(what, holds) _Static_assert(holds, "it changes " #what ".");
USUAL(the size of pointers, sizeof(void *) == 8)
USUAL(the size of enums, sizeof(enum { A }) == 4)
USUAL(the packing of records, _Alignof(struct { char a; _Alignas(16) long long b; }) == 16)
USUAL(the packing of records, sizeof(struct { char a; long long b; }) == 16)
#ifdef __linux__
USUAL(the layout of bit-fields, sizeof(struct { char a : 1; int b : 1; }) == 4)
USUAL(the size of wchar_t, sizeof(L'a') == 4)
USUAL(the size of long double, sizeof(long double) == 16)
#endif
#ifdef __x86_64__
USUAL(the sign of char, (char)-1 < 0)
#endif
"""
# A constant expression cannot see what these do.
_UNSEEN_OPTIONS = re.compile(r"-f(unsigned-bitfields|no-signed-bitfields|sso-struct=big.*|pcc-struct-return)|-mabi=ms")


def reading_command() -> Sequence[str]:
    """`$CC`; or else on Linux the usual compiler, and anywhere the one that the extra "compiler" brings."""
    chosen = _split(os.environ.get("CC", ""))
    if chosen and not shutil.which(chosen[0]):
        raise _missing(f"the C compiler {chosen[0]!r}, named by CC, was not found")
    if chosen:
        return _for_linux(tuple(chosen))
    usual = next(filter(shutil.which, ("cc", "gcc", "clang")), None)
    if usual and sys.platform == "linux":
        return [usual]
    if zig := importlib.util.find_spec("ziglang"):
        return _zig(Path(zig.origin or "").parent)
    if usual:
        return _for_linux((usual,))
    raise _missing("no C compiler was found")


def _missing(message: str) -> InputError:
    return InputError(message, remedy="Install gcc or clang, set CC to one, or install cudagen's [compiler] extra.")


def _split(command: str) -> list[str]:
    if os.path.isfile(command):
        return [command]
    words = shlex.shlex(command, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":
        words.escape = ""
    try:
        return list(words)
    except ValueError as error:
        raise InputError(f"cannot read CC as a command: {error}") from None


def _zig(home: Path) -> list[str]:
    """Its clang, with the copy of glibc's headers that it brings."""
    folders = (home / "lib/include", *(home / "lib/libc/include" / name for name in _GLIBC_IN_ZIG))
    includes = (f"-isystem{folder}" for folder in folders)
    return [str(home / "zig"), "clang", *_CLANG_TARGET, "-nostdinc", *includes, "-D__GLIBC_MINOR__=31"]


def _run(command: Sequence[str], source: str, *flags: str) -> Outcome:
    with contextlib.closing(Job([*command, *flags, "-x", "c", "-"], source, Path(command[0]))) as job:
        return job.wait()


@cache
def _macros(command: tuple[str, ...]) -> dict[str, str]:
    return dict(re.findall(r"^#define (\w+) (.*)", _run(command, "", "-dM", "-E").output, re.MULTILINE))


def is_clang(command: Sequence[str]) -> bool:
    return "__clang__" in _macros(tuple(command))


@cache
def _for_linux(command: tuple[str, ...]) -> tuple[str, ...]:
    macros = _macros(command)
    if not macros:  # reading the header will show what is wrong with it
        return command
    is_for_linux = "__linux__" in macros
    if not is_for_linux and "__clang__" in macros:
        command = (*command, *_CLANG_TARGET)
    _refuse_other_layouts(command)
    if is_for_linux:
        return command
    if "__clang__" not in macros:
        version = (f"{name}={macros[name]}" for name in ("__GNUC__", "__GNUC_MINOR__") if name in macros)
        command = (*command, "-undef", *(f"-D{macro}" for macro in (*version, *_LINUX_MACROS)))
    return (*command, "-nostdinc", f"-isystem{C_LIBRARY}")


def _refuse_other_layouts(command: Sequence[str]) -> None:
    complaints = _run(command, _USUAL_LAYOUTS, "-std=gnu11", "-w", "-fsyntax-only").complaints()
    changes = [change for _, message in complaints for change in re.findall(r"it changes ([\w -]+)\.", message)]
    changes += [f"the ABI with {option}" for option in command if _UNSEEN_OPTIONS.fullmatch(option)]
    if changes:
        raise InputError(
            f"CC changes {' and '.join(dict.fromkeys(changes))}, but a package has each platform's usual layouts",
            remedy="Take that option out of CC. For packed records, use #pragma pack or an attribute in the header.",
        )
