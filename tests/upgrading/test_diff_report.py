"""`cudagen diff` on two releases of a header of our own, in which each declaration changes in one way."""

import shutil

import pytest
from upgrading_helpers import HEADER, PROFILE, changes_between, generate, named, package_in

from helpers import cudagen, python, write

COMMON = """
typedef enum gear_status { GEAR_OK, GEAR_JAMMED } gear_status;
typedef struct steady_st { int a; } steady;
"""
OLD = """
typedef enum gone_enum { GONE_A, GONE_B } gone;
typedef enum { TINT_RED } tint;
enum { LEVEL_LOW = 1, LEVEL_HIGH = 2 };
#define ONCE_A_MACRO 7
#define GREETING "hello"
#define shape 1
typedef int count_t;
typedef struct inner_st { int a, b; } inner;
typedef union { inner part; char pad[64]; } outer;
typedef struct { int a; } grown;
typedef struct { _Alignas(8) char bytes[32]; } aligned;
typedef struct { int a; int reserved[4]; } spare;
typedef struct { int a, b; } wrapped;
typedef struct { int kept, lost; } shrunk;
typedef struct { unsigned low : 3, high : 5; } bits;
typedef struct { long long a; long long b; } narrow_on_windows;
typedef union numbered { struct { int x; } first; struct { float y; } second; char pad[8]; } numbered;
typedef struct { int a; } params_v1;
typedef params_v1 params;
typedef void (*hook)(int);
extern int verbosity;
#define start start_v2
gear_status start(int flags);
gear_status stop(int device, int stream);
gear_status by_tag(struct steady_st *s);
gear_status gains_const(char *text);
gear_status loses_const(const char *text);
gear_status tally(count_t n);
gear_status keyword(int before);
gear_status read_out(int *value);
gear_status may_be_null(const steady *s);
gear_status use_outer(outer *o);
gear_status use_shrunk(shrunk *s);
gear_status aging(void);
gear_status sync_v2(int a);
"""
NEW = """
typedef enum { TINT_RED } colour;
enum { LEVEL_LOW = 1, LEVEL_HIGH = 3, ONCE_A_MACRO = 7, LEVEL_NEW };
#define GREETING "good day"
typedef struct { int a; } shape;
typedef long long count_t;
typedef struct inner_st { int b, a; } inner;
typedef union { inner part; char pad[64]; } outer;
typedef struct { int a; double b; } grown;
typedef struct { _Alignas(16) char bytes[32]; } aligned;
typedef struct { int a; int b; int reserved[3]; } spare;
typedef struct { int a; union { int b; float c; }; } wrapped;
typedef struct { int kept, reserved; } shrunk;
typedef struct { unsigned low : 4, high : 4; } bits;
typedef struct { long a; long b; } narrow_on_windows;
typedef union numbered {
    struct { int x; } first; struct { short z; } between; struct { float y; } second; char pad[8];
} numbered;
typedef struct { int a; } params_v1;
typedef struct { int a, b; } params_v2;
typedef params_v2 params;
typedef void (*hook)(int, void *);
extern double verbosity;
#define start start_v3
gear_status start(int device, int flags);
gear_status stop(int stream);
gear_status by_tag(steady *s);
gear_status gains_const(const char *text);
gear_status loses_const(char *text);
gear_status tally(count_t n);
gear_status keyword(int after);
gear_status read_out(int *value);
gear_status may_be_null(const steady *s);
gear_status use_outer(outer *o);
gear_status use_shrunk(shrunk *s);
__attribute__((deprecated("use <start>"))) gear_status aging(void);
gear_status sync(int a);
gear_status fresh(float *values);
"""
HEADING = PROFILE.partition("[roles]")[0] + "[roles]\ngains_const = ['char* text = raw', 'const char* text = raw']\n"
OLD_ROLES = "read_out = 'int* value = inout'\nmay_be_null = 'const steady* s = in'\n"
NEW_ROLES = "read_out = 'int* value = out'\nmay_be_null = 'const steady* s = in?'\n"


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    old, new = tmp_path_factory.mktemp("old"), tmp_path_factory.mktemp("new")
    generate(old, header=COMMON + OLD, profile=HEADING + OLD_ROLES)
    generate(new, header=COMMON + NEW, profile=HEADING + NEW_ROLES)
    return package_in(old), package_in(new)


