__constant__ float weights[4];
__device__ int before[3], first, between[5], second = 2, after[7];

__device__ __noinline__ int read_second()
{
    return second;
}
__device__ int (*chosen)() = read_second;

extern "C" {
__global__ void prints(int *x)
{
    static int count;
    assert(x);
    printf("%d", first + count++);
}
__global__ void picks(int *x)
{
    *x = (*x == 1 ? before : *x == 2 ? between : after)[x[1]];
}
__global__ void plain(float *x)
{
    atomicAdd(x, __shfl_down_sync(~0U, x[1], 1));
}
__global__ void direct(int *x)
{
    *x = first;
}
__global__ void calls(int *x)
{
    *x = read_second();
}
__global__ void dispatches(int *x)
{
    *x = chosen();
}
__global__ void others(int *x)
{
    *x = before[*x] + between[*x] + after[*x] + int(weights[*x]);
}
__global__ void samples(float *x, cudaTextureObject_t texture)
{
    *x = tex2D<float>(texture, x[0], x[1]);
}
__global__ void stores(cudaSurfaceObject_t surface)
{
    surf2Dwrite(1, surface, 0, 0);
}
}
