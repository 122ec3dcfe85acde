"""NVML's profile, against its header."""

import ctypes

import pytest

from helpers import ROOT, cudagen, import_from

pytestmark = pytest.mark.libraries
# Their `version` is an output, or a plain 1.
UNSIZED = {"nvmlVgpuMetadata_st", "nvmlVgpuPgpuMetadata_st", "nvmlGpmMetricsGet_t", "nvmlGpmSupport_t"}


def test_each_record_starts_with_the_version_that_holds_its_size(tmp_path):
    toolkit = ROOT / ".toolkits" / "libraries"
    cudagen("--header", "nvml.h", "--toolkit", toolkit, "-o", tmp_path, "--package", "managing", "--emit", "python")
    nvml = import_from(tmp_path, "managing.nvml")
    classes = {found for name in dir(nvml) if isinstance(found := getattr(nvml, name), type)}
    records = [cls() for cls in classes if issubclass(cls, ctypes.Structure) and hasattr(cls, "version")]
    wrong = {type(record).__name__ for record in records if record.version & 0xFFFFFF != ctypes.sizeof(record)}
    assert len(records) > 60 and wrong == UNSIZED
    assert nvml.nvmlGpmMetricsGet_t().version == nvml.NVML_GPM_METRICS_GET_VERSION
    assert nvml.nvmlProcessInfo_t(usedGpuMemory=2**64 - 1).usedGpuMemory == nvml.NVML_VALUE_NOT_AVAILABLE
