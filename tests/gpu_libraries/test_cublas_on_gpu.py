"""Each family of cuBLAS, for each type, both widths of integer and PyTorch's tensors, against NumPy."""

import ctypes

import numpy as np
import pytest
from exact_arrays import (
    DATA_TYPES,
    REAL,
    TYPES,
    OnDevice,
    close,
    exactly,
    matrix,
    random,
    table,
    vector,
    with_tensors,
    zeros,
)
from exact_arrays import well_conditioned as solvable

pytestmark = pytest.mark.gpu
M, N, K, BATCH = 5, 4, 3, 3
PLAIN, TRANSPOSED, ADJOINT = 0, 1, 2
LOWER, UPPER = LEFT, RIGHT = 0, 1
NON_UNIT = 0
each_type = pytest.mark.parametrize("t", "SDCZ")
real_types = pytest.mark.parametrize("t", "SD")
each_operation = pytest.mark.parametrize("operation", [PLAIN, ADJOINT])


@pytest.fixture(scope="module")
def handle(cuda):
    with cuda.top.owned(cuda.cublas.cublasCreate) as handle:
        yield handle


@pytest.fixture(params=["", "_64", "tensors"])
def blas(cuda, handle, request):
    """Calls a function by its short name."""

    def call(name, *arguments):
        function = getattr(cuda.cublas, f"cublas{name}{request.param}", None) or getattr(cuda.cublas, f"cublas{name}")
        return exactly(with_tensors(function) if request.param == "tensors" else function, handle, *arguments)

    return call


@pytest.fixture
def code(cuda):
    return lambda letter: getattr(cuda.cublas, DATA_TYPES[letter])


def factors(t):
    return (0.5 + 0.25j, -1.5 + 1j) if t in "CZ" else (0.5, -1.5)


def stored(values, operation):
    """What the library must be given, so that the operation turns it into `values`."""
    return values if operation == PLAIN else values.conj().swapaxes(-1, -2)


def banded(values, below, above):
    rows = np.zeros((below + above + 1, values.shape[1]), values.dtype)
    for (row, column), value in np.ndenumerate(values):
        if -above <= row - column <= below:
            rows[above + row - column, column] = value
    return matrix(rows)


def packed(values):
    """The lower triangle, column by column."""
    return values.T[np.triu_indices(len(values))]


def self_adjoint(t, n):
    half = random(t, n, n)
    return half + half.conj().T


def mixed(t):
    """The prefix of a function that gives a real number for this type."""
    return {"C": "Sc", "Z": "Dz"}.get(t, t)


@each_type
def test_reductions(blas, code, t):
    x, y, real = random(t, N), random(t, N), REAL[t]
    sizes = abs(x.real) + abs(x.imag)
    close(blas(f"{mixed(t)}nrm2", N, *vector(x)), np.linalg.norm(x))
    close(blas(f"{mixed(t)}asum", N, *vector(x)), sizes.sum())
    close(blas("Nrm2Ex", N, vector(x), code(t), 2, None, code(real), code(real)), np.linalg.norm(x))
    close(blas("AsumEx", N, vector(x), code(t), 2, None, code(real), code(t)), sizes.sum())
    for end, expected in (("max", sizes.argmax() + 1), ("min", sizes.argmin() + 1)):
        close([blas(f"I{t.lower()}a{end}", N, *vector(x)), blas(f"Ia{end}Ex", N, vector(x), code(t), 2)], expected)
    for name, expected in {"dotu": x @ y, "dotc": x.conj() @ y}.items() if t in "CZ" else [("dot", x @ y)]:
        close(blas(t + name, N, *vector(x), *vector(y, 3)), expected)
    for name, expected in {"DotEx": x @ y, "DotcEx": x.conj() @ y}.items():
        close(blas(name, N, vector(x), code(t), 2, vector(y, 3), code(t), 3, None, code(t), code(t)), expected)


