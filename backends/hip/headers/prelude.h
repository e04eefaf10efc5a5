/* What every source gets after HIP's own header, which hiprtc has built in. */
#ifndef __HIPCC_RTC__
#include <hip/hip_runtime.h>
#endif
#include <hone/hip_macros.h>

/* Shuffles of the 16-bit floats and their pairs, some of which each release lacks. They take no type that merely
 * converts to one, which would make other calls ambiguous. */
template <class hone_type> struct hone_if_half;
#define HONE_HALF(hone_type)                     \
    struct hone_type;                            \
    template <> struct hone_if_half<hone_type> { \
        typedef hone_type hone_result;           \
    };
HONE_HALF(__half)
HONE_HALF(__half2)
HONE_HALF(__hip_bfloat16)
HONE_HALF(__hip_bfloat162)
#undef HONE_HALF

#define HONE_SHUFFLE(hone_name, hone_lane_type)                                    \
    template <class hone_type>                                                     \
    __device__ inline typename hone_if_half<hone_type>::hone_result hone_name(     \
        hone_type hone_value, hone_lane_type hone_lane, int hone_width = warpSize) \
    {                                                                              \
        int hone_word = 0;                                                         \
        __builtin_memcpy(&hone_word, &hone_value, sizeof hone_value);              \
        hone_word = hone_name(hone_word, hone_lane, hone_width);                   \
        __builtin_memcpy((void *)&hone_value, &hone_word, sizeof hone_value);      \
        return hone_value;                                                         \
    }
HONE_SHUFFLE(__shfl, int)
HONE_SHUFFLE(__shfl_up, unsigned)
HONE_SHUFFLE(__shfl_down, unsigned)
HONE_SHUFFLE(__shfl_xor, int)
#undef HONE_SHUFFLE
