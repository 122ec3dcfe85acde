"""A package is corrupted through its header and its public names, so these tests know nothing of its private code."""

import shutil

import pytest

from helpers import CROSS_TARGETS, cudagen, needs_clang, write

HEADER = """
typedef enum { OK, BAD = 600 } status;
typedef struct door_s *door;
typedef struct key_s *key;
typedef float ratio;
typedef int (*visitor)(door, double share);
struct __attribute__((aligned(128))) big { char a; };
struct pair { short first, second; };
struct twin { short first, second; };
struct __attribute__((packed)) gate { char tag; float width; int count; const char *name; struct pair *pairs; };
extern unsigned gates;
status open_gate(door which, float angle, const int *steps, int count);
status shut_gate(door which, float angle, const int *steps, int count);
status measure(struct pair by_value, long long *length);
double weigh(visitor visit);
#define use_gate open_gate
#define LIMIT 64
#define TITLE L"gates"
"""
PROFILE = """
header = "gates.h"
status.type = "status"
[roles]
open_gate = 'door which; float angle; const int* steps = array(count); int count'
shut_gate = 'door which; float angle; const int* steps = array(3); int count'
measure = 'pair by_value; long long* length = out'
"""
# What verify must say, and the change to the header that makes a wrong package.
WRONG_HEADERS = {
    "offset of pair.second: the package has 0, C has 2": ("pair { short first, second", "pair { short second, first"),
    "value of BAD: the package has 601, C has 600": ("600", "601"),
    "value of LIMIT: the package has an error": ("#define LIMIT 64", ""),
    "value of TITLE": ('L"gates"', 'L"gatez"'),
    "alignment of big: the package has 64, C has 128": ("128", "64"),
    "symbol of use_gate: the package has shut_gate, C has open_gate": ("use_gate open_gate", "use_gate shut_gate"),
    "symbol of the checked use_gate: the package has shut_gate": ("use_gate open_gate", "use_gate shut_gate"),
    "symbol of gates: the package has weigh, C has gates": ("unsigned gates", 'unsigned gates __asm__("weigh")'),
    "type of gates: the package has int32, C has uint32": ("unsigned gates", "int gates"),
    "type of ratio: the package has int32, C has float32": ("float ratio", "int ratio"),
    "type of door: the package has": ("door_s *door", "key_s *door"),
    "type of gate.width: the package has uint32, C has float32": ("float width", "unsigned width"),
    "type of gate.count: the package has uint32, C has int32": ("int count;", "unsigned count;"),
    "type of gate.name: the package has *void, C has *char": ("char *name", "void *name"),
    "type of gate.pairs: the package has *twin, C has *pair": ("pair *pairs", "twin *pairs"),
    "type of visitor: the package has *(*door_s, float32) -> int32": ("double share", "float share"),
    "type of weigh: the package has (*(*door_s, float64) -> int32) -> int64": ("double weigh", "long long weigh"),
}


def generate(folder, header=HEADER):
    inputs = ("--header", write(folder / "gates.h", header), "--profile", write(folder / "gates.toml", PROFILE))
    cudagen(*inputs, "-o", folder, "--emit", "python")
    return folder / "cuda_sys"


@pytest.fixture(scope="module")
def right(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("right"))


@pytest.fixture
def package(right, tmp_path):
    return shutil.copytree(right, tmp_path / "cuda_sys")


def verify(package, right, *options, status=1):
    return cudagen("verify", package, "--header", right.parent / "gates.h", *options, status=status).stdout


def append(path, code):
    write(path, f"{path.read_text()}\nimport ctypes, sys\nmodule = sys.modules[__name__]\n{code}\n")


def test_the_right_package_passes(right):
    report = verify(right, right, status=0)
    assert "5 checked calls" in report and report.endswith("No difference\n")


@pytest.mark.parametrize("named", WRONG_HEADERS)
def test_wrong_code_is_named_although_its_api_json_is_right(right, tmp_path, named):
    package = generate(tmp_path, HEADER.replace(*WRONG_HEADERS[named]))
    shutil.copy(right / "api.json", package)
    assert f"differs: {named}" in verify(package, right)


