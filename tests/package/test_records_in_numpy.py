"""NumPy sees a record's C fields, and nothing else."""

import ctypes

import pytest

from cuda_sys import driver as cu
from cuda_sys import runtime as rt
from helpers import bind, python

numpy = pytest.importorskip("numpy")
strict = pytest.mark.filterwarnings("error")


@strict
def test_padding_and_alignment_are_no_fields():
    assert numpy.dtype(rt.float4) == numpy.dtype([(name, "f4") for name in "xyzw"])
    vectors = (rt.double4_32a * 3)((1, 2, 3, 4), (5, 6, 7, 8))
    view = numpy.asarray(vectors)
    view["w"][2] = 9
    assert view.shape == (3,) and list(view["y"]) == [2, 6, 0] and vectors[2].w == 9
    assert numpy.asarray((rt.int2 * 2 * 3)()).shape == (3, 2)


@strict
def test_pointers_are_addresses_and_only_text_is_a_string():
    config = numpy.asarray(cu.CUlaunchConfig(hStream=5, attrs=2**63, numAttrs=3))
    assert (config["hStream"], config["attrs"], config["numAttrs"]) == (5, 2**63, 3)
    properties = numpy.asarray(rt.cudaDeviceProp(name="H100", luid=b"\1", maxGridSize=[1, 2, 3]))
    assert properties["name"] == b"H100" and list(properties["luid"]) == [1, 0, 0, 0, 0, 0, 0, 0]
    assert list(properties["maxGridSize"]) == [1, 2, 3]


@pytest.mark.parametrize("module", [cu, rt])
@pytest.mark.filterwarnings("ignore:A builtin ctypes object gave:RuntimeWarning")  # for unions
def test_every_record_converts_with_its_own_offsets(module):
    classes = {getattr(module, name) for name in dir(module) if isinstance(getattr(module, name), type)}
    records = [cls for cls in classes if hasattr(cls, "_fields_")]
    assert len(records) > 100
    for cls in records:
        dtype = numpy.dtype(cls)
        assert dtype.itemsize == ctypes.sizeof(cls) and numpy.asarray(cls()).dtype == dtype
        assert all(getattr(cls, name).offset == dtype.fields[name][1] for name in dtype.names)
        assert not any("bindgen" in name for name in dtype.names)


@strict
def test_the_members_of_unions_overlap():
    locations = (cu.CUmemLocation * 2)(cu.CUmemLocation(id=0x0302))
    view = numpy.frombuffer(locations, cu.CUmemLocation)
    assert view.dtype.names == ("type", "id", "localized") and view["localized"]["deviceId"][0] == 2


@strict
def test_packed_records_and_bit_fields(tmp_path):
    m = bind(tmp_path, "struct __attribute__((packed)) tight { char a; int dtype[2][1]; int bits : 3; _Bool b; };")
    view = numpy.asarray(m.tight(a=1, dtype=[[2], [3]], b=True))
    assert view.dtype.names == ("a", "dtype", "b") and view["dtype"].tolist() == [[2], [3]] and view["b"]


def test_the_package_does_not_import_numpy():
    python("import sys; from cuda_sys.runtime import int2; hasattr(int2, 'dtype'); assert 'numpy' not in sys.modules")
