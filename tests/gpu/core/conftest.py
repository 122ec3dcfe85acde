"""These files are run by ../test_gpu_core.py, or by naming them: pytest tests/gpu/core/core_graphs.py."""

import os

import pytest
from core_helpers import SOURCE, Api
from on_gpu import compile_cubin

from cuda_sys.checked import driver as cu
from cuda_sys.checked import runtime as rt


@pytest.fixture(params=[cu, rt], ids=["driver", "runtime"])
def api(request):
    return Api(request.param)


@pytest.fixture(scope="session")
def image(context):
    return compile_cubin(SOURCE)


@pytest.fixture(scope="session")
def library(image):
    return cu.cuLibraryLoadData(image)


@pytest.fixture(scope="session")
def add(library):
    return cu.cuLibraryGetKernel(library, "add")


@pytest.fixture(autouse=True)
def _usable_context(context):
    """After a sticky error the worker ends, and pytest-xdist gives the remaining tests to a new one."""
    yield
    try:
        cu.cuCtxSetCurrent(context)
        cu.cuCtxSynchronize()
    except cu.Error:
        if "PYTEST_XDIST_WORKER" in os.environ:
            os._exit(1)
        raise
