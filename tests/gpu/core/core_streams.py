"""Streams, events and capture."""

import struct
import time

import pytest
from core_helpers import on_device, read

from cuda_sys.checked import driver as cu
from cuda_sys.checked import runtime as rt


def test_a_streams_properties(api, context):
    least, greatest = api.DeviceGetStreamPriorityRange()
    plain, urgent = api.StreamCreateWithFlags(0), api.StreamCreateWithPriority(api.StreamNonBlocking, greatest)
    assert api.StreamGetPriority(urgent) == greatest < least == api.StreamGetPriority(plain)
    assert (api.StreamGetFlags(plain), api.StreamGetFlags(urgent)) == (0, api.StreamNonBlocking)
    assert len({api.StreamGetId(stream) for stream in (plain, urgent, rt.cudaStreamCreate())}) == 3
    assert api.StreamGetDevice(plain) == 0 and cu.cuStreamGetCtx(plain) == context
    policy = api.LaunchAttributeSynchronizationPolicy
    api.StreamSetAttribute(urgent, policy, api.LaunchAttributeValue(syncPolicy=api.SyncPolicyYield))
    api.StreamCopyAttributes(plain, urgent)
    assert api.StreamGetAttribute(plain, policy).syncPolicy is api.SyncPolicyYield
    api.StreamDestroy(plain)


def test_events_order_two_streams(api, stream):
    start, end, other, seen = rt.cudaEventCreate(), api.EventCreateWithFlags(0), api.StreamCreateWithFlags(1), []
    api.EventRecord(start, stream)
    api.LaunchHostFunc(stream, lambda user: (time.sleep(0.2), seen.append(user)), "first")
    api.EventRecordWithFlags(end, stream, 0)
    api.StreamWaitEvent(other, end, 0)
    api.StreamAddCallback(other, lambda _, status, user: seen.append((status, user)), "second", 0)
    assert api.EventQuery(end) is api.StreamQuery(other) is False
    api.EventSynchronize(end)
    api.StreamSynchronize(other)
    assert api.EventQuery(end) is api.StreamQuery(other) is True
    assert seen == ["first", (0, "second")] and api.EventElapsedTime(start, end) >= 190
    api.EventDestroy(end)


def test_a_whole_context_records_and_waits(context, stream):
    event, seen = cu.cuEventCreate(0), []
    cu.cuLaunchHostFunc(stream, lambda _: (time.sleep(0.1), seen.append("first")))
    cu.cuCtxRecordEvent(context, event)
    cu.cuCtxWaitEvent(context, event)
    cu.cuLaunchHostFunc(None, lambda _: seen.append("second"))
    cu.cuCtxSynchronize()
    assert seen == ["first", "second"]


@pytest.mark.parametrize(("bits", "code"), [(32, "I"), (64, "Q")])
def test_waiting_for_values(stream, bits, code):
    memory, value = on_device(), 2**bits - 2
    getattr(cu, f"cuStreamWriteValue{bits}")(stream, memory, value, 0)
    getattr(cu, f"cuStreamWaitValue{bits}")(stream, memory, value, cu.CU_STREAM_WAIT_VALUE_EQ)
    operation = cu.CUstreamBatchMemOpParams(operation=cu.CU_STREAM_MEM_OP_WRITE_VALUE_32)
    operation.writeValue.address, operation.writeValue.value = memory + bits // 8, 7
    cu.cuStreamBatchMemOp(stream, [operation], 0)
    assert struct.unpack_from(f"{code}I", read(memory)) == (value, 7)


def test_capture(api, stream):
    memory, relaxed = on_device(), api.StreamCaptureModeRelaxed
    before = api.ThreadExchangeStreamCaptureMode(relaxed)
    assert before is api.StreamCaptureModeGlobal and api.ThreadExchangeStreamCaptureMode(before) is relaxed
    api.StreamBeginCapture(stream, relaxed)
    assert api.StreamIsCapturing(stream) is api.StreamCaptureStatusActive
    cu.cuMemsetD8Async(memory, 1, 64, stream)
    status, _, graph, first, edges = api.StreamGetCaptureInfo(stream)
    assert (status, first, edges) == (api.StreamCaptureStatusActive, api.GraphGetNodes(graph), [api.GraphEdgeData()])
    api.StreamUpdateCaptureDependencies(stream, [], None, api.StreamSetCaptureDependencies)
    assert api.StreamGetCaptureInfo(stream)[3] == []
    api.StreamUpdateCaptureDependencies(stream, first, None, api.StreamAddCaptureDependencies)
    assert api.StreamEndCapture(stream) == graph
    api.StreamBeginCaptureToGraph(stream, graph, first, None, relaxed)
    cu.cuMemsetD8Async(memory, 2, 32, stream)
    assert api.StreamEndCapture(stream) == graph and read(memory) == bytes(64)
    api.GraphLaunch(api.GraphInstantiate(graph, 0), stream)
    assert read(memory) == b"\2" * 32 + b"\1" * 32