@each_type
def test_vector_updates(blas, code, t):
    x, y, (alpha, _), c = random(t, N), random(t, N), factors(t), code(t)
    blas(f"{t}scal", N, alpha, *(first := vector(x)))
    blas("ScalEx", N, alpha, c, first, c, 2, c)
    blas({"C": "Cs", "Z": "Zd"}.get(t, t) + "scal", N, 2, *first)
    close(first, 2 * alpha * alpha * x)
    blas(f"{t}axpy", N, alpha, *vector(x), *(second := vector(y, 3)))
    blas("AxpyEx", N, alpha, c, vector(x), c, 2, second, c, 3, c)
    close(second, 2 * alpha * x + y)
    blas(f"{t}copy", N, vector(x), -2, *second)
    close(second, x[::-1])
    blas("CopyEx", N, vector(y), c, 2, first, c, 2)
    blas(f"{t}swap", N, *first, *second)
    close(second, y)
    blas("SwapEx", N, first, c, 2, second, c, 3)
    close(second, x[::-1])


@each_type
def test_rotations(blas, code, t):
    x, y, c = random(t, N), random(t, N), code(t)
    first, second = vector(x), vector(y, 3)
    blas(f"{t}rot", N, *first, *second, 0.6, 0.8)
    close(first, 0.6 * x + 0.8 * y)
    blas({"C": "Cs", "Z": "Zd"}.get(t, t) + "rot", N, *first, *second, 0.6, -0.8)
    blas("RotEx", N, first, c, 2, second, c, 3, 0.6, 0.8, code(REAL[t]), c)
    close(second, 0.6 * y - 0.8 * x)
    length, _, cosine, sine = blas(f"{t}rotg", 3.0, 4.0)
    close([length, cosine, sine], [5, 0.6, 0.8])


@real_types
def test_modified_rotations(blas, code, t):
    x, y, c = random(t, N), random(t, N), code(t)
    close(blas("RotgEx", 3.0, 4.0, c, None, None, c, c)[2:], [0.6, 0.8])
    first, second = vector(x), vector(y, 3)
    blas(f"{t}rotm", N, *first, *second, [-1, 1, 2, 3, 4])
    close(first, x + 3 * y)
    blas("RotmEx", N, first, c, 2, second, c, 3, [-1, 0, 1, 1, 0], c, c)
    close(first, 2 * x + 4 * y)
    for made in (blas(f"{t}rotmg", 1.0, 1.0, 4.0, 3.0), blas("RotmgEx", 1.0, c, 1.0, c, 4.0, c, 3.0, c, None, c, c)):
        first, second = vector(np.array([4], TYPES[t])), vector(np.array([3], TYPES[t]))
        blas(f"{t}rotm", 1, *first, *second, made[3])
        close([first.get()[0], second.get()[0]], [made[2], 0])


@each_type
@each_operation
def test_general_matrix_times_vector(blas, t, operation):
    a, x, y, (alpha, beta) = random(t, BATCH, M, N), random(t, BATCH, N), random(t, BATCH, M), factors(t)
    given, expected = stored(a, operation), alpha * np.einsum("bmn,bn->bm", a, x) + beta * y
    sizes = (operation, *given.shape[1:])
    blas(f"{t}gemv", *sizes, alpha, *matrix(given[0]), *vector(x[0]), beta, *(out := vector(y[0], 3)))
    close(out, expected[0])
    blas(f"{t}gemvStridedBatched", *sizes, alpha, *matrix(given), *vector(x), beta, *(out := vector(y, 3)), BATCH)
    close(out, expected)
    tables = table([*map(matrix, given)]), table([*map(vector, x)]), table([*map(vector, y)])
    blas(f"{t}gemvBatched", *sizes, alpha, *tables[0], *tables[1], beta, *tables[2], BATCH)
    close([out.get() for out in tables[2].arrays], expected)
    band = np.triu(np.tril(given[0], 2), -1)
    blas(f"{t}gbmv", *sizes, 1, 2, alpha, *banded(band, 1, 2), *vector(x[0]), beta, *(out := vector(y[0], 3)))
    close(out, alpha * stored(band, operation) @ x[0] + beta * y[0])


def as_bfloat16(values):
    return (values.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)


