"""errno, a status that is a record, counts that may be negative, and a library without a status."""

import ctypes
import errno
import sys

import pytest

from helpers import bind, import_from, write

HEADER = """
typedef enum { FINE, BROKEN = 5001, BELOW = -2 } own; typedef enum { NONE, LOST = 700 } other;
typedef struct { own first; other second; } status;
status fail(own first, other second, int *answer); long count(long result); int sum(int first, ...);
"""
SOURCE = """#include <errno.h>
status fail(own first, other second, int *answer) { *answer = 42; return (status){first, second}; }
long count(long result) { errno = EBADF; return result; }
int sum(int first, ...) { errno = first; return 0; }
"""
ROLES = "roles.fail = 'own first; other second; int* answer = out'\n"
needs_one_errno = pytest.mark.skipif(sys.platform == "win32", reason="MinGW's C runtime has an errno of its own")


def modules(folder, profile):
    profile = write(folder / "sample.toml", f"header = 'sample.h'\n{profile}")
    raw = bind(folder, HEADER, "--profile", str(profile), source=SOURCE)
    return raw, import_from(folder, raw.__name__.replace(".", ".checked."))


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    return modules(tmp_path_factory.mktemp("statuses"), ROLES + "status = { type = 'status', negative = ['count'] }")


@needs_one_errno
def test_raw_calls_save_errno(both):
    assert (both[0].count(-1), ctypes.get_errno()) == (-1, errno.EBADF)
    assert (both[0].sum(errno.EIO, 2), ctypes.get_errno()) == (0, errno.EIO)


def test_a_record_is_a_status_with_its_cause(both):
    _, checked = both
    assert checked.fail(checked.FINE, checked.NONE) == 42
    with pytest.raises(checked.Error, match=r"fail failed with BROKEN \(5001\)\nThe cause is LOST \(700\)") as caught:
        checked.fail(checked.BROKEN, checked.LOST)
    assert (caught.value.status, caught.value.outputs) == (checked.BROKEN, (checked.LOST,))
    with pytest.raises(checked.Error, match=r"BELOW \(-2\)$"):
        checked.fail(checked.BELOW, checked.NONE)


@needs_one_errno
def test_a_negative_count_raises(both):
    _, checked = both
    assert (checked.count(0), checked.count(2**40)) == (0, 2**40)
    with pytest.raises(checked.Error, match="count failed with BROKEN"):
        checked.count(-5001)
    with pytest.raises(OSError, match="count failed") as caught:
        checked.count(-1)
    assert caught.value.errno == errno.EBADF


def test_roles_need_no_status_and_errno_can_be_left_alone(tmp_path):
    raw, checked = modules(tmp_path, ROLES + "library.errno = false")
    assert checked.fail(raw.BROKEN, raw.NONE) == (raw.status(raw.BROKEN), 42)
    ctypes.set_errno(0)
    assert (raw.count(-1), ctypes.get_errno()) == (-1, 0)
