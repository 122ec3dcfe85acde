"""Devices and contexts. The expected values come from nvidia-smi, from the other API, or from what was set."""

import ctypes
import os
import uuid

import pytest
from core_helpers import MIB, in_fresh_process, on_device, read
from on_gpu import attribute

from cuda_sys.checked import driver as cu
from cuda_sys.checked import runtime as rt
from helpers import UNDER_SANITIZER, run


def test_identity(api):
    bus = api.DeviceGetPCIBusId(0)
    asked = run("nvidia-smi", "-i", bus, "--query-gpu=name,uuid,compute_cap,memory.total", "--format=csv,noheader")
    name, identifier, capability, memory = asked.stdout.strip().split(", ")
    assert api.DeviceGetByPCIBusId(bus) == 0
    properties = rt.cudaGetDeviceProperties(0)
    assert cu.cuDeviceGetName(0) == properties.name.decode() == name
    assert bytes(cu.cuDeviceGetUuid(0)) == bytes(properties.uuid) == uuid.UUID(identifier[4:]).bytes
    assert cu.cuDeviceComputeCapability(0) == tuple(map(int, capability.split(".")))
    assert 0.9 < cu.cuDeviceTotalMem(0) / (int(memory.split()[0]) * MIB) <= 1
    assert cu.cuDeviceGetCount() == rt.cudaGetDeviceCount() >= 1
    assert cu.cuDeviceGet(0) == rt.cudaGetDevice() == cu.cuCtxGetDevice() == rt.cudaChooseDevice(properties) == 0


def test_properties(api):
    assert api.DeviceGetAttribute(api.pick(cu.CU_DEVICE_ATTRIBUTE_WARP_SIZE, rt.cudaDevAttrWarpSize), 0) == 32
    assert list(cu.cuDeviceGetProperties(0).maxThreadsDim) == [1024, 1024, 64]
    assert api.DeviceCanAccessPeer(0, 0) == 0
    channels = rt.cudaChannelFormatDesc(8, 0, 0, 0, rt.cudaChannelFormatKindUnsigned)
    texels = api.pick((cu.CU_AD_FORMAT_UNSIGNED_INT8, 1), (channels,))
    assert api.DeviceGetTexture1DLinearMaxWidth(*texels, 0) >= attribute("MAXIMUM_TEXTURE1D_WIDTH")
    assert cu.cuDeviceGetExecAffinitySupport(cu.CU_EXEC_AFFINITY_TYPE_SM_COUNT, 0) in (0, 1)


def test_host_atomics(api):
    capabilities = api.DeviceGetHostAtomicCapabilities([api.AtomicOperationIntegerAdd, api.AtomicOperationCAS], 0)
    assert len(capabilities) == 2 and all(0 <= mask < 2 * api.AtomicCapabilityVector32x4 for mask in capabilities)


def test_versions_and_error_texts(api):
    major, minor = divmod(api.DriverGetVersion(), 1000)
    assert f"CUDA Version: {major}.{minor // 10}" in run("nvidia-smi").stdout
    assert rt.cudaRuntimeGetVersion() // 1000 == major
    assert api.GetErrorName(1) == api.ErrorInvalidValue.name and api.GetErrorString(1) == "invalid argument"
    assert rt.cudaPeekAtLastError() is rt.cudaGetLastError() is rt.cudaSuccess


def test_entry_points():
    address, status = cu.cuGetProcAddress("cuDriverGetVersion", 12000, 0)
    assert status is cu.CU_GET_PROC_ADDRESS_SUCCESS
    found = address, rt.cudaDriverEntryPointSuccess
    assert rt.cudaGetDriverEntryPoint("cuDriverGetVersion", 0) == found
    assert rt.cudaGetDriverEntryPointByVersion("cuDriverGetVersion", 12000, 0) == found
    version = ctypes.c_int()
    assert ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(address)(ctypes.byref(version)) == 0
    assert version.value == cu.cuDriverGetVersion()


def test_limits_and_preferences(api):
    stack = api.pick(2048, 3072)
    api.DeviceSetLimit(api.LimitStackSize, stack)
    assert api.DeviceGetLimit(api.LimitStackSize) == stack
    for preference in (api.FuncCachePreferL1, api.FuncCachePreferNone):
        api.DeviceSetCacheConfig(preference)
        assert api.DeviceGetCacheConfig() is preference
    api.DeviceSetSharedMemConfig(api.SharedMemBankSizeFourByte)
    assert api.DeviceGetSharedMemConfig() is api.SharedMemBankSizeFourByte
    api.CtxResetPersistingL2Cache()
    api.DeviceSynchronize()


