/* The headers that give NVIDIA's compilers HIP's device language, as items of a list of struct hone_header. */
#ifndef HONE_BACKENDS_CUDA_HIP_STAND_INS_H
#define HONE_BACKENDS_CUDA_HIP_STAND_INS_H

extern const char hone_stand_in_hip_runtime[], hone_stand_in_hip_bf16[];

#define HONE_HIP_STAND_INS                                                                                   \
    {"hip/hip_runtime.h", hone_stand_in_hip_runtime}, {"hip/hip_vector_types.h", hone_stand_in_hip_runtime}, \
        {"hip/hip_fp16.h", "#include <cuda_fp16.h>\n"}, {"hip/hip_bf16.h", hone_stand_in_hip_bf16},          \
        {"hip/hip_bfloat16.h", hone_stand_in_hip_bf16},                                                      \
    {                                                                                                        \
        "hip/hip_cooperative_groups.h", "#include <cooperative_groups.h>\n"                                  \
    }

#endif
