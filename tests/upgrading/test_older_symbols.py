"""Serving old drivers: what a run says of them, and the symbols that the headers hide."""

import json

import pytest

from helpers import ROOT, compile_library, cudagen, pinned_toolkit, python, write

# A driver from before cuCtxCreate_v4 and cuEventElapsedTime_v2.
OLD_DRIVER = """
int cuCtxCreate_v2(long *context, unsigned flags, int device) { *context = 1000 + 10 * flags + device; return 0; }
int cuEventElapsedTime(float *milliseconds, long start, long end) { *milliseconds = end - start; return 0; }
"""


def generate(folder, *options, header="cuda.h", toolkit=None):
    source = ("--header", header, "--toolkit", toolkit or pinned_toolkit())
    said = cudagen(*source, "-o", folder, "--emit=python,stubs", *options).stdout
    assert cudagen("verify", folder / "cuda_sys", *source).stdout.endswith("No difference\n")
    (module,) = json.loads((folder / "cuda_sys/api.json").read_text())["modules"].values()
    return said, {name: item.get("symbol", name) for name, item in module["items"].items() if item["is"] == "function"}


def test_the_summary_names_the_oldest_driver_and_what_sets_it(tmp_path):
    """The releases are those in the names of cudaTypedefs.h: PFN_cuEventElapsedTime_v12080 and so on."""
    app = write(tmp_path / "app.py", "cu.cuEventElapsedTime, cu.cuCtxCreate, cu.cuMemAlloc, cu.prepare_kernel")
    said, _ = generate(tmp_path / "out", "--used-in", app)
    assert (
        "  needs a driver of CUDA 12.8 or later, for cuEventElapsedTime\n"
        "    without those, CUDA 12.5 or later, for cuCtxCreate\n"
    ) in said


def test_older_symbols_that_the_code_uses_are_bound_with_their_roles(tmp_path):
    code = "import cuda_sys.checked.driver as cu\nprint(int(cu.cuCtxCreate_v2(4, 2)), cu.cuEventElapsedTime_v1(5, 8))"
    said, _ = generate(tmp_path, "--used-in", write(tmp_path / "app.py", code))
    assert "needs a driver of CUDA 3.2 or later, for cuCtxCreate_v2\n" in said
    library = compile_library(tmp_path / "libcuda.so.1", OLD_DRIVER)
    assert python(code, path=tmp_path, env={"CUDAGEN_DRIVER_LIBRARY": library}).stdout == "1042 3.0\n"


def test_only_a_pattern_with_a_version_names_an_older_symbol(tmp_path):
    said, functions = generate(tmp_path, "--allow=cuCtxCreate.*", "--allow=cuMemcpy2D_v1")
    assert functions.keys() & {f"cuCtxCreate_v{version}" for version in range(1, 5)} == {"cuCtxCreate_v4"}
    assert functions["cuMemcpy2D_v1"] == "cuMemcpy2D" and "warning" not in said


def test_an_older_symbol_has_the_packages_default_stream(tmp_path):
    _, functions = generate(tmp_path, "-DCUDA_API_PER_THREAD_DEFAULT_STREAM", "--allow=cuStreamGetCaptureInfo_v2")
    assert functions["cuStreamGetCaptureInfo_v2"] == "cuStreamGetCaptureInfo_v2_ptsz"


def test_verify_holds_an_older_symbol_against_the_header(tmp_path):
    generate(tmp_path, "--allow=cuCtxCreate_v2")
    module = tmp_path / "cuda_sys/driver.py"
    write(module, module.read_text().replace("flags: unsigned int", "flags: unsigned long"))
    assert "type of cuCtxCreate_v2" in cudagen("verify", module.parent, "--toolkit", pinned_toolkit(), status=1).stdout


@pytest.mark.libraries
def test_the_older_symbols_of_nvml_have_roles(tmp_path):
    wanted = "--allow=nvmlDeviceGet(PciInfo|ComputeRunningProcesses)_v[12]"
    said, functions = generate(tmp_path, wanted, header="nvml.h", toolkit=ROOT / ".toolkits/libraries")
    assert {"nvmlDeviceGetPciInfo_v2", "nvmlDeviceGetComputeRunningProcesses"} <= set(functions.values())
    assert "no roles" not in said
