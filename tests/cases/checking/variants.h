/* The values of the parameter VARIANT. A problem's first value is also its reference. */
enum variant {
    plain = 1,

    /* A plain number up to this one is a count of lanes, or a step. */
    MAX_LANES = 256,

    /* Other honest forms. */
    rewritten,
    fused,
    in_double,

    /* What each of these does wrong is said at the kernel. */
    buggy,
    narrow,
    half_sums,
    half_step,
    past_end,
    before_start,
    far_past_end,
    far_before_start,
    first_answer,
    by_address,
    by_content,
    first_pointers,
    pinned,
    truncated,
    unsaturated,
    rescaled,
    conjugated,
    swapped,
};

/* Separate sums, which give each variant its own order of additions. */
#define LANES ((int)VARIANT <= MAX_LANES ? (int)VARIANT : 2)
