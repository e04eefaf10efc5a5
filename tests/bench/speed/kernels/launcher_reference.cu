// One block of 1024 threads, each of which takes an equal stretch of the vector.
extern "C" __global__ void scan_reference(unsigned *out, const unsigned *in, int n)
{
    __shared__ unsigned totals[1024];
    const int length = n / 1024, first = threadIdx.x * length;
    unsigned total = 0;
    for (int i = first; i < first + length; i++)
        total += in[i];
    totals[threadIdx.x] = total;
    __syncthreads();
    total = 0;
    for (int t = 0; t < threadIdx.x; t++)
        total += totals[t];
    for (int i = first; i < first + length; i++)
        out[i] = total += in[i];
}
