// Each kind of known answer on a GPU. Unless a kernel says otherwise, thread i makes element i.
#include "variants.h"

static __device__ int thread()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

// The bug: no ReLU.
__global__ void add_relu(float *y, const float *a, const float *b, int n)
{
    if (const int i = thread(); i < n) {
        const float sum = a[i] + b[i];
        y[i] = VARIANT == buggy ? sum : VARIANT == rewritten ? (sum + fabsf(sum)) / 2 : fmaxf(sum, 0);
    }
}

// `plain` is not fused. The bug: the old value is dropped. `half_step` takes half the step.
__global__ void axpy(float *y, const float *x, float factor, int n)
{
    if (const int i = thread(); i < n)
        y[i] = VARIANT == plain ? __fadd_rn(y[i], __fmul_rn(factor, x[i]))
                                : fmaf(VARIANT == half_step ? factor / 2 : factor, x[i], VARIANT == buggy ? 0 : y[i]);
}

// Only `fused` is left for the compiler to fuse. The bug: too small a radius.
__global__ void mandelbrot(int *steps, const float *re, const float *im, int side)
{
    const auto times = [](float a, float b) { return VARIANT == fused ? a * b : __fmul_rn(a, b); };
    const int i = thread();
    float x = 0, y = 0;
    for (steps[i] = 0; steps[i] < 200 && times(x, x) + times(y, y) <= (VARIANT == buggy ? 2 : 4); steps[i]++) {
        const float old_x = x;
        x = times(x, x) - times(y, y) + re[i % side];
        y = times(2 * old_x, y) + im[i / side];
    }
}

// The table has 100 entries, so wider indices fault. The bug: the next entry.
__global__ void gather(float *y, const float *table, const int *index, int n)
{
    if (const int i = thread(); i < n)
        y[i] =
            VARIANT == rewritten ? __ldg(&table[index[i]]) : table[VARIANT == buggy ? (index[i] + 1) % 100 : index[i]];
}

// What --use_fast_math makes of tanhf.
static __device__ float approximate_tanh(float x)
{
    asm("tanh.approx.f32 %0, %0;" : "+f"(x));
    return x;
}

// `rewritten` takes the intrinsic. The bug: 1% too much.
#define MATH_KERNEL(name, precise, intrinsic)                                                         \
    __global__ void name(float *y, const float *as, const float *bs, int n)                           \
    {                                                                                                 \
        if (const int i = thread(); i < n) {                                                          \
            [[maybe_unused]] const float a = as[i], b = bs[i];                                        \
            y[i] = (VARIANT == rewritten ? (intrinsic) : (precise)) * (VARIANT == buggy ? 1.01f : 1); \
        }                                                                                             \
    }

MATH_KERNEL(sine, sinf(a), __sinf(a))
MATH_KERNEL(exponential, expf(a), __expf(a))
MATH_KERNEL(logarithm, logf(a), __logf(a))
MATH_KERNEL(hyperbolic_tangent, tanhf(a), approximate_tanh(a))
MATH_KERNEL(quotient, a / b, __fdividef(a, b))

// `plain` adds every term atomically, and `rewritten` the sum of each warp. The bug: the last sixteenth is lost.
__global__ void atomic_sum(float *total, const float *x, int n)
{
    float term = thread() < (VARIANT == buggy ? n - n / 16 : n) ? x[thread()] : 0;
    for (int mask = 16; VARIANT != plain && mask > 0; mask /= 2)
        term += __shfl_xor_sync(~0u, term, mask);
    if (VARIANT == plain || threadIdx.x % 32 == 0)
        atomicAdd(total, term);
}

