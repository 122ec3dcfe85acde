"""cuFile, NVTX, cuDNN, CUPTI and cuSPARSELt, as far as the real libraries go without a GPU."""

import gc
import json
import re
import shutil
import weakref
from types import SimpleNamespace

import pytest

from helpers import ROOT, compile_library, cudagen, import_from, python

pytestmark = pytest.mark.libraries
TOOLKIT = ROOT / ".toolkits" / "libraries"
HEADERS = ("cufile.h", "nvToolsExt.h", "cudnn.h", "cupti.h", "cusparseLt.h", "nvml.h")
# What a profiler gives NVTX to call.
TOOL = r"""
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <wchar.h>
static int push(const char *text) { return printf("push %s\n", text), 7; }
static void mark_wide(const wchar_t *text) { printf("wide %d %x\n", (int)wcslen(text), text[0]); }
static void mark(const nvtxEventAttributes_t *event) {
    int is_whole = event->version == NVTX_VERSION && event->size == sizeof *event;
    printf("mark %d %s\n", is_whole, event->message.ascii);
}
int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t exported) {
    NvtxFunctionTable table;
    unsigned size;
    ((const NvtxExportTableCallbacks *)exported(NVTX_ETID_CALLBACKS))
        ->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size);
    *table[NVTX_CBID_CORE_RangePushA] = (NvtxFunctionPointer)push;
    *table[NVTX_CBID_CORE_MarkW] = (NvtxFunctionPointer)mark_wide;
    *table[NVTX_CBID_CORE_MarkEx] = (NvtxFunctionPointer)mark;
    return 1;
}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("further")
    headers = (f"--header={header}" for header in HEADERS)
    cudagen(*headers, "--toolkit", TOOLKIT, "-o", folder, "--package", "further", "--emit", "python")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(TOOLKIT)  # the loader finds wheels on sys.path
        yield folder


@pytest.fixture
def checked(folder):
    return lambda name: import_from(folder, f"further.checked.{name}")


def array(typestr, count):
    interface = {"version": 3, "data": (2**40, False), "typestr": typestr, "shape": (count,)}
    return SimpleNamespace(__cuda_array_interface__=interface)


@pytest.mark.parametrize(
    ("name", "most"), [("cufile", 0), ("nvtx", 0), ("cusparselt", 0), ("nvml", 0), ("cudnn", 19), ("cupti", 30)]
)
def test_how_many_functions_lack_roles(folder, name, most):
    module = json.loads((folder / "further" / "api.json").read_text())["modules"][name]
    assert len(module["without_roles"]) <= most < len(module["checked"])


def test_a_profiler_sees_what_nvtx_is_given(folder, tmp_path):
    tool = compile_library(tmp_path / "libtool.so", TOOL, "-I", TOOLKIT / "nvidia/cu13/include")
    code = f"""
