"""Random records and constants, held against the compilers."""

import json
import os

import pytest
from random_c import Expressions, Records

from helpers import CROSS_TARGETS, cudagen, needs_clang, write

SEEDS = range(int(os.environ.get("CUDAGEN_TEST_SEEDS", "2")))
TARGETS = [
    pytest.param((), id="host"),
    *(pytest.param(("--target", t), id=t, marks=needs_clang) for t in CROSS_TARGETS),
]


def generate_and_verify(folder, text, target):
    header = write(folder / "random_sample.h", text)
    cudagen("--header", header, "-o", folder, "--emit", "python")
    cudagen("verify", folder / "cuda_sys", "--header", header, *target)
    return json.loads((folder / "cuda_sys" / "api.json").read_text())["modules"]["random_sample"]["items"]


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("seed", SEEDS)
def test_random_records_match_the_compiler(tmp_path, seed, target):
    items = generate_and_verify(tmp_path, Records(seed).header(150), target)
    assert all(f"r{index}" in items for index in range(150))


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("seed", SEEDS)
def test_random_constants_match_the_compiler(tmp_path, seed, target):
    items = generate_and_verify(tmp_path, Expressions(seed).header(600), target)
    assert all(f"M{index}" in items for index in range(600))