def test_a_type_that_ctypes_cannot_tell_apart_is_compared_as_declared(right, tmp_path):
    package = generate(tmp_path, HEADER.replace("struct pair *pairs", "const struct pair *pairs"))
    assert "differs: type of gate.pairs: the package has const pair *, C has another type" in verify(package, right)


@pytest.mark.parametrize("target", ["", *(pytest.param(triple, marks=needs_clang) for triple in CROSS_TARGETS)])
def test_a_wrong_scalar_class(package, right, target):
    start = package / "__init__.py"
    write(start, f"import ctypes\nctypes.c_float = ctypes.c_int32\nexec({start.read_text()!r})")
    report = verify(package, right, *(("--target", target) if target else ()))
    assert "type of ratio: the package has int32, C has float32" in report
    assert "type of gate.width" in report and "type of open_gate" in report


@pytest.mark.parametrize(
    ("change", "shown"),
    [
        ("argtypes = [ctypes.c_char] * 2", "(char, char) -> uint32"),
        ("argtypes = [module.twin, module.measure.argtypes[1]]", "(twin, *int64) -> uint32"),
        ("argtypes = [module.pair, ctypes.POINTER(ctypes.c_int)]", "(pair, *int32) -> uint32"),
        ("restype = None", "(pair, *int64) -> void"),
    ],
)
def test_a_wrong_prototype(package, right, change, shown):
    append(package / "gates.py", f"module.measure.{change}")
    assert f"type of measure: the package has {shown}, C has (pair, *int64) -> uint32" in verify(package, right)


@pytest.mark.parametrize(
    ("replacement", "shown"),
    [("module.shut_gate", "shut_gate"), ("lambda: None", "no call"), ("lambda: missing", "an error (NameError")],
)
def test_a_checked_function_that_misses_its_symbol(package, right, replacement, shown):
    append(package / "checked/gates.py", f"module.use_gate = {replacement}")
    report = verify(package, right)
    assert f"symbol of the checked use_gate: the package has {shown}" in report and report.endswith("1 difference\n")


def test_a_checked_function_that_cannot_be_called_is_named(package, right):
    append(package / "checked/gates.py", "module.weigh = lambda visit: int('never')")
    report = verify(package, right, status=0)
    assert "4 checked calls" in report and "not called: the checked weigh" in report
    assert report.endswith("No difference; 1 checked function could not be called\n")


UNUSUAL = r"""
#define WIDE L"wide \u00e9"
#define UTF16 u"\u00e9"
#define UTF32 U"\U0001F600"
#define EMPTY ""
#define UNSIGNED ((const unsigned char *)"a\xff")
#define UNTYPED ((void *)"a\xff")
#define NARROWED ((const char *)L"ab")
struct s { int a, a$b, __c__, from, from_; void (*die)(int) __attribute__((noreturn)); };
typedef int (*pure)(int) __attribute__((const));
void on_failure(void (*die)(void) __attribute__((__noreturn__)));
_Noreturn void quit(int self, int function, int in);
int print$(const char *, ...);
extern char text[];
#define OFFSET offsetof(struct s, from)
#define WIDTH sizeof(wchar_t)
#define ADDRESS ((uintptr_t)3)
"""


@pytest.mark.parametrize("target", ["", *(pytest.param(triple, marks=needs_clang) for triple in CROSS_TARGETS)])
def test_unusual_declarations_raise_no_alarm(tmp_path, target):
    header = write(tmp_path / "lib.h", UNUSUAL)
    cudagen("--header", header, "-o", tmp_path, "--emit", "python")
    report = cudagen("verify", tmp_path / "cuda_sys", "--header", header, *(("--target", target) if target else ()))
    assert "9 constants" in report.stdout and report.stdout.endswith("No difference\n")


def test_verify_names_what_a_changed_header_lacks(tmp_path):
    header = write(tmp_path / "lib.h", "struct s { int a, b; unsigned c : 3; };\nint f(int);\n#define R 0.5\n")
    cudagen("--header", header, "-o", tmp_path, "--emit", "python")
    write(header, "struct s { int a, d; unsigned : 1, c : 3; };\n#define R 0.25\n")
    report = cudagen("verify", tmp_path / "cuda_sys", "--header", header, status=1).stdout
    for named in ("offset of s.b", "bits of s.c", "symbol of f", "value of R", "s.d: the header has it"):
        assert f"differs: {named}" in report
