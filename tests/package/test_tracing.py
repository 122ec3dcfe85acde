import ctypes
import re

import pytest
from small_driver import build_driver

from helpers import python

START = "import ctypes\nfrom cuda_sys import driver as raw\nfrom cuda_sys.checked import driver as cu\n"


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    """The lines that some code logs, without their times."""
    library = build_driver(tmp_path_factory.mktemp("traced") / "libsmall.so")

    def trace(code, setting="1"):
        logged = python(START + code, env={"CUDAGEN_DRIVER_LIBRARY": library, "CUDAGEN_TRACE": setting}).stderr
        return [re.fullmatch(r"cudagen: (.*) \[\d+\.\d us\]", line)[1] for line in logged.splitlines()]

    return trace


def test_a_checked_call_shows_its_arguments_and_result(trace):
    assert trace("cu.cuDeviceGetName(1); cu.cuMemAlloc_v2(bytesize=2**40); cu.cuMemcpyHtoD(8, b'x' * 99, 99)") == [
        "cuDeviceGetName(1) -> 'Second'",
        "cuMemAlloc(bytesize=0x10000000000) -> 0x30000000000",
        f"cuMemcpyHtoD(8, b'{'x' * 60}'...(99), 99) -> None",
    ]


def test_a_failure_is_logged_and_still_raised(trace):
    code = "import pytest\nwith pytest.raises(OverflowError): cu.cuInit(-1)"
    assert [line.partition(":")[0] for line in trace(code)] == ["cuInit(-1) raised OverflowError"]


def test_a_raw_call_shows_what_was_written_and_stays_a_function_pointer(trace):
    code = "raw.cuDeviceGetCount(ctypes.byref(ctypes.c_int())); assert ctypes.cast(raw.cuInit, ctypes.c_void_p)"
    assert trace(code) == [f"raw cuDeviceGetCount(byref({ctypes.c_int(2)})) -> CUDA_SUCCESS"]


def test_prepared_kernels_are_traced(trace):
    code = "launch = cu.prepare_kernel(cu.CUfunction(1), []); launch(2, (3, 4)); launch.bind(5, 6)()"
    assert trace(code)[-3:] == ["launch(2, (3, 4)) -> None", "bind(5, 6) -> bound", "bound() -> None"]


def test_another_librarys_repr_is_not_called(trace):
    code = """
class Tensor(bytearray):
    shape, dtype = (2, 2), "uint8"
    def __repr__(self): raise SystemExit(1)
cu.cuMemcpyHtoD(8, Tensor(4), 4)
"""
    assert trace(code) == ["cuMemcpyHtoD(8, <Tensor uint8 (2, 2)>, 4) -> None"]


def test_help_and_aliases_are_as_without_it(trace):
    code = "import inspect; assert cu.cuMemAlloc is cu.cuMemAlloc_v2 and str(inspect.signature(cu.cuInit)) == '(Flags)'"
    assert trace(code) == []


@pytest.mark.parametrize("setting", [None, "", "0"])
def test_nothing_is_wrapped_or_imported_when_it_is_off(trace, setting):
    code = """
cu.cuInit(0), raw.cuInit(0)
import sys
assert "cuda_sys._support.tracing" not in sys.modules and not hasattr(cu.cuInit, "__wrapped__")
"""
    assert trace(code, setting) == []


def test_owned_finds_a_traced_functions_counterpart(trace):
    lines = trace("import cuda_sys\nwith cuda_sys.owned(cu.cuMemHostRegister, 8, 4, 0): pass")
    assert lines == ["cuMemHostRegister(8, 4, 0) -> None", "cuMemHostUnregister(8) -> None"]
