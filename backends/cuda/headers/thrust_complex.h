/* Thrust's complex numbers. NVRTC refuses the conversions that are marked for the host, even if nothing calls them. */
#ifndef HONE_THRUST_COMPLEX_H
#define HONE_THRUST_COMPLEX_H

#include <thrust/detail/config.h>

#undef _CCCL_HOST
#define _CCCL_HOST
#include <thrust/detail/../complex.h> /* by this path, the toolkit's own */
#undef _CCCL_HOST
#define _CCCL_HOST __host__

#endif