@pytest.fixture(scope="module")
def changes(packages):
    return changes_between(*packages)


def test_every_change_has_its_kind_and_nothing_else_is_breaking(changes):
    breaking = {entry["kind"] for entry in changes if entry["breaking"]}
    assert {kind: set(named(changes, kind)) for kind in breaking} == {
        "removed": {"gone", "tint", "start_v2", "sync_v2"},
        "moved": {"start"},
        "parameters": {"stop", "loses_const", "tally"},
        "checked": {"keyword", "read_out"},
        "resized": {"grown", "params", "narrow_on_windows"},
        "realigned": {"aligned"},
        "members": {"inner", "shrunk", "bits", "narrow_on_windows"},
        "holds": {"outer"},
        "renumbered": {"numbered__bindgen_ty_2"},
        "retyped": {"shape", "count_t", "hook", "verbosity"},
        "value": {"LEVEL_HIGH", "GREETING"},
    }


def test_harmless_changes_come_last(changes):
    flags = [entry["breaking"] for entry in changes]
    assert flags == sorted(flags, reverse=True)
    assert set(named(changes, "extended")) == {"spare", "wrapped", "numbered"}
    assert set(named(changes, "deprecated")) == {"aging"}
    assert "may_be_null" in named(changes, "compatible")
    assert set(named(changes, "new_function")) == {"start_v3", "sync", "fresh"}
    assert set(named(changes, "new_value")) == {"LEVEL_NEW"}
    assert set(named(changes, "no_roles")) == {"fresh"}


def test_json_has_the_figures(changes):
    assert named(changes, "members")["inner"]["moved"] == {"a": [0, 4], "b": [4, 0]}
    assert named(changes, "resized")["grown"]["size"] == [4, 16]
    assert named(changes, "moved")["start"]["symbol"] == ["start_v2", "start_v3"]
    assert set(named(changes, "removed")["gone"]["names"]) == {"gone", "gone_enum", "GONE_A", "GONE_B"}
    narrowed = named(changes, "resized")["narrow_on_windows"]
    assert (narrowed["platforms"], narrowed["size"]) == (["windows-x64"], [16, 8])


def test_text_says_what_to_change(packages):
    lines = {line.strip() for line in cudagen("diff", *packages).stdout.splitlines()}
    assert {
        "start: _v2 -> _v3; adds int device first",
        "stop: drops int device",
        "tally: int n becomes long long n",
        "sync_v2: use sync",
        "tint: use colour",
        "keyword: checked (before: int) becomes (after: int)",
        "aligned: alignment 8 -> 16",
        "outer: through part",
        "numbered__bindgen_ty_2: now __bindgen_ty_3; the type of second",
        "LEVEL_HIGH: 2 -> 3",
    } <= lines


def test_markdown_escapes_the_headers_text(packages):
    assert r"- `aging`: use \<start\>" in cudagen("diff", *packages, "--format", "markdown").stdout.splitlines()


def test_the_exit_status_tells_of_breaking_changes_on_request(packages):
    old, new = packages
    cudagen("diff", old, new, "--fail-on-breaking", status=1)
    assert cudagen("diff", old, old / "api.json", "--fail-on-breaking").stdout == "No change\n"


