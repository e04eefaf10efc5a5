/* What lets one text compile as CUDA, HIP, OpenCL C and host C. It includes nothing, as it is compiled at each start.
 */

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;

#if defined(HONE_CUDA) || defined(HONE_HIP)
typedef unsigned long long u64;
typedef long long i64;
#define KERNEL extern "C" __global__ void
#define FUNCTION __device__ inline
#define GLOBAL
#define ROLLED _Pragma("unroll 1")
#define THREAD ((u64)blockIdx.x * blockDim.x + threadIdx.x)
#define THREADS ((u64)gridDim.x * blockDim.x)
#define IN_RUNS 0
#define ATOMIC_ADD atomicAdd
#define ATOMIC_MAX atomicMax
#define FMA_FLOAT fmaf
#define FMA_DOUBLE fma
#define SQRT_FLOAT sqrtf
#define HAS_DOUBLE
#elif defined(HONE_OPENCL)
typedef ulong u64;
typedef long i64;
#define KERNEL __kernel void
#define FUNCTION static inline
#define GLOBAL __global
#define ROLLED
#define THREAD ((u64)get_global_id(0))
#define THREADS ((u64)get_global_size(0))
#define IN_RUNS (get_local_size(0) == 1)
#define ATOMIC_ADD atomic_add
#define ATOMIC_MAX atomic_max
#define FMA_FLOAT fma
#define FMA_DOUBLE fma
#define SQRT_FLOAT sqrt
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define HAS_DOUBLE
#endif
#else
typedef unsigned long long u64;
typedef long long i64;
#define KERNEL void
#define FUNCTION static inline
#define GLOBAL
#define ROLLED
#define THREAD ((u64)0)
#define THREADS ((u64)1)
#define IN_RUNS 1
#define ATOMIC_ADD(word, n) ((*(word) += (n)) - (n))
#define ATOMIC_MAX(word, n) (*(word) = *(word) > (n) ? *(word) : (n))
#define FMA_FLOAT __builtin_fmaf
#define FMA_DOUBLE __builtin_fma
#define SQRT_FLOAT __builtin_sqrtf
#define HAS_DOUBLE
#endif

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define MAGNITUDE(x) ((x) < 0 ? -(x) : (x))
#define JOIN_EXPANDED(a, b) a##_##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)

/* This thread's share of [0, n), ascending: every so many on a GPU, and one run on a CPU. */
#define RUN_START(thread, n) LESSER((thread) * (((n) + THREADS - 1) / THREADS), (n))
#define FOR_SHARE(i, n)                                                                                              \
    ROLLED for (u64 i = IN_RUNS ? RUN_START(THREAD, n) : THREAD, i##_end = IN_RUNS ? RUN_START(THREAD + 1, n) : (n), \
                i##_step = IN_RUNS ? 1 : THREADS;                                                                    \
                i < i##_end; i += i##_step)

#ifdef HAS_DOUBLE
typedef double widest;
#else
typedef float widest;
#endif

/* The unit of every access that has to run at the speed of memory. */
typedef struct __attribute__((aligned(16))) {
    u64 low, high;
} packet;

typedef union {
    u32 bits;
    float real;
} float_bits;

FUNCTION float float_of(u32 bits)
{
    float_bits both;
    both.bits = bits;
    return both.real;
}

FUNCTION u32 bits_of(float real)
{
    float_bits both;
    both.real = real;
    return both.bits;
}

#ifdef HAS_DOUBLE
typedef union {
    u64 bits;
    double real;
} double_bits;
#endif

/* How the host passes a real number. */
FUNCTION widest widest_of(u64 bits)
{
#ifdef HAS_DOUBLE
    double_bits both;
    both.bits = bits;
    return both.real;
#else
    return float_of((u32)bits);
#endif
}

/* A float of 8 or 16 bits with a shorter exponent than a `float`. `largest` is the bits of its largest finite number.
 */
typedef struct {
    u32 sign, mantissa_bits, bias, largest;
} short_format;

FUNCTION short_format format_of(u64 form)
{
    short_format e4m3 = {0x80, 3, 7, 0x7E}, e5m2 = {0x80, 2, 15, 0x7B}, binary16 = {0x8000, 10, 15, 0x7BFF};
    return form == HONE_FORM_E4M3 ? e4m3 : form == HONE_FORM_E5M2 ? e5m2 : binary16;
}

FUNCTION float float_of_short(u32 bits, u64 form)
{
    const short_format format = format_of(form);
    u32 size = bits & (format.sign - 1), aligned = size << (23 - format.mantissa_bits);
    float real = aligned < 1 << 23        ? (float)size * float_of((128 - format.bias - format.mantissa_bits) << 23)
                 : size <= format.largest ? float_of(aligned + ((127 - format.bias) << 23))
                                          : float_of(aligned | 0x7F800000);
    return bits & format.sign ? -real : real;
}

/* Rounds toward zero. */
FUNCTION u32 short_of(float real, u64 form)
{
    const short_format format = format_of(form);
    u32 size = bits_of(real) & 0x7FFFFFFF;
    u32 bits = size < (128 - format.bias) << 23
                   ? (u32)(float_of(size) * float_of((126 + format.bias + format.mantissa_bits) << 23))
                   : LESSER((size - ((127 - format.bias) << 23)) >> (23 - format.mantissa_bits), format.largest);
    return bits | (bits_of(real) >> 31 ? format.sign : 0);
}

FUNCTION void add_wide(GLOBAL struct hone_wide_sum *sum, u64 amount)
{
    if (!amount)
        return;
    u32 way = (u32)THREAD % HONE_WIDE_SUM_WAYS, low = (u32)amount;
    u32 before = ATOMIC_ADD(&sum->low[way], low);
    u32 high = (u32)(amount >> 32) + (before + low < before);
    if (high)
        (void)ATOMIC_ADD(&sum->high[way], high);
}

/* Looking first keeps nearly all threads away from the atomic. */
FUNCTION void lift(GLOBAL u32 *word, u32 value)
{
    if (value && value > *(volatile GLOBAL u32 *)word)
        (void)ATOMIC_MAX(word, value);
}

/* What a thread has counted, and the least index of that. */
typedef struct {
    u64 count, first;
} hits;

FUNCTION void hit(hits *found, u64 index)
{
    if (!found->count++ || index < found->first)
        found->first = index;
}

FUNCTION void report_hits(GLOBAL struct hone_finding *finding, hits found)
{
    if (!found.count)
        return;
    add_wide(&finding->count, found.count);
    lift(&finding->first[found.first >> HONE_SEGMENT_BITS], ~((u32)found.first & ((1U << HONE_SEGMENT_BITS) - 1)));
}
