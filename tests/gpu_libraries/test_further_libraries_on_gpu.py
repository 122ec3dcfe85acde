"""cuDNN, cuSPARSELt and cuFile against PyTorch and the file system, and the rest of NVML and CUPTI."""

import ctypes
import gc
import os

import pytest

from helpers import UNDER_SANITIZER

pytestmark = pytest.mark.gpu


@pytest.fixture
def torch(cuda):
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    return torch


@pytest.mark.parametrize("name", ["FLOAT", "DOUBLE"])
def test_cudnn_convolves(cuda, torch, name):
    dnn, dtype = cuda.cudnn, getattr(torch, name.lower())
    kind, handle = getattr(dnn, f"CUDNN_DATA_{name}"), dnn.cudnnCreate()
    x, w = (
        torch.randn(2, 3, 8, 16, dtype=dtype, device="cuda")[..., :8],
        torch.randn(4, 3, 3, 3, dtype=dtype, device="cuda"),
    )

    def described(tensor):
        descriptor = dnn.cudnnCreateTensorDescriptor()
        dnn.cudnnSetTensorNdDescriptor(descriptor, kind, tensor.shape, tensor.stride())
        return descriptor

    weights, convolution = dnn.cudnnCreateFilterDescriptor(), dnn.cudnnCreateConvolutionDescriptor()
    dnn.cudnnSetFilterNdDescriptor(weights, kind, dnn.CUDNN_TENSOR_NCHW, w.shape)
    dnn.cudnnSetConvolutionNdDescriptor(convolution, [1, 1], [1, 1], [1, 1], dnn.CUDNN_CROSS_CORRELATION, kind)
    y = x.new_ones(dnn.cudnnGetConvolutionNdForwardOutputDim(convolution, described(x), weights, 4))
    best, *_ = dnn.cudnnGetConvolutionForwardAlgorithm_v7(handle, described(x), weights, convolution, described(y), 8)
    space = torch.empty(best.memory + 1, dtype=torch.uint8, device="cuda")

    def convolve(w):
        before, after = (handle, 2, described(x), x, weights), (convolution, best.algo, space, best.memory, 0.5)
        dnn.cudnnConvolutionForward(*before, w, *after, described(y), y)

    convolve(w)
    expected = 2 * torch.nn.functional.conv2d(x.cpu(), w.cpu(), padding=1) + 0.5
    torch.testing.assert_close(y.cpu(), expected, atol=0.05, rtol=0.01)
    with pytest.raises(ValueError, match="w: "):
        convolve(w.flatten()[1:])
    dnn.cudnnDestroy(handle)


