"""Code that was written for an IntFlag breaks on an IntEnum, so no release may change which one an enum is."""

import re
from collections import defaultdict

import pytest

from helpers import PINNED_HEADERS, ROOT, cudagen


@pytest.mark.releases
def test_no_enum_changes_its_base_between_releases(tmp_path):
    bases = defaultdict(set)
    for toolkit in (ROOT / ".toolkits").glob("[0-9]*"):
        cudagen(*PINNED_HEADERS, "--toolkit", toolkit, "-o", tmp_path / toolkit.name, "--emit", "stubs")
        for stub in (tmp_path / toolkit.name).glob("*/*.pyi"):
            for name, base in re.findall(r"^class (\w+)\(_enum\.(\w+)\)", stub.read_text(), re.MULTILINE):
                bases[name].add(base)
    assert bases["CUmemDecompressAlgorithm_enum"] == bases["CUCoredumpGenerationFlags"] == {"IntFlag"}
    assert [name for name, found in bases.items() if len(found) > 1] == []
