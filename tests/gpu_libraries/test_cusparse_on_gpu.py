"""cuSPARSE against SciPy. Only the descriptors keep their arrays."""

import contextlib

import numpy as np
import pytest
from exact_arrays import DATA_TYPES, OnDevice, close, exactly, matrix, random, well_conditioned, zeros

pytestmark = pytest.mark.gpu
M, N, K = 8, 6, 4
PLAIN = DEFAULT = ZERO_BASED = 0


class Library:
    """Calls functions by their short names, and makes descriptors for values of one type."""

    def __init__(self, cuda, t, stack):
        self.lib, self.t, self.kind = cuda.cusparse, t, getattr(cuda.cusparse, DATA_TYPES[t])
        self.scipy, self._stack, self._owned = pytest.importorskip("scipy.sparse"), stack, cuda.top.owned
        self.handle = self.own("Create")

    def own(self, name, *arguments):
        create = getattr(self.lib, f"cusparse{name}")
        return exactly(lambda *given: self._stack.enter_context(self._owned(create, *given)), *arguments)

    def __call__(self, name, *arguments):
        return exactly(getattr(self.lib, f"cusparse{name}"), self.handle, *arguments)

    def with_room(self, name, *arguments):
        size = getattr(self.lib, f"cusparse{name}_bufferSize")(self.handle, *arguments)
        return self(name, *arguments, zeros(np.uint8, size))

    def values(self, rows, columns):
        values = random(self.t, rows, columns)
        return np.where(abs(values.real) > 0.5, values, 0)

    def sparse(self, values, form="Csr"):
        found, index = getattr(self.scipy, f"{form.lower()}_array")(values), self.lib.CUSPARSE_INDEX_32I
        indexes = (found.row, found.col) if form == "Coo" else (found.indptr, found.indices)
        arrays = *(OnDevice(entry.astype(np.int32)) for entry in indexes), OnDevice(found.data)
        types = [index] if form == "Coo" else [index, index]
        return self.own(f"Create{form}", *values.shape, found.nnz, *arrays, *types, ZERO_BASED, self.kind)

    def vector(self, array):
        return self.own("CreateDnVec", *array.shape, array, self.kind)

    def dense(self, array):
        order = self.lib.CUSPARSE_ORDER_COL if array.steps[0] == 1 else self.lib.CUSPARSE_ORDER_ROW
        return self.own("CreateDnMat", *array.shape, max(array.steps), array, self.kind, order)

    def empty(self, rows, columns):
        """A CSR matrix without entries, and its offsets."""
        offsets, index = zeros(np.int32, rows + 1), self.lib.CUSPARSE_INDEX_32I
        return self.own(
            "CreateCsr", rows, columns, 0, offsets, None, None, index, index, ZERO_BASED, self.kind
        ), offsets

    def fill(self, descriptor, offsets):
        """Gives it arrays, and returns a function that reads it."""
        *shape, count = self.lib.cusparseSpMatGetSize(descriptor)
        columns, values = zeros(np.int32, count), zeros(self.t, count)
        exactly(self.lib.cusparseCsrSetPointers, descriptor, offsets, columns, values)
        return lambda: self.scipy.csr_array((values.get(), columns.get(), offsets.get()), shape).toarray()


@pytest.fixture(params="SDCZ")
def sp(cuda, request):
    with contextlib.ExitStack() as stack:
        yield Library(cuda, request.param, stack)


@pytest.mark.parametrize("form", ["Csr", "Csc", "Coo"])
def test_products_with_dense_operands(sp, form):
    a, x, y, b = sp.values(M, N), random(sp.t, N), random(sp.t, M), random(sp.t, N, K)
    left, out = sp.sparse(a, form), OnDevice(y)
    sp.with_room(
        "SpMV", PLAIN, 2, left, given := sp.vector(OnDevice(0 * x)), 1.0, result := sp.vector(out), sp.kind, DEFAULT
    )
    exactly(sp.lib.cusparseDnVecSetValues, given, OnDevice(x))
    sp.with_room("SpMV", PLAIN, 2, left, given, 0.5, result, sp.kind, DEFAULT)
    close(out, 2 * a @ x + 0.5 * y)
    for lay_out in (matrix, lambda values: OnDevice(values, [K + 4, 1])):
        right, out = sp.dense(lay_out(0 * b)), lay_out(0 * a @ b)
        exactly(sp.lib.cusparseDnMatSetValues, right, lay_out(b))
        sp.with_room("SpMM", PLAIN, PLAIN, 1.0, left, right, 0.0, sp.dense(out), sp.kind, DEFAULT)
        close(out, a @ b)
    sp.with_room("SparseToDense", left, sp.dense(out := matrix(0 * a)), DEFAULT)
    close(out, a)


