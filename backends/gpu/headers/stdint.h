/* <stdint.h> for device code. The 64-bit types are `long long`, as CCCL and hiprtc declare them. */
#ifndef HONE_STDINT_H
#define HONE_STDINT_H

#include <limits.h>

#define HONE_INTEGERS(hone_name, hone_type)  \
    typedef signed hone_type hone_name;      \
    typedef unsigned hone_type u##hone_name; \
    namespace std                            \
    {                                        \
    using ::hone_name;                       \
    using ::u##hone_name;                    \
    }
#define HONE_WIDTH(hone_bits, hone_type)               \
    HONE_INTEGERS(int##hone_bits##_t, hone_type)       \
    HONE_INTEGERS(int_least##hone_bits##_t, hone_type) \
    HONE_INTEGERS(int_fast##hone_bits##_t, hone_type)
HONE_WIDTH(8, char)
HONE_WIDTH(16, short)
HONE_WIDTH(32, int)
HONE_WIDTH(64, long long)
HONE_INTEGERS(intptr_t, long long)
HONE_INTEGERS(intmax_t, long long)
#undef HONE_WIDTH
#undef HONE_INTEGERS

namespace std
{
using ::size_t;
}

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
#define INT64_MIN (-9223372036854775807LL - 1)
#define INT64_MAX 9223372036854775807LL
#define UINT64_MAX 18446744073709551615ULL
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
#define INT64_C(hone_number) hone_number##LL
#define UINT64_C(hone_number) hone_number##ULL
#endif

#endif