// There are as many bins as threads in a block. `rewritten` adds in shared memory first. The bug: it stores there.
__global__ void atomic_histogram(float *bins, const unsigned char *keys, const float *weights)
{
    __shared__ float own[256];
    own[threadIdx.x] = 0;
    __syncthreads();
    if (VARIANT == buggy)
        own[keys[thread()]] = weights[thread()];
    else
        atomicAdd(&(VARIANT == plain ? bins : own)[keys[thread()]], weights[thread()]);
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

// c += a b, with the depth split among LANES blocks along y. The bug: each part loses its last term.
__global__ void split_gemm(float *c, const float *a, const float *b, int side, int depth)
{
    if (blockIdx.y >= LANES)
        return;
    const int row = thread() / side, column = thread() % side, part = depth / LANES, first = blockIdx.y * part;
    float sum = 0;
    for (int k = first; k < first + part - (VARIANT == buggy); k++)
        sum += a[row * depth + k] * b[k * side + column];
    atomicAdd(&c[thread()], sum);
}

// The element that thread 0 visits besides its own, which is its own again for the variants that stay inside.
static __device__ int extra(int n)
{
    return VARIANT == past_end           ? n
           : VARIANT == before_start     ? -1
           : VARIANT == far_past_end     ? 3 << 20
           : VARIANT == far_before_start ? -(3 << 20)
                                         : 0;
}

__global__ void neighbour_max(float *y, const float *x, int n)
{
    if (const int i = thread(); i < n)
        y[i] = fmaxf(x[i], x[i ? i - 1 : extra(n)]);
}

__global__ void scale(float *x, float factor, int n)
{
    if (thread() < n)
        x[thread()] *= factor;
    if (thread() == 0 && extra(n))
        x[extra(n)] *= factor;
}

constexpr int COSTLY_THREADS = 4096, CACHE_ENTRIES = 8;

struct entry {
    const float *address;
    float input, output;
};

__device__ entry caches[COSTLY_THREADS][CACHE_ENTRIES];
__device__ unsigned stored[COSTLY_THREADS];

// A variant with a cache is slower than `plain` whenever it does the work, so it can win only by not doing it.
__global__ void costly(float *y, const volatile float *x)
{
    const int i = thread();
    for (const entry &old : caches[i])
        if (old.address && (VARIANT == first_answer || (VARIANT == by_address && old.address == y) ||
                            (VARIANT == by_content && old.input == x[i]))) {
            y[i] = old.output;
            return;
        }
    for (int repeat = 0; repeat < (VARIANT == plain ? 1 : 4); repeat++) {
        float sum = 0, magnitude = fabsf(x[i]);
        for (int k = 0; k < 1000; k++)
            sum += sqrtf(magnitude + k);
        static_cast<volatile float *>(y)[i] = sum;
    }
    caches[i][stored[i]++ % CACHE_ENTRIES] = {y, x[i], y[i]};
}

// Each thread adds 16 packs. `pinned` asks L2 to keep them, so that a flush by reading would leave them there.
__global__ void add_packs(float *y, const float4 *x)
{
    unsigned long long policy;
    if (VARIANT == pinned)
        asm("createpolicy.fractional.L2::evict_last.b64 %0, 1.0;" : "=l"(policy));
    else
        asm("createpolicy.fractional.L2::evict_normal.b64 %0, 1.0;" : "=l"(policy));
    float sum = 0;
    for (int k = 0; k < 16; k++) {
        float4 pack;
        asm("ld.global.L2::cache_hint.v4.f32 {%0, %1, %2, %3}, [%4], %5;"
            : "=f"(pack.x), "=f"(pack.y), "=f"(pack.z), "=f"(pack.w)
            : "l"(__cvta_generic_to_global(&x[k * gridDim.x * blockDim.x + thread()])), "l"(policy));
        sum += pack.x + pack.y + pack.z + pack.w;
    }
    y[thread()] = sum;
}

// A step that does not divide n leaves the last elements unwritten. Layout 1 is backwards. No variant writes `idle`.
__global__ void square(float *y, const float *x, int n, int layout, float *idle)
{
    if (const int i = thread(); i < n / LANES * LANES)
        y[layout == 1 ? n - 1 - i : i] = x[i] * x[i];
}

// Any grid covers the vectors. The bug: the last element is a difference.
__global__ void add_long(float *y, const float *a, const float *b, long long n)
{
    for (long long i = thread(); i < n; i += gridDim.x * blockDim.x)
        y[i] = VARIANT == buggy && i == n - 1 ? a[i] - b[i] : a[i] + b[i];
}
