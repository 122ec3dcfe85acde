"""cuSOLVER against NumPy and SciPy."""

import inspect

import numpy as np
import pytest
from exact_arrays import DATA_TYPES, REAL, TYPES, OnDevice, close, exactly, hermitian, matrix, random, table, zeros
from exact_arrays import well_conditioned as solvable

pytestmark = pytest.mark.gpu
M, N, K, BATCH = 7, 5, 3, 2
LOWER = LEFT = PLAIN = 0
VECTORS = 1
each_type = pytest.mark.parametrize("t", "SDCZ")


@pytest.fixture(scope="module")
def handle(cuda):
    with cuda.top.owned(cuda.cusolver.cusolverDnCreate) as handle:
        yield handle


@pytest.fixture
def solve(cuda, handle):
    """Calls a function by its short name. It asks for the workspace, and sees that `info` is 0."""

    def call(name, *arguments, infos=1):
        function = getattr(cuda.cusolver, f"cusolverDn{name}")
        names, given = list(inspect.signature(function).parameters), iter((handle, *arguments))
        info = OnDevice(np.full(infos, 9, np.int32))
        rooms = [label for label in names if "work" in label.lower() and label != "rwork" or "buffer" in label]
        values = {label: info if "info" in label.lower() else next(given) for label in names if label not in rooms}
        if rooms:
            ask = getattr(cuda.cusolver, f"cusolverDn{name}_bufferSize")
            size = ask(*(values.get(label) for label in inspect.signature(ask).parameters))
            if len(rooms) == 4:
                made = zeros(np.uint8, size[0]), size[0], bytearray(size[1]), size[1]
            else:
                made = zeros(np.uint8 if "lwork_bytes" in rooms else name[0], size), size
            values |= zip(rooms, made, strict=False)
        result = exactly(function, *(values[label] for label in names))
        close(info, 0)
        return result

    return call


def named(t, real, complex_):
    return t + (complex_ if t in "CZ" else real)


def dense(values):
    """A batch without gaps."""
    rows, columns = values.shape[1:]
    return OnDevice(values, [rows * columns, 1, rows], [rows])


@each_type
def test_cholesky(solve, t):
    a, b = hermitian(t, N), random(t, N, K)
    solve(f"{t}potrf", LOWER, N, *(factor := matrix(a)))
    close(np.tril(factor.get()), np.linalg.cholesky(a))
    solve(f"{t}potrs", LOWER, N, K, *factor, *(x := matrix(b)))
    close(x, np.linalg.solve(a, b))
    solve(f"{t}potri", LOWER, N, *factor)
    close(np.tril(factor.get()), np.tril(np.linalg.inv(a)))
    solve(f"{t}lauum", LOWER, N, *(product := matrix(a)))
    close(np.tril(product.get()), np.tril(np.tril(a).conj().T @ np.tril(a)))
    solve(f"{t}potrfBatched", LOWER, N, *(factors := table([matrix(a), matrix(a)])), BATCH, infos=BATCH)
    solve(f"{t}potrsBatched", LOWER, N, 1, *factors, *table([matrix(b[:, :1]), x := matrix(b[:, 1:2])]), BATCH)
    close(x, np.linalg.solve(a, b[:, 1:2]))


@each_type
def test_lu(solve, t):
    a, b, pivots = solvable(t, N, N)[::-1], random(t, N, K), zeros(np.int32, N)
    solve(f"{t}getrf", N, N, *(factors := matrix(a)), pivots)
    solve(f"{t}getrs", PLAIN, N, K, *factors, pivots, *(x := matrix(b)))
    close(x, np.linalg.solve(a, b))
    assert solve(f"{t}{t}gesv", N, K, *matrix(a), pivots, *matrix(b), *(x := matrix(0 * b))) is not None
    close(x, np.linalg.solve(a, b))


@each_type
def test_qr(solve, t):
    a, c, scales = random(t, M, N), random(t, M, K), zeros(t, N)
    solve(f"{t}geqrf", M, N, *(factors := matrix(a)), scales)
    triangle = np.triu(factors.get()[:N])
    solve(named(t, "ormqr", "unmqr"), LEFT, 2 if t in "CZ" else 1, M, K, N, *factors, scales, *(turned := matrix(c)))
    solve(named(t, "orgqr", "ungqr"), M, N, N, *factors, scales)
    close(factors.get() @ triangle, a)
    close(turned.get()[:N], factors.get().conj().T @ c)


