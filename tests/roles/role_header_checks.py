"""Roles against the headers. Each check yields how the header contradicts a role, and nothing where it is silent."""

import re
from functools import cache

from role_uses import BINARY, INPUTS, KNOWN, LISTS, MEMORY, ON_DEVICE, OUTPUTS, TEXT, constant, read_modules

from cudagen import ir
from cudagen.ir.targets import SCALARS

_RETURNED = re.compile(r"(Returned|Returns?\b|Location to return|Pointer to return|Reference in which to return)", re.I)
_BYTE_COUNT = re.compile(r"(Size|Number|Length)\b.*\bbytes\b|Length of memory|Number of elements$", re.I)
_COUNT_NAME = re.compile(r"^(num|nb|n[A-Z]|pNum|len$|length$|ndev$)|count$|rank$|size(Out)?$", re.I)
_SAMPLES = (1009, 101, 13, 7, 211, 31, 17, 307, 43, 19, 401, 53, 23, 503, 61, 29)


def known_kind(use):
    if use.kind not in KNOWN:
        yield "role_uses.py does not say what this kind of role claims"


def const(use):
    target = use.target
    if use.kind == "array" and use.writes_memory:  # it is what the items point to that is written
        target = ir.resolve(target.target, use.module.items) if isinstance(target, ir.Pointer) else None
    if getattr(target, "const", False) and (use.kind in OUTPUTS or use.kind == "inout" or use.writes_memory):
        yield "it points to const"


def direction(use):
    """By `\\param[out]`, or else by the description's first words."""
    stated, text = use.parameter.direction, use.parameter.text
    if stated == "in" and use.kind in OUTPUTS:
        yield "it is marked [in]"
    if (stated == "out" or not stated and _RETURNED.match(text)) and use.kind in INPUTS | {"inout"}:
        yield "it is described as an output"


def _is_destination(use):
    is_address = use.target is None or isinstance(use.target, ir.Named) and use.target.name == "void"
    if "Memset" in use.name and is_address:
        return True
    return "Memcpy" in use.name and use.parameter.name.startswith("dst")


def destination(use):
    if _is_destination(use) and not use.writes_memory:
        yield "it is the destination of a copy or a memset"
    is_output = "out" in use.parameter.direction or _RETURNED.match(use.parameter.text)
    if use.writes_memory and use.parameter.text and not (_is_destination(use) or is_output):
        yield "it is described as neither a destination nor an output"


def side(use):
    """Host or device."""
    name, text = use.parameter.name, use.parameter.text
    has_copy_kind = any(getattr(entry.type, "name", "") == "cudaMemcpyKind" for entry in use.parameters)
    on_host = "Host" in name or re.search(r"\bhost pointer", text, re.I) or re.search("FreeHost|MemHost", use.name)
    is_symbol = re.match(r"Device (function )?symbol", text)  # the host's name for something on the device
    if use.kind in ON_DEVICE and (on_host or has_copy_kind or is_symbol):
        yield "it may be host memory"
    if use.kind in MEMORY - ON_DEVICE and (
        name in ("dstDevice", "srcDevice") or re.search("Memset|cudaMemcpyPeer", use.name)
    ):
        yield "it is device memory"
    if use.kind.startswith("host") and not (on_host or "HostRegister" in use.name):
        yield "it may be device memory"


def _bytes_touched(use, values):
    """From the parameters' names and descriptions, and an element's bits in the function's name."""
    bits = re.search(r"Memset(?:D2)?D(\d+)", use.name)
    element = int(bits[1]) // 8 if bits else 1
    lowered = {name.lower(): value for name, value in values.items()}
    if pitches := [name for name in lowered if name.endswith("pitch")]:
        pitch = next((name for name in pitches if name[0] == use.parameter.name[0]), pitches[0])
        if "height" not in lowered or "width" not in lowered:
            return None
        return lowered[pitch] * (lowered["height"] - 1) + element * lowered["width"]
    counts = [entry.name for entry in use.parameters if _BYTE_COUNT.match(entry.text) and entry.name in values]
    return element * values[counts[0]] if len(counts) == 1 else None


def _sample_values(use):
    numbers = [entry.name for entry in use.parameters if isinstance(entry.type, ir.Named)]
    return {name: _SAMPLES[at % len(_SAMPLES)] for at, name in enumerate(numbers)}


