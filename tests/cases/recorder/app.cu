// Launches kernels in the way that its first argument names. Most ways add 1 to N floats that start as 0, 1, 2...
#include <cuda.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <thread>
#include <vector>

#define MUST(call) ((call) == 0 ? void() : (fprintf(stderr, "line %d failed\n", __LINE__), exit(9)))

constexpr int N = 1024;

__global__ void add(float *x, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        x[i] += 1;
}

namespace inner
{
__global__ void add(float *x)
{
    x[0] = -1;
}
template <class T, unsigned FACTOR> __global__ void scale(T *x)
{
    x[threadIdx.x] *= FACTOR;
}
} // namespace inner

struct Span {
    int count;
    float *first, *last;
    float **rows;
};

__global__ void gather(Span span, unsigned long long)
{
    span.first[0] = span.rows[1][0] + span.last[-1];
}

__constant__ float weights[4];
__device__ float *source;
static __device__ int calls;
__managed__ int total;
__device__ int unused[64], passed[8];

__global__ void with_variables(int *out)
{
    out[0] = total += ++calls + weights[threadIdx.x] * source[2];
}
__global__ void with_map(int, const __grid_constant__ CUtensorMap map, int *out)
{
    *out = map.opaque[1];
}
__global__ void with_texture(float *x, cudaTextureObject_t texture)
{
    x[0] = tex1Dfetch<float>(texture, 1);
}

__global__ void spin(volatile int *flag)
{
    while (!*flag) {
    }
}

static float *fill(float *x)
{
    std::vector<float> values(N);
    for (int i = 0; i < N; i++)
        values[i] = i;
    MUST(cudaMemcpy(x, values.data(), N * sizeof(float), cudaMemcpyDefault));
    MUST(cudaDeviceSynchronize());
    return x;
}

template <class T = float> static T *allocate(size_t count = N)
{
    T *x;
    MUST(cudaMalloc(&x, count * sizeof(T)));
    MUST(cudaMemset(x, 0, count * sizeof(T)));
    return x;
}

