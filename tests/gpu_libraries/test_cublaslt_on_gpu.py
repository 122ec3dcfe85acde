"""cuBLASLt against NumPy."""

import contextlib
import gc

import numpy as np
import pytest
from exact_arrays import DATA_TYPES, OnDevice, close, exactly, matrix, random, table, zeros

pytestmark = pytest.mark.gpu
M, N, K = 16, 24, 8


@pytest.fixture
def own(cuda):
    with contextlib.ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(cuda.top.owned(*arguments))


@pytest.fixture
def layout(cuda, own):
    def layout(array, t="S"):
        lt, by_rows = cuda.cublaslt, array.steps[-1] == 1
        made = own(lt.cublasLtMatrixLayoutCreate, getattr(lt, DATA_TYPES[t]), *array.shape[-2:], max(array.steps[-2:]))
        settings = {lt.CUBLASLT_MATRIX_LAYOUT_ORDER: lt.CUBLASLT_ORDER_ROW if by_rows else lt.CUBLASLT_ORDER_COL}
        if len(array.shape) == 3:
            settings[lt.CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT] = array.shape[0]
            settings[lt.CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET] = array.steps[0]
        for attribute, value in settings.items():
            lt.cublasLtMatrixLayoutSetAttribute(made, attribute, value)
        return made

    return layout


@pytest.mark.parametrize(("t", "bits", "scale"), [("S", 32, "S"), ("H", 32, "S"), ("D", 64, "D"), ("C", 32, "C")])
@pytest.mark.parametrize("batch", [(), (3,)])
def test_product_with_a_chosen_algorithm(cuda, own, layout, t, bits, scale, batch):
    lt, values = cuda.cublaslt, [random(t, *batch, *shape) for shape in ((K, M), (K, N), (M, N), (M, N))]
    handle, arrays = own(lt.cublasLtCreate), [matrix(entry, 8) for entry in values]
    product = own(lt.cublasLtMatmulDescCreate, getattr(lt, f"CUBLAS_COMPUTE_{bits}F"), getattr(lt, DATA_TYPES[scale]))
    lt.cublasLtMatmulDescSetAttribute(product, lt.CUBLASLT_MATMUL_DESC_TRANSA, cuda.cublas.CUBLAS_OP_T)
    assert lt.cublasLtMatmulDescGetAttribute(product, lt.CUBLASLT_MATMUL_DESC_TRANSA) is cuda.cublas.CUBLAS_OP_T
    layouts, preference = [layout(array, t) for array in arrays], own(lt.cublasLtMatmulPreferenceCreate)
    lt.cublasLtMatmulPreferenceSetAttribute(preference, lt.CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, 1 << 20)
    found = lt.cublasLtMatmulAlgoGetHeuristic(handle, product, *layouts, preference, 4)
    assert 1 <= len(found) <= 4
    size = lt.cublasLtMatmulAlgoCheck(handle, product, *layouts, found[0].algo).workspaceSize
    a, b, c, d = zip(arrays, layouts, strict=True)
    exactly(
        lt.cublasLtMatmul, handle, product, 2, *a, *b, 0.5, *c, *d, found[0].algo, zeros(np.uint8, size), size, None
    )
    close(arrays[3], 2 * values[0].swapaxes(-1, -2) @ values[1] + 0.5 * values[2])


