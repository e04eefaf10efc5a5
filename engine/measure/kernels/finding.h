/* What one of hone's own kernels reports, laid out alike on the host and on every device. It needs only the 32-bit
 * atomics that all devices have. Zeroed is "nothing found". */
#ifndef HONE_ENGINE_MEASURE_KERNELS_FINDING_H
#define HONE_ENGINE_MEASURE_KERNELS_FINDING_H

enum {
    HONE_WIDE_SUM_WAYS = 32,
    HONE_SEGMENT_BITS = 31,
    HONE_SEGMENT_COUNT = 126,
};

/* A 64-bit sum, spread so that the threads of a warp do not queue for one word. */
struct hone_wide_sum {
    unsigned low[HONE_WIDE_SUM_WAYS], high[HONE_WIDE_SUM_WAYS];
};

struct hone_finding {
    struct hone_wide_sum count, total;
    unsigned largest, largest_relative; /* the bits of floats that are not negative */
    unsigned first[HONE_SEGMENT_COUNT]; /* for each segment of the indices, the complement of the first one counted */
};

/* What the seed of a draw grows by from one scalar to the next. */
#define HONE_DRAW_STEP 0x9E3779B97F4A7C15U

/* How random bits become a scalar. */
enum hone_form {
    HONE_FORM_UNSIGNED,
    HONE_FORM_SIGNED,
    HONE_FORM_E4M3,
    HONE_FORM_E5M2,
    HONE_FORM_HALF,
    HONE_FORM_BFLOAT16,
    HONE_FORM_FLOAT32,
    HONE_FORM_FLOAT64,
};

/* The words of the gate's mapped memory. */
enum {
    HONE_GATE_OPENED = 0,   /* the host writes the last ticket that may pass */
    HONE_GATE_EXPIRED = 32, /* a gate that opens itself writes its ticket */
};

#endif