static cudaStream_t new_stream()
{
    cudaStream_t stream;
    MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

static void launch(float *x, cudaStream_t stream = 0)
{
    add<<<4, 256, 16, stream>>>(x, N);
}

static CUfunction function()
{
    cudaFunction_t found;
    MUST(cudaGetFuncBySymbol(&found, (void *)add));
    return found;
}

static void launch_with(float *x, cudaLaunchAttribute attribute)
{
    cudaLaunchConfig_t config = {4, 256, 16, 0, &attribute, 1};
    MUST(cudaLaunchKernelEx(&config, add, x, N));
}

// Two mappings that touch, in a larger range.
static float *map_memory()
{
    const size_t granule = 2 << 20;
    CUdeviceptr start;
    CUmemAllocationProp kind = {
        CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    CUmemAccessDesc access = {kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    MUST(cuMemAddressReserve(&start, 8 * granule, 0, 0, 0));
    for (size_t i = 1; i <= 2; i++) {
        CUmemGenericAllocationHandle handle;
        MUST(cuMemCreate(&handle, granule, &kind, 0));
        MUST(cuMemMap(start + i * granule, granule, 0, handle, 0));
    }
    MUST(cuMemSetAccess(start + granule, 2 * granule, &access, 1));
    return (float *)(start + 2 * granule) - N / 2;
}

static float *memory_of_kind(const std::string &kind)
{
    float *x = nullptr;
    if (kind == "async")
        MUST(cudaMallocAsync(&x, N * sizeof(float), 0));
    if (kind == "managed")
        MUST(cudaMallocManaged(&x, N * sizeof(float)));
    if (kind == "pinned")
        MUST(cudaMallocHost(&x, N * sizeof(float)));
    if (kind == "registered") {
        void *host = aligned_alloc(4096, N * sizeof(float));
        MUST(cudaHostRegister(host, N * sizeof(float), cudaHostRegisterMapped));
        MUST(cudaHostGetDevicePointer(&x, host, 0));
    }
    return fill(kind == "mapped" ? map_memory() : kind == "pool" ? allocate(1 << 29) + 64 : x ? x : allocate());
}

static void run_graph(cudaGraph_t graph)
{
    cudaGraphExec_t executable;
    MUST(cudaGraphInstantiate(&executable, graph));
    for (int i = 0; i < 2; i++)
        MUST(cudaGraphLaunch(executable, 0));
    MUST(cudaDeviceSynchronize());
}

static void through_graph(float *x)
{
    cudaStream_t stream = new_stream();
    cudaGraph_t graph;
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    launch(x, stream);
    MUST(cudaStreamEndCapture(stream, &graph));
    run_graph(graph);
}

static const std::map<std::string, void (*)(float *)> ways = {
    {"plain", [](float *x) { launch(x); }},
    {"thrice", [](float *x) { launch(x), launch(x), launch(x); }},
    {"driver",
     [](float *x) {
         int n = N;
         void *values[] = {&x, &n};
         MUST(cuLaunchKernel(function(), 4, 1, 1, 256, 1, 1, 16, 0, values, nullptr));
     }},
    {"extra",
     [](float *x) {
         struct {
             float *x;
             int n;
         } values = {x, N};
         size_t bytes = 12;
         void *extra[] = {CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_BUFFER_POINTER, &values,
                          CU_LAUNCH_PARAM_END};
         MUST(cuLaunchKernel(function(), 4, 1, 1, 256, 1, 1, 16, 0, nullptr, extra));
     }},
    {"cooperative",
     [](float *x) {
         int n = N;
         void *values[] = {&x, &n};
         MUST(cudaLaunchCooperativeKernel((void *)add, 4, 256, values, 16));
     }},
    {"cluster",
     [](float *x) {
         cudaLaunchAttribute attribute = {cudaLaunchAttributeClusterDimension};
         attribute.val.clusterDim = {2, 1, 1};
         launch_with(x, attribute);
     }},
    {"crash", [](float *x) { launch(x), abort(); }},
    {"sleep", [](float *x) { launch(x), usleep(500000), _exit(0); }},
    {"reset", [](float *x) { launch(x), cudaDeviceReset(), exit(0); }},
    {"threads",
     [](float *x) {
         // Each thread has its own half, so only a launch that comes between the two copies changes the other.
         std::atomic<bool> done(false);
         std::thread other([&] {
             for (cudaStream_t stream = new_stream(); !done;) {
                 inner::scale<float, 3><<<1, 32, 0, stream>>>(x + N / 2);
                 MUST(cudaMemsetAsync(x + N / 2, rand(), 256, stream));
             }
         });
         usleep(50000);
         add<<<2, 256, 0, new_stream()>>>(x, N / 2);
         done = true;
         other.join();
     }},
    {"names",
     [](float *x) {
         inner::add<<<1, 1>>>(x);
         inner::scale<float, 2><<<1, 32>>>(x);
         inner::scale<float, 3><<<1, 32>>>(x);
         launch(x);
     }},
    {"struct",
     [](float *x) {
         float *own = allocate(100), *rows[] = {own + 10, x + 5}, **table = allocate<float *>(2);
         MUST(cudaMemcpy(table, rows, sizeof rows, cudaMemcpyDefault));
         gather<<<1, 1>>>({7, own + 1, own + 100, table}, 1ULL << 40);
     }},
    {"variables",
     [](float *x) {
         const float values[4] = {2, 3, 4, 5};
         int *out;
         MUST(cudaMemcpyToSymbol(weights, values, sizeof values));
         MUST(cudaMemcpyToSymbol(source, &x, sizeof x));
         MUST(cudaGetSymbolAddress((void **)&out, passed));
         with_variables<<<1, 1>>>(out + 1);
     }},
    {"map",
     [](float *x) {
         CUtensorMap map;
         const cuuint64_t sizes[] = {32, 16}, strides[] = {128};
         const cuuint32_t box[] = {16, 8}, steps[] = {1, 1};
         MUST(cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, x, sizes, strides, box, steps,
                                     CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_64B,
                                     CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
         MUST(cuTensorMapReplaceAddress(&map, x + 64));
         with_map<<<1, 1>>>(1, map, allocate<int>(1));
     }},
    {"texture",
     [](float *x) {
         cudaResourceDesc memory = {cudaResourceTypeLinear};
         memory.res.linear = {x, cudaCreateChannelDesc<float>(), N * sizeof(float)};
         cudaTextureDesc sampling = {};
         cudaTextureObject_t texture;
         MUST(cudaCreateTextureObject(&texture, &memory, &sampling, nullptr));
         with_texture<<<1, 1>>>(allocate(), texture);
         launch(x);
     }},
    {"graph", [](float *x) { through_graph(x), launch(x); }},
    {"node",
     [](float *x) {
         int n = N;
         void *values[] = {&x, &n};
         cudaKernelNodeParams kernel = {(void *)add, 4, 256, 0, values};
         cudaGraph_t graph;
         cudaGraphNode_t node;
         MUST(cudaGraphCreate(&graph, 0));
         MUST(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel));
         run_graph(graph);
     }},
    {"beside_graph",
     [](float *x) {
         cudaStream_t stream = new_stream(), other = new_stream();
         cudaGraph_t graph;
         MUST(cudaStreamBeginCapture(other, cudaStreamCaptureModeGlobal));
         launch(x, stream);
         MUST(cudaStreamEndCapture(other, &graph));
     }},
    {"beside_spinner",
     [](float *x) {
         int *flag;
         function();
         MUST(cudaMallocHost(&flag, sizeof *flag));
         *flag = 0;
         spin<<<1, 1, 0, new_stream()>>>(flag);
         launch(x, new_stream());
         *(volatile int *)flag = 1;
     }},
};

int main(int count, char **words)
{
    MUST(cudaFree(nullptr));
    float *x = memory_of_kind(count > 2 ? words[2] : ""), first;
    ways.at(words[1])(x);
    MUST(cudaDeviceSynchronize());
    MUST(cudaGetLastError());
    MUST(cudaMemcpy(&first, x, sizeof first, cudaMemcpyDefault));
    printf("x[0] = %g\n", first);
}
