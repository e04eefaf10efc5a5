/* NVIDIA's wheels, from which the self-contained wheel takes NVRTC, CUPTI and the headers of kernels. */
#ifndef HONE_BACKENDS_COMMON_WHEELS_H
#define HONE_BACKENDS_COMMON_WHEELS_H

/* The path of `name`, which is a pattern such as "lib/libnvrtc.so.*", for the caller to free. `private_folder` is
 * hone's. NULL if no wheel has it, and in every other build. */
char *hone_wheel_file(const char *private_folder, const char *name);

#endif
