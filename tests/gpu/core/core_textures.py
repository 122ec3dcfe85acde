"""CUDA arrays, textures and surfaces."""

from ctypes import c_uint64, c_void_p

import pytest
from core_helpers import DATA, Api, on_device, read
from on_gpu import download

from cuda_sys.checked import driver as cu
from cuda_sys.checked import runtime as rt

BYTES = cu.CU_AD_FORMAT_UNSIGNED_INT8
REFERENCES = """
.version 7.0
.target sm_52
.address_size 64
.global .texref picture;
.global .surfref canvas;
.visible .entry copy() {
    .reg .b32 zero, x, y, z, w;
    mov.b32 zero, 0;
    tex.2d.v4.u32.s32 {x, y, z, w}, [picture, {zero, zero}];
    sust.b.2d.b32.trap [canvas, {zero, zero}], {x};
    ret;
}
"""


def test_the_drivers_descriptors():
    description = cu.CUDA_ARRAY_DESCRIPTOR(16, 4, cu.CU_AD_FORMAT_FLOAT, 2)
    array = cu.cuArrayCreate(description)
    assert cu.cuArrayGetDescriptor(array) == description
    assert cu.cuArray3DGetDescriptor(array) == cu.CUDA_ARRAY3D_DESCRIPTOR(16, 4, 0, cu.CU_AD_FORMAT_FLOAT, 2)


def test_the_runtimes_descriptors():
    channels, extent = rt.cudaCreateChannelDesc(16, 16, 0, 0, rt.cudaChannelFormatKindSigned), rt.cudaExtent(8, 4, 2)
    assert channels == rt.cudaChannelFormatDesc(16, 16, 0, 0, rt.cudaChannelFormatKindSigned)
    array = rt.cudaMalloc3DArray(channels, extent, rt.cudaArrayLayered)
    assert rt.cudaArrayGetInfo(array) == (channels, extent, rt.cudaArrayLayered)
    assert rt.cudaGetChannelDesc(array) == channels


def test_levels(api):
    levels = api.array(64, 32, levels=3)
    assert cu.cuArray3DGetDescriptor(int(api.GetMipmappedArrayLevel(levels, 2))).Width == 16
    api.FreeMipmappedArray(levels)


def test_planes(api):
    flags = cu.CUDA_ARRAY3D_SURFACE_LDST | cu.CUDA_ARRAY3D_VIDEO_ENCODE_DECODE
    array = int(cu.cuArray3DCreate(cu.CUDA_ARRAY3D_DESCRIPTOR(256, 128, 0, cu.CU_AD_FORMAT_NV12, 3, flags)))
    assert [cu.cuArray3DGetDescriptor(int(api.ArrayGetPlane(array, plane))).Height for plane in (0, 1)] == [128, 64]


@pytest.mark.parametrize(("prefix", "levels"), [("", 0), ("Mipmapped", 2)])
def test_arrays_without_memory(api, prefix, levels):
    sparse, deferred = (
        api.array(1024, 1024, flag, levels) for flag in (rt.cudaArraySparse, rt.cudaArrayDeferredMapping)
    )
    tile = getattr(api, f"{prefix}ArrayGetSparseProperties")(sparse).tileExtent
    assert tile.width * tile.height * tile.depth == 64 * 1024
    needed = getattr(api, f"{prefix}ArrayGetMemoryRequirements")(deferred, 0)
    assert needed.size >= 1024 * 1024 and needed.size % needed.alignment == 0


def resource_of(api, array):
    resource = api.ResourceDesc(api.ResourceTypeArray)
    setattr(resource.res.array, api.pick("hArray", "array"), array)
    return resource