import sys; sys.path.append({str(TOOLKIT)!r})
from further.checked import nvtx
assert nvtx.nvtxRangePush("step") == 7
nvtx.nvtxMarkW("€uro")
event = nvtx.nvtxEventAttributes_t(messageType=nvtx.NVTX_MESSAGE_TYPE_ASCII)
event.message.ascii = "here"
nvtx.nvtxMarkEx(event)
"""
    assert (
        python(code, path=folder, env={"NVTX_INJECTION64_PATH": tool}).stdout == "push step\nwide 4 20ac\nmark 1 here\n"
    )


def test_cufile_returns_its_settings_and_raises_its_statuses(checked, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # it writes a log there
    cufile = checked("cufile")
    cufile.cuFileSetParameterSizeT(cufile.CUFILE_PARAM_PROPERTIES_IO_BATCHSIZE, 64)
    assert cufile.cuFileGetParameterSizeT(cufile.CUFILE_PARAM_PROPERTIES_IO_BATCHSIZE) == 64
    with pytest.raises(cufile.Error, match="CU_FILE_INVALID_VALUE") as caught:
        cufile.cuFileGetParameterSizeT(999)
    assert caught.value.status is cufile.CU_FILE_INVALID_VALUE
    with pytest.raises(ValueError, match="bufPtr_base"):
        cufile.cuFileRead(1, bytearray(16), 9, 0, 8)


def test_cudnn_gives_back_its_descriptors_and_holds_arrays_against_them(checked):
    cudnn = checked("cudnn")
    tensor = cudnn.cudnnCreateTensorDescriptor()
    cudnn.cudnnSetTensorNdDescriptor(tensor, cudnn.CUDNN_DATA_DOUBLE, [2, 3, 4, 5], [100, 20, 5, 1])
    assert cudnn.cudnnGetTensorNdDescriptor(tensor, 8) == (cudnn.CUDNN_DATA_DOUBLE, [2, 3, 4, 5], [100, 20, 5, 1])
    items = cudnn.cudnnGetTensorSizeInBytes(tensor) // 8
    with pytest.raises(ValueError, match=f"y: the array has {items - 1} items, but the call needs {items}"):
        cudnn.cudnnScaleTensor(None, tensor, array("<f8", items - 1), 2.0)
    with pytest.raises(TypeError, match="y: .*float64"):
        cudnn.cudnnScaleTensor(None, tensor, array("<f4", 2 * items), 2.0)


class Watched(bytearray):
    pass


def answering_zero(folder, tmp_path, monkeypatch, name, functions):
    """A copy of the module whose library does nothing."""
    library = compile_library(tmp_path / "libzero.so", "".join(f"long {each}() {{ return 0; }}" for each in functions))
    monkeypatch.setenv(f"CUDAGEN_{name.upper()}_LIBRARY", str(library))
    shutil.copytree(folder / "further", tmp_path / f"idle_{name}")
    return import_from(tmp_path, f"idle_{name}.checked.{name}")


def test_a_batch_checks_and_keeps_its_buffers_until_it_is_destroyed(folder, tmp_path, monkeypatch):
    cufile = answering_zero(folder, tmp_path, monkeypatch, "cufile", ["cuFileBatchIOSubmit", "cuFileBatchIODestroy"])
    request = cufile.CUfileIOParams_t(cufile.CUFILE_BATCH, opcode=cufile.CUFILE_READ)
    request.u.batch.devPtr_base, request.u.batch.size = (buffer := Watched(16)), 17
    with pytest.raises(ValueError, match="devPtr_base"):
        cufile.cuFileBatchIOSubmit(8, [request], 0)
    request.u.batch.size, alive = 16, weakref.ref(buffer)
    cufile.cuFileBatchIOSubmit(8, [request], 0)
    del request, buffer
    gc.collect()
    assert alive() is not None
    cufile.cuFileBatchIODestroy(8)
    assert alive() is None


def test_a_descriptor_of_cusparselt_keeps_and_knows_what_it_was_made_from(folder, tmp_path, monkeypatch):
    names = ("Init", "StructuredDescriptorInit", "MatmulDescriptorInit", "MatmulDescSetAttribute")
    lt = answering_zero(folder, tmp_path, monkeypatch, "cusparselt", [f"cusparseLt{name}" for name in names])
    handle, bias = lt.cusparseLtInit(), Watched(8)
    matrix = lt.cusparseLtStructuredDescriptorInit(handle, 4, 8, 16, 16, lt.CUDA_R_16F, lt.CUSPARSE_ORDER_ROW, 0)
    product = lt.cusparseLtMatmulDescriptorInit(handle, 0, 0, *[matrix] * 4, lt.CUSPARSE_COMPUTE_32F)
    lt.cusparseLtMatmulDescSetAttribute(handle, product, lt.CUSPARSELT_MATMUL_BIAS_POINTER, bias)
    alive = weakref.ref(bias)
    del matrix, bias
    with pytest.raises(ValueError, match="d_in: the array has 55 items, but the call needs 56"):
        lt.cusparseLtSpMMAPrune(handle, product, array("<f2", 55), 8, 0, None)
    assert alive() is not None
    del product
    gc.collect()
    assert alive() is None


def test_the_pages_examples_use_the_real_keywords(tmp_path):
    headers = ("--header=cufile.h", "--header=cusparseLt.h")
    cudagen(*headers, "--toolkit", TOOLKIT, "-o", tmp_path, "--emit", "html")

    def text(page):
        return re.sub(r"<[^>]*>", "", (tmp_path / "html" / f"{page}.html").read_text())

    assert "max_nr=1," in text("cufile/function.cuFileBatchIOGetStatus")
    assert "OSError" in text("cufile/function.cuFileRead")
    assert "alpha=1," in text("cusparselt/function.cusparseLtMatmul")
