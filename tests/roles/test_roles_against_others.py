"""The built-in roles, held against sources that do not come from them. `-s` shows the share of mutants caught."""

from collections import Counter

import pytest
import role_header_checks
import role_peer_checks
import role_table_checks
from role_mutants import changed, mutants_of_row, mutants_of_use
from role_table_checks import Row, rows
from role_uses import uses_in

GROUPS = ["core", pytest.param("libraries", marks=pytest.mark.libraries)]
# Why a check does not hold: its name, then the parameters or rows.
EXCEPTIONS = {
    "core": {
        "it is described as the address to write to": """destination
            cuStreamWriteValue32_v2.addr cuStreamWriteValue64_v2.addr""",
        "discarding ends the contents": """destination
            cuMemDiscardBatchAsync.dptrs cuMemDiscardAndPrefetchBatchAsync.dptrs
            cudaMemDiscardBatchAsync.dptrs cudaMemDiscardAndPrefetchBatchAsync.dptrs""",
        "the header marks a setter's value [out] and a getter's [in]": """direction
            cuGraphKernelNodeSetAttribute.value cudaGraphKernelNodeSetAttribute.value cudaMemPoolGetAttribute.value""",
        "there is one item for each stretch of `summaryGranularity` bytes": """item_count
            cuMemGetLocationInfo.location_out cudaMemGetLocationInfo.location_out""",
        "the box has no batch and no channel dimension": """item_count
            cuTensorMapEncodeIm2col.pixelBoxLowerCorner cuTensorMapEncodeIm2col.pixelBoxUpperCorner""",
        "cuda.bindings has its caller make the buffer": """bindings_direction
            cuMemGetLocationInfo.location_out cudaMemGetLocationInfo.location_out
            cuLogsDumpToMemory.buffer cudaLogsDumpToMemory.buffer""",
        "cuda.bindings has one item where C has several": """bindings_list
            cuMemBatchDecompressAsync.paramsArray cuMemGetLocationInfo.location_out cudaMemGetLocationInfo.location_out
            cuTexRefSetBorderColor.pBorderColor cuTexRefGetBorderColor.pBorderColor
            cuGraphicsMapResources.resources cuGraphicsUnmapResources.resources
            cudaGraphicsMapResources.resources cudaGraphicsUnmapResources.resources""",
    },
    "libraries": {
        "the caller fills in a field, such as an index or a nonce, and the call writes to the same record": """direction
            nvmlDeviceGetCoolerInfo.coolerInfo nvmlDeviceGetAccountingStats_v2.stats
            nvmlDeviceGetConfComputeGpuAttestationReport.gpuAtstReport""",
        "it is a UUID or a domain's id, in letters": "text_or_bytes nvmlVgpuInstanceGetVmID.vmId",
        "the header marks a new handle [in]": "direction nvvmCreateProgram.prog",
        "`size` counts bytes": "item_count nvmlDeviceGetSupportedPerformanceStates.pstates",
        "cuda.bindings takes it as `handle`": "bindings_direction nvFatbinDestroy.handle_indirect",
        "nvidia-ml-py asks only for index 0": """nvml_direction
            nvmlDeviceGetFanSpeedRPM.fanSpeed nvmlDeviceGetCoolerInfo.coolerInfo""",
        "nvidia-ml-py's record has a version that the header's lacks": """nvml_size
            nvmlDeviceGetUnrepairableMemoryFlag_v1.unrepairableMemoryStatus""",
    },
}
# The share of mutants, in per cent, that must be caught. Most libraries' headers have no comments, and no peer.
LEAST_CAUGHT = {
    "core": {"direction": 95, "size": 90, "type": 75, "table": 90},
    "libraries": {"direction": 60, "size": 45, "type": 60},
}


def complaints(subject):
    """By the check's name and the subject's label."""
    is_row = isinstance(subject, Row)
    checks = role_table_checks.CHECKS if is_row else role_header_checks.CHECKS + role_peer_checks.CHECKS
    return {(check.__name__, subject.label): text for check in checks for text in check(subject)}


def subjects_in(group):
    return [*uses_in(group), *(rows() if group == "core" else ())]


