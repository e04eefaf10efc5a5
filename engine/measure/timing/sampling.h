/* How many samples a configuration gets: pure rules, with no clock and no device. */
#ifndef HONE_ENGINE_MEASURE_TIMING_SAMPLING_H
#define HONE_ENGINE_MEASURE_TIMING_SAMPLING_H

#include <stdbool.h>
#include <stdint.h>

enum {
    HONE_MOST_SAMPLES = 64, /* in a sweep, unless the settings ask for more */
    HONE_LEAST_ROUNDS = 5,  /* in a playoff */
    HONE_MOST_ROUNDS = 201,
    HONE_PLAYOFF_MS = 1000, /* for which its rounds go on */
    HONE_SPLIT_RUNS = 5,    /* that give the time of each kernel */
};

struct hone_spread {
    double least_ms, median_ms, interquartile_ms;
};

/* Of at least one sample. */
struct hone_spread hone_spread_of(const double *samples_ms, uint32_t count);

struct hone_sampling {
    double checked_ms; /* the time of the checked launch, which the host's delay may have lengthened */
    double loser_ms;   /* may be infinite */
    double spent_ms;   /* on the samples so far, with their resets and flushes */
    bool is_cpu;
    const double *samples_ms;
    uint32_t count;
    uint32_t min_samples;
    bool returns_time; /* the samples and `loser_ms` are the kernel's word, and need not be near the clock's times */
};

/* The size of the next batch; 0 when there are enough. */
uint32_t hone_sampling_next(const struct hone_sampling *sampling);

/* Whether a kernel is so much faster than on its first sample, or than on its very first run, which also loads it, that
 * it may be remembering its answer. */
bool hone_sampling_beats_first_sample(const double *samples_ms, uint32_t count);
bool hone_sampling_beats_first_run(double first_run_ms, double later_ms);

/* Likewise of warm code on inputs that it has seen, against its first sight of them. */
bool hone_sampling_beats_first_sight(double first_ms, double second_ms);

bool hone_playoff_has_time(double spent_ms);

/* Whether a playoff that has had `rounds` rounds in `spent_ms`, and is due in `left_ms`, gives another to an entrant
 * with that median. */
bool hone_playoff_goes_on(uint32_t rounds, double spent_ms, double left_ms, double median_ms, double leader_ms);

#endif
