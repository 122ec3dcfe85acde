import shutil

import pytest

from helpers import GENERATED, cudagen, pinned_toolkit, write

CORRUPTIONS = {
    "offset of CUmemcpyAttributes_st.srcLocHint: the package has 8, C has 4": (
        '("srcLocHint", "CUmemLocation", 4)',
        '("srcLocHint", "CUmemLocation", 8)',
    ),
    "value of CUDA_ERROR_NOT_READY: the package has 601, C has 600": ('NOT_READY", 600)', 'NOT_READY", 601)'),
    "symbol of cuMemAlloc: the package has cuMemFree_v2, C has cuMemAlloc_v2": (
        '"cuMemAlloc": ("alias", "cuMemAlloc_v2")',
        '"cuMemAlloc": ("alias", "cuMemFree_v2")',
    ),
    "type of cuInit": ("(Flags: unsigned int) -> CUresult", "(Flags: size_t) -> CUresult"),
    "alignment of CUtensorMap_st: the package has 64, C has 128": ('("struct", 128, 128', '("struct", 128, 64'),
    "value of CU_IPC_HANDLE_SIZE: the package has an error": ('"CU_IPC_HANDLE_SIZE": ("constant", 64),', ""),
    "cuInit: the header has it, the package does not": ('"cuInit": {"is"', '"cuInitX": {"is"'),
}


@pytest.mark.parametrize("named", CORRUPTIONS)
def test_verify_names_a_corruption(tmp_path, named):
    right, wrong = CORRUPTIONS[named]
    file = "api.json" if '"is"' in right else "driver.py"
    package = shutil.copytree(GENERATED, tmp_path / "corrupt", ignore=shutil.ignore_patterns("__pycache__"))
    text = (package / file).read_text()
    assert right in text
    write(package / file, text.replace(right, wrong, 1))
    result = cudagen("verify", package, "--header", "cuda.h", "--toolkit", pinned_toolkit(), status=1)
    assert f"differs: {named}" in result.stdout and "Not compared: nvrtc, runtime" in result.stdout


def test_verify_names_what_a_changed_header_lacks(tmp_path):
    header = write(tmp_path / "lib.h", "struct s { int a, b; unsigned c : 3; };\nint f(int);\n#define R 0.5\n")
    cudagen("--header", header, "-o", tmp_path, "--emit", "python")
    write(header, "struct s { int a, d; unsigned : 1, c : 3; };\n#define R 0.25\n")
    report = cudagen("verify", tmp_path / "cuda_sys", "--header", header, status=1).stdout
    for named in ("offset of s.b", "bits of s.c", "symbol of f", "value of R", "s.d: the header has it"):
        assert f"differs: {named}" in report
