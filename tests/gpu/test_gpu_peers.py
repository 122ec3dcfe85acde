"""Beside PyTorch, CuPy and NVIDIA's own bindings."""

from ctypes import c_int

import pytest
from on_gpu import ADD_TYPES, peer

from cuda_sys.checked import driver as cu
from cuda_sys.checked import runtime

pytestmark = pytest.mark.gpu


def test_a_kernel_runs_on_a_torch_tensor_and_stream(kernel):
    torch = peer("torch")
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        tensor = torch.arange(64, dtype=torch.int32, device="cuda")
        cu.prepare_kernel(kernel("add"), ADD_TYPES)(1, 64, tensor, 1, stream=stream)
        cu.cuLaunchKernel(kernel("add"), 1, 1, 1, 64, 1, 1, 0, stream, [tensor, c_int(10)])
        assert tensor.tolist() == list(range(11, 75))
    assert cu.cuStreamGetId(stream) == runtime.cudaStreamGetId(stream) == cu.cuStreamGetId(stream.cuda_stream)


def test_unfit_tensors_are_refused():
    tensor = peer("torch").zeros(4, 4, device="cuda")
    with pytest.raises(ValueError, match="has 64 bytes"):
        cu.cuMemsetD32(tensor, 0, 17)
    with pytest.raises(ValueError, match="not contiguous"):
        cu.cuMemsetD32(tensor[:, 0], 0, 4)
    with pytest.raises(TypeError):
        cu.cuMemsetD32(tensor.cpu(), 0, 4)


def test_torch_does_not_trip_on_a_raised_error():
    torch = peer("torch")
    tensor = torch.ones(4, device="cuda")
    with pytest.raises(runtime.Error):
        runtime.cudaMalloc(2**50)
    assert (tensor + 1).tolist() == [2] * 4


def test_a_kernel_runs_on_a_cupy_array_and_stream(kernel):
    cupy = peer("cupy")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        values = cupy.asarray(range(64), dtype="int32")
        cu.prepare_kernel(kernel("add"), ADD_TYPES)(1, 64, values, 1, stream=stream)
        assert values.tolist() == list(range(1, 65))
    assert cu.cuStreamGetId(stream) == cu.cuStreamGetId(stream.ptr)


def test_device_attributes_equal_those_of_cuda_bindings(device):
    theirs = peer("cuda.bindings.driver")
    expected = {}
    for key in theirs.CUdevice_attribute:
        status, value = theirs.cuDeviceGetAttribute(key, device)
        if not status and hasattr(cu, key.name):
            expected[key.name] = value
    assert len(expected) > 100
    assert {name: cu.cuDeviceGetAttribute(getattr(cu, name), device) for name in expected} == expected
    assert cu.cuDeviceGetName(device).encode() == theirs.cuDeviceGetName(256, device)[1].partition(b"\0")[0]
    assert cu.cuDeviceTotalMem(device) == theirs.cuDeviceTotalMem(device)[1]


def test_device_properties_equal_those_of_cuda_bindings():
    status, theirs = peer("cuda.bindings.runtime").cudaGetDeviceProperties(0)
    assert not status
    ours = runtime.cudaGetDeviceProperties(0)
    names = [name for name, _ in ours._fields_ if hasattr(theirs, name) and name not in ("uuid", "luid", "reserved")]
    assert len(names) > 70
    for name in names:
        value = getattr(ours, name)
        assert (value if isinstance(value, int | bytes) else list(value)) == getattr(theirs, name), name
    assert ours.uuid.bytes == theirs.uuid.bytes