@pytest.mark.parametrize("name", ["HSH", "HSS", "TST", "TSS"])
def test_half_matrix_times_vector(blas, name):
    a, x, y = (np.round(4 * random("S", BATCH, *shape)) for shape in ((M, N), (N,), (M,)))
    narrow = {"H": lambda values: values.astype(np.float16), "T": as_bfloat16, "S": lambda values: values}
    given, result = narrow[name[0]], narrow[name[2]]
    expected = result(2 * np.einsum("bmn,bn->bm", a, x) + y + 0.0)
    arrays = *matrix(given(a)), *vector(given(x)), 1.0, *(out := vector(result(y)))
    blas(f"{name}gemvStridedBatched", PLAIN, M, N, 2.0, *arrays, BATCH)
    close(out, expected)
    tables = table([*map(matrix, given(a))]), table([*map(vector, given(x))]), table([*map(vector, result(y))])
    blas(f"{name}gemvBatched", PLAIN, M, N, 2.0, *tables[0], *tables[1], 1.0, *tables[2], BATCH)
    close([out.get() for out in tables[2].arrays], expected)


@each_type
@pytest.mark.parametrize("storage", "rbp")
def test_triangular_matrix_and_vector(blas, t, storage):
    a, x = np.triu(np.tril(solvable(t, N, N)), -2), random(t, N)
    given = {"r": [*matrix(a)], "b": [2, *banded(a, 2, 0)], "p": [OnDevice(packed(a))]}[storage]
    blas(f"{t}t{storage}mv", LOWER, PLAIN, NON_UNIT, N, *given, *(out := vector(x)))
    close(out, a @ x)
    blas(f"{t}t{storage}sv", LOWER, PLAIN, NON_UNIT, N, *given, *out)
    close(out, x)


@each_type
def test_self_adjoint_matrix_times_vector(blas, t):
    a, x, y, (alpha, beta) = np.triu(np.tril(self_adjoint(t, N), 2), -2), random(t, N), random(t, N), factors(t)
    full, band, triangle = ("hemv", "hbmv", "hpmv") if t in "CZ" else ("symv", "sbmv", "spmv")
    for name, given in {full: [N, alpha, *matrix(a)], band: [N, 2, alpha, *banded(a, 2, 0)]}.items():
        blas(t + name, LOWER, *given, *vector(x), beta, *(out := vector(y, 3)))
        close(out, alpha * a @ x + beta * y)
    blas(t + triangle, LOWER, N, alpha, OnDevice(packed(a)), *vector(x), beta, *(out := vector(y, 3)))
    close(out, alpha * a @ x + beta * y)
    blas(f"{t}symv", LOWER, N, alpha, *matrix(a), *vector(x), beta, *(out := vector(y, 3)))
    close(out, alpha * (np.tril(a) + np.tril(a, -1).T) @ x + beta * y)


@each_type
def test_updates_of_rank_one_and_two(blas, t):
    a, x, y, z, (alpha, _) = self_adjoint(t, N), random(t, N), random(t, N), random(t, M), factors(t)
    for name, other in {"geru": y, "gerc": y.conj()}.items() if t in "CZ" else [("ger", y)]:
        blas(t + name, M, N, alpha, *vector(z), *vector(y, 3), *(out := matrix(np.ones((M, N), a.dtype))))
        close(out, 1 + alpha * np.outer(z, other))
    once, twice = 2 * np.outer(x, x.conj()), alpha * np.outer(x, y.conj())
    changes = {"": ([2.0, *vector(x)], once), "2": ([alpha, *vector(x), *vector(y, 3)], twice + twice.conj().T)}
    for suffix, (given, change) in changes.items():
        blas(f"{t}{'her' if t in 'CZ' else 'syr'}{suffix}", LOWER, N, *given, *(out := matrix(a)))
        close(np.tril(out.get()), np.tril(a + change))
        blas(f"{t}{'hpr' if t in 'CZ' else 'spr'}{suffix}", LOWER, N, *given, out := OnDevice(packed(a)))
        close(out, packed(a + change))
    blas(f"{t}syr", LOWER, N, alpha, *vector(x), *(out := matrix(a)))
    blas(f"{t}syr2", LOWER, N, alpha, *vector(x), *vector(y, 3), *out)
    close(np.tril(out.get()), np.tril(a + alpha * (np.outer(x, x) + np.outer(x, y) + np.outer(y, x))))


