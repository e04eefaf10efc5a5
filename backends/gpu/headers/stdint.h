/* <stdint.h> for device code. The types are those of glibc, but hiprtc and NVRTC's own headers have `long long`. */
#ifndef HONE_STDINT_H
#define HONE_STDINT_H

#include <limits.h>

#if defined(__clang__) || defined(HONE_PLAIN_NVRTC)
#define HONE_64_BITS long long
#define HONE_SUFFIXED(hone_number) hone_number##LL
#else
#define HONE_64_BITS long
#define HONE_SUFFIXED(hone_number) hone_number##L
#endif

#define HONE_INTEGERS(hone_name, hone_type)  \
    typedef signed hone_type hone_name;      \
    typedef unsigned hone_type u##hone_name; \
    namespace hone_stdint                    \
    {                                        \
    using ::hone_name;                       \
    using ::u##hone_name;                    \
    }
#define HONE_WIDTH(hone_bits, hone_type, hone_fast_type) \
    HONE_INTEGERS(int##hone_bits##_t, hone_type)         \
    HONE_INTEGERS(int_least##hone_bits##_t, hone_type)   \
    HONE_INTEGERS(int_fast##hone_bits##_t, hone_fast_type)
HONE_WIDTH(8, char, char)
#ifdef HONE_PLAIN_NVRTC
HONE_WIDTH(16, short, short)
HONE_WIDTH(32, int, int)
#else
HONE_WIDTH(16, short, long)
HONE_WIDTH(32, int, long)
#endif
HONE_WIDTH(64, HONE_64_BITS, HONE_64_BITS)
HONE_INTEGERS(intptr_t, HONE_64_BITS)
HONE_INTEGERS(intmax_t, HONE_64_BITS)
#undef HONE_WIDTH
#undef HONE_INTEGERS

namespace std
{
using namespace ::hone_stdint;
using ::size_t;
} // namespace std

#ifndef INT32_MAX
#define INT8_MIN (-128)
#define INT8_MAX 127
#define UINT8_MAX 255
#define INT16_MIN (-32768)
#define INT16_MAX 32767
#define UINT16_MAX 65535
#define INT32_MIN (-2147483647 - 1)
#define INT32_MAX 2147483647
#define UINT32_MAX 4294967295U
#define INT64_MIN (-INT64_MAX - 1)
#define INT64_MAX INT64_C(9223372036854775807)
#define UINT64_MAX UINT64_C(18446744073709551615)
#define INTMAX_MIN INT64_MIN
#define INTMAX_MAX INT64_MAX
#define UINTMAX_MAX UINT64_MAX
#define INTPTR_MIN INT64_MIN
#define INTPTR_MAX INT64_MAX
#define UINTPTR_MAX UINT64_MAX
#define PTRDIFF_MIN INT64_MIN
#define PTRDIFF_MAX INT64_MAX
#define SIZE_MAX UINT64_MAX
#define INT8_C(hone_number) hone_number
#define UINT8_C(hone_number) hone_number
#define INT16_C(hone_number) hone_number
#define UINT16_C(hone_number) hone_number
#define INT32_C(hone_number) hone_number
#define UINT32_C(hone_number) hone_number##U
#define INT64_C(hone_number) HONE_SUFFIXED(hone_number)
#define UINT64_C(hone_number) HONE_SUFFIXED(hone_number##U)
#endif

#endif
