/* What other tuners' formats call hone's statuses. */
#ifndef HONE_IO_RECORDING_VOCABULARY_H
#define HONE_IO_RECORDING_VOCABULARY_H

#include "core/sweep/result.h"

/* Kernel Tuner's names of errors, NULL for `ok`. Of statuses with one name, a reader takes the first. */
extern const char *const hone_kernel_tuner_errors[HONE_STATUS_COUNT];

/* T4's `invalidity`. */
extern const char *const hone_t4_invalidities[HONE_STATUS_COUNT];

/* The first status with that name in one of those tables, or `crash` for a name that is not there. */
enum hone_status hone_status_called(const char *name, const char *const names[HONE_STATUS_COUNT]);

#endif