@pytest.mark.parametrize("group", GROUPS)
def test_nothing_contradicts_a_role(group):
    found = {key: text for subject in subjects_in(group) for key, text in complaints(subject).items()}
    excepted = {(check, label) for check, *labels in map(str.split, EXCEPTIONS[group].values()) for label in labels}
    assert {key: text for key, text in found.items() if key not in excepted} == {}
    assert excepted - found.keys() == set(), "these exceptions are no longer needed"


@pytest.mark.parametrize(
    ("label", "wrong", "check"),
    [
        ("cuMemcpyDtoH_v2.dstHost", ("read", "ByteCount"), "destination"),
        ("cuMemcpyHtoD_v2.dstDevice", ("device", "ByteCount"), "destination"),
        ("cuMemcpyHtoD_v2.srcHost", ("write", "ByteCount"), "const"),
        ("cuMemcpyDtoH_v2.dstHost", ("device_write", "ByteCount"), "side"),
        ("cuMemcpyDtoH_v2.dstHost", ("write",), "byte_count"),
        ("cuMemsetD32_v2.dstDevice", ("device_write", "N"), "byte_count"),
        ("cudaMemcpy2D.src", ("read", "max(0, dpitch * (height - 1) + width)"), "byte_count"),
        ("cuDeviceGetLuid.luid", ("bytes", "1"), "buffer_length"),
        ("cuDeviceGetLuid.luid", ("text", "8"), "text_or_bytes"),
        ("cuDeviceGetName.name", ("text", "len", "16"), "buffer_length"),
        ("nvrtcGetCUBIN.cubin", ("sized_text", "nvrtcGetCUBINSize"), "text_or_bytes"),
        ("nvrtcGetCUBIN.cubin", ("sized_bytes", "nvrtcGetPTXSize"), "size_function"),
        ("cuMemcpyBatchAsync_v2.attrs", ("array", "count"), "item_count"),
        ("cuDeviceGet.device", ("in",), "bindings_direction"),
        ("cuGraphGetNodes.nodes", ("out",), "bindings_list"),
        ("nvrtcVersion.major", ("inout",), "direction"),
    ],
)
def test_a_sabotaged_role_is_caught(label, wrong, check):
    (use,) = (use for use in uses_in("core") if use.label == label)
    assert not complaints(use) and (check, label) in complaints(changed(use, *wrong))


@pytest.mark.libraries
@pytest.mark.parametrize(
    ("label", "wrong", "check"),
    [
        ("nvmlDeviceGetPowerUsage.power", ("in",), "nvml_direction"),
        ("nvmlDeviceGetName.name", ("text", "length", "NVML_DEVICE_NAME_BUFFER_SIZE"), "nvml_size"),
        ("nvmlDeviceGetName.name", ("bytes", "96"), "nvml_shape"),
    ],
)
def test_a_sabotaged_role_of_nvml_is_caught(label, wrong, check):
    (use,) = (use for use in uses_in("libraries") if use.label == label)
    assert not complaints(use) and (check, label) in complaints(changed(use, *wrong))


@pytest.mark.parametrize(
    ("name", "wrong"),
    [
        ("CU_POINTER_ATTRIBUTE_RANGE_SIZE", "int"),
        ("CU_POINTER_ATTRIBUTE_IS_MANAGED", "bool"),
        ("CU_COREDUMP_FILE", "char[256]"),
        ("CU_JIT_MAX_REGISTERS", "int"),
        ("cudaMemRangeAttributeAccessedBy", "int"),
        ("cudaJitWallTime", "out int"),
    ],
)
def test_a_sabotaged_type_in_a_table_is_caught(name, wrong):
    (row,) = (row for row in rows() if row.name == name)
    assert not complaints(row) and complaints(row._replace(type=wrong))


@pytest.mark.parametrize("group", GROUPS)
def test_most_mutants_are_caught(group):
    made, caught = Counter(), Counter()
    for subject in subjects_in(group):
        known = complaints(subject).keys()
        for sort, mutant in (mutants_of_row if isinstance(subject, Row) else mutants_of_use)(subject):
            made[sort] += 1
            if complaints(mutant).keys() - known:
                caught[sort] += 1
    print(group, *(f"{sort}: {caught[sort]} of {made[sort]}" for sort in made), sep="; ")
    assert {sort for sort, least in LEAST_CAUGHT[group].items() if 100 * caught[sort] <= least * made[sort]} == set()
