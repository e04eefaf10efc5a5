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
    X(PAD, "hone_pad")           \
    X(DIFFER, "hone_differ")     \
    X(DIGEST, "hone_digest")     \
    X(RANDOM, "hone_random")     \
    X(NUDGE, "hone_nudge")       \
    X(CLASSIFY, "hone_classify") \
    X(DISPLACE, "hone_displace") \
    X(EVICT, "hone_evict")       \
    X(GATE, "hone_gate")

enum hone_builtin {
#define X(constant, name) HONE_BUILTIN_##constant,
    HONE_UNTYPED_BUILTINS(X)
#undef X
    HONE_BUILTIN_COUNT
};

enum hone_typed_builtin {
    HONE_BUILTIN_COMPARE,
    HONE_BUILTIN_RESPOND,
    HONE_BUILTIN_NEIGHBOURS,
    HONE_TYPED_BUILTIN_COUNT,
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
    struct hone_kernel *typed[HONE_TYPE_KIND_COUNT][HONE_TYPED_BUILTIN_COUNT];
    struct hone_kernel *convert; /* only for a problem with type parameters */
    struct hone_buffer *report;
    struct hone_finding *findings; /* the report as it was last read */
    uint32_t slot_count;
    bool can_evict;
};

__extension__ typedef unsigned __int128 hone_wide; /* holds any scalar */

/* Sixteen bytes that repeat, in step with the offsets from a buffer's address. */
struct hone_pattern {
    uint64_t words[2];
};

/* Random scalars, of which number i depends on `seed` and i alone. They are made where they are needed, and so take no
 * memory. Zeroed is none. */
struct hone_draw {
    uint64_t seed, least, span, most;
    uint64_t octaves; /* each scalar is halved a random number of times below this; 1 for a uniform draw */
};

/* Moves each float by `least` to `least + span - 1` units in its last place, at random. Zeros and the ends of a type's
 * range stay. A positive integer loses a sixteenth instead, rounded up. Zeroed is none. */
struct hone_nudge {
    int64_t least;
    uint64_t span, seed;
    uint64_t keeps_whole; /* whole numbers stay too */
    uint64_t rarity;      /* only one float in 2 to this power moves; at most 32 */
    uint64_t unit_bits;   /* the units are those of a float with this mantissa, if that is shorter; 0 for its own */
};

/* How many places a nudge's units lie above the last place of a float kind. */
static inline uint32_t hone_nudge_shift(const struct hone_nudge *nudge, enum hone_type_kind kind)
{
    uint32_t own = hone_type_traits[kind].mantissa_bits;
    return nudge->unit_bits && nudge->unit_bits < own ? own - (uint32_t)nudge->unit_bits : 0;
}

/* The values of an array: a buffer's, or else a draw's, or else a pattern; then rounded; and then nudged. It has no
 * padding, so that memcmp compares two. */
struct hone_content {
    struct hone_buffer *buffer;
    struct hone_draw draw;
    struct hone_pattern pattern;
    enum hone_type_kind rounding; /* a narrower float kind, or HONE_UNROUNDED */
    uint32_t zero;                /* in place of padding */
    struct hone_nudge nudge;
};

/* Scalars on the device. */
struct hone_series {
    struct hone_address address;
    struct hone_type type;
    uint64_t count; /* of scalars */
};

/* A scalar's bound is absolute + relative * |expected| + gain * response. An error beyond both outlier_factor times
 * that and outlier_floor, by more than step * |expected|, is an outlier. Both parts of a complex number have its
 * magnitude as |expected|, and the larger of their responses. */
struct hone_tolerance {
    double absolute, relative, gain;
    struct hone_buffer *response; /* of hone_response_kind, for each scalar; NULL for zeros */
    double outlier_factor, outlier_floor, step;
    double typical; /* an error is relative to |expected| + this */
    double unit;    /* in which the errors are summed; 0 for no sum */
    double ceiling; /* a relative error above this is an outlier whatever its bound; 0 for no ceiling */
    double jump;    /* but not where the response, relative in the same way, is above this */
};

struct hone_found {
    uint64_t count, first; /* of scalars */
    uint64_t total;
    double largest, largest_relative;
};

