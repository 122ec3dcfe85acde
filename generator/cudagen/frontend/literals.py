"""The values of C's literals."""

import math
import re
from fractions import Fraction

from ..diagnostics import Unbindable
from ..ir.targets import Target

_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})|x([0-9a-fA-F]+)|u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|(.))|(.)", re.S)
_NAMED_ESCAPES = dict(zip("abefnrtv", "\a\b\x1b\f\n\r\t\v", strict=True))
_INTEGER = re.compile(r"(0x[0-9a-f]{1,64}|0b[01]{1,256}|0[0-7]{0,96}|[1-9][0-9]{0,64})(u?l{0,2}|l{1,2}u)", re.A)
_DECIMAL_FLOAT = re.compile(r"((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,4})?)([fl]?)", re.A)
_HEX_FLOAT = re.compile(r"0x(?=\.?[0-9a-f])([0-9a-f]*)\.?([0-9a-f]*)p([-+]?\d{1,5})([fl]?)", re.A)
_LONGEST_NUMBER = 2000
_PRECISION = {"float": (24, -149, 128), "double": (53, -1074, 1024)}
WIDE_CHARACTERS = {"L": "wchar_t", "u": "unsigned short", "U": "unsigned int"}


def code_units(literal: str) -> list[int]:
    """The elements of a string or character literal: bytes, or code points behind a wide prefix."""
    wide = literal[0] in WIDE_CHARACTERS and not literal.startswith("u8")
    units: list[int] = []
    body = literal[literal.index(literal[-1]) + 1 : -1]
    for octal, hexadecimal, short, long, escaped, plain in _ESCAPE.findall(body):
        if octal or hexadecimal:
            value = int(octal, 8) if octal else int(hexadecimal, 16)
            units.append(value if wide else value & 0xFF)
            continue
        point = int(short or long, 16) if short or long else ord(_NAMED_ESCAPES.get(escaped, escaped) or plain)
        try:
            units += [point] if wide else chr(point).encode(errors="surrogateescape")
        except (ValueError, OverflowError):
            raise Unbindable(f"{literal} holds a code point that is not a character") from None
    return units


def string_bytes(literal: str) -> bytes:
    return bytes(unit & 0xFF for unit in code_units(literal))


def number(literal: str, target: Target) -> tuple[str, int | float]:
    """A number's type and value."""
    text = literal.lower() if len(literal) < _LONGEST_NUMBER else ""
    if integer := _INTEGER.fullmatch(text):
        return _integer(*integer.groups(), target=target)
    if decimal := _DECIMAL_FLOAT.fullmatch(text):
        exact, suffix = Fraction(decimal[1]), decimal[2]
    elif hexadecimal := _HEX_FLOAT.fullmatch(text):
        whole, part, exponent, suffix = hexadecimal.groups()
        exact = int(whole + part, 16) * Fraction(2) ** (int(exponent) - 4 * len(part))
    else:
        raise Unbindable(f"{literal[:40]} is not a standard number")
    name = {"": "double", "f": "float", "l": "long double"}[suffix]
    return name, nearest(exact, name)


def _integer(digits: str, suffix: str, *, target: Target) -> tuple[str, int]:
    decimal = digits[0] != "0"
    value = int(digits, 0 if decimal or digits[1:2] in ("x", "b") else 8)
    for size in ("int", "long", "long long")[suffix.count("l") :]:
        signed = [] if "u" in suffix else [size]
        unsigned = [] if decimal and signed else [f"unsigned {size}"]
        for name in signed + unsigned:
            if target.scalars[name].holds(value):
                return name, value
    raise Unbindable(f"{digits} is too large for its type")


def nearest(value: Fraction | float, type_name: str) -> float:
    """Rounds once, as C does. Going through a Python float would round twice."""
    if not value or (isinstance(value, float) and not math.isfinite(value)):
        return float(value)
    exact = Fraction(value)
    digits, least, most = _PRECISION.get(type_name, _PRECISION["double"])
    magnitude = exact.numerator.bit_length() - exact.denominator.bit_length()
    if abs(exact) >= Fraction(2) ** magnitude:
        magnitude += 1
    step = Fraction(2) ** max(magnitude - digits, least)
    rounded = abs(round(exact / step) * step)
    if type_name not in _PRECISION and (rounded != abs(exact) or rounded >= 2**most):
        raise Unbindable("a Python float cannot hold this long double")
    result = math.inf if rounded >= 2**most else float(rounded)
    return -result if exact < 0 else result
