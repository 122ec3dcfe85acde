"""Types as text, read from left to right: `*const char`, `[2][3]float`, `(size: size_t, ...) -> *void`."""

from __future__ import annotations

CTYPES_NAMES = {
    "_Bool": "c_bool",
    "signed char": "c_byte",
    "unsigned char": "c_ubyte",
    **{name: f"c_{name.replace(' ', '')}" for name in ("short", "int", "long", "long long")},
    **{f"unsigned {name}": f"c_u{name.replace(' ', '')}" for name in ("short", "int", "long", "long long")},
    **{name: f"c_{name.replace(' ', '')}" for name in ("float", "double", "long double")},
    **dict.fromkeys(("size_t", "uintptr_t"), "c_size_t"),
    **dict.fromkeys(("ssize_t", "ptrdiff_t", "intptr_t"), "c_ssize_t"),
    **{f"{sign}int{bits}_t": f"c_{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)},
    "intmax_t": "c_int64",
    "uintmax_t": "c_uint64",
}


def split_signature(text: str) -> tuple[list[tuple[str, str]], bool, str]:
    """The parameters as (name, type), whether more may follow, and the result."""
    entries, depth = [""], 0
    pieces = iter(text[1:].replace("(", "\0(\0").replace(")", "\0)\0").split("\0"))
    for piece in pieces:
        depth += (piece == "(") - (piece == ")")
        if depth < 0:
            break
        first, *others = [piece] if depth else piece.split(", ")
        entries[-1] += first
        entries += others
    parameters = [(name, spec) for name, _, spec in (entry.partition(": ") for entry in entries) if spec]
    return parameters, entries[-1] == "...", "".join(pieces).removeprefix(" -> ")