def test_sparse_vectors(sp):
    x, y, places = random(sp.t, 2), random(sp.t, N), np.int64([1, 4])
    arrays = OnDevice(places), (values := OnDevice(x)), sp.lib.CUSPARSE_INDEX_64I, ZERO_BASED, sp.kind
    few, many = sp.own("CreateSpVec", N, 2, *arrays), sp.vector(out := OnDevice(y))
    room = zeros(np.uint8, sp("SpVV_bufferSize", PLAIN, few, many, sp.kind))
    close(sp("SpVV", PLAIN, few, many, None, sp.kind, room), x @ y[places])
    sp("Axpby", 2.0, few, 1.0, many)
    sp("Gather", many, few)
    close(values, 2 * x + y[places])
    exactly(sp.lib.cusparseSpVecSetValues, few, OnDevice(x))
    sp("Scatter", few, many)
    close(out.get()[places], x)


def test_triangular_solve(sp):
    a, b, lib = np.tril(well_conditioned(sp.t, N, N)), random(sp.t, N), sp.lib
    lib.cusparseSpMatSetAttribute(left := sp.sparse(a), lib.CUSPARSE_SPMAT_FILL_MODE, lib.CUSPARSE_FILL_MODE_LOWER)
    assert lib.cusparseSpMatGetAttribute(left, lib.CUSPARSE_SPMAT_FILL_MODE) is lib.CUSPARSE_FILL_MODE_LOWER
    vectors = sp.vector(OnDevice(b)), sp.vector(out := zeros(sp.t, N))
    arguments = PLAIN, 1.0, left, *vectors, sp.kind, DEFAULT, sp.own("SpSV_createDescr")
    lib.cusparseSpSV_analysis(sp.handle, *arguments, zeros(np.uint8, sp("SpSV_bufferSize", *arguments)))
    sp("SpSV_solve", *arguments)
    close(out, np.linalg.solve(a, b))


def test_sparse_results(sp):
    a, b, (result, offsets) = sp.values(M, N), sp.values(N, K), sp.empty(M, K)
    arguments = (
        PLAIN,
        PLAIN,
        1.0,
        sp.sparse(a),
        sp.sparse(b),
        0.0,
        result,
        sp.kind,
        DEFAULT,
        sp.own("SpGEMM_createDescr"),
    )
    for step in ("SpGEMM_workEstimation", "SpGEMM_compute"):
        size = sp(step, *arguments, 0)
        sp(step, *arguments, size, zeros(np.uint8, size))
    read = sp.fill(result, offsets)
    sp("SpGEMM_copy", *arguments)
    close(read(), a @ b)
    result, offsets = sp.empty(M, N)
    arguments = sp.dense(matrix(a)), result, DEFAULT
    sp("DenseToSparse_analysis", *arguments, room := zeros(np.uint8, sp("DenseToSparse_bufferSize", *arguments)))
    read = sp.fill(result, offsets)
    sp("DenseToSparse_convert", *arguments, room)
    close(read(), a)


def test_conversions(sp):
    a = sp.scipy.csr_array(sp.values(M, N))
    given = OnDevice(a.data), OnDevice(a.indptr), OnDevice(a.indices)
    out = zeros(sp.t, a.nnz), zeros(np.int32, N + 1), zeros(np.int32, a.nnz)
    sp.with_room("Csr2cscEx2", M, N, a.nnz, *given, *out, sp.kind, sp.lib.CUSPARSE_ACTION_NUMERIC, ZERO_BASED, 1)
    close(out[0], a.tocsc().data)
    sp("Xcsr2coo", given[1], a.nnz, M, rows := zeros(np.int32, a.nnz), ZERO_BASED)
    sp("Xcoo2csr", rows, a.nnz, M, offsets := zeros(np.int32, M + 1), ZERO_BASED)
    close(offsets, a.indptr)
    general, counts = sp.own("CreateMatDescr"), zeros(np.int32, M)
    assert sp(f"{sp.t}nnz", sp.lib.CUSPARSE_DIRECTION_ROW, M, N, general, *matrix(a.toarray()), counts) == a.nnz


