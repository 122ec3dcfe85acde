"""The most common calls: checked, raw, through ctypesgen's module and from C."""

import ctypes
import importlib
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from .harness import Bench, check, nanoseconds, row, run_once

BATCH = 500


@cache
def _loop(scratch: Path) -> Any:
    run_once(["cc", "-O2", "-shared", "-fPIC", Path(__file__).with_name("loop.c"), "-o", scratch / "loop.so"])
    return ctypes.CDLL(str(scratch / "loop.so")).repeat


def compare(
    bench: Bench,
    statements: Mapping[str, str],
    names: dict[str, Any],
    in_c: tuple[Any, ...],
    settle: Callable[[], object],
) -> dict[str, float]:
    """Each statement's time, and under "C" that of the same call from C. `in_c` is a function and its arguments."""
    function, *arguments = in_c
    words = (ctypes.c_uint64 * 11)(*map(int, arguments))
    names = names | {"check": check, "repeat": _loop(bench.scratch), "function": function, "words": words}
    loops = {key: f"for _ in batch:\n    {statement}" for key, statement in statements.items()}
    loops |= {"C": f"check(repeat(function, {BATCH}, words))", "empty": "for _ in batch: pass"}
    time = nanoseconds(loops, names | {"batch": [None] * BATCH}, batches=41, size=1, between=settle)
    return {key: (value if key == "C" else value - time["empty"]) / BATCH for key, value in time.items()}


def _with_handles_of(owner: str, arguments: str) -> str:
    return arguments.replace("stream", f"{owner}_stream").replace("event", f"{owner}_event")


def common_calls(bench: Bench, package: Any, library: str, theirs: Any = None) -> None:
    """Against whichever driver the package has loaded. `theirs` is cuda.bindings, if that can use it too."""
    cu, raw = (importlib.import_module(f"{package.__name__}.{name}") for name in ("checked.driver", "driver"))
    peer, bare = bench.peer_module("cuda.h", library), ctypes.CDLL(library)
    stream, event = cu.cuStreamCreate(1), cu.cuEventCreate(2)
    first, second, value, host = cu.cuMemAlloc(256), cu.cuMemAlloc(256), ctypes.c_int(), bytearray(256)
    host_address = ctypes.addressof(ctypes.c_char.from_buffer(host))
    names = {
        **{"cu": cu, "raw": raw, "peer": peer, "theirs": theirs, "bare": bare.cuDeviceGetAttribute},
        **{"c_int": ctypes.c_int, "c_char": ctypes.c_char, "byref": ctypes.byref, "to_value": ctypes.byref(value)},
        **{"stream": stream, "event": event, "first": first, "second": second, "host": host},
        **{"our_get": cu.cuDeviceGetAttribute, "peer_get": peer.cuDeviceGetAttribute},
        "attribute": cu.CU_DEVICE_ATTRIBUTE_WARP_SIZE,
        "peer_stream": ctypes.cast(int(stream), peer.CUstream),
        "peer_event": ctypes.cast(int(event), peer.CUevent),
    }
    if theirs:
        names |= {"their_stream": theirs.CUstream(int(stream)), "their_event": theirs.CUevent(int(event))}
        names |= {"their_attribute": theirs.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_WARP_SIZE}

    def measure(statements: dict[str, str], *in_c: Any) -> dict[str, float]:
        wanted = {key: statement for key, statement in statements.items() if theirs or key != "theirs"}
        return compare(bench, wanted, names, in_c, lambda: cu.cuStreamSynchronize(stream))

    time = measure(
        {
            "ours": "cu.cuDeviceGetAttribute(attribute, 0)",
            "raw": "v = c_int(); check(raw.cuDeviceGetAttribute(byref(v), attribute, 0)); v.value",
            "peer": "v = c_int(); check(peer.cuDeviceGetAttribute(byref(v), 10, 0)); v.value",
            "theirs": "status, v = theirs.cuDeviceGetAttribute(their_attribute, 0); check(status)",
            "bare": "bare(to_value, 10, 0)",
            "ours by name": "our_get(attribute, 0)",
            "peer by name": "v = c_int(); check(peer_get(byref(v), 10, 0)); v.value",
        },
        *(bare.cuDeviceGetAttribute, ctypes.addressof(value), 10, 0),
    )
    row("checked `cuDeviceGetAttribute`", time["ours"], "ns", "ctypesgen", time["peer"], 2)
    row("the same", time["ours"], "ns", "a bare ctypes call", time["bare"])
    if theirs:
        row("the same", time["ours"], "ns", "cuda.bindings", time["theirs"])
    row("the same, imported by name", time["ours by name"], "ns", "ctypesgen", time["peer by name"], 2)
    row("raw `cuDeviceGetAttribute`", time["raw"], "ns", "ctypesgen", time["peer"])

    copy_in = "first, byref(c_char.from_buffer(host)), 256, stream"
    for symbol, ours, peers, in_c in (
        ("cuEventRecord", "event, stream", "", (event, stream)),
        ("cuMemcpyDtoDAsync_v2", "first, second, 256, stream", "", (first, second, 256, stream)),
        ("cuMemcpyHtoDAsync_v2", "first, host, 256, stream", copy_in, (first, host_address, 256, stream)),
    ):
        name = symbol.removesuffix("_v2")
        statements = {
            "ours": f"cu.{name}({ours})",
            "peer": f"check(peer.{symbol}({_with_handles_of('peer', peers or ours)}))",
            "theirs": f"check(theirs.{name}({_with_handles_of('their', ours)})[0])",
        }
        time = measure(statements, bare[symbol], *in_c)
        above = {key: value - time["C"] for key, value in time.items()}
        row(f"checked `{name}`, above C's {time['C']:,.0f} ns", above["ours"], "ns", "ctypesgen", above["peer"], 2)
        if theirs:
            row("the same", above["ours"], "ns", "cuda.bindings", above["theirs"])


def run(bench: Bench) -> None:
    common_calls(bench, bench.package("on_mock", bench.mock), bench.mock["CUDAGEN_DRIVER_LIBRARY"])
