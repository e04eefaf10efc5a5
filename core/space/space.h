/* The valid configurations of a problem. A space never changes, so threads may share it. */
#ifndef HONE_CORE_SPACE_SPACE_H
#define HONE_CORE_SPACE_SPACE_H

#include "core/base/random.h"
#include "core/expr/expr.h"
#include "core/space/layout.h"

struct hone_space;

enum {
    HONE_MAX_LISTED = 50000000, /* configurations of a listed space, before it is cut into shards */
};

struct hone_condition {
    const struct hone_expr *expr; /* slot d holds the value of dimension d */
    const char *place;            /* for messages: "gemm.json: ConfigurationSpace.Conditions[2]" */
    bool is_false_on_fault;       /* a configuration for which it cannot be evaluated is left out, and is no error */
};

/* One of `count` disjoint parts, by a hash of the values: a configuration keeps its part when others come and go. */
struct hone_shard {
    uint32_t index, count; /* a count of 0 or 1 is the whole space */
};

/* What a space is made from. All that it points to must outlive the space. */
struct hone_space_spec {
    const struct hone_layout *layout;
    const struct hone_condition *conditions; /* over parameters and the axes of a variant */
    uint32_t condition_count;
    uint32_t variant; /* fixes those axes */
    struct hone_shard shard;

    double deadline_s;                 /* by hone_now_s, or 0; a space that is not listed by then is sampled */
    hone_interruption *is_interrupted; /* may be NULL */
};

struct hone_space_size {
    double cartesian, valid;
    bool exact;                           /* else `valid` is an estimate */
    bool is_lower_bound;                  /* in place of one, as valid configurations are too rare to estimate */
    int64_t cartesian_count, valid_count; /* the same with no rounding; -1 for an estimate, or beyond 63 bits */
};

/* What goes before the number of valid configurations: "", "about " or "at least ". */
const char *hone_space_size_qualifier(struct hone_space_size size);

/* Fails with HONE_FAULT_INPUT, naming the condition, if one cannot be evaluated or if they leave no configuration.
 * It is no fault that a condition cannot be evaluated where another is false. A shard may be empty.
 * Fails with HONE_FAULT_SYSTEM if the deadline comes before any configuration is found, and with
 * HONE_FAULT_INTERRUPTED if an interruption cuts the listing short. */
struct hone_space *hone_space_create(const struct hone_space_spec *spec, struct hone_error *error);

/* Writes to left[i] the size of what conditions 0 to i leave, for each i below `count`. A configuration for which a
 * condition cannot be evaluated is left. The shard is ignored. */
void hone_space_survey(const struct hone_space_spec *spec, uint32_t count, struct hone_space_size *left);

/* The space of just these `count` configurations, which may repeat, as a recording has them. They are copied. */
struct hone_space *hone_space_create_from_list(const struct hone_layout *layout, const hone_choice *configurations,
                                               size_t count, struct hone_shard shard);

void hone_space_destroy(struct hone_space *space);

const struct hone_layout *hone_space_layout(const struct hone_space *space);
struct hone_space_size hone_space_size(const struct hone_space *space);

/* A *listed* space is small enough to be swept: its configurations are numbered from 0 to hone_space_count - 1. */
bool hone_space_is_listed(const struct hone_space *space);
uint64_t hone_space_count(const struct hone_space *space);
void hone_space_at(const struct hone_space *space, uint64_t number, hone_choice *configuration);

/* Fails with HONE_FAULT_INPUT unless the space is listed. The message gives the cause, and no cure. */
bool hone_space_require_listed(const struct hone_space *space, struct hone_error *error);

/* False too for a choice beyond a dimension's `count`. */
bool hone_space_contains(const struct hone_space *space, const hone_choice *configuration);

/* Draws uniformly. False if the space is empty. */
bool hone_space_sample(const struct hone_space *space, struct hone_random *random, hone_choice *configuration);

/* The valid configuration nearest to `wanted`: fewest parameters changed, then fewest steps along their values.
 * False if the space is empty. */
bool hone_space_nearest(const struct hone_space *space, const hone_choice *wanted, hone_choice *configuration);

/* Writes up to `count` different configurations in a fixed order: `first`, which must be valid, then each as far as
 * possible from those before it. All have first's values for the parameters that change the output. Returns how many.
 */
size_t hone_space_spread(const struct hone_space *space, const hone_choice *first, size_t count,
                         hone_choice *configurations);

#endif
