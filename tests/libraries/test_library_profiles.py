"""Every built-in profile, held against the compiler and against the real libraries. No GPU is needed."""

import array
import ctypes
import re
import shutil
import sys
import tomllib
import weakref
from fnmatch import fnmatchcase

import pytest

from helpers import CC, ROOT, cudagen, import_from, needs_clang, python, run, write

pytestmark = pytest.mark.libraries
TOOLKIT = ROOT / ".toolkits" / "libraries"
WHEELS = TOOLKIT / "nvidia"
INNER_FOLDERS = [WHEELS / "cu13/include" / name for name in ("cccl", "nvtx3")]
INCLUDES = [f"-I{folder}" for folder in (*sorted(WHEELS.glob("*/include")), *INNER_FOLDERS)]
FOLDER = ROOT / "generator" / "cudagen" / "profiles"
PROFILES = {path.stem: tomllib.loads(path.read_text()) for path in sorted(FOLDER.glob("*.toml"))}
HAS_GL = not run(*CC, "-E", "-x", "c", "-", input="#include <GL/gl.h>", status=None).returncode
needs_gl = pytest.mark.skipif(not HAS_GL, reason="GL/gl.h is not installed (Debian: libgl-dev)")
MODULES = [name for name, profile in PROFILES.items() if "library" in profile and name not in ("driver", "nvrtc")]
EACH = [pytest.param(name, marks=[needs_gl] * name.endswith("_gl")) for name in MODULES]
HIDDEN_BY_A_MACRO = {"cuFileDriverClose"}
COME_WITH_THE_DRIVER = ("nvml", "driver_gl", "driver_profiler")
PTX = ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry nothing_at_all() { ret; }\n"


def generate(folder, *modules, options=()):
    headers = (f"--header={PROFILES[name]['header']}" for name in modules)
    emit = ("--emit", "python,stubs", "--list-left-out")
    return cudagen(*headers, "--toolkit", TOOLKIT, "-o", folder, "--package", "libs", *emit, *options).stdout


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libraries")
    write(folder / "summary", generate(folder, *(name for name in MODULES if HAS_GL or not name.endswith("_gl"))))
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(TOOLKIT)  # the loader finds wheels on sys.path
        yield folder


@pytest.fixture
def raw(everything):
    return lambda name: import_from(everything, f"libs.{name}")


@pytest.fixture
def checked(raw):
    return lambda name: raw(f"checked.{name}")


def declared_functions(name, tmp_path):
    """By gcc's own account: each extern function in the files that bear the library's name."""
    if not shutil.which("gcc"):
        pytest.skip("gcc is not installed")
    profile, listing = PROFILES[name], tmp_path / "functions"
    flags = ("-w", "-fsyntax-only", "-aux-info", listing, *(f"-D{define}" for define in profile.get("defines", ())))
    run("gcc", *flags, *INCLUDES, "-x", "c", "-", input=f"#include <{profile['header']}>")
    found = re.findall(r"/([\w.]+):\d+:[NO]C \*/ extern [^(]*?(\w+) \(", listing.read_text())
    stem = "cusolver" if "solver" in name else profile["header"].removesuffix(".h")
    start = {"runtime": "cuda_", "cublas": "cublas"}.get(name, stem)
    return {function for file, function in found if file.startswith(start)} - HIDDEN_BY_A_MACRO


def bound_functions(everything, name):
    return set(re.findall(r'^\s*"(\w+)": \(\s*"function"', (everything / "libs" / f"{name}.py").read_text(), re.M))


def exports(everything, name):
    soname = import_from(everything, f"libs.{name}").__table__.library.names[0]
    files = WHEELS.glob("*/lib/libnpp*" if name == "npp" else f"*/lib/{soname}")
    listing = run("nm", "-D", "--defined-only", *files).stdout
    return set(re.findall(r" (\w+)(?:@.*)?$", listing, re.M))


@pytest.mark.parametrize("name", EACH)
def test_header_alone_is_enough_and_exact(name, tmp_path):
    generate(tmp_path, name)
    verified = cudagen("verify", tmp_path / "libs", "--header", PROFILES[name]["header"], "--toolkit", TOOLKIT)
    assert "No difference" in verified.stdout


@needs_clang
def test_clang_finds_no_difference(everything):
    assert "No difference" in cudagen("verify", everything / "libs", "--toolkit", TOOLKIT, env={"CC": "clang"}).stdout


def test_stubs_pass_mypy(everything):
    stubs = sorted((everything / "libs").rglob("*.pyi"))
    run(sys.executable, "-m", "mypy", "--strict", "--config-file=", *stubs, cwd=everything)


