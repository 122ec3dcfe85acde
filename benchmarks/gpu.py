"""Calls and kernel launches on a real device."""

import ctypes
import importlib
import importlib.util
from typing import Any

from .calls import common_calls, compare
from .harness import Bench, row


def _source(count: int) -> str:
    parameters = ", ".join(f"{'float *' if at % 2 == 0 else 'int '}a{at}" for at in range(count))
    return f'extern "C" __global__ void kernel({parameters}) {{}}'


def _peer_launches(count: int, cubin: bytes, listed: str, names: dict[str, Any]) -> dict[str, str]:
    """Each peer's launch, with all that it lets a caller prepare made ahead."""
    statements = {}
    theirs = importlib.import_module("cuda.bindings.driver")
    names |= {"launch_kernel": theirs.cuLaunchKernel, "their_function": theirs.CUfunction(int(names["handle"]))}
    names |= {"their_stream": theirs.CUstream(int(names["stream"]))}
    statements["cuda.bindings"] = (
        f"check(launch_kernel(their_function, 1, 1, 1, 32, 1, 1, 0, their_stream, (({listed}), types), 0)[0])"
    )
    if importlib.util.find_spec("cuda.core"):
        core = importlib.import_module("cuda.core")
        core.Device(0).set_current()
        names |= {"core_launch": core.launch, "core_kernel": core.ObjectCode.from_cubin(cubin).get_kernel("kernel")}
        names |= {"core_config": core.LaunchConfig(grid=1, block=32), "c_number": ctypes.c_int(7)}
        names |= {"core_stream": core.Stream.from_handle(int(names["stream"]))}
        statements["cuda.core"] = (
            f"core_launch(core_stream, core_config, core_kernel, {listed.replace('number', 'c_number')})"
        )
    if importlib.util.find_spec("cupy"):
        cupy = importlib.import_module("cupy")
        names |= {"cupy_kernel": cupy.RawKernel(_source(count), "kernel").kernel, "array": cupy.zeros(4, "f")}
        names |= {"int32": cupy.int32(7), "cupy_stream": cupy.cuda.ExternalStream(int(names["stream"]))}
        arguments = listed.replace("pointer", "array").replace("number", "int32")
        statements["CuPy"] = f"cupy_kernel((1,), (32,), ({arguments}), 0, cupy_stream)"
    return statements


def compiled_kernel(cu: Any, nvrtc: Any, source: str) -> tuple[bytes, Any]:
    program = nvrtc.nvrtcCreateProgram(source, "kernel.cu", [], [])
    major, minor = (
        cu.cuDeviceGetAttribute(getattr(cu, f"CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_{part}"), 0)
        for part in ("MAJOR", "MINOR")
    )
    nvrtc.nvrtcCompileProgram(program, [f"--gpu-architecture=sm_{major}{minor}"])
    cubin = nvrtc.nvrtcGetCUBIN(program)
    return cubin, cu.cuModuleGetFunction(cu.cuModuleLoadData(cubin), "kernel")


def _launches(bench: Bench, cu: Any, nvrtc: Any, count: int) -> None:
    cubin, function = compiled_kernel(cu, nvrtc, _source(count))
    stream, pointer = cu.cuStreamCreate(1), cu.cuMemAlloc(16)
    types = (ctypes.c_void_p, ctypes.c_int) * (count // 2)
    listed = ", ".join(["pointer", "number"] * (count // 2))
    values = [type_(value) for type_, value in zip(types, [pointer, 7] * (count // 2), strict=True)]
    addresses = (ctypes.c_void_p * count)(*map(ctypes.addressof, values))
    names = {"launch": cu.prepare_kernel(function, types), "handle": function, "stream": stream, "types": types}
    names |= {"pointer": pointer, "number": 7, "cu": cu, "values": values}
    names["bound"] = names["launch"].bind(1, 32, stream=stream)
    peers = _peer_launches(count, cubin, listed, names)
    ours = {
        "ours": f"bound({listed})",
        "unbound": f"launch(1, 32, {listed}, stream=stream)",
        "plain": "cu.cuLaunchKernel(handle, 1, 1, 1, 32, 1, 1, 0, stream, values)",
    }
    in_c = (
        ctypes.CDLL("libcuda.so.1").cuLaunchKernel,
        function,
        1,
        1,
        1,
        32,
        1,
        1,
        0,
        stream,
        ctypes.addressof(addresses),
        0,
    )
    time = compare(bench, ours | peers, names, in_c, cu.cuCtxSynchronize)
    above = {key: value - time["C"] for key, value in time.items()}
    what = f"prepared and bound launch, {count} arguments, above C's {time['C']:,.0f} ns"
    for rank, peer in enumerate(sorted(peers, key=above.__getitem__)):
        row("the same" if rank else what, above["ours"], "ns", peer, above[peer], 0 if rank else 2)
    for key, what in (("unbound", "prepared launch, not bound"), ("plain", "checked `cuLaunchKernel`")):
        row(f"{what}, {count} arguments, above C", above[key], "ns", "cuda.bindings", above["cuda.bindings"])


def on_gpu(bench: Bench) -> tuple[Any, Any, Any] | None:
    """The package, its driver with a current context, and its NVRTC."""
    package = bench.package("on_gpu", {})
    cu, nvrtc = (importlib.import_module(f"on_gpu.checked.{name}") for name in ("driver", "nvrtc"))
    try:
        cu.cuInit(0)
    except (package.UnavailableError, package.CudaError) as error:
        print(f"\nSkipped, for want of a GPU: {str(error).splitlines()[0]}")
        return None
    cu.cuCtxSetCurrent(cu.cuDevicePrimaryCtxRetain(0))
    return package, cu, nvrtc


def run(bench: Bench) -> None:
    if not (modules := on_gpu(bench)):
        return
    package, cu, nvrtc = modules
    common_calls(bench, package, "libcuda.so.1", importlib.import_module("cuda.bindings.driver"))
    for count in (4, 16):
        _launches(bench, cu, nvrtc, count)
    print(f"\nOn {cu.cuDeviceGetName(0)}, with a driver for CUDA {cu.cuDriverGetVersion()}.")
