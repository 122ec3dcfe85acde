/* A driver that runs work as late as it may. Work that meets poisoned memory counts as a fault.
   Graphs and user objects behave as the real driver's do in tests/gpu/test_gpu_safety.py. */
#define _GNU_SOURCE
#include <cuda.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define POISON 0xDD
#define MOST 64
typedef struct CUuserObject_st { int count; CUhostFn destroy; void *data; } Object;
typedef struct CUevent_st { struct CUstream_st *stream; long position; } Event;
typedef struct CUgraphNode_st {
    struct CUgraphNode_st *next, *origin;
    unsigned char *to, *from;
    size_t size;
    CUhostFn function;
    void *user;
    Event awaited;
    Object *released;
} Work;
typedef struct CUgraph_st { int nodes, objects; Work *node[MOST]; Object *object[MOST]; } Graph;
typedef struct CUstream_st { Work *first, *last; long queued, done; Graph *capture; } Stream;

long faults, host_waits, events;
static Stream streams[8];
static int stream_count = 1;
static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static void unlock(int *unused) { pthread_mutex_unlock(&mutex); }
#define LOCKED int locked __attribute__((cleanup(unlock))) = pthread_mutex_lock(&mutex)
#define STREAM(handle) ((size_t)(handle) <= 2 ? streams : (handle))

static Work *copy_of(Work work) { return memcpy(malloc(sizeof work), &work, sizeof work); }
static void release(Object *object) { if (!--object->count) object->destroy(object->data), free(object); }
static void run_to(Stream *stream, long position) {
    while (stream->done < position) {
        Work *work = stream->first;
        stream->first = work->next, stream->done++;
        if (work->awaited.stream) run_to(work->awaited.stream, work->awaited.position);
        if (work->size && (*work->to == POISON || *work->from == POISON)) faults++;
        else if (work->size) memmove(work->to, work->from, work->size);
        if (work->function) work->function(work->user);
        if (work->released) release(work->released);
        free(work);
    }
}
static CUresult add(CUgraphNode *node, Graph *graph, Work work) {
    LOCKED;
    *node = graph->node[graph->nodes++] = copy_of(work);
    return 0;
}
static CUresult queue(CUstream handle, Work work) {
    LOCKED;
    Stream *stream = STREAM(handle);
    CUgraphNode node;
    if (stream->capture) return add(&node, stream->capture, work);
    work.next = NULL, node = copy_of(work), stream->queued++;
    if (stream->first) stream->last->next = node; else stream->first = node;
    stream->last = node;
    return 0;
}
/* The device gets on with its work, unseen by the package. */
void make_progress(CUstream handle, long steps) {
    LOCKED;
    Stream *stream = STREAM(handle);
    run_to(stream, stream->done + steps < stream->queued ? stream->done + steps : stream->queued);
}

CUresult cuDriverGetVersion(int *version) { *version = 13000; return 0; }
CUresult cuCtxGetId(CUcontext context, unsigned long long *id) { *id = 1; return 0; }
CUresult cuStreamGetCtx(CUstream stream, CUcontext *context) { *context = (CUcontext)16; return 0; }
CUresult cuStreamCreate(CUstream *stream, unsigned flags) { LOCKED; *stream = streams + stream_count++; return 0; }
CUresult cuStreamSynchronize(CUstream stream) { host_waits++; make_progress(stream, 1L << 30); return 0; }
CUresult cuCtxSynchronize(void) { for (int at = 0; at < 8; at++) cuStreamSynchronize(streams + at); return 0; }
CUresult cuEventCreate(CUevent *event, unsigned flags) { LOCKED; events++; *event = calloc(1, sizeof(Event)); return 0; }
CUresult cuEventDestroy(CUevent event) { LOCKED; events--; free(event); return 0; }
CUresult cuEventRecord(CUevent event, CUstream stream) {
    LOCKED;
    *event = (Event){STREAM(stream), STREAM(stream)->queued};
    return 0;
}
CUresult cuEventQuery(CUevent event) { LOCKED; return event->stream->done < event->position ? CUDA_ERROR_NOT_READY : 0; }
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) { return queue(stream, (Work){.awaited = *event}); }

static Work copying(const void *to, const void *from, size_t size) {
    return (Work){.to = (void *)to, .from = (void *)from, .size = size};
}
CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
    return queue(stream, copying((void *)to, (void *)from, size));
}
CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t size) { return cuMemcpyAsync(to, from, size, NULL); }
CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *c, CUstream stream) {
    return queue(stream, copying((void *)c->dstDevice, c->srcHost, c->WidthInBytes));
}
CUresult cuMemcpyBatchAsync(CUdeviceptr *to, CUdeviceptr *from, size_t *sizes, size_t count, CUmemcpyAttributes *a,
                            size_t *b, size_t c, CUstream stream) {
    for (size_t at = 0; at < count; at++) cuMemcpyAsync(to[at], from[at], sizes[at], stream);
    return 0;
}
CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *user) {
    return queue(stream, (Work){.function = function, .user = user});
}

