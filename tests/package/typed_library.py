"""A small library in the style of cuBLAS and NCCL, which works on host memory, with a profile of families."""

import pytest

from helpers import bind, import_from, write

HEADER = """
typedef enum { OK, FAILED, BUSY } status;
typedef enum { REAL32, REAL64, PAIR32, ODD } kind;
typedef struct { float x, y; } pair;
typedef struct engine *engine_t;
typedef struct CUstream_st *stream_t;
status tCreate(engine_t *engine, int ranks);
status tDestroy(engine_t engine);
status tRanks(engine_t engine, int *count);
status tSetMode(engine_t engine, int on_device);
status tGetMode(engine_t engine, int *on_device);
status tSscal(engine_t engine, int n, const float *alpha, float *x, int incx);
status tDscal(engine_t engine, int n, const double *alpha, double *x, int incx);
status tCscal(engine_t engine, int n, const pair *alpha, pair *x, int incx);
status tScalEx(engine_t engine, int n, const void *alpha, kind alphaType, void *x, kind xType, int incx);
status tSsum(engine_t engine, int trans, int m, int n, const float *A, int lda, float *result);
status tSsumBatched(engine_t engine, int trans, int m, int n, const float *A, int lda, long strideA, int batch,
                    float *result);
status tCdouble(engine_t engine, pair *value);
status tGather(engine_t engine, int count, float *into, int wanted);
status tAttach(engine_t engine, float *values);
status tSend(const float *values, int count, engine_t engine, stream_t stream);
status tScopy(engine_t engine, int n, const float *x, int incx, float *y, int incy);
status tSetStream(engine_t engine, stream_t stream);
status tGetStream(engine_t engine, stream_t *stream);
status tSaxpy(engine_t engine, int n, const float *alpha, const float *x, int incx, float *y, int incy);
status tGroupStart(void);
status tGroupEnd(void);
status tPoll(engine_t engine, status *state);
status tSplit(engine_t engine, engine_t *part);
status tFinish(engine_t engine);
status tJob(signed char job, int *code);
status tSetLogger(void (*logger)(int));
status tLog(int number);
const char *tLastError(engine_t engine);
"""
SOURCE = """
#include <stdlib.h>
struct engine { int ranks, mode; status state; engine_t *part; stream_t stream; };
status tCreate(engine_t *e, int ranks) { (*e = calloc(1, sizeof **e))->ranks = ranks; return ranks ? OK : FAILED; }
status tDestroy(engine_t e) { free(e); return OK; }
status tRanks(engine_t e, int *count) { *count = e->ranks; return OK; }
status tSetMode(engine_t e, int mode) { e->mode = mode; return OK; }
status tGetMode(engine_t e, int *mode) { *mode = e->mode; return OK; }
#define SCALE(name, T, C) status name(engine_t e, int n, const T *alpha, T *x, int incx) { \\
    for (int i = 0; i < n; i++) ((C *)x)[i * abs(incx)] *= *(C *)alpha; return OK; }
SCALE(tSscal, float, float) SCALE(tDscal, double, double) SCALE(tCscal, pair, float _Complex)
status tScalEx(engine_t e, int n, const void *alpha, kind a, void *x, kind b, int incx) {
    return b == ODD ? OK : b == REAL32 ? tSscal(e, n, alpha, x, incx) : tDscal(e, n, alpha, x, incx); }
status tSsumBatched(engine_t e, int t, int m, int n, const float *A, int lda, long stride, int batch, float *sum) {
    *sum = 0;
    for (int b = 0; b < batch; b++) for (int i = 0; i < m; i++) for (int j = 0; j < n; j++)
        *sum += A[b * stride + (t ? j + i * lda : i + j * lda)];
    return OK; }
status tSsum(engine_t e, int t, int m, int n, const float *A, int lda, float *sum) {
    return tSsumBatched(e, t, m, n, A, lda, 0, 1, sum); }
status tCdouble(engine_t e, pair *value) { value->x *= 2; value->y *= 2; return OK; }
status tGather(engine_t e, int count, float *into, int wanted) {
    for (int i = 0; wanted && i < count * e->ranks; i++) into[i] = i; return OK; }
static int depth;
status tGroupStart(void) { depth++; return OK; }
status tGroupEnd(void) { depth--; return OK; }
status tAttach(engine_t e, float *values) { return OK; }
status tSend(const float *values, int count, engine_t e, stream_t stream) { return depth ? OK : (e->state = BUSY); }
status tScopy(engine_t e, int n, const float *x, int incx, float *y, int incy) {
    for (int i = 0; i < n; i++) y[i * incy] = x[i * incx]; return OK; }
status tSetStream(engine_t e, stream_t stream) { e->stream = stream; return OK; }
status tGetStream(engine_t e, stream_t *stream) { *stream = e->stream; return OK; }
status tSaxpy(engine_t e, int n, const float *alpha, const float *x, int incx, float *y, int incy) {
    for (int i = 0; i < n; i++) y[i * incy] += *alpha * x[i * incx]; return OK; }
status tPoll(engine_t e, status *state) { *state = e->state; return OK; }
status tSplit(engine_t e, engine_t *part) { e->part = part; return e->state = BUSY; }
status tFinish(engine_t e) { e->state = OK; return e->part ? tCreate(e->part, 9) : OK; }
status tJob(signed char job, int *code) { *code = job; return OK; }
static void (*current)(int);
status tSetLogger(void (*logger)(int)) { current = logger; return OK; }
status tLog(int number) { current(number); return OK; }
const char *tLastError(engine_t e) { return "there must be a rank"; }
"""
PROFILE = r"""
header = "sample.h"
family_names = "t{}"
types.streams = ["CUstream_st"]
status = { type = "status", last_error = "tLastError", accepted = { "tS[ep]*" = "BUSY" } }
work = { starts_group = ["tGroupStart"], ends_group = ["tGroupEnd"] }
elements.kind = { REAL32 = "float32", REAL64 = "float64", PAIR32 = "complex64" }

[families]
'Create' = 'engine = created'
'Destroy' = 'engine = destroyed release'
'Ranks|GetMode|Job' = '<int\*> = out; job = letter'
'.scal|ScalEx' = 'alpha = scalar; x = vector(n, incx, device=0); alpha|x += type=$0Type'
'Ssum.*' = 'A = matrix(m, n, lda, trans, device=0); result = result; A += batch=batch; A += stride=stride$0'
'GetStream' = 'stream = out'
'Saxpy' = 'engine = handle(stream=tGetStream(engine)); alpha = scalar; x|y = vector(n, inc$0)'
'Cdouble' = 'value = updated'
'.*' = 'alpha|result|value += device=tGetMode(engine)'
'Gather' = 'into = items(count * tRanks(engine), device=0, when=wanted)'
'Attach' = 'values = items(2, device=None, kept=engine.values)?'
'Send' = 'values = items(count); engine = grouped'
'Scopy' = 'engine = handle(stream=0); x|y = vector(n, inc$0)'
'Poll' = 'state = polled(engine, BUSY)'
'Split' = 'part = late until(engine)'
'SetLogger' = 'logger = hook'
"""


def build(folder):
    raw = bind(folder, HEADER, f"--profile={write(folder / 'sample.toml', PROFILE)}", source=SOURCE)
    return import_from(folder, raw.__name__.replace(".", ".checked."))


@pytest.fixture(scope="module")
def lib(tmp_path_factory):
    return build(tmp_path_factory.mktemp("typed"))


@pytest.fixture
def engine(lib):
    yield (engine := lib.tCreate(3))
    lib.tDestroy(engine)
