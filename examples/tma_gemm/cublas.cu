// The product of tma_gemm.cu by cuBLAS: the reference, and the time to beat.
#include <cublas_v2.h>
#include <cuda_bf16.h>

cublasStatus_t cublas_gemm(__nv_bfloat16 *c, const __nv_bfloat16 *a, const __nv_bfloat16 *b, int m, int n, int k,
                           cudaStream_t stream)
{
    static cublasHandle_t handle;
    const float one = 1, zero = 0;
    cublasStatus_t status = handle ? CUBLAS_STATUS_SUCCESS : cublasCreate(&handle);
    if (status == CUBLAS_STATUS_SUCCESS)
        status = cublasSetStream(handle, stream);
    if (status != CUBLAS_STATUS_SUCCESS)
        return status;
    // cuBLAS counts in columns, so it computes the transpose of c.
    return cublasGemmEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, n, m, k, &one, b, CUDA_R_16BF, k, a, CUDA_R_16BF, k, &zero, c,
                        CUDA_R_16BF, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}
