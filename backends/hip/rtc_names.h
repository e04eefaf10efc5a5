/* hiprtc's names for gpu/rtc.c. */
#ifndef HONE_BACKENDS_HIP_RTC_NAMES_H
#define HONE_BACKENDS_HIP_RTC_NAMES_H

#include <hip/hiprtc.h>

#define RTC(name) hiprtc##name
#define RTC_RESULT(name) HIPRTC_##name
#define RTC_IMAGE hiprtcGetCode
#define RTC_PROGRAM_NAME "hone_kernel"
#define RTC_IMAGE_SIZE hiprtcGetCodeSize
#define RTC_NEEDS_LINK "!(*)" /* its own linker rejects them all */
#define RTC_LOWERS_NAMES false

#endif
