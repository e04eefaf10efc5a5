/* NVRTC's names for gpu/rtc.c. */
#ifndef HONE_BACKENDS_CUDA_RTC_NAMES_H
#define HONE_BACKENDS_CUDA_RTC_NAMES_H

#include <nvrtc.h>

#define RTC(name) nvrtc##name
#define RTC_RESULT(name) NVRTC_##name
#define RTC_IMAGE nvrtcGetCUBIN
#define RTC_PROGRAM_NAME HONE_COPIES "/hone_kernel" /* with no folder, NVRTC takes headers from the working folder */
#define RTC_IMAGE_SIZE nvrtcGetCUBINSize
#define RTC_HAS_PTX
#define RTC_NEEDS_LINK "@(_Z*|*cudaCDP*|cuda[A-Z]*)"
#define RTC_LOWERS_NAMES true

#endif