def test_cusparselt_multiplies(cuda, torch):
    lt, size, stream = cuda.cusparselt, 64, torch.cuda.Stream()
    handle, shape = lt.cusparseLtInit(), (size, size, size, 16, lt.CUDA_R_16F, lt.CUSPARSE_ORDER_ROW)
    sparse = lt.cusparseLtStructuredDescriptorInit(handle, *shape, lt.CUSPARSELT_SPARSITY_50_PERCENT)
    others = [lt.cusparseLtDenseDescriptorInit(handle, *shape) for _ in range(3)]
    plain = lt.CUSPARSE_OPERATION_NON_TRANSPOSE
    product = lt.cusparseLtMatmulDescriptorInit(handle, plain, plain, sparse, *others, lt.CUSPARSE_COMPUTE_32F)
    lt.cusparseLtMatmulDescSetAttribute(handle, product, lt.CUSPARSELT_MATMUL_ACTIVATION_RELU, True)
    assert lt.cusparseLtMatmulDescGetAttribute(handle, product, lt.CUSPARSELT_MATMUL_ACTIVATION_RELU) is True
    algorithm = lt.cusparseLtMatmulAlgSelectionInit(handle, product, lt.CUSPARSELT_MATMUL_ALG_DEFAULT)
    assert lt.cusparseLtMatmulAlgGetAttribute(handle, algorithm, lt.CUSPARSELT_MATMUL_ALG_CONFIG_MAX_ID) > 0
    plan = lt.cusparseLtMatmulPlanInit(handle, product, algorithm)
    with torch.cuda.stream(stream):
        a, b, c, d = torch.randn(4, size, size, dtype=torch.half, device="cuda")
        before, after = torch.zeros(2, 4, dtype=torch.int32, device="cuda")
        lt.cusparseLtSpMMAPruneCheck(handle, product, a, before, stream)
        lt.cusparseLtSpMMAPrune(handle, product, a, a, lt.CUSPARSELT_PRUNE_SPMMA_STRIP, stream)
        lt.cusparseLtSpMMAPruneCheck(handle, product, a, after, stream)
        assert (before[0].item(), after[0].item(), a.count_nonzero().item()) == (1, 0, size * size // 2)
        del sparse, others, product, algorithm  # the plan refers to them
        gc.collect()
        sizes = *lt.cusparseLtSpMMACompressedSize(handle, plan), lt.cusparseLtMatmulGetWorkspace(handle, plan)
        packed, spare, space = (torch.empty(count, dtype=torch.uint8, device="cuda") for count in sizes)
        with pytest.raises(ValueError, match="d_compressed: "):
            lt.cusparseLtSpMMACompress(handle, plan, a, packed[1:], spare, stream)
        lt.cusparseLtSpMMACompress(handle, plan, a, packed, spare, stream)
        lt.cusparseLtMatmul(handle, plan, 2, packed, b, 0.5, c, d, space, [stream])
        torch.testing.assert_close(d.float(), (2 * a.float() @ b.float() + 0.5 * c).relu(), atol=0.05, rtol=0.01)
        with pytest.raises(TypeError, match="d_B: "):
            lt.cusparseLtMatmul(handle, plan, 2, packed, b.float(), 0.5, c, d, space, [stream])
        with pytest.raises(ValueError, match="d_D: "):
            lt.cusparseLtMatmul(handle, plan, 2, packed, b, 0.5, c, d[1:], space, [stream])
    lt.cusparseLtMatmulPlanDestroy(plan)


@pytest.fixture
def file(cuda, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # cuFile writes a log there
    cufile, description = cuda.cufile, cuda.cufile.CUfileDescr_t(cuda.cufile.CU_FILE_HANDLE_TYPE_OPAQUE_FD)
    for name, value in (("CUFILE_FORCE_COMPAT_MODE", "true"), ("CUFILE_EXPERIMENTAL_FS", "1")):
        monkeypatch.setenv(name, value)  # or else it refuses files in a container without udev
    cufile.cuFileDriverOpen()
    with open(tmp_path / "data", "w+b") as opened:
        description.handle.fd = opened.fileno()
        with cuda.top.owned(cufile.cuFileHandleRegister, description) as handle:
            yield handle, tmp_path / "data"


def test_cufile_waits_for_a_tensor_and_reads_it_back(cuda, torch, file):
    (handle, path), cufile = file, cuda.cufile
    with torch.cuda.stream(torch.cuda.Stream()):
        data = torch.zeros(4096, dtype=torch.uint8, device="cuda")
        torch.cuda._sleep(200_000_000)
        data += 7
        assert cufile.cuFileWrite(handle, data, 4000, 0, 96) == 4000
    assert path.read_bytes() == b"\7" * 4000
    back = torch.zeros_like(data)
    assert cufile.cuFileRead(handle, back, 4096, 0, 0) == 4000
    assert back[:4000].tolist() == [7] * 4000  # cuFile may write anything to the rest of the 4096
    with pytest.raises((cufile.Error, OSError)):
        cufile.cuFileRead(None, back, 4096, 0, 0)


def test_cufile_reads_later(cuda, torch, file):
    (handle, path), cufile, stream = file, cuda.cufile, torch.cuda.Stream()
    path.write_bytes(bytes(range(256)) * 16)
    first, second = torch.zeros(2, 4096, dtype=torch.uint8, device="cuda")
    done = ctypes.c_ssize_t()
    cufile.cuFileReadAsync(handle, first, ctypes.c_size_t(4096), ctypes.c_long(), ctypes.c_long(), done, stream)
    stream.synchronize()
    assert done.value == 4096 and bytes(first.cpu().numpy()) == path.read_bytes()
    request = cufile.CUfileIOParams_t(cufile.CUFILE_BATCH, fh=handle, opcode=cufile.CUFILE_READ, cookie=5)
    request.u.batch.devPtr_base, request.u.batch.size = second, 4096
    with cuda.top.owned(cufile.cuFileBatchIOSetUp, 1) as batch:
        cufile.cuFileBatchIOSubmit(batch, [request], 0)
        (event,) = cufile.cuFileBatchIOGetStatus(batch, 1, 1)
    assert (event.cookie, event.status, event.ret) == (5, cufile.CUFILE_COMPLETE, 4096) and second.equal(first)


def test_nvml_needs_no_versions_and_pads_no_lists(cuda):
    nvml = cuda.nvml
    nvml.nvmlInit()
    device = nvml.nvmlDeviceGetHandleByPciBusId(cuda.runtime.cudaDeviceGetPCIBusId(0))
    nvml.nvmlDeviceGetTemperatureV(device, reading := nvml.nvmlTemperature_t(sensorType=nvml.NVML_TEMPERATURE_GPU))
    assert reading.temperature == pytest.approx(nvml.nvmlDeviceGetTemperature(device, nvml.NVML_TEMPERATURE_GPU), abs=3)
    states = nvml.nvmlDeviceGetSupportedPerformanceStates(device)
    assert nvml.nvmlDeviceGetPerformanceState(device) in states and nvml.NVML_PSTATE_UNKNOWN not in states
    clocks = nvml.nvmlDeviceGetSupportedMemoryClocks(device)
    assert all(clocks) and max(clocks) == nvml.nvmlDeviceGetMaxClockInfo(device, nvml.NVML_CLOCK_MEM)
    assert all(nvml.nvmlDeviceGetSupportedGraphicsClocks(device, clocks[0]))
    assert all(nvml.nvmlSystemGetTopologyGpuSet(min(os.sched_getaffinity(0))))
    nvml.nvmlShutdown()


@pytest.mark.skipif(UNDER_SANITIZER, reason="compute-sanitizer is CUPTI's one subscriber")
def test_cupti_calls_back(cuda):
    cupti, seen = cuda.cupti, []
    domain, called = cupti.CUPTI_CB_DOMAIN_DRIVER_API, cupti.CUPTI_DRIVER_TRACE_CBID_cuMemGetInfo_v2
    assert cupti.cuptiGetCallbackName(domain, called) == "cuMemGetInfo_v2" and domain in cupti.cuptiSupportedDomains()
    start = cupti.cuptiGetTimestamp()
    subscriber = cupti.cuptiSubscribe(lambda user, _, number, data: user.append(number), seen)
    cupti.cuptiEnableCallback(1, subscriber, domain, called)
    assert cupti.cuptiGetCallbackState(subscriber, domain, called) == 1
    cuda.driver.cuMemGetInfo()
    cupti.cuptiUnsubscribe(subscriber)
    assert seen == [called, called] and cupti.cuptiGetTimestamp() > start
    assert cupti.cuptiGetDeviceId(cuda.driver.cuCtxGetCurrent()) == 0
