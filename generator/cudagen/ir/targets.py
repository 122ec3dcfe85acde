"""The three platforms that one package serves, and their scalar types."""

from typing import NamedTuple


class Scalar(NamedTuple):
    size: int  # also its alignment
    signed: bool
    floating: bool = False

    def wrap(self, value: int) -> int:
        value &= (1 << 8 * self.size) - 1
        return value - (1 << 8 * self.size) if self.signed and value >> 8 * self.size - 1 else value

    def holds(self, value: int) -> bool:
        return self.wrap(value) == value


# The standard typedefs count as scalars: their definitions differ between platforms, their meaning does not.
SCALARS = {
    "_Bool": Scalar(1, False),
    "char": Scalar(1, True),
    "signed char": Scalar(1, True),
    "unsigned char": Scalar(1, False),
    "short": Scalar(2, True),
    "unsigned short": Scalar(2, False),
    "int": Scalar(4, True),
    "unsigned int": Scalar(4, False),
    "long": Scalar(8, True),
    "unsigned long": Scalar(8, False),
    "long long": Scalar(8, True),
    "unsigned long long": Scalar(8, False),
    "float": Scalar(4, True, True),
    "double": Scalar(8, True, True),
    "long double": Scalar(16, True, True),
    "wchar_t": Scalar(4, True),
    **dict.fromkeys(("size_t", "uintptr_t", "uintmax_t"), Scalar(8, False)),
    **dict.fromkeys(("ssize_t", "ptrdiff_t", "intptr_t", "intmax_t"), Scalar(8, True)),
    **{f"int{8 * size}_t": Scalar(size, True) for size in (1, 2, 4, 8)},
    **{f"uint{8 * size}_t": Scalar(size, False) for size in (1, 2, 4, 8)},
}
POINTER = Scalar(8, False)


class Target(NamedTuple):
    name: str
    scalars: dict[str, Scalar]
    microsoft_layout: bool = False
    unnamed_bit_fields_align: bool = False


LINUX_X86_64 = Target("linux-x86_64", SCALARS)
LINUX_AARCH64 = Target(
    "linux-aarch64", SCALARS | {"char": Scalar(1, False), "wchar_t": Scalar(4, False)}, unnamed_bit_fields_align=True
)
WINDOWS_X64 = Target(
    "windows-x64",
    SCALARS
    | {
        "long": Scalar(4, True),
        "unsigned long": Scalar(4, False),
        "long double": Scalar(8, True, True),
        "wchar_t": Scalar(2, False),
    },
    microsoft_layout=True,
)
PRIMARY, *OTHERS = TARGETS = (LINUX_X86_64, LINUX_AARCH64, WINDOWS_X64)
