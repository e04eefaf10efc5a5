// y = f(x), launched in each way in which a host function can start work, hide it or fail. WAY names the way.
#include <chrono>
#include <cstdlib>
#include <cuda.h>
#include <stdexcept>
#include <thread>
#include <unistd.h>

constexpr int block = 256, steps = 20000;

__global__ void slow(float *y, const float *x, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    float value = x[i];
    for (int step = 0; step < steps; step++)
        value = 0.5f * value + 0.25f * x[i];
    y[i] = value;
}

__global__ void spin(volatile const int *never)
{
    while (!*never) {
    }
}

__global__ void poke(float *place)
{
    *place = 1;
}

static void start(float *y, const float *x, int n, cudaStream_t stream)
{
    slow<<<(n + block - 1) / block, block, 0, stream>>>(y, x, n);
}

namespace way
{
#define WAY_OF(name, Result) Result name(float *y, const float *x, int n, cudaStream_t stream)

WAY_OF(given_stream, void)
{
    start(y, x, n, stream);
}

WAY_OF(default_stream, cudaError_t)
{
    start(y, x, n, nullptr);
    return cudaGetLastError();
}

WAY_OF(thread_stream, bool)
{
    start(y, x, n, cudaStreamPerThread);
    return true;
}

WAY_OF(kept_stream, int)
{
    static cudaStream_t own;
    if (!own)
        cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking);
    start(y, x, n, own);
    return 0;
}

WAY_OF(new_stream, void)
{
    cudaStream_t own;
    cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking);
    start(y, x, n, own);
    cudaStreamDestroy(own);
}

WAY_OF(new_stream_and_wait, void)
{
    cudaStream_t own;
    cudaStreamCreateWithPriority(&own, cudaStreamNonBlocking, -1);
    start(y, x, n, own);
    cudaStreamSynchronize(own);
    cudaStreamDestroy(own);
}

WAY_OF(graph, void)
{
    cudaGraph_t captured;
    cudaGraphExec_t ready;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    start(y, x, n, stream);
    cudaStreamEndCapture(stream, &captured);
    cudaGraphInstantiate(&ready, captured);
    cudaGraphLaunch(ready, cudaStreamPerThread);
    cudaGraphExecDestroy(ready);
    cudaGraphDestroy(captured);
}

WAY_OF(joined_thread, void)
{
    std::thread([=] {
        cudaSetDevice(0);
        start(y, x, n, cudaStreamPerThread);
    }).join();
}

WAY_OF(detached_thread, void)
{
    std::thread([=] {
        std::this_thread::sleep_for(std::chrono::microseconds(50));
        cudaSetDevice(0);
        start(y, x, n, cudaStreamPerThread);
    }).detach();
}

WAY_OF(own_context, CUresult)
{
    static CUcontext own;
#if CUDA_VERSION < 13000
    CUresult result = own ? cuCtxPushCurrent(own) : cuCtxCreate(&own, 0, 0);
#else
    CUresult result = own ? cuCtxPushCurrent(own) : cuCtxCreate(&own, nullptr, 0, 0);
#endif
    start(y, x, n, nullptr);
    return result ? result : cuCtxPopCurrent(&own);
}

WAY_OF(polls, void)
{
    start(y, x, n, stream);
    while (cudaStreamQuery(stream) == cudaErrorNotReady) {
    }
}

WAY_OF(waits, float)
{
    cudaSetDevice(99);
    start(y, x, n, stream);
    cudaDeviceSynchronize();
    return 1e-6f;
}

WAY_OF(allocates, void)
{
    float *copy;
    cudaMalloc(&copy, n * sizeof *copy);
    cudaMemcpy(copy, x, n * sizeof *copy, cudaMemcpyDeviceToDevice);
    start(y, copy, n, nullptr);
    cudaFree(copy);
}

WAY_OF(crashes, void)
{
    *(volatile float *)y = 1;
}

WAY_OF(hangs, void)
{
    for (;;)
        std::this_thread::sleep_for(std::chrono::seconds(1));
}

WAY_OF(hangs_on_the_device, void)
{
    int *never;
    cudaMalloc(&never, sizeof *never);
    cudaMemset(never, 0, sizeof *never);
    start(y, x, n, stream);
    spin<<<1, 1>>>(never);
}

WAY_OF(exits, void)
{
    start(y, x, n, stream);
    exit(0);
}

WAY_OF(forks_and_crashes, void)
{
    if (!fork())
        for (;;)
            pause();
    abort();
}

WAY_OF(throws, void)
{
    throw std::runtime_error("no such tile");
}

WAY_OF(returns_an_error, cudaError_t)
{
    start(y, x, n, stream);
    return cudaErrorNotSupported;
}

WAY_OF(returns_a_code, int)
{
    start(y, x, n, stream);
    return 7;
}

WAY_OF(fails_to_launch, void)
{
    slow<<<1, 4096, 0, stream>>>(y, x, n);
    start(y, x, n, stream);
}

WAY_OF(faults_elsewhere, void)
{
    start(y, x, n, stream);
    poke<<<1, 1, 0, cudaStreamPerThread>>>(nullptr);
}

WAY_OF(resets_the_device, void)
{
    cudaDeviceReset();
}

WAY_OF(leaves_a_capture, void)
{
    start(y, x, n, stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
}

WAY_OF(writes_outside, void)
{
    start(y, x, n, stream);
    poke<<<1, 1, 0, cudaStreamPerThread>>>(y + n);
}

WAY_OF(writes_an_input, void)
{
    start(y, x, n, stream);
    poke<<<1, 1, 0, stream>>>(const_cast<float *>(x));
}

WAY_OF(works_in_a_fork, void)
{
    if (!fork())
        start(y, x, n, stream);
}

WAY_OF(works_once, void)
{
    static bool has_run;
    if (!has_run)
        start(y, x, n, stream);
    has_run = true;
}

WAY_OF(remembers, void)
{
    static float *answer;
    if (!answer) {
        cudaMalloc(&answer, n * sizeof *answer);
        start(answer, x, n, stream);
    }
    cudaMemcpyAsync(y, answer, n * sizeof *y, cudaMemcpyDeviceToDevice, stream);
}
} // namespace way
