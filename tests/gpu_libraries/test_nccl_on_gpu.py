"""NCCL with one rank."""

import gc
import weakref

import numpy as np
import pytest
from exact_arrays import OnDevice, close, exactly, random, zeros

from helpers import UNDER_SANITIZER

pytestmark = pytest.mark.gpu
COUNT = 37


@pytest.fixture(scope="module")
def comm(cuda):
    with cuda.top.owned(cuda.nccl.ncclCommInitRank, 1, cuda.nccl.ncclGetUniqueId(), 0) as comm:
        yield comm


def settle(nccl, comm):
    while (status := nccl.ncclCommGetAsyncError(comm)) is nccl.ncclInProgress:
        pass
    assert status is nccl.ncclSuccess


@pytest.mark.parametrize("name", "AllReduce Reduce ReduceScatter Broadcast AllGather AlltoAll Gather Scatter".split())  # noqa: SIM905
@pytest.mark.parametrize(("t", "kind"), [("S", "ncclFloat32"), ("H", "ncclFloat16"), ("D", "ncclFloat64")])
def test_collectives(cuda, comm, name, t, kind):
    nccl, values, out = cuda.nccl, random(t, COUNT), zeros(t, COUNT)
    more = [nccl.ncclSum] * ("Reduce" in name) + [0] * (name in ("Reduce", "Broadcast", "Gather", "Scatter"))
    exactly(getattr(nccl, f"nccl{name}"), OnDevice(values), out, COUNT, getattr(nccl, kind), *more, comm, None)
    close(out, values)


def test_what_a_communicator_says_of_itself(cuda, comm):
    nccl = cuda.nccl
    assert (nccl.ncclCommCount(comm), nccl.ncclCommUserRank(comm), nccl.ncclCommCuDevice(comm)) == (1, 0, 0)
    with pytest.raises(nccl.Error, match="invalid root 5"):
        nccl.ncclBcast(zeros("S", 1), 1, nccl.ncclFloat32, 5, comm, None)


def test_a_sum_with_a_factor(cuda, comm):
    nccl, values, out = cuda.nccl, random("S", COUNT), zeros("S", COUNT)
    for factor, side in ((3.0, nccl.ncclScalarHostImmediate), (OnDevice(np.float32([3])), nccl.ncclScalarDevice)):
        with cuda.top.owned(nccl.ncclRedOpCreatePreMulSum, factor, nccl.ncclFloat32, side, comm) as operation:
            nccl.ncclAllReduce(OnDevice(values), out, COUNT, nccl.ncclFloat32, operation, comm, None)
            close(out, 3 * values)


def test_a_group_holds_its_arrays_until_their_work_is_done(cuda, comm):
    nccl, values, out = cuda.nccl, random("S", COUNT), zeros("S", COUNT)
    nccl.ncclGroupStart()
    exactly(nccl.ncclSend, sent := OnDevice(values), COUNT, nccl.ncclFloat32, 0, comm, None)
    exactly(nccl.ncclRecv, out, COUNT, nccl.ncclFloat32, 0, comm, None)
    sent = weakref.ref(sent)
    cuda.runtime.cudaDeviceSynchronize()
    gc.collect()
    assert sent()
    nccl.ncclGroupEnd()
    close(out, values)
    gc.collect()
    assert UNDER_SANITIZER or not sent()


def test_without_blocking(cuda):
    nccl, values, out = cuda.nccl, random("S", COUNT), zeros("S", COUNT)
    comm = nccl.ncclCommInitRankConfig(1, nccl.ncclGetUniqueId(), 0, nccl.ncclConfig_t(blocking=0))
    settle(nccl, comm)
    part = nccl.ncclCommSplit(comm, 0, 0)
    settle(nccl, comm)
    settle(nccl, part)
    assert part and nccl.ncclCommCount(part) == 1
    nccl.ncclGroupStart()
    nccl.ncclSend(OnDevice(values), COUNT, nccl.ncclFloat32, 0, part, None)
    nccl.ncclRecv(out, COUNT, nccl.ncclFloat32, 0, part, None)
    nccl.ncclGroupEnd()
    settle(nccl, part)
    close(out, values)
    for each in (part, comm):
        nccl.ncclCommFinalize(each)
        settle(nccl, each)
        nccl.ncclCommDestroy(each)