/* The one kernel copies eight bytes from its second pointer to its first. */
static Work kernel(void **arguments) { return copying(*(void **)arguments[0], *(void **)arguments[1], 8); }
CUresult cuFuncGetParamInfo(CUfunction function, size_t at, size_t *offset, size_t *size) { *size = 8; return at > 1; }
CUresult cuLaunchKernel(CUfunction function, unsigned a, unsigned b, unsigned c, unsigned d, unsigned e, unsigned f,
                        unsigned shared, CUstream stream, void **arguments, void **extra) {
    return queue(stream, kernel(arguments));
}
CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **arguments, void **extra) {
    return queue(config->hStream, kernel(arguments));
}

CUresult cuGraphCreate(CUgraph *graph, unsigned flags) { *graph = calloc(1, sizeof(Graph)); return 0; }
CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) { return cuGraphCreate(&stream->capture, 0); }
CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) { *graph = stream->capture, stream->capture = NULL; return 0; }
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *state) { *state = !!STREAM(stream)->capture; return 0; }
CUresult cuStreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus *state, cuuint64_t *id, CUgraph *graph,
                                const CUgraphNode **a, const CUgraphEdgeData **b, size_t *c) {
    *graph = STREAM(stream)->capture;
    return cuStreamIsCapturing(stream, state);
}
CUresult cuGraphAddKernelNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                              const CUDA_KERNEL_NODE_PARAMS *params) {
    return add(node, graph, kernel(params->kernelParams));
}
CUresult cuGraphAddHostNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                            const CUDA_HOST_NODE_PARAMS *params) {
    return add(node, graph, (Work){.function = params->fn, .user = params->userData});
}
CUresult cuGraphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *params) {
    Work work = kernel(params->kernelParams);
    node->to = work.to, node->from = work.from;
    return 0;
}
CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *params) {
    Graph *graph = (Graph *)executable;
    for (int at = 0; at < graph->nodes; at++)
        if (graph->node[at]->origin == node) return cuGraphKernelNodeSetParams(graph->node[at], params);
    return CUDA_ERROR_INVALID_VALUE;
}
CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count) {
    if (nodes) memcpy(nodes, graph->node, graph->nodes * sizeof *nodes);
    *count = graph->nodes;
    return 0;
}
CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type) { *type = CU_GRAPH_NODE_TYPE_KERNEL; return 0; }
CUresult cuGraphClone(CUgraph *clone, CUgraph graph) {
    LOCKED;
    cuGraphCreate(clone, 0);
    **clone = *graph;
    for (int at = 0; at < graph->nodes; at++) ((*clone)->node[at] = copy_of(*graph->node[at]))->origin = graph->node[at];
    for (int at = 0; at < graph->objects; at++) graph->object[at]->count++;
    return 0;
}
CUresult cuGraphInstantiate(CUgraphExec *executable, CUgraph graph, unsigned long long flags) {
    return cuGraphClone((CUgraph *)executable, graph);
}
CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
    LOCKED;
    Graph *graph = (Graph *)executable;
    for (int at = 0; at < graph->nodes; at++) queue(stream, *graph->node[at]);
    for (int at = 0; at < graph->objects; at++) graph->object[at]->count++, queue(stream, (Work){.released = graph->object[at]});
    return 0;
}
CUresult cuGraphDestroy(CUgraph graph) {
    LOCKED;
    for (int at = 0; at < graph->nodes; at++) free(graph->node[at]);
    for (int at = 0; at < graph->objects; at++) release(graph->object[at]);
    free(graph);
    return 0;
}
CUresult cuGraphExecDestroy(CUgraphExec executable) { return cuGraphDestroy((CUgraph)executable); }
CUresult cuUserObjectCreate(CUuserObject *object, void *data, CUhostFn destroy, unsigned count, unsigned flags) {
    *(*object = malloc(sizeof(Object))) = (Object){count, destroy, data};
    return 0;
}
CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned count, unsigned flags) {
    LOCKED;
    if (graph->objects == MOST) abort();
    graph->object[graph->objects++] = object;
    if (!(flags & CU_GRAPH_USER_OBJECT_MOVE)) object->count++;
    return 0;
}
CUresult cuGraphReleaseUserObject(CUgraph graph, CUuserObject object, unsigned count) {
    LOCKED;
    for (int at = 0; at < graph->objects; at++)
        if (graph->object[at] == object) graph->object[at] = graph->object[--graph->objects], release(object);
    return 0;
}