def test_a_texture_object(api, library):
    array, out = api.array(16, 4), on_device()
    rt.cudaMemcpy2DToArray(int(array), 0, 0, DATA, 16, 16, 4, rt.cudaMemcpyHostToDevice)
    sampling = api.TextureDesc(addressMode=[1, 1, 1], **api.pick({"flags": cu.CU_TRSF_READ_AS_INTEGER}, {}))
    view = api.ResourceViewDesc(int(cu.CU_RES_VIEW_FORMAT_UINT_1X8), 16, 4)
    texture = api.CreateTextureObject(resource_of(api, array), sampling, view)
    cu.prepare_kernel(cu.cuLibraryGetKernel(library, "fetch"), [c_void_p, c_uint64])(1, 1, out, texture)
    assert download(out, 1) == [DATA[2 * 16 + 3]]
    assert bytes(api.GetTextureObjectResourceDesc(texture)) == bytes(resource_of(api, array))
    assert list(api.GetTextureObjectTextureDesc(texture).addressMode) == [1, 1, 1]
    assert api.GetTextureObjectResourceViewDesc(texture) == view
    api.DestroyTextureObject(texture)


def test_a_surface_object(api, library):
    array, out = api.array(16, 4, rt.cudaArraySurfaceLoadStore), on_device()
    surface = api.CreateSurfaceObject(resource_of(api, array))
    cu.prepare_kernel(cu.cuLibraryGetKernel(library, "store"), [c_uint64])(1, 1, surface)
    rt.cudaMemcpy2DFromArray(out, 16, int(array), 0, 0, 16, 4, rt.cudaMemcpyDeviceToDevice)
    assert read(out)[1] == 99
    assert bytes(api.GetSurfaceObjectResourceDesc(surface)) == bytes(resource_of(api, array))
    api.DestroySurfaceObject(surface)
    api.FreeArray(array)


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("Format", (cu.CU_AD_FORMAT_HALF, 2), (cu.CU_AD_FORMAT_HALF, 2)),
        ("FilterMode", (1,), cu.CU_TR_FILTER_MODE_LINEAR),
        ("MipmapFilterMode", (1,), cu.CU_TR_FILTER_MODE_LINEAR),
        ("MipmapLevelBias", (0.5,), 0.5),
        ("MipmapLevelClamp", (0.5, 2.0), (0.5, 2.0)),
        ("MaxAnisotropy", (4,), 4),
        ("BorderColor", ([0.25, 0.5, 0.75, 1.0],), [0.25, 0.5, 0.75, 1.0]),
        ("Flags", (cu.CU_TRSF_NORMALIZED_COORDINATES,), cu.CU_TRSF_NORMALIZED_COORDINATES),
    ],
)
def test_a_texture_references_settings(name, values, expected):
    reference = cu.cuTexRefCreate()
    getattr(cu, f"cuTexRefSet{name}")(reference, *values)
    assert getattr(cu, f"cuTexRefGet{name}")(reference) == expected
    cu.cuTexRefDestroy(reference)


def test_a_modules_references():
    module, memory = cu.cuModuleLoadData(REFERENCES), cu.cuMemAlloc(4096)
    picture, canvas = cu.cuModuleGetTexRef(module, "picture"), cu.cuModuleGetSurfRef(module, "canvas")
    cu.cuTexRefSetAddressMode(picture, 1, cu.CU_TR_ADDRESS_MODE_MIRROR)
    assert cu.cuTexRefGetAddressMode(picture, 1) is cu.CU_TR_ADDRESS_MODE_MIRROR
    assert cu.cuTexRefSetAddress(picture, memory + 16, 64) == 16
    cu.cuTexRefSetAddress2D(picture, cu.CUDA_ARRAY_DESCRIPTOR(16, 4, BYTES, 1), memory, 512)
    assert cu.cuTexRefGetAddress(picture) == memory
    array, levels = Api(cu).array(16, 4, cu.CUDA_ARRAY3D_SURFACE_LDST), Api(cu).array(16, 4, levels=2)
    cu.cuTexRefSetMipmappedArray(picture, levels, cu.CU_TRSA_OVERRIDE_FORMAT)
    assert cu.cuTexRefGetMipmappedArray(picture) == levels
    cu.cuTexRefSetArray(picture, array, cu.CU_TRSA_OVERRIDE_FORMAT)
    cu.cuSurfRefSetArray(canvas, array, 0)
    assert cu.cuTexRefGetArray(picture) == cu.cuSurfRefGetArray(canvas) == array
    cu.cuParamSetTexRef(cu.cuModuleGetFunction(module, "copy"), cu.CU_PARAM_TR_DEFAULT, picture)
