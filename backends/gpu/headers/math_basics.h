/* The part of <math.h> that is quick to read, which NVRTC's prelude has too. */
#ifndef HONE_MATH_BASICS_H
#define HONE_MATH_BASICS_H

#ifndef INFINITY
#ifdef __clang__
#define INFINITY __builtin_huge_valf()
#define NAN __builtin_nanf("")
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

/* In C++ an integer argument counts as a double, and one double makes all of them doubles. NVRTC finds such calls
 * ambiguous, but for floats with integers. It computes those in floats, and these overloads leave them to it. */
#if defined(__clang__) || __cplusplus < 201103L
#define HONE_PROMOTING(hone_name)
#else
template <class hone_sum> void hone_unless_float(hone_sum);
void hone_unless_float(float) = delete;
template <class hone_a, class hone_b = int, class hone_c = int,
          class = char[!__is_class(hone_a) && !__is_class(hone_b) && !__is_class(hone_c)]>
decltype(hone_unless_float(hone_a() + hone_b() + hone_c())) hone_promote(hone_a, hone_b = 0, hone_c = 0);
#define HONE_PROMOTING(hone_name)                                                   \
    template <class... hone_types>                                                  \
    auto hone_name(hone_types... hone_values)                                       \
        ->decltype(hone_promote(hone_values...), hone_name((double)hone_values...)) \
    {                                                                               \
        return hone_name((double)hone_values...);                                   \
    }
#endif

/* clang-format off */
HONE_PROMOTING(atan2) HONE_PROMOTING(copysign) HONE_PROMOTING(fdim) HONE_PROMOTING(fma) HONE_PROMOTING(fmax)
HONE_PROMOTING(fmin) HONE_PROMOTING(fmod) HONE_PROMOTING(hypot) HONE_PROMOTING(nextafter) HONE_PROMOTING(pow)
HONE_PROMOTING(remainder)
/* clang-format on */

#endif