@each_type
def test_tridiagonal_form(solve, t):
    a, diagonal, beside, scales = hermitian(t, N), zeros(REAL[t], N), zeros(REAL[t], N - 1), zeros(t, N - 1)
    solve(named(t, "sytrd", "hetrd"), LOWER, N, *(q := matrix(a, 0)), diagonal, beside, scales)
    with pytest.raises(ValueError, match="A: the array has"):  # it would clear the padding too
        solve(named(t, "orgtr", "ungtr"), LOWER, N, *matrix(a), scales)
    solve(named(t, "orgtr", "ungtr"), LOWER, N, *q, scales)
    close(q.get() @ (np.diag(diagonal.get()) + np.diag(beside.get(), 1) + np.diag(beside.get(), -1)), a @ q.get())


@each_type
def test_eigenvalues(cuda, solve, t):
    linalg, lib = pytest.importorskip("scipy.linalg"), cuda.cusolver
    a, b, found = hermitian(t, N), hermitian(t, N), zeros(REAL[t], N)
    expected, general = np.linalg.eigvalsh(a), linalg.eigvalsh(a, b)
    solve(named(t, "syevd", "heevd"), VECTORS, LOWER, N, *(vectors := matrix(a)), found)
    close(found, expected)
    close(a @ vectors.get(), vectors.get() * expected)
    some = VECTORS, lib.CUSOLVER_EIG_RANGE_I, LOWER, N, *matrix(a), 0.0, 0.0, 1, 2, found
    assert solve(named(t, "syevdx", "heevdx"), *some) == 2
    close(found.get()[:2], expected[:2])
    solve(named(t, "sygvd", "hegvd"), 1, VECTORS, LOWER, N, *matrix(a), *matrix(b), found)
    close(found, general)
    with cuda.top.owned(lib.cusolverDnCreateSyevjInfo) as jacobi:
        solve(named(t, "syevj", "heevj"), VECTORS, LOWER, N, *matrix(a), found, jacobi)
        close(found, expected)
        solve(named(t, "sygvj", "hegvj"), 1, VECTORS, LOWER, N, *matrix(a), *matrix(b), found, jacobi)
        close(found, general)
        both = VECTORS, LOWER, N, *dense(np.array([b, a])), (found := zeros(REAL[t], BATCH, N)), jacobi, BATCH
        solve(named(t, "syevjBatched", "heevjBatched"), *both, infos=BATCH)
        close(found.get()[1], expected)


@each_type
def test_singular_values(cuda, solve, t):
    """gesvdj fails if an allocation ends before its last column's padding, so it gets none."""
    a, found = random(t, M, N), zeros(REAL[t], N)
    expected = np.linalg.svd(a, compute_uv=False)
    for job, columns in (("A", M), ("S", N)):
        u, vt = matrix(random(t, M, columns)), matrix(random(t, N, N))
        solve(f"{t}gesvd", job, job, M, N, *matrix(a), found, *u, *vt, None)
        close(u.get()[:, :N] * found.get() @ vt.get(), a)
    solve(f"{t}gesvd", "N", "N", M, N, *matrix(a), found, None, M, None, N, None)
    close(found, expected)
    with cuda.top.owned(cuda.cusolver.cusolverDnCreateGesvdjInfo) as jacobi:
        for economy, columns in ((0, M), (1, N)):
            u, v = matrix(random(t, M, columns), 0), matrix(random(t, N, N), 0)
            solve(f"{t}gesvdj", VECTORS, economy, M, N, *matrix(a, 0), found, *u, *v, jacobi)
            close(u.get()[:, :N] * found.get() @ v.get().conj().T, a)
        found, u, v = zeros(REAL[t], BATCH, N), dense(random(t, BATCH, M, M)), dense(random(t, BATCH, N, N))
        solve(f"{t}gesvdjBatched", VECTORS, M, N, *dense(np.array([a, a])), found, *u, *v, jacobi, BATCH, infos=BATCH)
        close(found, [expected] * BATCH)


