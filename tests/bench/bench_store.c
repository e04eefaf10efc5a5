/* One step of tests/bench/store.sh, on made-up rows of 17 parameters: one in ten fails, the others have 7 samples.
 * usage: bench_store write|resume STORE ROWS */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "core/base/clock.h"
#include "io/store/store.h"

enum {
    PARAMETERS = 17,
    VALUES = 4,
    SAMPLES = 7,
};

static const struct hone_run run = {.command = "bench_store", .version = HONE_VERSION, .host = "", .strategy = ""};

static struct hone_sweep *make_sweep(void)
{
    struct hone_value values[VALUES];
    struct hone_dimension dimensions[PARAMETERS];
    char names[PARAMETERS][16];
    for (int c = 0; c < VALUES; c++)
        values[c] = hone_int(16 << c);
    for (int d = 0; d < PARAMETERS; d++) {
        snprintf(names[d], sizeof names[d], "P%d", d);
        dimensions[d] = (struct hone_dimension){names[d], .type = HONE_VALUE_INT, .values = values, .count = VALUES};
    }
    return hone_sweep_create("bench", &(struct hone_layout){dimensions, PARAMETERS, PARAMETERS});
}

static void put_row(struct hone_store *store, uint64_t number, struct hone_random *random)
{
    hone_choice point[PARAMETERS];
    uint64_t digits = number * 0x9E3779B97F4A7C15U; /* odd, so the low bits differ for every number */
    for (int d = 0; d < PARAMETERS; d++, digits /= VALUES)
        point[d] = digits % VALUES;
    struct hone_row row = {0, true, point, hone_result_blank(number % 10 ? HONE_STATUS_OK : HONE_STATUS_UNSUPPORTED),
                           NULL};
    struct hone_result *result = &row.result;
    double samples_ms[SAMPLES], typical_ms = 1 + 50 * hone_random_unit(random);
    if (result->status == HONE_STATUS_OK) {
        for (int i = 0; i < SAMPLES; i++)
            samples_ms[i] = (float)(typical_ms * (1 + 0.01 * hone_random_unit(random)));
        result->samples_ms = samples_ms;
        result->sample_count = SAMPLES;
        result->time_ms = samples_ms[0];
        result->spread_ms = 0.01 * typical_ms;
        result->check_ms = hone_random_unit(random);
        result->timing_ms = SAMPLES * typical_ms;
        result->registers = 32 + number % 97;
    } else {
        result->message = "a block of 2048 threads is more than the 1024 that this device can launch";
    }
    result->compile_ms = 300 * hone_random_unit(random);
    result->wait_ms = hone_random_unit(random);
    result->finished_s = (double)number / 1e3;
    result->rank = number % 64;
    hone_store_put_row(store, &row);
}

static bool write_rows(struct hone_store *store, uint64_t rows, struct hone_error *error)
{
    struct hone_random random = {1};
    double start_s = hone_now_s();
    hone_store_begin(store, &run);
    hone_store_add_model(store, &(struct hone_device_info){.model = "NVIDIA H100 80GB HBM3"});
    for (uint64_t number = 0; number < rows; number++)
        put_row(store, number, &random);
    double put_s = hone_now_s();
    bool done = hone_store_end(store, HONE_STATE_COMPLETE, &run, error);
    printf("%lu rows: %.0f appended a second; %.2f s until all are in the HDF5 file", rows,
           (double)rows / (put_s - start_s), hone_now_s() - start_s);
    return done;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return EXIT_FAILURE;
    struct hone_error error = {.message = "rows are missing"};
    struct hone_sweep *sweep = make_sweep();
    uint64_t rows = strtoull(argv[3], NULL, 10);
    double start_s = hone_now_s();
    struct hone_store *store = hone_store_open(&(struct hone_store_request){.path = argv[2], .sweep = sweep}, &error);
    bool writing = strcmp(argv[1], "write") == 0;
    if (!writing)
        printf("%lu rows: opened for resuming in %.2f s", rows, hone_now_s() - start_s);
    bool done = store && (writing ? write_rows(store, rows, &error) : hone_store_sweep(store)->row_count == rows);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("; %.2f s of CPU, peak %ld MB\n", (double)clock() / CLOCKS_PER_SEC, usage.ru_maxrss * 1024 / 1000000);
    if (!done)
        fprintf(stderr, "%s\n", error.message);
    hone_store_close(store);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