@pytest.mark.parametrize("t", "SDCZH")
@pytest.mark.parametrize(("first", "second"), [(PLAIN, ADJOINT), (ADJOINT, PLAIN)])
def test_matrix_products(cuda, blas, code, t, first, second):
    a, b, c, (alpha, beta) = random(t, BATCH, M, K), random(t, BATCH, K, N), random(t, BATCH, M, N), factors(t)
    expected, head, kind = alpha * a @ b + beta * c, (first, second, M, N, K, alpha), code(t)
    a, b = stored(a, first), stored(b, second)
    tail = getattr(cuda.cublas, f"CUBLAS_COMPUTE_{np.finfo(TYPES[t]).bits}F"), cuda.cublas.CUBLAS_GEMM_DEFAULT

    def operands(lay_out, typed):
        arrays = [lay_out(values) for values in (a, b, c)]
        left, right, result = ([array, *[kind] * typed, *array.after] for array in arrays)
        return arrays[2], (*head, *left, *right, beta, *result)

    single = {f"{t}gemm": False, "GemmEx": True} | {f"{t}gemm3m": False for _ in {t} & {*"CZ"}}
    single |= {"S": {"SgemmEx": True}, "C": {"CgemmEx": True, "Cgemm3mEx": True}}.get(t, {})
    for name, typed in single.items():
        out, arguments = operands(lambda values: matrix(values[0]), typed)
        blas(name, *arguments, *(tail if name == "GemmEx" else ()))
        close(out, expected[0])
    for name in (f"{t}gemm{{}}", "Gemm{}Ex", *["Cgemm3m{}"] * (t == "C")):
        typed = name.endswith("Ex")
        out, arguments = operands(matrix, typed)
        blas(name.format("StridedBatched"), *arguments, BATCH, *(tail if typed else ()))
        close(out, expected)
        out, arguments = operands(lambda values: table([*map(matrix, values)]), typed)
        blas(name.format("Batched"), *arguments, BATCH, *(tail if typed else ()))
        close([array.get() for array in out.arrays], expected)


def test_products_of_mixed_types(cuda, blas):
    lib, a, b = cuda.cublas, np.round(9 * random("S", 8, 8)), np.round(9 * random("S", 8, 8))
    for narrow, kind, wide, result, compute in (
        (np.int8, lib.CUDA_R_8I, np.int32, lib.CUDA_R_32I, lib.CUBLAS_COMPUTE_32I),
        (as_bfloat16, lib.CUDA_R_16BF, np.float32, lib.CUDA_R_32F, lib.CUBLAS_COMPUTE_32F),
    ):
        out = matrix(np.zeros((8, 8), wide), 0)
        arrays = matrix(narrow(a.T.copy()), 0), kind, 8, matrix(narrow(b), 0), kind, 8, 0, out, result, 8
        blas("GemmEx", TRANSPOSED, PLAIN, 8, 8, 8, 3, *arrays, compute, lib.CUBLAS_GEMM_DEFAULT)
        close(out, 3 * a @ b)


@real_types
@pytest.mark.parametrize("typed", [False, True])
def test_grouped_products(cuda, blas, code, t, typed):
    sizes, counts = [M, N], [2, 1]
    squares = [random(t, size, size) for size in (M, M, N)]
    a, c = (table([matrix(values, 0) for values in squares]) for _ in range(2))
    given, out = ([array, *[code(t)] * typed, sizes] for array in (a, c))
    compute = [cuda.cublas.CUBLAS_COMPUTE_32F if t == "S" else cuda.cublas.CUBLAS_COMPUTE_64F] * typed
    name, plain = "GemmGroupedBatchedEx" if typed else f"{t}gemmGroupedBatched", [PLAIN] * 2
    blas(name, plain, plain, sizes, sizes, sizes, [1.0, 2.0], *given, *given, [0.0, 1.0], *out, counts, *compute)
    for found, values, alpha, beta in zip(c.arrays, squares, (1, 1, 2), (0, 0, 1), strict=True):
        close(found, alpha * values @ values + beta * values)


