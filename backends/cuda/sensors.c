#include "backends/common/nvml.h"
#include "backends/gpu/driver.h"

bool hone_cuda_sense(struct hone_device *device, struct hone_sensors *sensors, struct hone_error *error)
{
    CUuuid uuid;
    if (!device->sensors && hone_gpu_check(device, cuDeviceGetUuid_v2(&uuid, device->handle), HONE_FAULT_UNAVAILABLE,
                                           "identify the GPU", error))
        device->sensors = hone_nvml_open(uuid.bytes, error);
    return hone_nvml_read(device->sensors, sensors);
}
