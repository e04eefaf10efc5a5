#include "io/recording/vocabulary.h"

#include <string.h>
#include <strings.h>

const char *const hone_kernel_tuner_errors[HONE_STATUS_COUNT] = {
    [HONE_STATUS_COMPILE_ERROR] = "CompilationFailedConfig",
    [HONE_STATUS_UNSUPPORTED] = "InvalidConfig",
    [HONE_STATUS_CRASH] = "RuntimeFailedConfig",
    [HONE_STATUS_TIMEOUT] = "RuntimeFailedConfig",
    [HONE_STATUS_WRONG_OUTPUT] = "RuntimeFailedConfig",
};

const char *const hone_t4_invalidities[HONE_STATUS_COUNT] = {
    [HONE_STATUS_OK] = "correct",
    [HONE_STATUS_COMPILE_ERROR] = "compile",
    [HONE_STATUS_UNSUPPORTED] = "constraints",
    [HONE_STATUS_CRASH] = "runtime",
    [HONE_STATUS_TIMEOUT] = "timeout",
    [HONE_STATUS_WRONG_OUTPUT] = "correctness",
};

const char *const hone_ktt_statuses[HONE_STATUS_COUNT] = {
    [HONE_STATUS_OK] = "Ok",
    [HONE_STATUS_COMPILE_ERROR] = "CompilationFailed",
    [HONE_STATUS_UNSUPPORTED] = "DeviceLimitsExceeded",
    [HONE_STATUS_CRASH] = "ComputationFailed",
    [HONE_STATUS_WRONG_OUTPUT] = "ValidationFailed",
};

bool hone_is_kernel_tuner_error(const char *text)
{
    bool known = text && strcmp(text, "ErrorConfig") == 0;
    for (enum hone_status status = HONE_STATUS_OK + 1; text && status < HONE_STATUS_COUNT; status++)
        known |= strcmp(text, hone_kernel_tuner_errors[status]) == 0;
    return known;
}

enum hone_status hone_status_called(const char *name, const char *const names[HONE_STATUS_COUNT])
{
    for (enum hone_status status = 0; status < HONE_STATUS_COUNT; status++)
        if (names[status] && strcasecmp(name, names[status]) == 0)
            return status;
    return HONE_STATUS_CRASH;
}