@pytest.mark.parametrize("name", EACH)
def test_module_has_exactly_the_functions_of_its_own_headers(name, everything, tmp_path):
    revealed = PROFILES[name].get("cplusplus", {}).get("functions", ())
    bound = {found for found in bound_functions(everything, name) if not any(fnmatchcase(found, p) for p in revealed)}
    assert bound == declared_functions(name, tmp_path) != set()


@pytest.mark.parametrize("name", EACH)
def test_every_name_can_be_made(name, raw, checked):
    for module in [raw(name)] if name == "npp" else [raw(name), checked(name)]:
        assert [getattr(module, entry) for entry in module.__all__]


@pytest.mark.parametrize("name", [entry for entry in EACH if entry.values[0] not in COME_WITH_THE_DRIVER])
def test_library_is_found_and_has_the_symbols(name, everything, raw):
    functions = bound_functions(everything, name)
    absent = {function for function in functions if not isinstance(getattr(raw(name), function), ctypes._CFuncPtr)}
    # NVIDIA's headers declare some functions that no library has.
    assert absent == functions - exports(everything, name) != functions


@pytest.mark.skipif(not shutil.which("g++"), reason="g++ is not installed")
@pytest.mark.parametrize("name", ["cublas", "cusparse"])
def test_exported_functions_that_only_cplusplus_sees_are_listed(name, everything):
    text = run("g++", "-E", "-P", *INCLUDES, "-x", "c++", "-", input=f"#include <{PROFILES[name]['header']}>").stdout
    unbound = (exports(everything, name) & set(re.findall(r"\w+", text))) - bound_functions(everything, name)
    listed = set(re.findall(r"C\+\+-only function (\w+):", (everything / "summary").read_text()))
    assert unbound <= listed and bool(unbound) == (name == "cusparse")


@pytest.mark.parametrize("name", [name for name in EACH if (FOLDER / "roles" / f"{name.values[0]}.toml").exists()])
def test_every_role_applies(name, everything):
    from cudagen import ir
    from cudagen.ir import api_json
    from cudagen.profiles import load_profiles
    from cudagen.profiles.role_syntax import roles_of

    module = next(module for module in api_json.load(everything / "libs").modules if module.name == name)
    profile = next(profile for profile in load_profiles() if profile.module == name)
    # Some entries are for other releases, or for the symbols that older drivers have.
    older = name in ("runtime", "nvml", "nvjitlink")
    entries = [module.items.get(key) for key in profile.calls.roles]
    entries = [item for item in entries if isinstance(item, ir.Function) or not older]
    assert all(isinstance(item, ir.Function) and roles_of(item, profile) for item in entries)
    assert not [
        key for key in module.without_roles if re.match(r"nvJitLink|nvmlDeviceGet|(cu|nccl)\w*(Create|Version)$", key)
    ]


def test_types_are_shared_and_not_repeated(everything, raw):
    for name in ("cublas", "cublaslt", "cufft", "curand", "cusparse", "cusolver", "cudnn", "nccl"):
        assert raw(name).cudaStream_t is raw("runtime").cudaStream_t
        assert not hasattr(raw(name), "cudaMalloc") and not hasattr(raw(name), "NV_IS_HOST")
    assert raw("cublas").cudaDataType is raw("cusparse").cudaDataType is raw("library_types").cudaDataType
    assert raw("cufft").cufftComplex is raw("cublas").cuComplex is raw("runtime").float2
    assert raw("cublaslt").cublasStatus_t is raw("cublas").cublasStatus_t
    assert raw("cupti").CUcontext is raw("driver").CUcontext
    assert '("CUDA_R_32F", 0)' not in (everything / "libs" / "cublas.py").read_text()


def header_constant(name, expression, tmp_path):
    source = f'#include <{PROFILES[name]["header"]}>\nint main(void) {{ __builtin_printf("%d", (int)({expression})); }}'
    run(*CC, "-w", *INCLUDES, "-o", tmp_path / "probe", "-x", "c", "-", input=source)
    return int(run(tmp_path / "probe").stdout)


@pytest.mark.parametrize(
    ("name", "function", "constant"),
    [
        ("cublas", "cublasGetProperty", "CUBLAS_VER_MINOR"),
        ("cublaslt", "cublasLtGetProperty", "CUBLAS_VER_MINOR"),
        ("cufft", "cufftGetProperty", "CUFFT_VER_MINOR"),
        ("curand", "curandGetProperty", "CURAND_VER_MINOR"),
        ("cusparse", "cusparseGetProperty", "CUSPARSE_VER_MINOR"),
        ("cusolver", "cusolverGetProperty", "CUSOLVER_VER_MINOR"),
        ("cusolver_sp", "cusolverGetProperty", "CUSOLVER_VER_MINOR"),
        ("cudnn", "cudnnGetProperty", "CUDNN_MINOR"),
        ("nccl", "ncclGetVersion", "NCCL_VERSION_CODE"),
    ],
)
def test_library_reports_the_version_of_its_header(name, function, constant, checked, tmp_path):
    module = checked(name)
    arguments = [module.MINOR_VERSION] if function.endswith("Property") else []
    assert getattr(module, function)(*arguments) == header_constant(name, constant, tmp_path)


