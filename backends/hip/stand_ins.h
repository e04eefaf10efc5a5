/* The headers that give AMD's compilers CUDA's device language, as items of a list of struct hone_header. */
#ifndef HONE_BACKENDS_HIP_STAND_INS_H
#define HONE_BACKENDS_HIP_STAND_INS_H

#include "core/problem/source.h"

extern const char hone_stand_in_prelude[], hone_stand_in_hip_bf16[], hone_stand_in_cuda_language[],
    hone_stand_in_cuda_bf16[], hone_stand_in_leave_cuda[], hone_stand_in_resume_cuda[];

/* A header of ROCm that must not be read as CUDA. */
#define HONE_NATIVE(name)                                                                               \
    {                                                                                                   \
        name, "#include <hone/leave_cuda.h>\n#include_next <" name ">\n#include <hone/resume_cuda.h>\n" \
    }

/* One of CUDA's that adds nothing to HIP's runtime header. */
#define HONE_AS_RUNTIME(name)                  \
    {                                          \
        name, "#include <hip/hip_runtime.h>\n" \
    }

#define HONE_AMD_STAND_INS                                                                                       \
    {"hone/prelude.h", hone_stand_in_prelude}, {"hone/cuda_language.h", hone_stand_in_cuda_language},            \
        {"hone/leave_cuda.h", hone_stand_in_leave_cuda}, {"hone/resume_cuda.h", hone_stand_in_resume_cuda},      \
        {"hip/hip_bf16.h", hone_stand_in_hip_bf16}, {"cuda_bf16.h", hone_stand_in_cuda_bf16},                    \
        {"cuda_fp16.h", "#include <hip/hip_fp16.h>\n"},                                                          \
        {"cooperative_groups.h", "#include <assert.h>\n#include <hip/hip_cooperative_groups.h>\n"},              \
        HONE_NATIVE("hip/hip_cooperative_groups.h"), HONE_NATIVE("hip/hip_fp8.h"), HONE_NATIVE("hip/hip_fp6.h"), \
        HONE_NATIVE("hip/hip_fp4.h"), HONE_NATIVE("hip/hip_ext_ocp.h"), HONE_AS_RUNTIME("cuda.h"),               \
        HONE_AS_RUNTIME("cuda_runtime.h"), HONE_AS_RUNTIME("device_launch_parameters.h"),                        \
        HONE_AS_RUNTIME("vector_types.h")

static inline const char *hone_amd_prelude(enum hone_language language)
{
    return language == HONE_LANGUAGE_CUDA ? "#include <hone/prelude.h>\n#include <hone/cuda_language.h>\n"
                                          : "#include <hone/prelude.h>\n";
}

#endif
