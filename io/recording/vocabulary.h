/* What other tuners' formats call hone's statuses and settings. */
#ifndef HONE_IO_RECORDING_VOCABULARY_H
#define HONE_IO_RECORDING_VOCABULARY_H

#include "core/sweep/result.h"

/* The member of a file that says whether its objective is maximised, named as in Kernel Tuner's interface. */
#define HONE_DIRECTION_KEY "objective_higher_is_better"

/* Kernel Tuner's names of errors, NULL for `ok`. Of statuses with one name, a reader takes the first. */
extern const char *const hone_kernel_tuner_errors[HONE_STATUS_COUNT];

/* T4's `invalidity`. */
extern const char *const hone_t4_invalidities[HONE_STATUS_COUNT];

/* KTT's `Status`. */
extern const char *const hone_ktt_statuses[HONE_STATUS_COUNT];

/* Whether the text, which may be NULL, is the name of an error of Kernel Tuner. */
bool hone_is_kernel_tuner_error(const char *text);

/* The first status with that name in one of those tables, or `crash` for a name that is not there. */
enum hone_status hone_status_called(const char *name, const char *const names[HONE_STATUS_COUNT]);

#endif