def test_flushing_remote_writes(api):
    if not attribute("GPU_DIRECT_RDMA_FLUSH_WRITES_OPTIONS") & cu.CU_FLUSH_GPU_DIRECT_RDMA_WRITES_OPTION_HOST:
        pytest.skip("the device cannot flush them")
    target = api.FlushGPUDirectRDMAWritesTargetCurrentDevice
    api.DeviceFlushGPUDirectRDMAWrites(target, api.FlushGPUDirectRDMAWritesToOwner)
    with pytest.raises(api.Error):
        api.DeviceFlushGPUDirectRDMAWrites(target, 12345)


def test_the_stack_of_contexts(context):
    own = cu.cuCtxCreate(None, cu.CU_CTX_SCHED_YIELD, 0)
    assert cu.cuCtxGetCurrent() == own and cu.cuCtxGetId(own) != cu.cuCtxGetId(context)
    assert cu.cuCtxGetFlags() & cu.CU_CTX_SCHED_MASK == cu.CU_CTX_SCHED_YIELD
    cu.cuCtxSetFlags(cu.CU_CTX_SCHED_SPIN)
    assert cu.cuCtxGetFlags() & cu.CU_CTX_SCHED_MASK == cu.CU_CTX_SCHED_SPIN
    assert cu.cuCtxGetApiVersion(own) >= 3020 and cu.cuCtxGetDevice_v2(own) == 0
    assert cu.cuCtxGetExecAffinity(cu.CU_EXEC_AFFINITY_TYPE_SM_COUNT).param.smCount.val == attribute(
        "MULTIPROCESSOR_COUNT"
    )
    assert cu.cuCtxAttach(0) == own
    cu.cuCtxDetach(own)
    cu.cuCtxPushCurrent(context)
    assert cu.cuCtxPopCurrent() == context
    cu.cuCtxSynchronize_v2(own)
    cu.cuCtxDestroy(own)
    assert cu.cuCtxGetCurrent() == context


def primary_context_states():
    cu.cuInit(0)
    cu.cuDevicePrimaryCtxSetFlags(0, cu.CU_CTX_SCHED_YIELD)
    states = [cu.cuDevicePrimaryCtxGetState(0)]
    for end in (cu.cuDevicePrimaryCtxRelease, cu.cuDevicePrimaryCtxReset):
        cu.cuCtxSetCurrent(cu.cuDevicePrimaryCtxRetain(0))
        states.append(cu.cuDevicePrimaryCtxGetState(0)[1])
        end(0)
        states.append(cu.cuDevicePrimaryCtxGetState(0)[1])
    return states


def test_the_primary_context():
    assert in_fresh_process(primary_context_states) == [(cu.CU_CTX_SCHED_YIELD, 0), 1, 0, 1, 0]


def runtime_states():
    rt.cudaSetValidDevices([0])
    rt.cudaInitDevice(0, rt.cudaDeviceScheduleYield, rt.cudaInitDeviceFlagsAreValid)
    rt.cudaSetDevice(0)
    states = [rt.cudaGetDeviceFlags() & rt.cudaDeviceScheduleMask]
    rt.cudaSetDeviceFlags(rt.cudaDeviceScheduleSpin)
    states.append(rt.cudaGetDeviceFlags() & rt.cudaDeviceScheduleMask)
    rt.cudaDeviceReset()
    return [*states, cu.cuDevicePrimaryCtxGetState(0)[1]]


def test_the_runtime_starts_and_ends_its_context():
    assert in_fresh_process(runtime_states) == [rt.cudaDeviceScheduleYield, rt.cudaDeviceScheduleSpin, 0]