def test_older_products_and_solvers(sp):
    t, a, x, general = sp.t, sp.values(M, N), random(sp.t, N), sp.own("CreateMatDescr")
    blocks = sp.scipy.bsr_array(a, blocksize=(2, 2))
    arrays = OnDevice(blocks.data), OnDevice(blocks.indptr), OnDevice(blocks.indices)
    sizes = sp.lib.CUSPARSE_DIRECTION_ROW, PLAIN, M // 2, N // 2, len(blocks.indices)
    sp(f"{t}bsrmv", *sizes, 1.0, general, *arrays, 2, OnDevice(x), 0.0, out := zeros(t, M))
    close(out, a @ x)
    band, b = np.triu(np.tril(well_conditioned(t, N, N), 1), -1), random(t, N, K)
    diagonals = np.pad(np.diag(band, -1), (1, 0)), np.diag(band), np.pad(np.diag(band, 1), (0, 1))
    arguments = N, K, *map(OnDevice, diagonals), *(out := matrix(b))
    size = getattr(sp.lib, f"cusparse{t}gtsv2_bufferSizeExt")(sp.handle, *arguments)
    sp(f"{t}gtsv2", *arguments, zeros(np.uint8, size))
    close(out, np.linalg.solve(band, b))


def test_a_zero_pivot_is_returned(sp):
    t, info, a = sp.t, sp.own("CreateCsrilu02Info"), sp.scipy.csr_array(np.ones((2, 2), random(sp.t, 1).dtype))
    arguments = 2, 4, sp.own("CreateMatDescr"), OnDevice(a.data), OnDevice(a.indptr), OnDevice(a.indices), info
    room = zeros(np.uint8, getattr(sp.lib, f"cusparse{t}csrilu02_bufferSize")(sp.handle, *arguments))
    room.is_checked = False
    sp(f"{t}csrilu02_analysis", *arguments, 0, room)
    assert sp("Xcsrilu02_zeroPivot", info) == -1
    sp(f"{t}csrilu02", *arguments, 0, room)
    assert sp("Xcsrilu02_zeroPivot", info) == 1


def test_solving_for_a_matrix(sp):
    a, b = np.tril(well_conditioned(sp.t, N, N)), random(sp.t, N, K)
    operands = sp.sparse(a), sp.dense(matrix(b)), sp.dense(out := matrix(0 * b))
    arguments = PLAIN, PLAIN, 1.0, *operands, sp.kind, DEFAULT, sp.own("SpSM_createDescr")
    sp.lib.cusparseSpSM_analysis(sp.handle, *arguments, zeros(np.uint8, sp("SpSM_bufferSize", *arguments)))
    sp("SpSM_solve", *arguments)
    close(out, np.linalg.solve(a, b))


def test_sampled_product(sp):
    a, b, pattern = random(sp.t, M, K), random(sp.t, K, N), sp.values(M, N)
    operands = sp.dense(matrix(a)), sp.dense(matrix(b)), 0.0, (result := sp.sparse(pattern))
    sp.with_room("SDDMM", PLAIN, PLAIN, 1.0, *operands, sp.kind, DEFAULT)
    sp.with_room("SparseToDense", result, sp.dense(out := matrix(0 * pattern)), DEFAULT)
    close(out, np.where(pattern, a @ b, 0))


def test_blocks(sp):
    a, b, lib = sp.values(M, N), random(sp.t, N, K), sp.lib
    blocks = sp.scipy.bsr_array(a, blocksize=(2, 2))
    sizes, arrays = (
        (M // 2, N // 2, len(blocks.indices)),
        [*map(OnDevice, (blocks.indptr, blocks.indices, blocks.data))],
    )
    types = *[lib.CUSPARSE_INDEX_32I] * 2, ZERO_BASED, sp.kind, lib.CUSPARSE_ORDER_ROW
    left, out = sp.own("CreateBsr", *sizes, 2, 2, *arrays, *types), matrix(0 * a @ b)
    sp.with_room("SpMM", PLAIN, PLAIN, 1.0, left, sp.dense(matrix(b)), 0.0, sp.dense(out), sp.kind, DEFAULT)
    close(out, a @ b)
    head = lib.CUSPARSE_DIRECTION_ROW, PLAIN, PLAIN, sizes[0], K, *sizes[1:], 2.0, sp.own("CreateMatDescr")
    sp(f"{sp.t}bsrmm", *head, arrays[2], *arrays[:2], 2, *matrix(b), 1.0, *out)
    close(out, 3 * a @ b)
