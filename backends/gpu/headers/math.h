/* <math.h> for device code. The compiler declares the functions. */
#ifndef HONE_MATH_H
#define HONE_MATH_H

#include <hone/math_basics.h>

#define HONE_IN_STD(hone_name) \
    namespace std              \
    {                          \
    using ::hone_name;         \
    using ::hone_name##f;      \
    }
#define HONE_UNARY(hone_name) HONE_PROMOTING(hone_name) HONE_IN_STD(hone_name)

/* clang-format off */
namespace std { using ::abs; using ::isnan; using ::isinf; using ::isfinite; using ::signbit; }
HONE_IN_STD(atan2) HONE_IN_STD(copysign) HONE_IN_STD(fdim) HONE_IN_STD(fma) HONE_IN_STD(fmax) HONE_IN_STD(fmin)
HONE_IN_STD(fmod) HONE_IN_STD(hypot) HONE_IN_STD(nextafter) HONE_IN_STD(remainder) HONE_IN_STD(remquo)
HONE_IN_STD(pow) HONE_IN_STD(ldexp) HONE_IN_STD(frexp) HONE_IN_STD(modf) HONE_IN_STD(scalbn) HONE_IN_STD(scalbln)
HONE_UNARY(fabs) HONE_UNARY(sqrt) HONE_UNARY(cbrt) HONE_UNARY(erf) HONE_UNARY(erfc) HONE_UNARY(lgamma)
HONE_UNARY(tgamma) HONE_UNARY(exp) HONE_UNARY(exp2) HONE_UNARY(expm1) HONE_UNARY(log) HONE_UNARY(log2)
HONE_UNARY(log10) HONE_UNARY(log1p) HONE_UNARY(logb) HONE_UNARY(ilogb) HONE_UNARY(sin) HONE_UNARY(cos) HONE_UNARY(tan)
HONE_UNARY(asin) HONE_UNARY(acos) HONE_UNARY(atan) HONE_UNARY(sinh) HONE_UNARY(cosh) HONE_UNARY(tanh) HONE_UNARY(asinh)
HONE_UNARY(acosh) HONE_UNARY(atanh) HONE_UNARY(floor) HONE_UNARY(ceil) HONE_UNARY(trunc) HONE_UNARY(round)
HONE_UNARY(lround) HONE_UNARY(llround) HONE_UNARY(rint) HONE_UNARY(lrint) HONE_UNARY(llrint) HONE_UNARY(nearbyint)
#undef HONE_UNARY
#undef HONE_IN_STD
#endif
    /* clang-format on */