def test_a_descriptor_keeps_its_bias_and_says_where_alpha_is(cuda, own, layout):
    lt, a, b, bias = cuda.cublaslt, random("S", M, K), random("S", K, N), random("S", M)
    handle, product = own(lt.cublasLtCreate), own(lt.cublasLtMatmulDescCreate, lt.CUBLAS_COMPUTE_32F, lt.CUDA_R_32F)
    lt.cublasLtMatmulDescSetAttribute(product, lt.CUBLASLT_MATMUL_DESC_EPILOGUE, lt.CUBLASLT_EPILOGUE_RELU_BIAS)
    lt.cublasLtMatmulDescSetAttribute(product, lt.CUBLASLT_MATMUL_DESC_BIAS_POINTER, OnDevice(bias))
    gc.collect()
    left, right, out = ((array, layout(array)) for array in (matrix(a, 0), matrix(b, 0), matrix(0 * a @ b, 0)))
    exactly(lt.cublasLtMatmul, handle, product, 1.0, *left, *right, 0.0, None, out[1], *out, None, None, 0, None)
    close(out[0], np.maximum(a @ b + bias[:, None], 0))
    lt.cublasLtMatmulDescSetAttribute(product, lt.CUBLASLT_MATMUL_DESC_POINTER_MODE, lt.CUBLASLT_POINTER_MODE_DEVICE)
    rest = *left, *right, zeros("S", 1), out[0].address, out[1], *out, None, None, 0, None
    with pytest.raises(TypeError, match="alpha: the library expects it on the device"):
        lt.cublasLtMatmul(handle, product, 1.0, *rest)
    exactly(lt.cublasLtMatmul, handle, product, OnDevice(np.float32([2])), *rest)
    close(out[0], np.maximum(2 * a @ b + bias[:, None], 0))


def test_a_table_of_matrices_is_not_held_to_their_extent(cuda, own, layout):
    lt, square = cuda.cublaslt, random("S", M, M)
    handle, product = own(lt.cublasLtCreate), own(lt.cublasLtMatmulDescCreate, lt.CUBLAS_COMPUTE_32F, lt.CUDA_R_32F)
    given, out = (table([matrix(square, 0) for _ in range(2)]) for _ in range(2))
    shape = layout(given.arrays[0])
    lt.cublasLtMatrixLayoutSetAttribute(shape, lt.CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 2)
    lt.cublasLtMatrixLayoutSetAttribute(
        shape, lt.CUBLASLT_MATRIX_LAYOUT_BATCH_MODE, lt.CUBLASLT_BATCH_MODE_POINTER_ARRAY
    )
    lt.cublasLtMatmul(handle, product, 1.0, *[given, shape] * 2, 0.0, *[out, shape] * 2, None, None, 0, None)
    close(out.arrays[1], square @ square)


def test_transform_to_row_major(cuda, own, layout):
    lt, values = cuda.cublaslt, random("S", M, N)
    given, out = matrix(values), OnDevice(0 * values, [N + 3, 1])
    head = own(lt.cublasLtCreate), own(lt.cublasLtMatrixTransformDescCreate, lt.CUDA_R_32F)
    exactly(lt.cublasLtMatrixTransform, *head, 3.0, given, layout(given), 0.0, None, None, out, layout(out), None)
    close(out, 3 * values)


def test_attributes_of_algorithms(cuda, own):
    lt = cuda.cublaslt
    head = own(lt.cublasLtCreate), lt.CUBLAS_COMPUTE_32F, *[lt.CUDA_R_32F] * 5
    numbers, tiles = lt.cublasLtMatmulAlgoGetIds(*head, 100), []
    assert 0 < len(numbers) < 100
    for number in numbers:
        algorithm = lt.cublasLtMatmulAlgoInit(*head, number)
        tiles += lt.cublasLtMatmulAlgoCapGetAttribute(algorithm, lt.CUBLASLT_ALGO_CAP_TILE_IDS)
    assert tiles and set(tiles) <= set(lt.cublasLtMatmulTile_t)
    known = (entry for entry in lt.cublasLtMatmulAlgoCapAttributes_t if "GROUPED" not in entry.name)  # to 13.0 too
    capabilities = {entry: lt.cublasLtMatmulAlgoCapGetAttribute(algorithm, entry) for entry in known}
    assert capabilities[lt.CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_A_BYTES] in (1, 2, 4, 8, 16)
    # The library refuses a value of the wrong size.
    settings = {
        entry: lt.cublasLtMatmulAlgoConfigGetAttribute(algorithm, entry)
        for entry in lt.cublasLtMatmulAlgoConfigAttributes_t
    }
    assert settings[lt.CUBLASLT_ALGO_CONFIG_ID] == numbers[-1]
    lt.cublasLtMatmulAlgoConfigSetAttribute(algorithm, lt.CUBLASLT_ALGO_CONFIG_SPLITK_NUM, 3)
    assert lt.cublasLtMatmulAlgoConfigGetAttribute(algorithm, lt.CUBLASLT_ALGO_CONFIG_SPLITK_NUM) == 3
