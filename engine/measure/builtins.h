/* An open device with hone's own kernels on it. Calls are queued unless they say that they wait. Kernels read whole
 * packets of 16 bytes, for which hone_builtins_allocate leaves room. */
#ifndef HONE_ENGINE_MEASURE_BUILTINS_H
#define HONE_ENGINE_MEASURE_BUILTINS_H

#include "backends/backend.h"
#include "core/problem/problem.h"
#include "engine/measure/kernels/finding.h"

/* X(constant, name) */
#define HONE_UNTYPED_BUILTINS(X) \
    X(FILL, "hone_fill")         \
    X(DIFFER, "hone_differ")     \
    X(DIGEST, "hone_digest")     \
    X(RANDOM, "hone_random")     \
    X(DISPLACE, "hone_displace") \
    X(EVICT, "hone_evict")       \
    X(GATE, "hone_gate")

enum hone_builtin {
#define X(constant, name) HONE_BUILTIN_##constant,
    HONE_UNTYPED_BUILTINS(X)
#undef X
    HONE_BUILTIN_COUNT
};

struct hone_device_handle {
    const struct hone_device_ops *ops;
    struct hone_device *device;
    struct hone_device_info info;
};

struct hone_builtins {
    struct hone_device_handle handle;
    struct hone_module *module;
    struct hone_kernel *untyped[HONE_BUILTIN_COUNT];
    struct hone_kernel *compare[HONE_TYPE_KIND_COUNT], *statistics[HONE_TYPE_KIND_COUNT];
    struct hone_buffer *report;
    struct hone_finding *findings; /* the report as it was last read */
    uint32_t slot_count;
    bool can_evict;
};

/* Sixteen bytes that repeat, in step with the offsets from a buffer's address. */
struct hone_pattern {
    uint64_t words[2];
};

/* A buffer, or without one a pattern. */
struct hone_content {
    struct hone_buffer *buffer;
    struct hone_pattern pattern;
};

/* Scalars on the device. */
struct hone_series {
    struct hone_address address;
    struct hone_type type;
    uint64_t count; /* of scalars */
};

/* A scalar passes if its error is at most absolute + relative * |expected| + nearby * (rms of its neighbours). */
struct hone_tolerance {
    double absolute, relative, nearby;
    double largest; /* zeros, and magnitudes above this, are no neighbours */
    double unit;    /* in which the errors are summed; 0 for no sum */
};

struct hone_found {
    uint64_t count, first; /* of scalars */
    uint64_t total;
    double largest;
    double largest_inexact; /* of the expected magnitudes that a comparison did not find exactly */
};

/* Each argument has three slots of the report. One more serves the calls that wait for their own answer. */
enum hone_part {
    HONE_PART_FRONT,
    HONE_PART_BODY,
    HONE_PART_BACK,
    HONE_PART_COUNT,
};

enum {
    HONE_SPARE_SLOT = 0,
};

static inline uint32_t hone_slot(uint32_t argument, enum hone_part part)
{
    return 1 + argument * HONE_PART_COUNT + part;
}

static inline uint32_t hone_scalar_bytes(struct hone_type type)
{
    return hone_type_traits[type.kind].bytes;
}

/* Whether scalars of that kind are compared as numbers under this check, and not bit for bit. */
bool hone_is_tolerant(enum hone_type_kind kind, const struct hone_check *check);

void hone_builtins_source(const struct hone_problem *problem, enum hone_language language, struct hone_arena *arena,
                          struct hone_source *source);

/* Loads that source's binary on `builtins->handle`; makes the report and proves that the kernels work; undoes as much
 * of both as was done. */
bool hone_builtins_load(struct hone_builtins *builtins, const struct hone_problem *problem,
                        const struct hone_binary *binary, struct hone_error *error);
bool hone_builtins_start(struct hone_builtins *builtins, uint32_t argument_count, struct hone_error *error);
void hone_builtins_stop(struct hone_builtins *builtins);

struct hone_buffer *hone_builtins_allocate(struct hone_builtins *builtins, uint64_t bytes, struct hone_error *error);
void hone_builtins_release(struct hone_builtins *builtins, struct hone_buffer *buffer); /* which may be NULL */

/* These wait. */
bool hone_builtins_upload(struct hone_builtins *builtins, struct hone_address to, const void *from, uint64_t bytes,
                          struct hone_error *error);
bool hone_builtins_download(struct hone_builtins *builtins, void *to, struct hone_address from, uint64_t bytes,
                            struct hone_error *error);
bool hone_builtins_download_content(struct hone_builtins *builtins, void *to, struct hone_content from, uint64_t offset,
                                    uint64_t bytes, struct hone_error *error);

struct hone_pattern hone_pattern_of(const void *scalar, uint32_t bytes);

/* Gives bytes [begin, end) from `to` on the values that `content` has there. */
bool hone_builtins_write(struct hone_builtins *builtins, struct hone_address to, uint64_t begin, uint64_t end,
                         struct hone_content content, struct hone_error *error);

/* Scalar number i depends on `seed` and i alone, and is in [low, high), which is not empty. */
bool hone_builtins_randomize(struct hone_builtins *builtins, struct hone_series to, uint64_t seed,
                             struct hone_value low, struct hone_value high, struct hone_error *error);

/* Clears `count` slots from `first` on; waits and reads all; gives one as it was last read. */
bool hone_builtins_clear(struct hone_builtins *builtins, uint32_t first, uint32_t count, struct hone_error *error);
bool hone_builtins_read(struct hone_builtins *builtins, struct hone_error *error);
struct hone_found hone_builtins_found(const struct hone_builtins *builtins, uint32_t slot);

/* Counts the scalars from number `first` on whose bits are not those of `content`. */
bool hone_builtins_differ(struct hone_builtins *builtins, uint32_t slot, struct hone_series data, uint64_t first,
                          struct hone_content content, struct hone_error *error);

/* Counts the scalars that are beyond the tolerance; `largest` and `total` are those of the finite errors. */
bool hone_builtins_compare(struct hone_builtins *builtins, uint32_t slot, struct hone_series actual,
                           struct hone_buffer *expected, struct hone_tolerance tolerance, struct hone_error *error);

/* `total` becomes a digest of the elements that does not depend on their order. */
bool hone_builtins_digest(struct hone_builtins *builtins, uint32_t slot, struct hone_series data,
                          struct hone_error *error);

/* Waits for a digest that tells later whether anything wrote to a buffer. */
bool hone_builtins_checksum(struct hone_builtins *builtins, struct hone_buffer *buffer, uint64_t bytes,
                            uint64_t *checksum, struct hone_error *error);

/* Waits for the NaNs, the `largest` magnitude and, unless `unit` is 0, the `total` of the squares in that unit.
 * Magnitudes above `ceiling`, which is at most FLT_MAX, count as 0. */
bool hone_builtins_statistics(struct hone_builtins *builtins, struct hone_series data, double ceiling, double unit,
                              struct hone_found *found, struct hone_error *error);

/* Two ways to a cold cache: reading a buffer of zeros that is larger, or, if `can_evict`, evicting the lines of one. */
bool hone_builtins_displace(struct hone_builtins *builtins, struct hone_buffer *zeros, uint64_t bytes,
                            struct hone_error *error);
bool hone_builtins_evict(struct hone_builtins *builtins, struct hone_address data, uint64_t bytes,
                         struct hone_error *error);

/* Holds the queue until the mapped `words` let `ticket` pass, or else marks `slot` after `patience_s`. */
bool hone_builtins_gate(struct hone_builtins *builtins, struct hone_buffer *words, uint32_t ticket, double patience_s,
                        struct hone_error *error);

#endif
