"""The math libraries with PyTorch's tensors and CuPy's arrays: types, views and streams."""

import pytest

pytestmark = pytest.mark.gpu
SLOW = 50_000_000  # clock cycles


@pytest.fixture
def torch(cuda):
    return pytest.importorskip("torch")


@pytest.fixture
def handle(cuda):
    with cuda.top.owned(cuda.cublas.cublasCreate) as handle:
        yield handle


def test_wrong_tensors_are_refused_also_after_right_ones(cuda, torch, handle):
    scale, ones = cuda.cublas.cublasSscal, torch.ones(16, device="cuda")
    for factor in (2, 2.0, ones[:1].cpu() * 2):
        scale(handle, 16, factor, ones, 1)
    assert ones.tolist() == [8] * 16
    for wrong, message in (
        (ones.double(), "x: expected items of type float32, not float64"),
        (ones[1:], "x: the array has 15 items, but the call needs 16"),
        (ones.cpu(), "x: expected device memory"),
        (ones.repeat(2)[::2], "x: the array is not contiguous"),
    ):
        with pytest.raises((TypeError, ValueError), match=message):
            scale(handle, 16, 2.0, wrong, 1)
    scale(handle, 16, 2.0, pinned := torch.ones(16).pin_memory(), 1)
    torch.cuda.synchronize()
    assert pinned.tolist() == [2] * 16


@pytest.mark.parametrize(("name", "dtype"), [("S", "float32"), ("H", "float16"), ("Z", "complex128")])
def test_product_of_views(cuda, torch, handle, name, dtype):
    whole = torch.randn(3, 10, 12, device="cuda", dtype=getattr(torch, dtype))
    a, b, c = whole[0, 1:6, 2:5], whole[1, :3, 4:8], whole[2, 2:7, 1:5]
    expected = whole.clone()
    expected[2, 2:7, 1:5] = a @ b
    multiply = getattr(cuda.cublas, f"cublas{name}gemm")
    multiply(handle, 0, 0, 4, 5, 3, 1.0, b, 12, a, 12, 0.0, c, 12)  # by rows, so the operands change places
    torch.testing.assert_close(whole, expected, atol=1e-2, rtol=1e-2)
    with pytest.raises(ValueError, match="C: the array is not contiguous, and the call reaches outside it"):
        multiply(handle, 0, 0, 4, 5, 3, 1.0, b, 12, a, 12, 0.0, c, 4)


def test_a_handle_on_the_default_stream_is_ordered_both_ways(cuda, torch, handle):
    x = torch.zeros(16, device="cuda")
    cuda.cublas.cublasSscal(handle, 16, 2.0, x, 1)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(SLOW)
        x += 1
        cuda.cublas.cublasSscal(handle, 16, 2.0, x, 1)
        assert (x + 1).tolist() == [3] * 16


def test_streams_of_handles_plans_and_generators_wait_for_the_tensors(cuda, torch, handle):
    fft, rand, side = cuda.cufft, cuda.curand, torch.cuda.Stream()
    x, z = torch.zeros(16, device="cuda"), torch.zeros(4, device="cuda", dtype=torch.complex64)
    plan, generator = fft.cufftPlan1d(4, fft.CUFFT_C2C, 1), rand.curandCreateGenerator(rand.CURAND_RNG_PSEUDO_XORWOW)
    cuda.cublas.cublasSetStream(handle, side), fft.cufftSetStream(plan, side), rand.curandSetStream(generator, side)
    for array, call, is_right in (
        (x, lambda: cuda.cublas.cublasSscal(handle, 16, 2.0, x, 1), lambda: x.tolist() == [14] * 16),
        (z, lambda: fft.cufftExecC2C(plan, z, z, fft.CUFFT_FORWARD), lambda: z.tolist() == [28, 0, 0, 0]),
        (x, lambda: rand.curandGenerateUniform(generator, x, 16), lambda: x.max() <= 1),
    ):
        for _ in range(2):  # the first call loads its kernel, which waits for the device
            torch.cuda._sleep(SLOW)
            array.fill_(7)
            call()
            torch.cuda.synchronize()
        assert is_right()
    fft.cufftDestroy(plan), rand.curandDestroyGenerator(generator)


def test_the_handle_of_pytorch_in_a_captured_graph(cuda, torch):
    x, graph, side = torch.ones(16, device="cuda"), torch.cuda.CUDAGraph(), torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        cuda.cublas.cublasSscal(torch.cuda.current_blas_handle(), 16, 1.0, x, 1)
    with torch.cuda.graph(graph, stream=side):
        cuda.cublas.cublasSscal(torch.cuda.current_blas_handle(), 16, 2.0, x, 1)
    graph.replay(), graph.replay()
    assert x.tolist() == [4] * 16


def test_all_reduce_checks_tensors_and_a_group_holds_them(cuda, torch):
    nccl, out = cuda.nccl, torch.zeros(64, device="cuda")
    with cuda.top.owned(nccl.ncclCommInitRank, 1, nccl.ncclGetUniqueId(), 0) as comm:
        rest = nccl.ncclFloat32, nccl.ncclSum, comm, None
        for value in (1.0, 2.0):
            nccl.ncclAllReduce(torch.full_like(out, value), out, 64, *rest)
            assert out.tolist() == [value] * 64
        with pytest.raises(ValueError, match="recvbuff: the array has 4 items, but the call needs 64"):
            nccl.ncclAllReduce(out, out[:4], 64, *rest)
        nccl.ncclGroupStart()
        nccl.ncclSend(torch.full_like(out, 3), 64, nccl.ncclFloat32, 0, comm, None)
        nccl.ncclRecv(out, 64, nccl.ncclFloat32, 0, comm, None)
        other = torch.full_like(out, 9)  # it would get the memory of the first, if that were free
        nccl.ncclGroupEnd()
        assert (out + other).tolist() == [12] * 64


def test_cupy_arrays(cuda, handle):
    cupy = pytest.importorskip("cupy")
    a = cupy.arange(36, dtype="f8").reshape(6, 6)
    for _ in range(2):
        assert cuda.cublas.cublasDdot(handle, 6, a, 7, a[:, 1], 6) == float(a.diagonal().get() @ a[:, 1].get())
        with pytest.raises(TypeError, match="x: expected items of type float32, not float64"):
            cuda.cublas.cublasSnrm2(handle, 6, a, 1)