def test_used_in_shows_where_the_code_meets_a_change(packages, tmp_path):
    code = (
        "from cuda_sys import gear\ngear.use_outer(None)\ngear.use_shrunk(s)\nprint(s.lost, gear.GONE_B, gear.steady)\n"
    )
    app = write(tmp_path / "app.py", code)
    uses = {
        entry["name"]: {(use["file"], use["line"], use["name"]) for use in entry["uses"]}
        for entry in changes_between(*packages, "--used-in", tmp_path)
    }
    assert uses == {
        "inner": {(str(app), 2, "use_outer")},
        "outer": {(str(app), 2, "use_outer")},
        "shrunk": {(str(app), 3, "use_shrunk"), (str(app), 4, "lost")},
        "gone": {(str(app), 4, "GONE_B")},
    }
    assert f"{app}:4: lost" in cudagen("diff", *packages, "--used-in", app).stdout


def test_code_that_meets_no_breaking_change_passes(packages, tmp_path):
    app = write(tmp_path / "app.py", "gear.aging()\nother.lost = gear.LEVEL_LOW\n")
    assert "aging" in cudagen("diff", *packages, "--used-in", app, "--fail-on-breaking").stdout


def test_modules_come_and_go_and_a_shared_type_is_told_once(tmp_path):
    for side, members, extra in (("old", "int x;", "early"), ("new", "int x, y;", "late")):
        write(tmp_path / side / "point.h", f"typedef struct {{ {members} }} point;\n")
        for name in ("one", "two", extra):
            write(tmp_path / side / f"{name}.h", f'#include "point.h"\nvoid {name}_draw(point *p);\n')
        headers = [f"--header={name}.h" for name in ("one", "two", extra)]
        cudagen(*headers, "--emit", "python", cwd=tmp_path / side)
    packages = package_in(tmp_path / "old"), package_in(tmp_path / "new")
    told = [(entry["kind"], entry["name"]) for entry in changes_between(*packages)]
    assert told == [("module_removed", "early"), ("resized", "point"), ("module_added", "late")]
    app = write(tmp_path / "app.py", "early_draw(p)\ntwo_draw(p)\n")
    assert [entry["uses"][0]["line"] for entry in changes_between(*packages, "--used-in", app)] == [1, 2]


def test_anonymous_members_are_known_by_what_they_hold(tmp_path):
    for side, first in (("old", "int a;"), ("new", "union { int a; float f; };")):
        generate(tmp_path / side, header=f"{HEADER}struct s {{ {first} union {{ int b; char c; }}; }};")
    changes = changes_between(package_in(tmp_path / "old"), package_in(tmp_path / "new"))
    assert [(entry["name"], entry["now"]) for entry in changes if entry["breaking"]] == [
        ("s__bindgen_ty_1", "s__bindgen_ty_2")
    ]


def test_a_regeneration_sums_up_what_changed(packages, tmp_path):
    shutil.copytree(packages[0], package_in(tmp_path))
    first, second = (generate(tmp_path, header=COMMON + NEW, profile=HEADING + NEW_ROLES).stdout for _ in range(2))
    assert "1 name moved to another symbol" in " ".join(first.split())
    assert "breaking" not in second.lower()


def test_diff_leaves_the_parser_and_the_templates_unloaded(packages):
    python(f"""
import pathlib, sys
from cudagen.diff import run_diff
run_diff(*map(pathlib.Path, {list(map(str, packages))}), {{}}, "text")
assert not {{"pycparser", "jinja2"}} & sys.modules.keys()
""")


def test_an_enum_that_becomes_a_flag_set_is_breaking(tmp_path):
    for name, more in (("count", ""), ("bits", ", GEAR_RACK = 4")):
        generate(tmp_path / name, header=f"{HEADER}enum gear_part {{ GEAR_PIN = 1, GEAR_HUB = 2{more} }};")
    count, bits = package_in(tmp_path / "count"), package_in(tmp_path / "bits")
    assert "class gear_part(_enum.IntFlag)" in (bits / "gear.pyi").read_text()
    for old, new, detail in ((count, bits, "IntEnum becomes IntFlag"), (bits, count, "IntFlag becomes IntEnum")):
        change = named(changes_between(old, new), "retyped")["gear_part"]
        assert (change["breaking"], change["details"]) == (True, [detail])
