"""The package's tests, under qemu."""

import pytest
from emulators import CORNERS, arm

pytestmark = pytest.mark.platforms
LEFT_OUT = (
    "test_cases_exact.py",  # verify would ask the host's compiler; --target covers this
    "test_loading.py::test_the_search_goes_on_behind_a_rejected_file",  # the host's ldconfig passes over aarch64 files
    "test_checked_errors.py::test_use_after_fork_says_so[]",  # qemu makes up /proc/self/stat
)


def test_the_packages_tests_pass(tmp_path):
    deselected = (f"--deselect=tests/package/{name}" for name in LEFT_OUT)
    assert " passed" in arm().pytest(tmp_path / "base", "tests/package", *deselected)


def test_the_corners_of_passing_by_value(tmp_path):
    assert arm().refused_corners(tmp_path) == CORNERS["REFUSED_ON_ARM"]
