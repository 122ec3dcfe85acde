"""Lists that grow, are padded or can be cut short, and other corners of the driver's and NVML's roles."""

import ctypes

import pytest
from small_driver import DeviceArray, private_module

from helpers import bind, compile_library, import_from, pinned_include, write

DRIVER = """
#include <cuda.h>
CUresult cuModuleEnumerateFunctions(CUfunction *found, unsigned room, CUmodule module) {
    return *found = (CUfunction)8, 0;
}
CUresult cuDevSmResourceSplitByCount(CUdevResource *parts, unsigned *count, const CUdevResource *whole,
                                     CUdevResource *rest, unsigned flags, unsigned least) {
    if (!parts || *count > whole->sm.smCount / least) *count = whole->sm.smCount / least;
    for (unsigned at = 0; parts && at < *count; at++) parts[at].sm.smCount = least;
    rest->sm.smCount = whole->sm.smCount - *count * least;
    return 0;
}
CUresult cuDevSmResourceSplit(CUdevResource *parts, unsigned count, const CUdevResource *whole, CUdevResource *rest,
                              unsigned flags, CU_DEV_SM_RESOURCE_GROUP_PARAMS *wanted) {
    wanted->smCount = parts ? 1 : 2;
    return 0;
}
CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *made, void *given,
                                        CUmemAllocationHandleType type) {
    *made = type == CU_MEM_HANDLE_TYPE_FABRIC ? ((char *)given)[63] : (long)given;
    return 0;
}
CUresult cuMemDiscardBatchAsync(CUdeviceptr *at, size_t *sizes, size_t count, unsigned long long flags, CUstream s) {
    return 0;
}
CUresult cuMemPrefetchBatchAsync(CUdeviceptr *at, size_t *sizes, size_t count, CUmemLocation *to, size_t *which,
                                 size_t places, unsigned long long flags, CUstream stream) { return 0; }
"""
HEADER = """
typedef enum { FINE, TOO_SMALL } status;
#define UNKNOWN (-1)
typedef struct { unsigned version, narrow; unsigned long long wide; } usage_v2_t;
#define usage_v2 0x2000010
typedef struct { unsigned length; char tail[4]; } note;
status listing(unsigned growth, unsigned *count, int *items), usage(usage_v2_t *found);
status get_note(note *found, unsigned *size), last_of(note *given, char *last);
"""
SOURCE = """
status listing(unsigned growth, unsigned *count, int *items) {
    static unsigned present;
    unsigned room = *count;
    *count = present = items ? present * growth : 3;
    for (unsigned at = 0; at < present && present <= room; at++) items[at] = at;
    return present > room;
}
status usage(usage_v2_t *found) { found->narrow = found->wide = UNKNOWN; return found->version != usage_v2; }
status get_note(note *found, unsigned *size) {
    if (*size < 104) return *size = 104, TOO_SMALL;
    found->length = 100, ((char *)found)[103] = 7;
    return FINE;
}
status last_of(note *given, char *last) { *last = ((char *)given)[3 + given->length]; return FINE; }
"""
PROFILE = r"""
header = "sample.h"
[types]
all_ones = ["UNKNOWN"]
versions = { '(\w+_v2)_t' = 'version=\1' }
[status]
type = "status"
counting = ["TOO_SMALL"]
[roles]
listing = 'unsigned int growth; unsigned int* count; int* items = query(count)'
usage = 'usage_v2_t* found = in'
get_note = 'note* found = query_record(size); unsigned int* size'
last_of = 'note* given = long_record(tail, length); char* last = bytes(1)'
"""


@pytest.fixture(scope="module")
def cu(tmp_path_factory):
    folder = tmp_path_factory.mktemp("variants")
    return private_module(folder, "driver", compile_library(folder / "libsplit.so", DRIVER, "-I", pinned_include()))


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("growing")
    raw = bind(folder, HEADER, "--profile", str(write(folder / "sample.toml", PROFILE)), source=SOURCE)
    return import_from(folder, raw.__name__.replace(".", ".checked."))


def test_a_list_may_grow_between_the_calls(sample):
    function = sample.listing
    assert (function(1), function(2), function(0)) == ([0, 1, 2], list(range(6)), [])
    with pytest.raises(sample.Error, match="TOO_SMALL"):
        function(5)  # always quicker than the room


def test_a_record_starts_with_its_version_and_unknown_equals_its_fields(sample):
    sample.usage(found := sample.usage_v2_t())
    assert found.narrow == sample.UNKNOWN and found.wide == sample.UNKNOWN and int(sample.UNKNOWN) == -1
    assert found.version != sample.UNKNOWN and not found.wide != sample.UNKNOWN  # noqa: SIM202


def test_a_long_record_keeps_its_tail_and_a_cut_copy_is_refused(sample):
    note = sample.get_note()
    assert ctypes.sizeof(note) >= 104 and sample.last_of(note) == b"\7"
    with pytest.raises(ValueError, match="given: length calls for 104 bytes"):
        sample.last_of(sample.note(note.length))


def test_an_enumeration_has_no_padding(cu):
    assert cu.cuModuleEnumerateFunctions(4, 1) == [cu.CUfunction(8)]


@pytest.mark.parametrize(("asked", "made"), [(None, 6), (2, 2), (99, 6)])
def test_a_split_may_ask_for_fewer_groups(cu, asked, made):
    whole = cu.CUdevResource()
    whole.sm.smCount = 100
    parts, rest = cu.cuDevSmResourceSplitByCount(whole, 0, 16, asked)
    assert ([part.sm.smCount for part in parts], rest.sm.smCount) == ([16] * made, 100 - 16 * made)
    with pytest.raises(ValueError, match="maxGroups"):
        cu.cuDevSmResourceSplitByCount(whole, 0, 16, maxGroups=0)


@pytest.mark.parametrize(("discover", "made", "written"), [(None, 1, 1), (True, 0, 2)])
def test_a_split_may_only_discover(cu, discover, made, written):
    wanted = [cu.CU_DEV_SM_RESOURCE_GROUP_PARAMS()]
    parts, _ = cu.cuDevSmResourceSplit(cu.CUdevResource(), 0, wanted, discover=discover)
    assert (len(parts), wanted[0].smCount) == (made, written)


def test_a_fabric_handle_must_be_whole(cu):
    assert cu.cuMemImportFromShareableHandle(5, cu.CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR) == 5
    for whole in (bytes(range(64)), cu.CUmemFabricHandle.from_buffer_copy(bytes(range(64)))):
        assert cu.cuMemImportFromShareableHandle(whole, cu.CU_MEM_HANDLE_TYPE_FABRIC) == 63
    with pytest.raises(ValueError, match="osHandle"):
        cu.cuMemImportFromShareableHandle(bytes(63), cu.CU_MEM_HANDLE_TYPE_FABRIC)


def test_read_only_arrays_may_be_prefetched_but_not_discarded(cu):
    arrays = [DeviceArray(read_only=True)]
    cu.cuMemPrefetchBatchAsync(arrays, [16], [cu.CUmemLocation()], [0], 0, None)
    with pytest.raises(TypeError, match="dptrs"):
        cu.cuMemDiscardBatchAsync(arrays, [16], 0, None)