/* Each argument has these slots of the report. One more serves the calls that wait for their own answer. */
enum hone_part {
    HONE_PART_FRONT,
    HONE_PART_BODY,
    HONE_PART_BEYOND, /* a comparison with the body's slot also uses this one */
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

static inline uint64_t hone_series_bytes(struct hone_series series)
{
    return series.count * hone_scalar_bytes(series.type);
}

/* The size of a buffer that the kernels can read so many bytes of. */
static inline uint64_t hone_whole_packets(uint64_t bytes)
{
    return HONE_MAX((bytes + 15) / 16, 1) * 16;
}

static inline enum hone_type_kind hone_response_kind(enum hone_type_kind kind)
{
    return kind == HONE_TYPE_FLOAT32 || hone_type_traits[kind].bytes < 4 ? HONE_TYPE_FLOAT32 : HONE_TYPE_FLOAT64;
}

/* Whether scalars of that kind can be compared as numbers, and not only bit for bit; and whether this check does so. */
bool hone_is_number(enum hone_type_kind kind);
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
/* `count` scalars from number `first` on, which is 0 for a content that is nudged. */
bool hone_builtins_download_content(struct hone_builtins *builtins, void *to, const struct hone_content *from,
                                    struct hone_type type, uint64_t first, uint64_t count, struct hone_error *error);

struct hone_pattern hone_pattern_of(const void *scalar, uint32_t bytes);

/* Scalars in [low, high), which is not empty. */
struct hone_draw hone_draw_of(enum hone_type_kind kind, uint64_t seed, struct hone_value low, struct hone_value high,
                              uint32_t octaves);

/* Writes a pattern to bytes [begin, end) from `to` on. */
bool hone_builtins_fill(struct hone_builtins *builtins, struct hone_address to, uint64_t begin, uint64_t end,
                        struct hone_pattern pattern, struct hone_error *error);

/* Writes `bits` to each lane that is padding, if the type has any. */
bool hone_builtins_pad(struct hone_builtins *builtins, struct hone_series data, uint64_t bits,
                       struct hone_error *error);

bool hone_builtins_write(struct hone_builtins *builtins, struct hone_series to, const struct hone_content *content,
                         struct hone_error *error);

/* Both round to the nearest even number, as hone_scalar_store does. The first turns floats into another kind. The
 * second leaves them their kind, and does nothing to a NaN or for HONE_UNROUNDED. */
bool hone_builtins_convert(struct hone_builtins *builtins, struct hone_series to, struct hone_series from,
                           struct hone_error *error);
bool hone_builtins_round(struct hone_builtins *builtins, struct hone_series data, enum hone_type_kind rounding,
                         struct hone_error *error);

/* Gives the start of a buffer what `from` holds. */
bool hone_builtins_save(struct hone_builtins *builtins, struct hone_buffer *to, struct hone_series from,
                        struct hone_error *error);

/* Clears `count` slots from `first` on; waits and reads all; gives one as it was last read. */
bool hone_builtins_clear(struct hone_builtins *builtins, uint32_t first, uint32_t count, struct hone_error *error);
bool hone_builtins_read(struct hone_builtins *builtins, struct hone_error *error);
struct hone_found hone_builtins_found(const struct hone_builtins *builtins, uint32_t slot);

/* Counts the scalars from number `first` on whose bits are not those of `content`, which is neither rounded nor
 * nudged. For a draw, `first` is 0 and the slot is not the spare one. */
bool hone_builtins_differ(struct hone_builtins *builtins, uint32_t slot, struct hone_series data, uint64_t first,
                          const struct hone_content *content, struct hone_error *error);

/* Counts the outliers in `slot`, with the largest and the total of the finite errors; and all scalars beyond their
 * bound in the next slot, whose `largest` is 1 if an error is not finite. */
bool hone_builtins_compare(struct hone_builtins *builtins, uint32_t slot, struct hone_series actual,
                           struct hone_buffer *expected, const struct hone_tolerance *tolerance,
                           struct hone_error *error);

/* Raises each response to `gain` times the scalar's finite distance from the expected one. Counts the jumps: distances
 * above a quarter of both the expected and the `typical` magnitude. `total` counts those whose `gain` times is above
 * `share` of both, and `largest` is the furthest. */
bool hone_builtins_respond(struct hone_builtins *builtins, uint32_t slot, struct hone_series moved,
                           struct hone_buffer *expected, struct hone_buffer *response, double gain, double typical,
                           double share, struct hone_error *error);

/* Sets each response to `gain` times the mean magnitude of the 16 nearest scalars of its lane that are neither zero
 * nor above `ceiling`. */
bool hone_builtins_neighbours(struct hone_builtins *builtins, struct hone_series expected, struct hone_buffer *response,
                              double gain, double ceiling, struct hone_error *error);

/* `total` becomes a digest of the elements that does not depend on their order. */
bool hone_builtins_digest(struct hone_builtins *builtins, uint32_t slot, struct hone_series data,
                          struct hone_error *error);

/* Waits for a digest that tells later whether the scalars have changed. */
bool hone_builtins_checksum(struct hone_builtins *builtins, struct hone_series data, uint64_t *checksum,
                            struct hone_error *error);

/* Waits for the count of the scalars that are not finite, and in `total` of the others that are not zero. */
bool hone_builtins_classify(struct hone_builtins *builtins, struct hone_series data, struct hone_found *found,
                            struct hone_error *error);

/* The steps to a cold cache. `displace` reads a buffer of zeros that is larger than the cache. `evict`, if `can_evict`,
 * removes the lines of `data` on a CPU; on a GPU it only takes away any priority with which they would stay. */
bool hone_builtins_displace(struct hone_builtins *builtins, struct hone_buffer *zeros, uint64_t bytes,
                            struct hone_error *error);
bool hone_builtins_evict(struct hone_builtins *builtins, struct hone_address data, uint64_t bytes,
                         struct hone_error *error);

/* Holds the queue until the mapped `words` let `ticket` pass, or else marks them as expired after `patience_s`. */
bool hone_builtins_gate(struct hone_builtins *builtins, struct hone_buffer *words, uint32_t ticket, double patience_s,
                        struct hone_error *error);

#endif
