/* What a launcher's library exports, for each launcher and each symbol of its source. launcher.hpp has their code. */
#ifndef HONE_BACKENDS_GPU_LAUNCHER_CALL_H
#define HONE_BACKENDS_GPU_LAUNCHER_CALL_H

#include <stddef.h>

/* Their names, with their number in the source's list. A launcher also has the formals of a host probe. */
#define HONE_LAUNCHER_NAME "hone_launcher_%u"
#define HONE_SYMBOL_NAME "hone_symbol_%u"

enum hone_launcher_verdict {
    HONE_LAUNCHER_RETURNED,
    HONE_LAUNCHER_FAILED, /* it returned an error, or left one with the runtime */
    HONE_LAUNCHER_THREW,
};

struct hone_launcher_call {
    void **values; /* point to the arguments */
    void *stream;
    char message[512]; /* unless it RETURNED */
};

typedef enum hone_launcher_verdict hone_launcher_function(struct hone_launcher_call *call);

/* Gives the variable's size, or 0, and its address on the device. */
typedef size_t hone_symbol_function(void **address);

#endif
