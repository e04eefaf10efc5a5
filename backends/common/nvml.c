/* NVML comes with the driver, and many toolkits lack its header. The calls and constants are those of the NVML API
 * Reference Guide; each call returns 0 for success. */
#include "backends/common/nvml.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>

#include "backends/common/uuid.h"
#include "core/base/memory.h"

enum {
    NVML_CLOCK_SM = 1,
    NVML_CLOCK_MEMORY = 2,
    NVML_TEMPERATURE_GPU = 0,
    /* Hardware slowdown, software and hardware thermal slowdown, and the power brake. A GPU at its power cap is
     * working as it should. */
    NVML_THROTTLED = 0x08 | 0x20 | 0x40 | 0x80,
};

typedef struct nvml_device *nvml_device;

struct hone_nvml {
    nvml_device gpu;
    int (*start)(void);
    int (*stop)(void);
    const char *(*error_text)(int result);
    int (*find)(const char *uuid, nvml_device *gpu);
    int (*energy_mj)(nvml_device gpu, unsigned long long *value);
    int (*power_mw)(nvml_device gpu, unsigned *value);
    int (*clock_mhz)(nvml_device gpu, int clock, unsigned *value);
    int (*temperature_c)(nvml_device gpu, int sensor, unsigned *value);
    int (*throttle_reasons)(nvml_device gpu, unsigned long long *value);
};

static bool load_calls(struct hone_nvml *nvml, struct hone_error *error)
{
    const struct {
        const char *name;
        void *slot;
    } calls[] = {
        {"nvmlInit_v2", &nvml->start},
        {"nvmlShutdown", &nvml->stop},
        {"nvmlErrorString", &nvml->error_text},
        {"nvmlDeviceGetHandleByUUID", &nvml->find},
        {"nvmlDeviceGetTotalEnergyConsumption", &nvml->energy_mj},
        {"nvmlDeviceGetPowerUsage", &nvml->power_mw},
        {"nvmlDeviceGetClockInfo", &nvml->clock_mhz},
        {"nvmlDeviceGetTemperature", &nvml->temperature_c},
        {"nvmlDeviceGetCurrentClocksThrottleReasons", &nvml->throttle_reasons},
    };
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    bool loaded = library != NULL;
    for (size_t i = 0; loaded && i < HONE_COUNT_OF(calls); i++)
        loaded = (*(void **)calls[i].slot = dlsym(library, calls[i].name)) != NULL;
    if (!loaded)
        hone_fail(error, HONE_FAULT_UNAVAILABLE, "cannot read the GPU's sensors without NVML: %s", dlerror());
    return loaded;
}

/* NVML numbers all of a node's GPUs, in its own order, so only the UUID finds the right one. */
struct hone_nvml *hone_nvml_open(const void *uuid, struct hone_error *error)
{
    struct hone_nvml nvml = {0};
    if (!load_calls(&nvml, error))
        return NULL;
    char name[HONE_UUID_SIZE];
    hone_uuid_format(uuid, name);
    int result = nvml.start();
    if (result == 0 && (result = nvml.find(name, &nvml.gpu)) != 0)
        nvml.stop();
    if (result == 0)
        return hone_duplicate(&nvml, 1, sizeof nvml);
    hone_fail(error, HONE_FAULT_UNAVAILABLE, "cannot read the sensors of %s: %s", name, nvml.error_text(result));
    return NULL;
}

bool hone_nvml_read(const struct hone_nvml *nvml, struct hone_sensors *sensors)
{
    if (!nvml)
        return false;
    unsigned long long wide;
    unsigned value;
    sensors->energy_j = nvml->energy_mj(nvml->gpu, &wide) == 0 ? 1e-3 * (double)wide : NAN;
    sensors->power_w = nvml->power_mw(nvml->gpu, &value) == 0 ? 1e-3 * value : NAN;
    sensors->clock_mhz = nvml->clock_mhz(nvml->gpu, NVML_CLOCK_SM, &value) == 0 ? (double)value : NAN;
    sensors->memory_clock_mhz = nvml->clock_mhz(nvml->gpu, NVML_CLOCK_MEMORY, &value) == 0 ? (double)value : NAN;
    sensors->temperature_c = nvml->temperature_c(nvml->gpu, NVML_TEMPERATURE_GPU, &value) == 0 ? (double)value : NAN;
    sensors->throttled = nvml->throttle_reasons(nvml->gpu, &wide) == 0 && (wide & NVML_THROTTLED);
    return true;
}

void hone_nvml_close(struct hone_nvml *nvml)
{
    if (nvml)
        nvml->stop();
    free(nvml);
}