@each_type
@pytest.mark.parametrize("transposed", [False, True])
def test_updates_of_rank_k(blas, code, t, transposed):
    a, b, c, (alpha, beta) = random(t, N, K), random(t, N, K), self_adjoint(t, N), factors(t)
    for family in ("syr", "her") if t in "CZ" else ("syr",):
        flip = (lambda values: values.conj().T) if family == "her" else np.transpose
        own, kept = (2.0, 3.0) if family == "her" else (alpha, beta)
        head = LOWER, (ADJOINT if family == "her" else TRANSPOSED) if transposed else PLAIN, N, K
        left, right = (matrix(flip(values) if transposed else values) for values in (a, b))
        product = alpha * a @ flip(b)
        cases = {
            "k": ([own, *left], own * a @ flip(a)),
            "2k": ([alpha, *left, *right], product + flip(product)),
            "kx": ([own, *left, *left], own * a @ flip(a)),
        }
        for suffix, (given, change) in cases.items():
            blas(t + family + suffix, *head, *given, kept, *(out := matrix(c)))
            close(np.tril(out.get()), np.tril(change + kept * c))
        for suffix in ("kEx", "k3mEx") if t == "C" else ():
            blas(t + family + suffix, *head, own, left, code(t), *left.after, kept, out := matrix(c), code(t), N + 2)
            close(np.tril(out.get()), np.tril(cases["k"][1] + kept * c))


@each_type
@pytest.mark.parametrize("side", [LEFT, RIGHT])
def test_products_from_one_side(blas, t, side):
    size, b, c, (alpha, beta) = N if side else M, random(t, M, N), random(t, M, N), factors(t)
    a, triangle, x = self_adjoint(t, size), np.tril(solvable(t, size, size)), random(t, size)

    def product(square):
        return b @ square if side else square @ b

    symmetric = np.tril(a) + np.tril(a, -1).T
    for name, square in {"symm": symmetric, "hemm": a}.items() if t in "CZ" else [("symm", a)]:
        blas(t + name, side, LOWER, M, N, alpha, *matrix(a), *matrix(b), beta, *(out := matrix(c)))
        close(out, alpha * product(square) + beta * c)
    head = side, LOWER, PLAIN, NON_UNIT, M, N
    blas(f"{t}trmm", *head, alpha, *matrix(triangle), *matrix(b), *(out := matrix(c)))
    close(out, alpha * product(triangle))
    blas(f"{t}trsm", *head, 1 / alpha, *matrix(triangle), *out)
    close(out, b)
    blas(f"{t}trsmBatched", *head, 1.0, *table([matrix(triangle)]), *table([out := matrix(product(triangle))]), 1)
    close(out, b)
    blas(f"{t}dgmm", side, M, N, *matrix(b), *vector(x), *out)
    close(out, product(np.diag(x)))


