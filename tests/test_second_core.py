from helpers import python

PRELUDE = (
    "import os\nfrom cudagen.toolchain.second_core import on_second_core\nos.sched_getaffinity = lambda pid: {0, 1}\n"
)


def test_large_work_runs_in_a_child_and_small_work_does_not():
    code = """
for declarations in (1, 10_000):
    with on_second_core(os.getpid, declarations) as result:
        print(result() == os.getpid())
"""
    assert python(PRELUDE + code).stdout.split() == ["True", "False"]


def test_a_childs_error_is_raised_once_in_the_parent():
    result = python(PRELUDE + "with on_second_core(lambda: 1 / 0, 10_000) as result:\n    result()", status=1)
    assert result.stderr.count("ZeroDivisionError") == 1
