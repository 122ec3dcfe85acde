"""Captures work and a Python callback into a graph, and launches the graph three times."""

from ctypes import c_uint32

from cuda_sys.checked import driver as cu

cu.cuInit(0)
cu.cuCtxSetCurrent(cu.cuDevicePrimaryCtxRetain(cu.cuDeviceGet(0)))
stream = cu.cuStreamCreate(cu.CU_STREAM_NON_BLOCKING)
on_device, pinned = cu.cuMemAlloc(4), cu.cuMemAllocHost(4)
on_host = c_uint32.from_address(pinned)
seen: list[int] = []

cu.cuStreamBeginCapture(stream, cu.CU_STREAM_CAPTURE_MODE_GLOBAL)
cu.cuMemsetD32Async(on_device, 42, 1, stream)
cu.cuMemcpyDtoHAsync(pinned, on_device, 4, stream)
cu.cuLaunchHostFunc(stream, lambda results: results.append(on_host.value), seen)
graph = cu.cuStreamEndCapture(stream)

executable = cu.cuGraphInstantiateWithFlags(graph, 0)
for _ in range(3):
    cu.cuGraphLaunch(executable, stream)
cu.cuStreamSynchronize(stream)
assert seen == [42, 42, 42]
print(f"{len(cu.cuGraphGetNodes(graph))} nodes gave {seen}")

cu.cuGraphExecDestroy(executable)
cu.cuGraphDestroy(graph)
cu.cuMemFreeHost(pinned)
cu.cuMemFree(on_device)
