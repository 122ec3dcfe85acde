"""Launches and copies as libraries make them: with tensors and their streams, and with all the checks."""

import ctypes
import importlib
import importlib.util
from collections.abc import Mapping
from typing import Any

from .gpu import compiled_kernel, on_gpu
from .harness import Bench, nanoseconds, row

_SOURCE = 'extern "C" __global__ void kernel(float *a, float *b, float *c, int n) {}'
_PEERS = ("torch", "cupy", "triton", "cuda.core")
_FLOOR = "one ready ctypes call"
_ADDRESSES = "a.data_ptr(), b.data_ptr(), c.data_ptr()"
_LAUNCHES = {
    _FLOOR: "bare(ready_config, ready_function, ready_arguments, None)",
    "ints": "bound(pa, pb, pc, 7)",
    "tensors": "bound(a, b, c, 7)",
    "tensors, unbound": "launch(1, 32, a, b, c, 7)",
    "tensors, other stream": "elsewhere(a, b, c, 7)",
    "tensors, plain": "cu.cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, torch_stream, [a, b, c, c_int(7)])",
    "arrays": "bound(ca, cb, cc, 7)",
    "Triton, compiled": "triton_launch(a, b, c, 7)",
    "cuda.bindings": "theirs.cuLaunchKernel(their_function, 1, 1, 1, 32, 1, 1, 0, their_stream,"
    f" (({_ADDRESSES}, 7), types), 0)",
    "cuda.core": f"core.launch(core_stream, core_config, core_kernel, {_ADDRESSES}, seven)",
    "CuPy": "cupy_kernel((1,), (32,), (ca, cb, cc, seven))",
}
_OTHERS = {
    "copy": "cu.cuMemcpyDtoDAsync(a, b, 256, torch_stream)",
    "copy_": "a.copy_(b)",
    "writable": "cu.cuMemcpyHtoDAsync(pa, host, 256, stream)",
    "read-only": "cu.cuMemcpyHtoDAsync(pa, frozen, 256, stream)",
    "their NumPy": "theirs.cuMemcpyHtoDAsync(pa, host, 256, their_stream)",
    "pinned": "cu.cuMemcpyHtoDAsync(a, pinned, 256, torch_stream)",
    "pinned copy_": "a.copy_(pinned, non_blocking=True)",
    "to host": "cu.cuMemcpyDtoH(host, a, 256)",
    "to host copy_": "on_cpu.copy_(a)",
    "record": "cu.cuMemcpy2DAsync(rows, torch_stream)",
    "rows copy_": "a_rows.copy_(b_rows)",
    "handle": "cu.cuEventRecord(event, stream)",
    "int": "cu.cuEventRecord(event, address)",
    "torch stream": "cu.cuEventRecord(event, torch_stream)",
    "member": "cu.cuDeviceGetAttribute(warp_size, 0)",
    "value": "cu.cuDeviceGetAttribute(10, 0)",
}


def _empty(a, b, c, n):  # type: ignore[no-untyped-def]  # Triton reads annotations
    pass


