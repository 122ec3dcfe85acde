import re
import subprocess

import pytest

from helpers import GENERATED, PINNED_HEADERS, ROOT, cudagen, files_in, import_from, pinned_include, pinned_toolkit

REFERENCE_TYPES = {
    "CUmemAllocationType_enum": "driver",
    "CUpointer_attribute_enum": "driver",
    "CUmemcpyAttributes_v1": "driver",
    "CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS_st__bindgen_ty_1__bindgen_ty_3": "driver",
    "cudaMemAllocNodeParamsV2": "runtime",
}
PHRASE = 9  # words in a row


def test_it_is_not_stale():
    """If this fails, run `make regen`."""
    cudagen(*PINNED_HEADERS, "--toolkit", pinned_toolkit(), "-o", GENERATED.parent, "--emit=python,stubs", "--check")


@pytest.mark.parametrize(("name", "module"), REFERENCE_TYPES.items())
def test_the_reference_types_are_there(name, module):
    assert isinstance(getattr(import_from(GENERATED.parent, f"cuda_sys.{module}"), name), type)
    assert re.search(rf"^(class )?{name}\b", (GENERATED / f"{module}.pyi").read_text(), re.MULTILINE)


def test_the_nested_reference_type_is_the_keyed_mutex():
    driver = import_from(GENERATED.parent, "cuda_sys.driver")
    keyed_mutex = driver.CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS().params.keyedMutex
    assert type(keyed_mutex) is driver.CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS_st__bindgen_ty_1__bindgen_ty_3
    assert (keyed_mutex.key, keyed_mutex.timeoutMs) == (0, 0)


def phrases(text):
    """Runs of plain words. Code, which comments quote too, breaks a run."""
    for run in re.findall(rf"(?:\b[a-z]+\b[\s*#,.]+){{{PHRASE},}}", text.lower()):
        words = re.findall("[a-z]+", run)
        yield from (" ".join(words[at : at + PHRASE]) for at in range(len(words) - PHRASE + 1))


def test_none_of_nvidias_prose_is_committed():
    headers = ("cuda.h", "cuda_runtime_api.h", "driver_types.h", "nvrtc.h")
    text = "".join((pinned_include() / name).read_text(errors="replace") for name in headers)
    prose = set(phrases(" ".join(re.findall(r"/\*.*?\*/", text, re.DOTALL))))
    assert len(prose) > 10_000
    tracked = subprocess.run(["git", "ls-files"], cwd=ROOT, capture_output=True, text=True).stdout.splitlines()
    files = files_in(GENERATED) | {name: (ROOT / name).read_bytes() for name in tracked if (ROOT / name).is_file()}
    assert {
        name: copied for name, data in files.items() if (copied := prose & set(phrases(data.decode("latin-1"))))
    } == {}