@each_type
@each_operation
def test_sums_and_packing(blas, t, operation):
    a, b, (alpha, beta), out = random(t, M, N), random(t, M, N), factors(t), matrix(random(t, M, N))
    given = [matrix(stored(values, operation)) for values in (a, b)]
    blas(f"{t}geam", operation, operation, M, N, alpha, *given[0], beta, *given[1], *out)
    close(out, alpha * a + beta * b)
    blas(f"{t}geam", operation, PLAIN, M, N, alpha, *given[0], 0, None, M, *out)
    close(out, alpha * a)
    blas(f"{t}trttp", LOWER, N, *matrix(a[:N]), triangle := zeros(t, N * (N + 1) // 2))
    blas(f"{t}tpttr", LOWER, N, triangle, *(out := matrix(0 * a[:N])))
    close(out, np.tril(a[:N]))


@each_type
def test_batched_factorisations(blas, t):
    a, b, tall = solvable(t, BATCH, N, N), random(t, BATCH, N, K), solvable(t, BATCH, M, N)
    pivots, info = zeros(np.int32, BATCH, N), zeros(np.int32, BATCH)

    def batch(values):
        return table([*map(matrix, values)])

    def results(made):
        return np.array([array.get() for array in made.arrays])

    blas(f"{t}matinvBatched", N, *batch(a), *(inverse := batch(0 * a)), info, BATCH)
    close(results(inverse), np.linalg.inv(a))
    blas(f"{t}getrfBatched", N, *(factored := batch(a)), pivots, info, BATCH)
    blas(f"{t}getriBatched", N, *factored, pivots, *(inverse := batch(0 * a)), info, BATCH)
    close(results(inverse), np.linalg.inv(a))
    assert blas(f"{t}getrsBatched", PLAIN, N, K, *factored, pivots, *(solved := batch(b)), BATCH) == 0
    close(results(solved), np.linalg.solve(a, b))
    scales = table([zeros(t, N) for _ in tall])
    assert blas(f"{t}geqrfBatched", M, N, *(factored := batch(tall)), scales, BATCH) == 0
    close(abs(np.triu(results(factored)[:, :N])), abs(np.linalg.qr(tall, "r")))
    assert blas(f"{t}gelsBatched", PLAIN, M, N, K, *batch(tall), *(solved := batch(tall @ b)), info, BATCH) == 0
    close(results(solved)[:, :N], b)


@pytest.mark.parametrize("suffix", ["", "_64", "Async", "Async_64"])
def test_copies(cuda, suffix):
    def copy(name, *arguments):
        exactly(getattr(cuda.cublas, f"cublas{name}{suffix}"), *arguments, *[None] * ("Async" in suffix))
        cuda.runtime.cudaDeviceSynchronize()

    x, a = random("D", N), np.asfortranarray(random("D", M, N))
    copy("SetVector", N, 8, x, 1, *(there := vector(0 * x)))
    copy("GetVector", N, 8, *there, back := 0 * x, 1)
    close(back, x)
    copy("SetMatrix", M, N, 8, a, M, *(there := matrix(0 * a)))
    copy("GetMatrix", M, N, 8, *there, back := 0 * a, M)
    close(back, a)
    with pytest.raises(ValueError, match="but the call needs"):
        copy("GetMatrix", M, N, 8, *there, back, M + 1)


def test_device_pointer_mode(cuda):
    lib, x = cuda.cublas, random("S", N)
    with cuda.top.owned(lib.cublasCreate) as handle:
        with pytest.raises(TypeError, match="alpha: expected host memory"):
            lib.cublasSscal(handle, N, zeros("S", 1), *vector(x))
        lib.cublasSetPointerMode(handle, lib.CUBLAS_POINTER_MODE_DEVICE)
        exactly(lib.cublasSscal, handle, N, alpha := OnDevice(np.float32([3])), *(scaled := vector(x)))
        lib.cublasSscal(handle, N, ctypes.c_void_p(alpha.address), *scaled)
        assert exactly(lib.cublasSdot, handle, N, *scaled, *vector(x), result := zeros("S", 1)) is None
        close(result, [9 * x @ x])
        with pytest.raises(TypeError, match="alpha: the library expects it on the device"):
            lib.cublasSscal(handle, N, 3.0, *scaled)
        with pytest.raises(TypeError, match="result: the library expects it on the device"):
            lib.cublasSnrm2(handle, N, *scaled)


def test_a_step_below_one_leaves_a_vector_alone(cuda, handle):
    """So no extent is asked for."""
    one = OnDevice(np.float32([3]))
    for step in (0, -1):
        cuda.cublas.cublasSscal(handle, 1000, 2.0, one, step)
        found = [
            getattr(cuda.cublas, f"cublas{name}")(handle, 1000, one, step) for name in ("Snrm2", "Sasum", "Isamax")
        ]
        close(found, 0)
    close(one, [3])