def test_errors_are_those_of_the_library(checked, raw):
    with pytest.raises(checked("cublas").Error, match="CUBLAS_STATUS_INVALID_VALUE") as caught:
        checked("cublas").cublasGetProperty(99)
    assert raw("cublas").cublasGetStatusString(caught.value.status).decode() in str(caught.value)
    assert not isinstance(caught.value, checked("cufft").Error)


def test_nvjitlink_links_and_gives_its_log_on_failure(checked):
    link = checked("nvjitlink")
    linker = link.nvJitLinkCreate(["-arch=sm_80"])
    link.nvJitLinkAddData(linker, link.NVJITLINK_INPUT_PTX, PTX, "good")
    link.nvJitLinkComplete(linker)
    cubin = link.nvJitLinkGetLinkedCubin(linker)
    assert cubin.startswith(b"\x7fELF") and b"nothing_at_all" in cubin
    link.nvJitLinkDestroy(linker)
    linker = link.nvJitLinkCreate(["-arch=sm_80"])
    with pytest.raises(link.Error, match="frobnicate"):
        link.nvJitLinkAddData(linker, link.NVJITLINK_INPUT_PTX, PTX.replace("ret;", "frobnicate;"), "bad")
        link.nvJitLinkComplete(linker)


def test_nvfatbin_wraps_ptx(checked):
    fat = checked("nvfatbin")
    handle = fat.nvFatbinCreate(["-compress=false"])
    fat.nvFatbinAddPTX(handle, PTX, "75", "sample", "")
    assert b"nothing_at_all" in fat.nvFatbinGet(handle)
    fat.nvFatbinDestroy(handle)


def test_nvvm_compiles_ir(checked):
    nvvm = checked("nvvm")
    program, (major, minor, _, _) = nvvm.nvvmCreateProgram(), nvvm.nvvmIRVersion()
    source = f"""
        target triple = "nvptx64-nvidia-cuda"
        target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
        define i32 @answer() {{ ret i32 4242 }}
        !nvvmir.version = !{{!0}}
        !0 = !{{i32 {major}, i32 {minor}}}
    """
    nvvm.nvvmAddModuleToProgram(program, source, "sample")
    nvvm.nvvmCompileProgram(program, [])
    assert b"4242" in nvvm.nvvmGetCompiledResult(program)
    nvvm.nvvmDestroyProgram(program)


def test_curand_fills_host_memory(checked):
    rand, values = checked("curand"), array.array("f", [0] * 4000)
    generator = rand.curandCreateGeneratorHost(rand.CURAND_RNG_PSEUDO_PHILOX4_32_10)
    rand.curandGenerateUniform(generator, values, len(values))
    rand.curandDestroyGenerator(generator)
    assert sum(values) / len(values) == pytest.approx(0.5, abs=0.03)


def test_descriptors_keep_what_they_were_given(checked):
    lt, sparse = checked("cublaslt"), checked("cusparse")
    layout = lt.cublasLtMatrixLayoutCreate(lt.CUDA_R_32F, 3, 2**33, 3)
    assert lt.cublasLtMatrixLayoutGetAttribute(layout, lt.CUBLASLT_MATRIX_LAYOUT_COLS) == 2**33
    lt.cublasLtMatrixLayoutDestroy(layout)
    matrix = sparse.cusparseCreateMatDescr()
    sparse.cusparseSetMatFillMode(matrix, sparse.CUSPARSE_FILL_MODE_UPPER)
    assert sparse.cusparseGetMatFillMode(matrix) is sparse.CUSPARSE_FILL_MODE_UPPER
    sparse.cusparseDestroyMatDescr(matrix)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("MatrixLayout", (0, 1, 1, 1)),
        ("MatmulDesc", (68, 0)),
        ("MatrixTransformDesc", (0,)),
        ("EmulationDesc", ()),
        ("MatmulPreference", ()),
    ],
)
def test_each_attribute_of_cublaslt_has_the_size_that_the_library_says(name, arguments, checked, raw):
    """It refuses any other."""
    lt = checked("cublaslt")
    descriptor = getattr(lt, f"cublasLt{name}Create")(*arguments)
    get, ask = (getattr(module, f"cublasLt{name}GetAttribute") for module in (lt, raw("cublaslt")))
    for attribute in getattr(lt, f"cublasLt{name}Attributes_t", None) or lt.cublasLtMatrixLayoutAttribute_t:
        assert not ask(descriptor, attribute, None, 0, ctypes.byref(size := ctypes.c_size_t()))
        getattr(lt, f"cublasLt{name}SetAttribute")(descriptor, attribute, value := get(descriptor, attribute))
        assert get(descriptor, attribute) == value or not value
        assert ask(descriptor, attribute, ctypes.create_string_buffer(32), size.value + 4, ctypes.byref(size))
    getattr(lt, f"cublasLt{name}Destroy")(descriptor)


