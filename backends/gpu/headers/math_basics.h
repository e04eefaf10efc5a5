/* The part of <math.h> that is quick to read, or whose absence would change a source's meaning without an error. */
#ifndef HONE_MATH_BASICS_H
#define HONE_MATH_BASICS_H

#ifndef INFINITY
#ifdef __clang__
#define INFINITY __builtin_huge_valf()
#define NAN __builtin_nanf("")
#elif __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
#define INFINITY __builtin_bit_cast(float, 0x7F800000)
#define NAN __builtin_bit_cast(float, 0x7FC00000)
#else
#define INFINITY (1.0F / 0.0F)
#define NAN (0.0F / 0.0F)
#endif
#endif
#ifndef HUGE_VAL
#define HUGE_VALF INFINITY
#define HUGE_VAL ((double)INFINITY)
#endif

#ifndef M_PI
#define M_E 2.718281828459045
#define M_LOG2E 1.4426950408889634
#define M_LOG10E 0.4342944819032518
#define M_LN2 0.6931471805599453
#define M_LN10 2.302585092994046
#define M_PI 3.141592653589793
#define M_PI_2 1.5707963267948966
#define M_PI_4 0.7853981633974483
#define M_1_PI 0.3183098861837907
#define M_2_PI 0.6366197723675814
#define M_2_SQRTPI 1.1283791670955126
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 0.7071067811865476
#endif

/* In C++ an integer argument counts as a double, and one double makes all of them doubles. NVRTC lacks those overloads,
 * so it would compute fmax(x, 1) in floats. */
#if defined(__clang__) || defined(HONE_PLAIN_NVRTC)
#define HONE_PROMOTING(hone_name)
#else
#define HONE_PROMOTES
template <class hone_type, class = char[!__is_class(hone_type)]> double hone_promote(hone_type);
float hone_promote(float);
template <class... hone_types> void hone_all(hone_types...);
#define HONE_PROMOTING(hone_name)                                                                         \
    template <class... hone_types, class = decltype(hone_all(hone_promote<hone_types>(hone_types())...))> \
    auto hone_name(hone_types... hone_values)->decltype(hone_name((double)hone_values...))                \
    {                                                                                                     \
        return hone_name((double)hone_values...);                                                         \
    }
#endif

/* clang-format off */
HONE_PROMOTING(atan2) HONE_PROMOTING(copysign) HONE_PROMOTING(fdim) HONE_PROMOTING(fma) HONE_PROMOTING(fmax)
HONE_PROMOTING(fmin) HONE_PROMOTING(fmod) HONE_PROMOTING(hypot) HONE_PROMOTING(nextafter) HONE_PROMOTING(pow)
HONE_PROMOTING(remainder)
/* clang-format on */

#endif
