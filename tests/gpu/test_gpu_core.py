"""Runs core/ with CUDAGEN_TRACE=1, in processes of its own, and counts the functions that succeeded."""

import inspect
import re
import sys
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import pytest
from on_gpu import attribute

from cuda_sys import driver, nvrtc, runtime
from cuda_sys.checked import driver as cu
from cuda_sys.checked import nvrtc as checked_nvrtc
from cuda_sys.checked import runtime as checked_runtime
from helpers import ROOT, run

pytestmark = pytest.mark.gpu
HERE = Path(__file__).parent
RAW_MODULES = {cu: driver, checked_runtime: runtime, checked_nvrtc: nvrtc}
SUCCESS = re.compile(r"^cudagen: (\w+)\(.*\) -> .* us\]$", re.MULTILINE)


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    """pytest's result, and the functions that returned in tests that passed."""
    pytest.importorskip("xdist")
    report = tmp_path_factory.mktemp("core") / "report.xml"
    command = [sys.executable, "-m", "pytest", "-q", "-p", "xdist.plugin", "-n8", "--max-worker-restart=200"]
    command += ["--show-capture=no", "-o", "junit_logging=system-err", f"--junitxml={report}"]
    settings = {"CUDAGEN_TRACE": 1, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1}
    result = run(*command, *sorted(HERE.glob("core/core_*.py")), env=settings, cwd=ROOT, status=None, timeout=500)
    assert report.exists(), result.stdout + result.stderr
    passed = [
        case for case in ElementTree.parse(report).iter("testcase") if [part.tag for part in case] == ["system-err"]
    ]
    return result, {name for case in passed for name in SUCCESS.findall(case[0].text or "")}


def functions():
    """Each one's name, and whether the loaded library has it."""
    return {
        function.__name__: bool(getattr(raw, name))
        for checked, raw in RAW_MODULES.items()
        for name, function in vars(checked).copy().items()
        if inspect.isfunction(function) and hasattr(raw, name) and not name.startswith("_")
    }


def test_every_proof_passes(outcome):
    result, _ = outcome
    assert result.returncode == 0, result.stdout


def test_each_function_succeeded_or_has_a_reason(outcome):
    if (cu.cuDriverGetVersion(), attribute("COMPUTE_CAPABILITY_MAJOR")) != (13000, 9):
        pytest.skip("the reasons are for a 13.0 driver on Hopper")
    if skipped := re.search(r"^SKIPPED .*", outcome[0].stdout, re.MULTILINE):
        pytest.skip(f"not every proof could run: {skipped[0]}")
    known, reasons = functions(), tomllib.loads((HERE / "not_run.toml").read_text())
    succeeded, absent = outcome[1] & set(known), {name for name, is_there in known.items() if not is_there}
    explained = {
        reason: {name for name in known.keys() - absent if re.fullmatch("|".join(patterns), name)}
        for reason, patterns in reasons.items()
    }
    print(f"{len(succeeded)} of {len(known)} succeeded\n{len(absent)} are newer than the libraries")
    print(*(f"{len(names)} {reason}" for reason, names in explained.items()), sep="\n")
    assert all(explained.values())
    assert known.keys() - succeeded - absent == set().union(*explained.values())
