extern "C" __global__ void shift(float *y, const float *x, int amount, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] = x[i] + amount;
}