def byte_count(use):
    if use.kind not in MEMORY | {"data"}:
        return
    values = _sample_values(use)
    expected = _bytes_touched(use, values)
    is_copied = _is_destination(use) or "Memcpy" in use.name and use.parameter.name.startswith("src")
    if expected and (use.role.arguments or is_copied):
        found = use.number(use.role.arguments[0], values) if use.role.arguments else 0
        if found != expected:
            yield f"with {values} the call touches {expected} bytes, not {found}"


def item_count(use):
    """An array's length is a parameter that is called a count, and the one that names the array if any does."""
    if use.kind not in {"array", "list", "query", "borrowed"} or not use.function.doc.text:
        return
    counts = [entry for entry in use.parameters if _COUNT_NAME.search(entry.name) and entry is not use.parameter]
    naming = [entry for entry in counts if re.search(rf"\\p {use.parameter.name}\b", entry.text)]
    stem = re.sub(r"^p(?=[A-Z])", "", use.parameter.name).lower()
    alike = [entry for entry in counts if entry.name.lower() == f"num{stem}"]
    allowed = [entry.alias for entry in naming or alike or counts]
    if stated := re.search(r"\\p (\w+ - \d+) ", use.parameter.text):
        allowed = [stated[1]]
    length = use.role.arguments[0]
    has_capacity = use.kind == "list" and len(use.role.arguments) > 1 and not use.named_in(length)
    if allowed and (use.role.arguments[1] if has_capacity else length) not in allowed:
        yield f"its length is {' or '.join(allowed)}"


@cache
def _char_fields():
    records = (item for module, _ in read_modules("core") for item in module.items.values() if hasattr(item, "fields"))
    members = (member for record in records for member in record.fields or () if isinstance(member.type, ir.Array))
    return {member.name: member.type.length for member in members if member.type.element == ir.Named("char")}


def _stated_lengths(use):
    text = use.function.doc.text
    yield from map(int, re.findall(r"(\d+) (?:characters|bytes)", text))
    yield from filter(None, (constant(use.module, name) for name in re.findall(r"\w+_BUF(?:FER)?_SIZE\b", text)))
    if use.module.header.startswith("cuda") and use.parameter.name in _char_fields():
        yield _char_fields()[use.parameter.name]  # the same value, as the field of a record


def buffer_length(use):
    if use.kind not in ("text", "bytes") or use.named_in(use.role.arguments[-1]):
        return
    length, stated = use.number(use.role.arguments[-1]), max(_stated_lengths(use), default=0)
    if length < stated or use.kind == "bytes" and stated and length != stated:
        yield f"the header speaks of {stated} bytes, not {length}"


def text_or_bytes(use):
    if not use.parameter.text or use.kind not in TEXT | BINARY:
        return
    words = r"string|logs?\b|Log$|\bname\b|version|number|PTX|UUID"
    is_text = bool(re.search(words, f"{use.parameter.text} {use.parameter.name} {use.name}", re.I))
    if is_text != (use.kind in TEXT):
        yield "it is described as text" if is_text else "it is not described as text"


def one_or_many(use):
    is_many = re.match(r"(An |The |Optional |Output )?(array|list) (of|containing|to|in)", use.parameter.text, re.I)
    if is_many and use.kind in ("in", "out", "inout"):
        yield "it is described as an array"
    if use.kind in LISTS and use.target == ir.Named("char"):
        yield "it is a buffer of characters"


def size_function(use):
    if use.kind.startswith("sized_"):
        expected = (f"{use.name}Size", use.name.replace("Get", "GetNum"), use.name.replace("Get", "Size"))
        if use.role.arguments[0] not in expected:
            yield f"its size comes from {' or '.join(name for name in expected if name in use.module.items)}"


def fits_the_type(use):
    is_number = getattr(use.target, "name", "") in SCALARS
    if use.kind == "string" and not (is_number and use.target.name == "char"):
        yield "it does not point to char"
    if use.kind in ("in", "out", "inout") and is_number and use.target.name == "char":
        yield "one char is no string"


CHECKS = (
    *(known_kind, const, direction, destination, side, byte_count, item_count),
    *(buffer_length, text_or_bytes, one_or_many, size_function, fits_the_type),
)