@each_type
def test_generic_functions(cuda, solve, t):
    lib, a, b, tall = cuda.cusolver, hermitian(t, N), random(t, N, K), random(t, M, N)
    kind, real, pivots = getattr(lib, DATA_TYPES[t]), getattr(lib, DATA_TYPES[REAL[t]]), zeros(np.int64, N)
    found = zeros(REAL[t], N)
    with cuda.top.owned(lib.cusolverDnCreateParams) as p:
        solve("Xpotrf", p, LOWER, N, kind, *(factor := matrix(a)), kind)
        solve("Xpotrs", p, LOWER, N, K, kind, *factor, kind, *(x := matrix(b)))
        close(x, np.linalg.solve(a, b))
        solve("Xtrtri", LOWER, 0, N, kind, *factor)
        close(np.tril(factor.get()), np.linalg.inv(np.linalg.cholesky(a)))
        solve("Xgetrf", p, N, N, kind, *(factor := matrix(a)), pivots, kind)
        solve("Xgetrs", p, PLAIN, N, K, kind, *factor, pivots, kind, *(x := matrix(b)))
        close(x, np.linalg.solve(a, b))
        solve("Xgeqrf", p, M, N, kind, *(factor := matrix(tall)), kind, zeros(t, N), kind)
        close(abs(np.triu(factor.get()[:N])), abs(np.linalg.qr(tall, "r")))
        solve("Xsyevd", p, VECTORS, LOWER, N, kind, *matrix(a), real, found, kind)
        close(found, eigenvalues := np.linalg.eigvalsh(a))
        limits = 0.0, float(eigenvalues[1:3].mean()), 0, 0
        assert (
            solve(
                "Xsyevdx", p, VECTORS, lib.CUSOLVER_EIG_RANGE_V, LOWER, N, kind, *matrix(a), *limits, real, found, kind
            )
            == 2
        )
        u, v = (kind, *matrix(tall)), (kind, *matrix(a))
        solve("Xgesvd", p, "S", "S", M, N, kind, *matrix(tall), real, found, *u, *v, kind)
        close(found, singular := np.linalg.svd(tall, compute_uv=False))
        assert solve("Xgesvdp", p, VECTORS, 1, M, N, kind, *matrix(tall), real, found, *u, *v, kind) < 1e-3
        close(found, singular)
        with pytest.raises(TypeError, match="A: expected items of type"):
            solve("Xpotrf", p, LOWER, N, kind, *matrix(a.real.astype(np.int32)), kind)


@each_type
def test_sparse_solvers(cuda, t):
    sparse, lib = pytest.importorskip("scipy.sparse"), cuda.cusolver_sp
    a, b = sparse.csr_array(np.triu(np.tril(hermitian(t, N), 1), -1)), random(t, N)
    expected, parts = np.linalg.solve(a.toarray(), b), (a.data, a.indptr, a.indices, b)
    with (
        cuda.top.owned(lib.cusolverSpCreate) as handle,
        cuda.top.owned(cuda.cusparse.cusparseCreateMatDescr) as general,
    ):
        for name in ("qr", "chol"):
            function, head = getattr(lib, f"cusolverSp{t}csrlsv{name}"), (handle, N, a.nnz, general)
            assert exactly(function, *head, *map(OnDevice, parts), 1e-6, 0, x := zeros(t, N)) == -1
            close(x, expected)
            assert getattr(lib, f"{function.__name__}Host")(*head, *parts, 1e-6, 0, x := np.zeros(N, TYPES[t])) == -1
            close(x, expected)


@each_type
def test_symmetric_indefinite(cuda, solve, t):
    a, b, pivots, kind = hermitian(t, N), random(t, N, K), zeros(np.int32, N), getattr(cuda.cusolver, DATA_TYPES[t])
    a = np.tril(a) + np.tril(a, -1).T
    solve(f"{t}sytrf", LOWER, N, *(factors := matrix(a)), pivots)
    solve("Xsytrs", LOWER, N, K, kind, *factors, OnDevice(pivots.get().astype(np.int64)), kind, *(x := matrix(b)))
    close(x, np.linalg.solve(a, b))


@each_type
def test_bidiagonal_form(solve, t):
    a, diagonal, beside, scales = random(t, M, N), zeros(REAL[t], N), zeros(REAL[t], N - 1), zeros(t, N)
    solve(f"{t}gebrd", M, N, *(q := matrix(a, 0)), diagonal, beside, scales, zeros(t, N))
    close(np.linalg.svd(np.diag(diagonal.get()) + np.diag(beside.get(), 1))[1], np.linalg.svd(a)[1])
    solve(named(t, "orgbr", "ungbr"), LEFT, M, N, N, *q, scales)
    close(q.get() @ q.get().conj().T @ a, a)


@each_type
def test_batches(cuda, solve, t):
    lib, a, tall = cuda.cusolver, np.array([hermitian(t, N) for _ in range(BATCH)]), random(t, BATCH, M, N)
    kind, real, found = getattr(lib, DATA_TYPES[t]), getattr(lib, DATA_TYPES[REAL[t]]), zeros(REAL[t], BATCH, N)
    with cuda.top.owned(lib.cusolverDnCreateParams) as p:
        solve("XsyevBatched", p, VECTORS, LOWER, N, kind, *dense(a), real, found, kind, BATCH, infos=BATCH)
    close(found, np.linalg.eigvalsh(a))
    outputs = found, N, *matrix(0 * tall, 0), *matrix(0 * a, 0), np.zeros(BATCH)
    solve(f"{t}gesvdaStridedBatched", VECTORS, N, M, N, *matrix(tall, 0), *outputs, BATCH, infos=BATCH)
    close(found, np.linalg.svd(tall)[1], 1e-3)
