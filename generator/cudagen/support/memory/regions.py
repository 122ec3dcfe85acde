"""An address, with all that is known of the memory there."""

from __future__ import annotations

from ctypes import c_void_p

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

HOST, DEVICE = "host", "device"


class Region(c_void_p):
    """ctypes passes it as the address. For a plain address, nothing else is known."""

    owner: Any = None  # keeps the memory in place
    size: int | None = None
    place = ""
    element = ""  # such as "float32"; empty for plain bytes
    item_size = 1
    read_only = False
    # Set if it has gaps: the bytes that lie together, then the length and stride of each axis around those.
    run = 0
    axes: Sequence[tuple[int, int]] = ()
    # Whether its library hands the memory out again only behind the work on `stream()`.
    freed_in_order = False
    # Set if it only describes work, and is read before a call returns: what it leads to in turn.
    leads_to: Sequence[Any] | None = None

    def stream(self) -> int | None:
        """Where its library is working now. 0 is the legacy default stream, and ~n that of the other device n."""
        return None

    def make_ready(self, stream: int) -> None:
        """For a library that does not name its stream, but makes `stream` wait if it is asked to."""

    def lay_out(self, item_size: int, shape: Sequence[int], strides: Iterable[int] | None) -> None:
        """`strides` count bytes. The axes may come in any order, since memory is used in its own order."""
        self.item_size = run = item_size
        axes: list[tuple[int, int]] = []
        if strides is None or 0 in shape:
            for length in shape:
                run *= length
        else:
            for stride, length in sorted(zip(strides, shape, strict=True)):
                if length == 1:
                    continue
                if not axes and stride == run:
                    run *= length
                elif axes and stride == axes[-1][0] * axes[-1][1]:
                    axes[-1] = (axes[-1][0] * length, axes[-1][1])
                else:
                    axes.append((length, stride))
        self.size = run
        if axes:
            self.run, self.axes = run, axes
            self.size += sum((length - 1) * stride for length, stride in axes)

    def require_whole(self) -> None:
        if self.axes:
            raise ValueError("the array is not contiguous; pass its address if that is meant")

    def require_writable(self) -> None:
        if self.read_only:
            raise TypeError("it may be written to, but it is read-only")

    def require_bytes(self, needed: int) -> None:
        self.require_whole()
        if self.size is not None and not 0 <= needed <= self.size:
            raise ValueError(f"the buffer has {self.size} bytes, but the call needs {needed}")

    def require_rows(
        self, width: int, height: int, pitch: int, depth: int = 1, rows: int = 0, x: int = 0, y: int = 0, z: int = 0
    ) -> None:
        """`depth` slices, `rows` rows apart, of `height` rows, `pitch` bytes apart. `x` counts bytes too."""
        if not (width and height and depth):
            return
        if not self.axes:
            self.require_bytes(span_of_rows(width, height, pitch, depth, rows, x, y, z))
            return
        pitch = pitch or width
        last_row = (z + depth - 1) * (rows or height) + y + height - 1
        (length, stride), *outer = self.axes
        if (y + height - 1) * pitch + x + width <= self.run and stride != pitch:  # the gaps lie between slices
            if z + depth == 1 or stride == (rows or height) * pitch and z + depth <= length:
                return
            raise ValueError(f"the call reaches outside the array, which has {length} slices, {stride} bytes apart")
        if last_row and stride != pitch:
            raise ValueError(f"the array is not contiguous, and its rows are {stride} bytes apart, not {pitch}")
        if z + depth > 1 and outer:
            fits = y + height <= length and z + depth <= outer[0][0] and outer[0][1] == (rows or height) * pitch
        else:
            fits = last_row < length
        if x + width > self.run or not fits:
            raise ValueError(f"the call reaches outside the array, which has {length} rows of {self.run} bytes")


def span_of_rows(
    width: int, height: int, pitch: int, depth: int = 1, rows: int = 0, x: int = 0, y: int = 0, z: int = 0
) -> int:
    """How many bytes they need of memory that has no gaps."""
    return ((z + depth - 1) * (rows or height) + y + height - 1) * (pitch or width) + x + width


def region_at(address: int | None, owner: object = None, size: int | None = None) -> Region:
    region = Region(address)
    region.owner, region.size = owner, size
    return region
