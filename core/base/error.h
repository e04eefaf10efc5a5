/* Faults of the program or its input. A configuration that fails is no fault: it is a result (core/sweep/result.h). */
#ifndef HONE_CORE_BASE_ERROR_H
#define HONE_CORE_BASE_ERROR_H

#include <stdbool.h>

#define HONE_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

enum hone_fault {
    HONE_FAULT_NONE,
    HONE_FAULT_INPUT,       /* the user's file or command line is wrong */
    HONE_FAULT_SYSTEM,      /* something hone needs failed: a disk, a compiler, memory */
    HONE_FAULT_UNAVAILABLE, /* a backend's library or device is not there */
    HONE_FAULT_REFUSED,     /* a working device cannot load or launch what it was given */
    HONE_FAULT_DEVICE,      /* the device faulted, and only a new process can use it */
    HONE_FAULT_INTERRUPTED, /* the sweep stopped early and can be resumed */
};

/* A function that can fail takes one of these last, and fills it in exactly when it returns false or NULL. */
struct hone_error {
    enum hone_fault fault;
    char message[2048]; /* "file: place: what is wrong; what to do", with no full stop or newline at the end */
};

/* Whether the sweep has been asked to stop. If so, `reason` is filled in with HONE_FAULT_INTERRUPTED. */
typedef bool hone_interruption(struct hone_error *reason);

/* Fills in `error`, which may be NULL, and returns false. Its present message may be among the arguments. */
bool hone_fail(struct hone_error *error, enum hone_fault fault, const char *format, ...) HONE_PRINTF(3);

/* As hone_fail, with ": " and the text of errno appended. */
bool hone_fail_errno(struct hone_error *error, enum hone_fault fault, const char *format, ...) HONE_PRINTF(3);

/* Puts a place and ": " in front of the message of a failure that has happened, and returns false. */
bool hone_fail_at(struct hone_error *error, const char *format, ...) HONE_PRINTF(2);

/* The exit code that the command line promises for a fault. */
int hone_exit_code(enum hone_fault fault);

#endif