def _objects(cu: Any, nvrtc: Any) -> dict[str, Any]:
    """Everything works on one stream, which is the current one of PyTorch and of CuPy."""
    torch, cupy, triton, core = map(importlib.import_module, _PEERS)
    theirs, numpy = map(importlib.import_module, ("cuda.bindings.driver", "numpy"))
    torch.cuda.set_stream(torch_stream := torch.cuda.Stream())
    stream = cu.CUstream(torch_stream)
    cupy.cuda.Stream.from_external(stream).use()
    core.Device(0).set_current()
    cubin, function = compiled_kernel(cu, nvrtc, _SOURCE)
    a, b, c = (torch.zeros(64, device="cuda") for _ in range(3))
    ca, cb, cc = (cupy.zeros(64, "f") for _ in range(3))
    pa, pb, pc = a.data_ptr(), b.data_ptr(), c.data_ptr()
    launch = cu.prepare_kernel(function, [*[ctypes.POINTER(ctypes.c_float)] * 3, ctypes.c_int])
    bound, elsewhere = launch.bind(1, 32, stream=stream), launch.bind(1, 32, stream=cu.cuStreamCreate(1))
    values = [*map(ctypes.c_void_p, (pa, pb, pc)), ctypes.c_int(7)]
    ready_arguments = ctypes.byref((ctypes.c_void_p * 4)(*map(ctypes.addressof, values)))
    ready_config = ctypes.byref(cu.CUlaunchConfig(1, 1, 1, 32, 1, 1, 0, stream))
    bare, ready_function = ctypes.CDLL("libcuda.so.1").cuLaunchKernelEx, ctypes.c_void_p.from_param(int(function))
    their_function, their_stream = theirs.CUfunction(int(function)), theirs.CUstream(address := int(stream))
    types, seven, c_int = (*[ctypes.c_void_p] * 3, ctypes.c_int), numpy.int32(7), ctypes.c_int
    core_kernel, core_stream = core.ObjectCode.from_cubin(cubin).get_kernel("kernel"), core.Stream.from_handle(address)
    core_config, cupy_kernel = core.LaunchConfig(grid=1, block=32), cupy.RawKernel(_SOURCE, "kernel").kernel
    triton_launch = triton.jit(_empty)[(1,)](a, b, c, 7)[(1, 1, 1)]
    host, frozen, pinned, on_cpu = numpy.zeros(64, "f"), numpy.zeros(64, "f"), a.cpu().pin_memory(), a.cpu()
    frozen.flags.writeable = False
    a_rows, b_rows = a.view(8, 8)[:, :4], b.view(8, 8)[:, :4]
    rows = cu.CUDA_MEMCPY2D(srcMemoryType=2, srcDevice=b_rows, srcPitch=32, WidthInBytes=16, Height=8)
    rows.dstMemoryType, rows.dstDevice, rows.dstPitch = 2, a_rows, 32
    event, warp_size = cu.cuEventCreate(cu.CU_EVENT_DISABLE_TIMING), cu.CU_DEVICE_ATTRIBUTE_WARP_SIZE
    return locals()


def _times(statements: Mapping[str, str], names: dict[str, Any]) -> dict[str, float]:
    return nanoseconds(statements, names, batches=61, size=300, between=names["cu"].cuCtxSynchronize)


def run(bench: Bench) -> None:
    if not (modules := on_gpu(bench)):
        return
    if missing := [name for name in _PEERS if not importlib.util.find_spec(name)]:
        print(f"\nSkipped, for want of {', '.join(missing)}.")
        return
    names = _objects(*modules[1:])
    time = _times(_LAUNCHES, names)
    above = {key: value - time[_FLOOR] for key, value in time.items()}
    what = f"bound launch with three tensors and an int, above {_FLOOR} of {time[_FLOOR]:,.0f} ns"
    row(what, above["tensors"], "ns", "Triton, compiled", above["Triton, compiled"], 2)
    row("the same", above["tensors"], "ns", "cuda.bindings, with `data_ptr()`", above["cuda.bindings"], 1)
    row("the same", above["tensors"], "ns", "cuda.core, with `data_ptr()`", above["cuda.core"])
    row("the same with CuPy's arrays", above["arrays"], "ns", "CuPy", above["CuPy"], 1)
    row("the same with ints", above["ints"], "ns")
    row("with tensors, not bound", above["tensors, unbound"], "ns")
    row("with tensors, through `cuLaunchKernel`", above["tensors, plain"], "ns")
    row("with tensors, bound to a stream that is not PyTorch's current one", above["tensors, other stream"], "ns")
    time = _times(_OTHERS, names)
    for what, ours, peer, theirs, goal in (
        ("copy on the device, with tensors and a PyTorch stream", "copy", "`copy_`", "copy_", 1),
        ("2D copy between two views, with a record", "record", "`copy_`", "rows copy_", 0),
        ("asynchronous copy from a pinned tensor", "pinned", "`copy_`", "pinned copy_", 0),
        ("copy from a tensor to NumPy", "to host", "`copy_`", "to host copy_", 0),
        ("asynchronous copy from NumPy", "writable", "cuda.bindings", "their NumPy", 0),
        ("the same, read-only", "read-only", "writable", "writable", 1 / 2),
        ("`cuEventRecord` with an int for the stream", "int", "a handle", "handle", 1 / 1.4),
        ("the same with a PyTorch stream", "torch stream", "a handle", "handle", 1 / 1.4),
        ("`cuDeviceGetAttribute` with an int for the enum", "value", "a member", "member", 1 / 1.4),
    ):
        row(what, time[ours], "ns", peer, time[theirs], goal)
