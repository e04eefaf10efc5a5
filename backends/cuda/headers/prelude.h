/* What nvcc's implicit host headers give every kernel, and NVRTC does not. A source that is written for NVRTC may
 * declare these names itself, and then has HONE_PLAIN_NVRTC. */
typedef unsigned short ushort;
typedef unsigned int uint;

#ifndef HONE_PLAIN_NVRTC
#include <hone/limits.h>
#include <hone/math_basics.h>

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t;
#endif
