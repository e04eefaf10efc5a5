// Follows launcher.cu for Kernel Tuner, which takes a host function's result for its time in milliseconds.
extern "C" float timed(unsigned *out, const unsigned *in, int n)
{
    static const cudaError_t first = scan(out, in, n, nullptr); // it allocates, and loads the kernels
    cudaEvent_t start, stop;
    cudaEventCreate(&start);
    cudaEventCreate(&stop);
    cudaEventRecord(start);
    const cudaError_t status = scan(out, in, n, nullptr);
    cudaEventRecord(stop);
    float ms = 0;
    if (first || status || cudaEventSynchronize(stop) || cudaGetLastError() || cudaEventElapsedTime(&ms, start, stop))
        abort();
    cudaEventDestroy(start);
    cudaEventDestroy(stop);
    return ms;
}
