/* Solves Kepler's equation, E - e sin E = M, for each mean anomaly M in [0, pi). Every choice is an argument, so one
 * binary serves the whole space.
 *
 * start       the first guess: M; M + 0.85 e; M + e sin M
 * order       of a step: 1 is a fixed point's, 2 Newton's and 3 Halley's
 * steps       how many
 * table_bits  sines and cosines come from a table of 2**table_bits entries,
 * terms       and from so many terms of their series for the rest of the angle
 * batch       equations that take each step together
 */
#include <math.h>

enum {
    MOST_BITS = 12,
    MOST_BATCH = 256,
    MOST_TERMS = 8,
};

static const double eccentricity = 0.7;

struct table {
    double sines[(1 << MOST_BITS) + 1], cosines[(1 << MOST_BITS) + 1], inverses[2 * MOST_TERMS];
    double step, density;
    int last, terms;
};

static void fill(struct table *table, int bits, int terms)
{
    table->last = 1 << bits;
    table->terms = terms;
    table->step = 4.0 / table->last;
    table->density = 1 / table->step;
    for (int k = 0; k <= table->last; k++) {
        table->sines[k] = sin(k * table->step);
        table->cosines[k] = cos(k * table->step);
    }
    for (int k = 1; k < 2 * MOST_TERMS; k++)
        table->inverses[k] = 1.0 / (k * (k + 1));
}

static inline void look_up(const struct table *table, double angle, double *sine, double *cosine)
{
    int k = (int)(angle * table->density + 0.5);
    k = k < 0 ? 0 : k > table->last ? table->last : k;
    double rest = angle - k * table->step, s = 1, c = 1;
    for (long term = table->terms - 1; term > 0; term--) {
        s = 1 - s * rest * rest * table->inverses[2 * term];
        c = 1 - c * rest * rest * table->inverses[2 * term - 1];
    }
    *sine = table->sines[k] * c + table->cosines[k] * s * rest;
    *cosine = table->cosines[k] * c - table->sines[k] * s * rest;
}

static inline double improve(const struct table *table, int order, double guess, double mean)
{
    double sine, cosine;
    look_up(table, guess, &sine, &cosine);
    double miss = guess - eccentricity * sine - mean, slope = 1 - eccentricity * cosine;
    if (order == 1)
        return guess - miss;
    return guess - miss / (order == 2 ? slope : slope - miss * eccentricity * sine / (2 * slope));
}

void kepler(double *out, const double *mean, int n, int start, int order, int steps, int table_bits, int terms,
            int batch)
{
    struct table table;
    double guesses[MOST_BATCH];
    fill(&table, table_bits, terms);
    for (int first = 0; first < n; first += batch) {
        const double *m = mean + first;
        for (int i = 0; i < batch; i++)
            guesses[i] = start == 0 ? m[i] : start == 1 ? m[i] + 0.85 * eccentricity : improve(&table, 1, m[i], m[i]);
        for (int step = 0; step < steps; step++)
            for (int i = 0; i < batch; i++)
                guesses[i] = improve(&table, order, guesses[i], m[i]);
        for (int i = 0; i < batch; i++)
            out[first + i] = guesses[i];
    }
}

void kepler_reference(double *out, const double *mean, int n)
{
    for (int i = 0; i < n; i++) {
        long double guess = mean[i] + 0.85L * eccentricity;
        for (int step = 0; step < 12; step++)
            guess -= (guess - eccentricity * sinl(guess) - mean[i]) / (1 - eccentricity * cosl(guess));
        out[i] = (double)guess;
    }
}
