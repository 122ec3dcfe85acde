"""A -1 that a library stores in unsigned fields."""

_AS_STORED = (-1, 0xFFFF_FFFF, 0xFFFF_FFFF_FFFF_FFFF)


class AllOnes(int):
    """As in C, it equals such a field, of 32 bits or of 64."""

    __slots__ = ()
    __hash__ = int.__hash__

    def __eq__(self, other: object) -> bool:
        return int(other) in _AS_STORED if isinstance(other, int) else NotImplemented

    def __ne__(self, other: object) -> bool:
        return not self == other
