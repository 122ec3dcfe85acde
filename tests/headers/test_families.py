"""Rules for families of functions in a user's profile, and the command that shows what they resolve to."""

import tomllib

import pytest

from helpers import cudagen, files_in, write

HEADER = """
typedef enum { SINGLE, DOUBLE } kind;
typedef struct box *box_t;
typedef struct { int first; char rest; } odd;
int fill(box_t box, int n, float *x, int incx, int *done);
int fill_64(box_t box, long count, float *x, long incx, int *done);
int fill_any(box_t box, int n, void *x, kind xType, int incx, int *done);
int other(odd *y, int n);
"""
START = "header = 'lib.h'\nstatus.type = 'int'\nelements.kind.SINGLE = 'float32'\n"
FAMILIES = r"""
[families]
'.*' = '<int\*> = out; x = items'
'fill.*' = 'x = vector(n|count, inc$0); x += type=$0Type; x += device=0'
'fill_64' = 'x += device=None'
"""


def run(folder, profile, *arguments, **options):
    files = "--header", write(folder / "lib.h", HEADER), "--profile", write(folder / "lib.toml", START + profile)
    return cudagen(*arguments, *files, **options)


def test_the_listing_is_a_profile_that_means_the_same(tmp_path):
    listing = run(tmp_path, FAMILIES, "roles").stdout
    assert tomllib.loads(listing) == {
        "fill": "box_t box; int n; float* x = vector(n, incx, device=0); int incx; int* done = out",
        "fill_64": "box_t box; long count; float* x = vector(count, incx, device=None); long incx; int* done = out",
        "fill_any": "box_t box; int n; void* x = vector(n, incx, type=xType, device=0); kind xType; int incx; "
        "int* done = out",
    }
    assert "# other has no entry" in listing and run(tmp_path, FAMILIES, "roles", "_64$").stdout.count("fill") == 1
    for name, profile in (("families", FAMILIES), ("listed", f"[roles]\n{listing}")):
        run(tmp_path, profile, "-o", tmp_path / name, "--emit", "python")
    assert files_in(tmp_path / "families") == files_in(tmp_path / "listed")


def test_a_profile_reveals_functions_that_only_cplusplus_sees(tmp_path):
    header = """int seen(void);
        #ifdef __cplusplus
        /* int commented(void); */
        struct half;
        extern "C" int halve(const half *x, int n);
        extern "C" int hidden(void);
        #endif"""
    profile = 'header = "lib.h"\ncplusplus = { functions = ["hal*", "comm*"], types = ["typedef short half;"] }'
    files = "--header", write(tmp_path / "lib.h", header), "--profile", write(tmp_path / "lib.toml", profile)
    summary = cudagen(*files, "-o", tmp_path, "--emit", "python", "--list-left-out").stdout
    assert "2 functions" in summary and "C++-only function hidden" in summary and "halve" not in summary
    assert "No difference" in cudagen("verify", tmp_path / "cuda_sys", *files).stdout


def test_an_entry_of_its_own_wins(tmp_path):
    own = "box_t box; int n; float* x = raw; int incx; int* done = raw"
    assert tomllib.loads(run(tmp_path, f"roles.fill = '{own}'\n{FAMILIES}", "roles").stdout)["fill"] == own


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("'fill(' = 'x = items'", "is not a regular expression"),
        ("fill = 'x items'", "is neither 'PARAMETER = ROLE' nor"),
        ("fill = 'x = items($1)'", "refers to a group that it does not have"),
        ("fill = 'x = items(n'", "is not a role"),
        ("fill = 'x = items(m)'", "there is no m"),
        ("fill = 'x = items(n +)'", "cannot read 'n +'"),
        ("fill = 'x = items(n ** 2)'", "cannot stand in a formula"),
        ("fill = 'x = items(eval(n))'", "there is no eval"),
        ("fill = 'x = items(n, colour=1)'", "there is no keyword colour"),
        ("fill = 'x = matrix(n)'", "'matrix' has the wrong number of arguments"),
        ("fill = 'x = items(n, type=n)'", "n is not an enum"),
        ("fill = 'x = items(n, type=none[n])'", "there is no table elements.none"),
        ("fill = \"x = items(n, type='float33')\"", "float33 is not an element type"),
        ("fill = 'x = items(fill(box))'", "fill must take one of the parameters"),
        ("fill = 'x = items(n, kept=box)'", "is not a parameter and a slot"),
        ("fill = 'n = scalar'", "n is not a pointer"),
        ("fill = 'box = grouped'", "box comes without a stream"),
        ("other = 'y = items(n)'", "y points to a record that is no complex number"),
        ("missing = 'x = items'", "no function of lib.h has a parameter that this names"),
        ("fill = 'x = items; typo = out'", "'typo = out': no function of lib.h"),
    ],
)
def test_a_rule_that_cannot_work_is_an_error(tmp_path, rule, message):
    result = run(tmp_path, f"[families]\n{rule}", "-o", tmp_path, "--emit", "python", status=1)
    assert message in result.stderr and "lib.toml" in result.stderr
