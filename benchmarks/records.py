"""Making records and using their fields."""

import importlib

from .harness import Bench, nanoseconds, row

_MAKE = "p = {}(); p.WidthInBytes = 4096; p.Height = 16; p.Depth = 2"
_MIXED = "p = {0}(); p.srcMemoryType = {0}_host; p.srcHost = 1 << 40; p.WidthInBytes = 4096"
_CLUSTER = "a.value.clusterDim.x = 1; a.value.clusterDim.y = 1; a.value.clusterDim.z = 1"
_CONFIGURE = {
    "ours": f"""
a = ours.CUlaunchAttribute(id=ours.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION); {_CLUSTER}
ours.CUlaunchConfig(
    gridDimX=1, gridDimY=1, gridDimZ=1, blockDimX=32, blockDimY=1, blockDimZ=1, hStream=our_stream,
    attrs=[a], numAttrs=1)
""",
    "theirs": f"""
a = theirs.CUlaunchAttribute(); a.id = theirs.CUlaunchAttributeID.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION; {_CLUSTER}
c = theirs.CUlaunchConfig(); c.gridDimX = c.gridDimY = c.gridDimZ = c.blockDimY = c.blockDimZ = 1; c.blockDimX = 32
c.hStream = their_stream; c.attrs = [a]; c.numAttrs = 1
""",
}


def run(bench: Bench) -> None:
    ours, theirs = importlib.import_module("cuda_sys.driver"), importlib.import_module("cuda.bindings.driver")
    names = {
        "ours": ours.CUDA_MEMCPY3D,
        "ours_host": ours.CU_MEMORYTYPE_HOST,
        "ours_one": ours.CUDA_MEMCPY3D(),
        "theirs": theirs.CUDA_MEMCPY3D,
        "theirs_host": theirs.CUmemorytype.CU_MEMORYTYPE_HOST,
        "theirs_one": theirs.CUDA_MEMCPY3D(),
    }
    for what, statement, goal in (
        ("make a record and set 3 integer fields", _MAKE, 2),
        ("make a record and set an enum, a pointer and an integer", _MIXED, 2),
        ("read a field", "{}_one.Height", 0),
    ):
        time = nanoseconds({who: statement.format(who) for who in ("ours", "theirs")}, names)
        row(what, time["ours"], "ns", "cuda.bindings", time["theirs"], goal)
    names = {"ours": ours, "theirs": theirs, "our_stream": ours.CUstream(16), "their_stream": theirs.CUstream(16)}
    time = nanoseconds(_CONFIGURE, names)
    row("a launch configuration with one attribute", time["ours"], "ns", "cuda.bindings", time["theirs"], 1)
