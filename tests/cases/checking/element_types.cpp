/* 8-bit floats, complex numbers and three lanes, for the host and for CUDA. T is a Type axis. The variant is
 * an argument, so that one compile serves them all. */
#include "variants.h"

#if defined(__CUDACC__) || defined(__HIP__)
#define KERNEL extern "C" __global__ void
#define FUNCTION __device__
#define FOR_EACH_I(n) for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < (n); i += gridDim.x * blockDim.x)
#else
#include <string.h>
/* <math.h> would take longer to compile than the rest. */
#define fabsf __builtin_fabsf
#define fmaxf __builtin_fmaxf
#define truncf __builtin_truncf
#define KERNEL extern "C" void
#define FUNCTION static
#define FOR_EACH_I(n) for (int i = 0; i < (n); i++)
struct float3 {
    float x, y, z;
};
#endif

#if defined(HONE_NEEDS_e4m3) || defined(HONE_NEEDS_e5m2)
FUNCTION float cut_to(int mantissa_bits, float real)
{
    unsigned bits;
    memcpy(&bits, &real, sizeof bits);
    bits &= ~0U << (23 - mantissa_bits);
    memcpy(&real, &bits, sizeof bits);
    return real;
}

/* `narrow` computes with bfloat16's digits, so some results round the other way. `buggy` is two steps off, once.
 * Only the second set of inputs saturates, which `unsaturated` turns into NaN. */
KERNEL quantize(T *y, const float *x, int n, int variant)
{
    const float largest = float(T(1e9F));
    FOR_EACH_I (n) {
        float real = x[i] * largest / (variant == rescaled ? 38 : 40);
        y[i] = T(variant == narrow ? cut_to(7, real * 1.003F) : real);
        y[i].__x -= variant == truncated && fabsf(float(y[i])) > fabsf(real);
        y[i].__x += variant == buggy && i == n / 2 ? 2 : 0;
        if (variant == unsaturated && fabsf(real) > largest)
            y[i].__x = 0x7F;
        if (variant == past_end && i == 0)
            y[n] = T(2 * float(y[n]));
    }
}

/* No tensor core computes these two, so half a percent is too much. */
KERNEL dequantize(float *y, const T *a, const T *b, int n, int variant)
{
    FOR_EACH_I (n) {
        y[i] = variant == in_double ? float(a[i]) * 0.3 - float(b[i]) * 0.7 : float(a[i]) * 0.3F - float(b[i]) * 0.7F;
        y[i] *= variant == rescaled ? 1.005F : 1;
    }
}

KERNEL row_sums(float *y, const T *x, int n, int variant)
{
    FOR_EACH_I (n / 64) {
        float sum = 0;
        for (int k = 0; k < 64; k++)
            sum += float(x[64 * i + (variant == rewritten ? 63 - k : k)]) * 0.3F;
        y[i] = sum * (variant == rescaled ? 1.005F : 1);
    }
}

/* A model of Hopper's tensor cores: 32 products and the sum are cut to 14 bits of the largest of them, and added. */
FUNCTION float add_products(float sum, const T *a, const T *b)
{
    float largest = fmaxf(fabsf(sum), 1e-20F);
    for (int k = 0; k < 32; k++)
        largest = fmaxf(largest, fabsf(float(a[k]) * float(b[k])));
    float unit = cut_to(0, largest) / 8192, units = truncf(sum / unit);
    for (int k = 0; k < 32; k++)
        units += truncf(float(a[k]) * float(b[k]) / unit);
    return cut_to(13, units * unit);
}

/* `narrow` leaves 128 terms at a time to those. `buggy` loses a term. */
FUNCTION float dot(const T *a, const T *b, int depth, int variant)
{
    float sum = 0, part = 0;
    for (int k = 0; variant == narrow && k < depth; k += 32) {
        part = add_products(k % 128 ? part : 0, a + k, b + k);
        sum += k % 128 == 96 ? part : 0;
    }
    for (int k = variant == buggy; variant != narrow && k < depth; k++)
        sum += float(a[k]) * float(b[k]);
    return sum * (variant == rescaled ? 1.05F : 1);
}

KERNEL gemm(float *c, const T *a, const T *b, int side, int depth, int variant)
{
    FOR_EACH_I (side *side)
        c[i] = dot(a + i / side * depth, b + i % side * depth, depth, variant);
}

KERNEL gemm_to_8_bits(T *c, const T *a, const T *b, int side, int depth, int variant)
{
    FOR_EACH_I (side *side)
        c[i] = T(dot(a + i / side * depth, b + i % side * depth, depth, variant) / 16);
}

/* `past_end` takes a maximum with what follows x, and `before_start` copies what precedes it. */
KERNEL pair_max(T *y, const T *x, int n, int variant)
{
    FOR_EACH_I (n)
        y[i] = T(fmaxf(float(x[i]), float(x[i + (i + 1 < n || variant == past_end)])));
    if (variant == before_start)
        y[-1] = x[-1];
}
#elif defined(HONE_NEEDS_complex64) || defined(HONE_NEEDS_complex128)
/* `rewritten` turns there and back, which leaves rounding in an imaginary part that is otherwise far smaller. */
KERNEL nearly_real(T *y, const T *x, int n, int variant)
{
    const T turn = T(3, 4) / T(5);
    FOR_EACH_I (n) {
        T z = T(1000 * x[i].real() * x[i].real() * x[i].real(), x[i].imag() / 1000000);
        y[i] = variant == rewritten ? z * turn * conj(turn) : variant == buggy ? z * T(1, 0.001F) : z;
    }
}

KERNEL scale(T *y, const T *x, int n, T factor, int variant)
{
    FOR_EACH_I (n) {
        T z = variant == rewritten ? x[i] / (T(1) / factor) : x[i] * factor;
        y[i] = variant == conjugated ? conj(z) : variant == swapped ? T(z.imag(), z.real()) : z;
    }
}
#else
KERNEL cross(T *y, const T *x, int n, T axis, int variant)
{
    FOR_EACH_I (n) {
        T v = x[i], w = {v.y * axis.z - v.z * axis.y, v.z * axis.x - v.x * axis.z, v.x * axis.y - v.y * axis.x};
        y[i] = variant == swapped ? T{w.x, w.z, w.y} : w;
    }
    if (variant == past_end)
        y[n].x = 0;
}
#endif
