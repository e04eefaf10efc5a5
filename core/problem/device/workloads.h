/* The types and functors behind Type and Operation axes. The compiler is told apart by its own macros, because a CUDA
 * problem may meet hiprtc and a HIP problem NVRTC. A header is costly, so it comes only if the point has its type.
 * A program may read all this again, with other needs, from each exported header. */
#if defined(__HIP__) || defined(__CUDACC__)
#define HONE_ANYWHERE __host__ __device__
#else
#define HONE_ANYWHERE
#endif

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)
#ifdef HONE_NEEDS_half
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
#if defined(HONE_NEEDS_float64) || defined(HONE_NEEDS_complex128)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#else

#ifdef __cplusplus
typedef bool hone_bool;
#else
typedef _Bool hone_bool;
#endif
typedef signed char hone_int8;
typedef long long hone_int64;
typedef unsigned char hone_uint8;
typedef unsigned short hone_uint16;
typedef unsigned long long hone_uint64;

#if defined(HONE_NEEDS_int128) || defined(HONE_NEEDS_uint128)
typedef __int128_t hone_int128;
typedef __uint128_t hone_uint128;
#endif

#ifdef HONE_NEEDS_half
#if defined(__HIP__)
#if __has_include(<hip/hip_fp16.h>)
#include <hip/hip_fp16.h>
#endif
typedef __half hone_half;
#elif defined(__CUDACC__)
#include <cuda_fp16.h>
typedef __half hone_half;
#else
typedef _Float16 hone_half;
#endif
#endif

#ifdef HONE_NEEDS_bfloat16
#if defined(__HIP__)
#include <hip/hip_bfloat16.h>
typedef hip_bfloat16 hone_bfloat16;
#elif defined(__CUDACC__)
#include <cuda_bf16.h>
typedef __nv_bfloat16 hone_bfloat16;
#else
typedef __bf16 hone_bfloat16;
#endif
#endif

#if defined(HONE_NEEDS_e4m3) || defined(HONE_NEEDS_e5m2)
/* On gfx942 ROCm's types are for the host only. With hipcc the host's and the device's code must agree on a type. */
#if defined(__HIP__) && HIP_VERSION_MAJOR * 100 + HIP_VERSION_MINOR >= 603 && \
    !(defined(__gfx942__) && defined(__HIPCC_RTC__))
#include <hip/hip_fp8.h>
typedef __hip_fp8_e4m3 hone_e4m3;
typedef __hip_fp8_e5m2 hone_e5m2;
#elif defined(__CUDACC__) && !defined(__HIP__)
#include <cuda_fp8.h>
typedef __nv_fp8_e4m3 hone_e4m3;
typedef __nv_fp8_e5m2 hone_e5m2;
#elif !defined(HONE_HAS_FP8)
#define HONE_HAS_FP8
/* Converts to and from float as the vendors' types do: to the nearest even number, and never to infinity. */
template <int hone_mantissa_bits, int hone_largest> struct hone_fp8 {
    static constexpr int hone_least_exponent = 2 - (64 >> hone_mantissa_bits);
    unsigned char __x;

    hone_fp8() = default;

    HONE_ANYWHERE explicit hone_fp8(float hone_real)
    {
        float hone_size = __builtin_fminf(__builtin_fabsf(hone_real), 65536);
        int hone_exponent = hone_least_exponent;
        while (hone_size >= hone_power(hone_exponent + 1))
            hone_exponent++;
        int hone_bits = ((hone_exponent - hone_least_exponent) << hone_mantissa_bits) +
                        (int)__builtin_rintf(hone_size * hone_power(hone_mantissa_bits - hone_exponent));
        hone_bits = (hone_bits < hone_largest ? hone_bits : hone_largest) | (__builtin_signbit(hone_real) ? 0x80 : 0);
        __x = (unsigned char)(hone_real != hone_real ? 0x7F : hone_bits);
    }

    HONE_ANYWHERE operator float() const
    {
        int hone_bits = __x & 0x7F, hone_shift = hone_bits >> hone_mantissa_bits;
        hone_shift -= hone_shift > 0;
        float hone_size = (float)(hone_bits - (hone_shift << hone_mantissa_bits)) *
                          hone_power(hone_least_exponent + hone_shift - hone_mantissa_bits);
        if (hone_bits > hone_largest)
            hone_size = hone_bits % (1 << hone_mantissa_bits) ? __builtin_nanf("") : __builtin_inff();
        return __x & 0x80 ? -hone_size : hone_size;
    }

    HONE_ANYWHERE static float hone_power(int hone_exponent)
    {
        unsigned hone_bits = (unsigned)(127 + hone_exponent) << 23;
        float hone_real;
        __builtin_memcpy(&hone_real, &hone_bits, sizeof hone_real);
        return hone_real;
    }
};
typedef hone_fp8<3, 0x7E> hone_e4m3;
typedef hone_fp8<2, 0x7B> hone_e5m2;
#endif
#endif

#if defined(HONE_NEEDS_complex64) || defined(HONE_NEEDS_complex128)
#if defined(__CUDACC__) && !defined(__HIP__)
#include <cuda/std/complex>
typedef cuda::std::complex<float> hone_complex64;
typedef cuda::std::complex<double> hone_complex128;
#elif defined(__cplusplus)
#include <complex>
typedef std::complex<float> hone_complex64;
typedef std::complex<double> hone_complex128;
#else
typedef float _Complex hone_complex64;
typedef double _Complex hone_complex128;
#endif
#endif

#endif

#ifndef HONE_HAS_OPERATIONS
#define HONE_HAS_OPERATIONS
#ifdef __cplusplus
struct hone_plus {
    template <class Value> HONE_ANYWHERE Value operator()(const Value &a, const Value &b) const
    {
        return static_cast<Value>(a + b);
    }
};

struct hone_min {
    template <class Value> HONE_ANYWHERE Value operator()(const Value &a, const Value &b) const
    {
        return b < a ? b : a;
    }
};

struct hone_max {
    template <class Value> HONE_ANYWHERE Value operator()(const Value &a, const Value &b) const
    {
        return a < b ? b : a;
    }
};

#else
#define hone_plus(a, b) ((a) + (b))
#define hone_min(a, b) ((b) < (a) ? (b) : (a))
#define hone_max(a, b) ((a) < (b) ? (b) : (a))
#endif
#endif

#undef HONE_ANYWHERE
