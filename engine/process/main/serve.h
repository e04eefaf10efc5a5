/* What a child process does. Each function serves one request of engine/process/protocol.h: it reads what follows the
 * kind and appends to a reply that has been begun. */
#ifndef HONE_ENGINE_PROCESS_MAIN_SERVE_H
#define HONE_ENGINE_PROCESS_MAIN_SERVE_H

#include <time.h>

#include "backends/choice.h"
#include "engine/process/main/batcher.h"
#include "engine/process/main/cache.h"
#include "engine/process/protocol.h"
#include "engine/process/turns.h"

struct hone_reference_copy {
    hone_choice *point;
    struct hone_binary binary;
    struct hone_bytes sample;
};

/* The state of a child. Nothing in it is freed, as the process ends by being killed. */
struct hone_server {
    enum hone_request_kind kind; /* of the present request */
    struct hone_arena arena;     /* likewise */
    const char *scratch;
    struct hone_turns turns;
    bool ends_after_reply;

    /* Of a compiler. */
    struct hone_cache *cache;
    struct hone_batcher batcher;
    struct hone_compiler_choice choice;
    struct hone_arena header_arena;
    const struct hone_header *headers;
    uint32_t header_count;
    bool is_compiler;
    uint32_t calls_made;    /* bit 1 << report for each enum hone_compile_report */
    uint64_t settled_bytes; /* resident after the last call that was the first of its kind */

    /* Of a runner. */
    struct hone_runner_status *status;
    timer_t death_timer;
    struct hone_problem *problem;
    struct hone_device_info device;
    struct hone_measurer *measurer;
    struct hone_binary builtins;
    struct hone_reference_copy *references;
    size_t reference_capacity;
};

typedef bool hone_service(struct hone_server *server, struct hone_reader *request, struct hone_bytes *reply,
                          struct hone_error *error);

hone_service hone_serve_device_query;
hone_service hone_serve_warm_up, hone_serve_headers, hone_serve_version, hone_serve_compile;
hone_service hone_serve_open, hone_serve_start, hone_serve_reference, hone_serve_points;

/* Starts the thread that kills this runner if it keeps others from the device while it or its rank is stopped. */
bool hone_watchdog_start(struct hone_server *server, struct hone_error *error);

#endif