def test_green_contexts(context):
    kind = cu.CU_DEV_RESOURCE_TYPE_SM
    whole = cu.cuDeviceGetDevResource(0, kind)
    assert whole.sm.smCount == cu.cuCtxGetDevResource(context, kind).sm.smCount == attribute("MULTIPROCESSOR_COUNT")
    groups, rest = cu.cuDevSmResourceSplitByCount(whole, 0, 16)
    assert len(groups) > 1 and sum(part.sm.smCount for part in [*groups, rest]) == whole.sm.smCount
    (first,), rest = cu.cuDevSmResourceSplitByCount(whole, 0, 16, maxGroups=1)
    assert first.sm.smCount + rest.sm.smCount == whole.sm.smCount
    green = cu.cuGreenCtxCreate(cu.cuDevResourceGenerateDesc(groups[:1]), 0, cu.CU_GREEN_CTX_DEFAULT_STREAM)
    assert cu.cuGreenCtxGetDevResource(green, kind).sm.smCount == groups[0].sm.smCount >= 16
    assert cu.cuGreenCtxGetId(green) == cu.cuCtxGetId(cu.cuCtxFromGreenCtx(green))
    stream, event, memory = (
        cu.cuGreenCtxStreamCreate(green, cu.CU_STREAM_NON_BLOCKING, 0),
        cu.cuEventCreate(0),
        on_device(),
    )
    assert cu.cuStreamGetGreenCtx(stream) == green and cu.cuStreamGetCtx_v2(stream) == (context, green)
    cu.cuMemsetD8Async(memory, 5, 64, stream)
    cu.cuGreenCtxRecordEvent(green, event)
    cu.cuGreenCtxWaitEvent(green, event)
    cu.cuEventSynchronize(event)
    assert read(memory) == b"\5" * 64
    cu.cuStreamDestroy(stream)
    cu.cuGreenCtxDestroy(green)


def test_notifications(api):
    handle = api.DeviceRegisterAsyncNotification(0, print)
    assert handle
    api.DeviceUnregisterAsyncNotification(0, handle)


def test_logs(api, tmp_path):
    seen, start = [], api.LogsCurrent(0)
    handle = api.LogsRegisterCallback(lambda user, level, text, size: user.append(text[:size]), seen)
    with pytest.raises(cu.Error):
        cu.cuDeviceGet(12345)
    api.LogsUnregisterCallback(handle)
    end, text = api.LogsDumpToMemory(start, 0)
    assert end == api.LogsCurrent(0) != start and seen[0].decode().strip() in text
    assert api.LogsDumpToFile(start, tmp_path / "log", 0) == end
    assert (tmp_path / "log").read_text().strip() == text.strip()


def core_dump_settings(path):
    cu.cuInit(0)
    cu.cuCoredumpSetAttributeGlobal(cu.CU_COREDUMP_FILE, path)
    cu.cuCtxSetCurrent(cu.cuDevicePrimaryCtxRetain(0))
    before = cu.cuCoredumpGetAttribute(cu.CU_COREDUMP_LIGHTWEIGHT)
    cu.cuCoredumpSetAttribute(cu.CU_COREDUMP_LIGHTWEIGHT, True)
    return (
        cu.cuCoredumpGetAttributeGlobal(cu.CU_COREDUMP_FILE),
        before,
        cu.cuCoredumpGetAttribute(cu.CU_COREDUMP_LIGHTWEIGHT),
    )


def test_core_dump_settings(tmp_path):
    assert in_fresh_process(core_dump_settings, str(tmp_path / "dump")) == (str(tmp_path / "dump"), False, True)


def checkpoint_of_this_process():
    cu.cuInit(0)
    cu.cuCtxSetCurrent(cu.cuDevicePrimaryCtxRetain(0))
    memory, process, states = on_device(b"kept"), os.getpid(), []
    has_thread = os.path.exists(f"/proc/self/task/{cu.cuCheckpointProcessGetRestoreThreadId(process)}")
    for step in ("Lock", "Checkpoint", "Restore", "Unlock"):
        getattr(cu, f"cuCheckpointProcess{step}")(process)
        states.append(cu.cuCheckpointProcessGetState(process).name.removeprefix("CU_PROCESS_STATE_"))
    return has_thread, states, read(memory, 4)


@pytest.mark.skipif(UNDER_SANITIZER, reason="the driver takes no checkpoint under compute-sanitizer")
def test_a_checkpoint():
    states = ["LOCKED", "CHECKPOINTED", "LOCKED", "RUNNING"]
    assert in_fresh_process(checkpoint_of_this_process) == (True, states, b"kept")
