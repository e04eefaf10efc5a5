extern "C" __global__ void gemm_reference(float *c, const float *a, const float *b, int m, int n, int k)
{
    const long long at = static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x, row = at / n, column = at % n;
    if (row >= m)
        return;
    float sum = 0;
    for (long long depth = 0; depth < k; depth++)
        sum += a[row * k + depth] * b[depth * n + column];
    c[at] = sum;
}
