/* What a rank and its children say to each other. A request starts with its kind. A reply starts with an enum
 * hone_fault, and goes on with a message if that is a fault, or else with what is listed after the arrow. */
#ifndef HONE_ENGINE_PROCESS_PROTOCOL_H
#define HONE_ENGINE_PROCESS_PROTOCOL_H

#include <stdatomic.h>

#include "engine/measure/measurer.h"

/* Whether the configurations' code runs inside the runner's process, and so shares its memory and can fork it. */
static inline bool hone_runs_inside(const struct hone_problem *problem, const struct hone_device_info *device)
{
    return device->is_cpu || problem->program.has_launchers;
}

enum hone_request_kind {
    HONE_REQUEST_DEVICE_QUERY, /* backend, for launchers?, all devices?, placement -> count, one or all devices */

    /* To a compiler. A target is a backend, a struct hone_target and the folder of the turns, which is "" on a GPU. */
    HONE_REQUEST_WARM_UP, /* backend; no reply */
    HONE_REQUEST_HEADERS, /* the headers of all sources until the next such request; no reply */
    HONE_REQUEST_VERSION, /* target, kind of compiler, language -> as COMPILE, with the version as the image */
    HONE_REQUEST_COMPILE, /* target, mode, taker (backends/choice.h), count, sources -> the kind of call that it
                             made, its milliseconds, whether the process has grown too large, and each source's fate
                             with its binary */

    /* To a runner. A job is a slot, whether the defaults come first, when a playoff is due, and for each entry its
     * point, its binary and the number of its reference. One that is dropped before it begins gets no outcomes. */
    HONE_REQUEST_OPEN,        /* backend, device, settings, folder of the turns, snapshot -> nothing */
    HONE_REQUEST_START,       /* the binary of the built-in kernels, the fatal experiments -> nothing */
    HONE_REQUEST_REFERENCE,   /* number, point, binary, sample; no reply */
    HONE_REQUEST_MEASURE,     /* job -> when its turn began and ended, an outcome for each entry */
    HONE_REQUEST_PLAYOFF,     /* likewise */
    HONE_REQUEST_VOTER_CHECK, /* likewise */
    HONE_REQUEST_VOTE,        /* job -> when its turn began and ended, the winner, the sample */
};

enum {
    HONE_MOST_BATCHED = 32,
};

enum hone_compile_mode {
    HONE_COMPILE_ALONE,  /* one source, as the user would compile it */
    HONE_COMPILE_SINGLE, /* one source of those that may be batched: a batch's binary from the cache serves too */
    HONE_COMPILE_PROBE,  /* likewise, but only what a batch would share is compiled, to learn its time */
    HONE_COMPILE_BATCH,
};

/* What came of a COMPILE request's one call of the compiler. */
enum hone_compile_report {
    HONE_REPORT_CACHED, /* all were in the cache */
    HONE_REPORT_ALONE,
    HONE_REPORT_PROBE,
    HONE_REPORT_BATCH,
    HONE_REPORT_REJECTED_MEMBERS,
    HONE_REPORT_REJECTED_BATCH, /* and no member is to blame */
    HONE_REPORT_UNFIT,          /* these sources cannot be batched, or it changes their instructions */
};

enum hone_source_fate {
    HONE_SOURCE_PENDING, /* it is to be sent again */
    HONE_SOURCE_APART,   /* likewise, but in no batch */
    HONE_SOURCE_DONE,
    HONE_SOURCE_SHARING, /* done, with the image and dependencies of the last that is DONE; its binary has neither */
};

#define HONE_NO_REFERENCE UINT32_MAX

enum hone_stage {
    HONE_STAGE_IDLE,
    HONE_STAGE_WAITING,   /* for its turn */
    HONE_STAGE_PREPARING, /* the buffers and the expected output of `entry` */
    HONE_STAGE_WORKING,
};

enum {
    HONE_SLOT_COUNT = 2, /* the request in progress, and the one queued behind it */
};

/* What a runner is doing, in one word, so that the rank never sees half a change. */
struct hone_activity {
    uint64_t serial : 15;       /* differs from one change to the next */
    uint64_t experiment : 6;    /* of the code that runs, or ran last; 0 for none */
    uint64_t on_second_set : 1; /* likewise */
    uint64_t stage : 2;
    uint64_t slot : 1;
    uint64_t entry : 15; /* whose code runs, or ran last */
    uint64_t runs : 24;  /* 0 while no user's code runs */
};

/* The memory that a runner shares with its rank. */
struct hone_runner_status {
    _Atomic struct hone_activity activity;
    _Atomic double changed_s;                 /* when the activity began; written before it */
    _Atomic double usual_s;                   /* what one of its runs has taken before; likewise */
    _Atomic uint32_t begun;                   /* requests that have had their turn */
    _Atomic double turn_began_s;              /* of the present request */
    _Atomic double rank_seen_s;               /* when the rank last looked */
    _Atomic double loser_ms[HONE_SLOT_COUNT]; /* the rank updates it until the request begins */
    _Atomic bool is_dropped[HONE_SLOT_COUNT]; /* likewise */
};

/* A runner that others are waiting for ends when it or its rank has been stopped for this long. */
#define HONE_STOPPED_PATIENCE_S 4.0

/* A new frame. */
struct hone_bytes hone_request_begin(enum hone_request_kind kind);

/* Reads the start of a reply. */
bool hone_reply_open(struct hone_reader *reply, struct hone_error *error);

void hone_put_backend(struct hone_bytes *bytes, const struct hone_backend *backend);
const struct hone_backend *hone_get_backend(struct hone_reader *reader);

/* The headers that are read lie wholly in `arena`. */
void hone_put_headers(struct hone_bytes *bytes, const struct hone_header *headers, uint32_t count);
const struct hone_header *hone_get_headers(struct hone_reader *reader, struct hone_arena *arena, uint32_t *count);
/* What is read points into the reader's data and into `arena`. The first of a chain travels without its headers. */
void hone_put_source(struct hone_bytes *bytes, const struct hone_source *source);
void hone_get_source(struct hone_reader *reader, struct hone_arena *arena, struct hone_source *source);
/* An outcome is an answer without a task, so hone_get_answer reads it. */
void hone_put_outcome(struct hone_bytes *bytes, const struct hone_outcome *outcome);

/* Fills an empty binary. */
void hone_put_binary(struct hone_bytes *bytes, const struct hone_binary *binary);
void hone_get_binary(struct hone_reader *reader, struct hone_binary *binary);

/* Appends a blob. */
void hone_get_bytes(struct hone_reader *reader, struct hone_bytes *bytes);

#endif