def test_a_sparse_matrix_checks_and_keeps_its_arrays(checked):
    sparse = checked("cusparse")

    class Array:
        def __init__(self, length, typestr):
            self.__cuda_array_interface__ = {"shape": (length,), "typestr": typestr, "data": (id(self) & -16, False)}

    types = *[sparse.CUSPARSE_INDEX_32I] * 2, sparse.CUSPARSE_INDEX_BASE_ZERO, sparse.CUDA_R_64F
    values = weakref.ref(first := Array(5, "<f8"))
    matrix = sparse.cusparseCreateCsr(3, 4, 5, Array(4, "<i4"), Array(5, "<i4"), first, *types)
    del first
    for wrong, message in ((Array(4, "<f8"), "needs 5"), (Array(5, "<f4"), "expected items of type float64")):
        with pytest.raises((TypeError, ValueError), match=message):
            sparse.cusparseSpMatSetValues(matrix, wrong)
    assert sparse.cusparseSpMatGetValues(matrix) == id(values()) & -16
    sparse.cusparseSpMatSetValues(matrix, second := Array(5, "<f8"))
    replaced, values = values, weakref.ref(second)
    del second
    assert values() and not replaced()
    sparse.cusparseDestroySpMat(matrix)
    assert not values()


def test_one_package_has_the_roles_for_both_major_versions(tmp_path):
    toolkits = (f"--toolkit={TOOLKIT.with_name(f'headers-{release}')}" for release in ("12.9", "13.0"))
    cudagen("--header=cusolverDn.h", *toolkits, "-o", tmp_path, "--emit", "python")
    code = "import inspect; from cuda_sys.checked.cusolver import cusolverDnDgetrf_bufferSize as ask\n"
    code += "print(inspect.signature(ask))"
    for major in (12, 13):
        assert python(code, path=tmp_path, env={"CUDAGEN_CUDA": major}).stdout == "(handle, m, n, A, lda)\n"


def test_a_subset_brings_the_getters_that_its_roles_ask(tmp_path):
    generate(tmp_path, "cublas", options=("--allow", "cublasGemmEx"))
    assert bound_functions(tmp_path, "cublas") >= {"cublasGemmEx", "cublasGetStream_v2", "cublasGetPointerMode_v2"}
    assert '"float32",  # CUBLAS_COMPUTE_32F\n' in (tmp_path / "libs" / "checked" / "cublas.py").read_text()


@pytest.mark.parametrize(("record", "macro"), PROFILES["nccl"]["types"]["initializers"].items())
def test_nccl_records_start_as_their_macros_make_them(record, macro, raw, tmp_path):
    source = f"""#include <nccl.h>
        #include <stdio.h>
        static {record} value = {macro};
        int main(void) {{ for (size_t at = 0; at < sizeof value; at++) printf("%02x", ((unsigned char *)&value)[at]); }}
    """
    run(*CC, "-w", *INCLUDES, "-o", tmp_path / "probe", "-x", "c", "-", input=source)
    assert bytes(getattr(raw("nccl"), record)()).hex() == run(tmp_path / "probe").stdout


def test_char_arrays_are_text_or_binary(raw):
    assert raw("nvml").nvmlPciInfo_t(busId="0:1").busId == b"0:1"
    unique = raw("nccl").ncclUniqueId.from_buffer_copy(bytes(range(128)))
    assert bytes(unique.internal) == bytes(range(128))


def test_a_header_of_ones_own_binds_what_only_cplusplus_sees(everything, tmp_path):
    header = write(
        tmp_path / "half.h",
        """#include <cublas_v2.h>
        cublasStatus_t cublasHgemm(cublasHandle_t, cublasOperation_t, cublasOperation_t, int m, int n, int k,
            const void *alpha, const void *A, int lda, const void *B, int ldb, const void *beta, void *C, int ldc);
        """,
    )
    options = ("--header", header, "--library", "libcublas.so.13", "--toolkit", TOOLKIT, "--emit", "python")
    cudagen(*options, "-o", tmp_path, "--package", "half_sys")
    half = import_from(tmp_path, "half_sys.half")
    status = half.cublasHgemm(None, 0, 0, 1, 1, 1, None, None, 1, None, 1, None, None, 1)
    assert status is half.CUBLAS_STATUS_NOT_INITIALIZED
