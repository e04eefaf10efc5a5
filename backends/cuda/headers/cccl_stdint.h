/* <cuda/std/cstdint> as under nvcc, where it has the C library's types. Under NVRTC it would declare others. */
#ifdef HONE_PLAIN_NVRTC
#include <cuda/std/detail/../cstdint> /* by this path, the toolkit's own */
#else
#include <cuda/std/climits>
#include <cuda/std/version>
#include <hone/stdint.h>

/* clang-format off */
#ifdef _CCCL_BEGIN_NAMESPACE_CUDA_STD
_CCCL_BEGIN_NAMESPACE_CUDA_STD using namespace ::hone_stdint; _CCCL_END_NAMESPACE_CUDA_STD
#else
_LIBCUDACXX_BEGIN_NAMESPACE_STD using namespace ::hone_stdint; _LIBCUDACXX_END_NAMESPACE_STD
#endif
/* clang-format on */
#endif
