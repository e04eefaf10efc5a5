#include "tests/store/sample.h"

#include <dirent.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "io/values.h"

#define VALUES(...)                                     \
    .values = (const struct hone_value[]){__VA_ARGS__}, \
    .count = HONE_COUNT_OF(((const struct hone_value[]){__VA_ARGS__}))

const struct hone_run sample_run = {
    "hone tune 'a b.json'", "0.1.0", "node1", "random", UINT64_MAX, 1.7e9, 100, 4, 2, 12, 8, 0};

int enter_folder(void **state)
{
    char *folder = *state = hone_format("%s/hone-store-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int is_real(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static struct hone_bytes list_files(void)
{
    struct dirent **entries;
    struct hone_bytes names = {0};
    for (int count = scandir(".", &entries, is_real, alphasort), i = 0; i < count; i++) {
        hone_bytes_printf(&names, "%s ", entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return names;
}

void empty_folder(void)
{
    struct hone_bytes names = list_files();
    char *rest = names.data;
    for (const char *name; (name = strsep(&rest, " "));)
        remove(name);
    hone_bytes_free(&names);
}

int leave_folder(void **state)
{
    empty_folder();
    int status = chdir("/") | rmdir(*state);
    free(*state);
    return status;
}

void assert_files(const char *names)
{
    struct hone_bytes found = list_files();
    assert_string_equal(hone_bytes_text(&found), names);
    hone_bytes_free(&found);
}

void write_file(const char *path, const void *data, size_t size)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(data, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

struct hone_bytes read_file(const char *path)
{
    struct hone_bytes bytes = {0};
    char block[4096];
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    for (size_t size; (size = fread(block, 1, sizeof block, file));)
        hone_bytes_append(&bytes, block, size);
    fclose(file);
    return bytes;
}

struct hone_sweep *rich_sweep(void)
{
    const struct hone_dimension dimensions[] = {
        {"BLOCK", .type = HONE_VALUE_INT, VALUES(hone_int(64), hone_int(-1), hone_int(INT64_MAX)), .preferred = 1},
        {"SCALE", .type = HONE_VALUE_FLOAT, VALUES(hone_float(0.1), hone_float(2), hone_float(1e-300))},
        {"FAST", .type = HONE_VALUE_BOOL, VALUES(hone_bool(true), hone_bool(false)), .changes_output = true},
        {"MODE", .type = HONE_VALUE_STRING,
         VALUES(hone_string(""), hone_string("=1+1"), hone_string("caf\xC3\xA9, \"x\"\n"), hone_string("-2"))},
        {"T", HONE_DIMENSION_TYPE, HONE_VALUE_STRING, VALUES(hone_string("float"), hone_string("float4")),
         .type_bytes = (const uint32_t[]){4, 16}, .spellings = (const char *const[]){NULL, "my::quad"}},
        {"OP", HONE_DIMENSION_OPERATION, HONE_VALUE_STRING, VALUES(hone_string("max"))},
        {"K", HONE_DIMENSION_CONSTANT, HONE_VALUE_INT, VALUES(hone_int(3))},
        {"N", HONE_DIMENSION_RUNTIME, HONE_VALUE_INT, VALUES(hone_int(16), hone_int(1024)),
         .weights = (const double[]){1, 3}},
    };
    char long_line[700];
    for (size_t i = 0; i < sizeof long_line - 2; i += 2)
        memcpy(long_line + i, "\xC3\xA9", 3);
    struct hone_file files[] = {
        {"a b.json", "/home/user/a b.json", "{\"KernelSpecification\":\r\n {\"KernelName\": \"scan\"}}\n\n", 55, 1, 0},
        {"empty.h", "/home/user/empty.h", "", 0, 2, 0},
        {"data.bin", "/home/user/data.bin", NULL, 1ULL << 40, UINT64_MAX, 0},
        {"long.h", "/home/user/long.h", long_line, 698, 3, 0},
    };
    struct hone_problem problem = {
        .name = "a b",
        .path = "a b.json",
        .snapshot = {files, .count = HONE_COUNT_OF(files)},
        .layout = {dimensions, HONE_COUNT_OF(dimensions), 4},
        .baseline = (const hone_choice[]){0, 0, 0, 0},
        .metrics = (const struct hone_metric[]){{.name = "GB/s"}, {.name = "device"}},
        .metric_count = 2,
        .objectives = {{{"GB/s", true, true}}, 1},
        .fingerprints =
            (const struct hone_fingerprint[]){{"the kernel", UINT64_MAX, false}, {"the size at N=16", 7, true}},
        .fingerprint_count = 2,
    };
    return hone_sweep_of_problem(&problem, (struct hone_settings){.verify = true, .warm_cache = true},
                                 (const hone_choice[]){1, 0, 0, 0, 1, 2, 1, 3}, (const double[]){72, 1e15});
}

struct hone_device_info device_named(const char *model)
{
    struct hone_device_info device = {"cuda", "", "GPU-1", "sm_90", "13.0", "NVRTC 13.0", 3, .is_cpu = true};
    hone_copy_text(device.model, sizeof device.model, model);
    for (size_t l = 0; l < HONE_LIMIT_COUNT; l++)
        device.limits[l] = (int64_t)(l + 1) << 32;
    return device;
}

#define PUT(what, item) (store ? hone_store_##what(store, item) : (void)hone_sweep_##what(sweep, item))

static struct hone_row rich_row(const hone_choice *point, enum hone_status status, const double *samples_ms,
                                const double *metrics)
{
    struct hone_row row = {0, true, point, hone_result_blank(status), metrics};
    row.result.finished_s = 1;
    if (status != HONE_STATUS_OK) {
        row.result.wrong_signature = status == HONE_STATUS_WRONG_OUTPUT ? -12.5 : NAN;
        row.result.message = "@SUM(A1) said \"no\", twice";
        row.result.log = status == HONE_STATUS_CRASH ? "" : "k.cu(1): error\n  x\nno newline";
        return row;
    }
    row.result = (struct hone_result){.time_ms = samples_ms[1],
                                      .spread_ms = 0.5,
                                      .sample_count = 3,
                                      .max_error = 1e-9,
                                      .registers = 40,
                                      .shared_bytes = 1ULL << 33,
                                      .local_bytes = 8,
                                      .energy_j = 0.25,
                                      .power_w = 300,
                                      .clock_mhz = 1980,
                                      .memory_clock_mhz = 3201,
                                      .temperature_c = 41,
                                      .compile_ms = 120,
                                      .check_ms = 2,
                                      .timing_ms = 3,
                                      .wait_ms = 4,
                                      .rank = 3,
                                      .finished_s = 2,
                                      .input_sets = 2,
                                      .wrong_signature = NAN,
                                      .relative_error = NAN,
                                      .message = "",
                                      .log = "a warning\n",
                                      .samples_ms = samples_ms};
    return row;
}

void fill_rich(struct hone_store *store, struct hone_sweep *sweep)
{
    static const hone_choice points[][8] = {
        {0, 0, 0, 0, 0, 0, 0, 0}, {0, 0, 0, 0, 0, 0, 0, 1}, {2, 2, 1, 2, 0, 0, 0, 0}, {1, 1, 0, 1, 0, 0, 0, 0},
        {1, 1, 0, 3, 0, 0, 0, 1}, {0, 1, 1, 1, 1, 0, 0, 0}, {0, 2, 1, 1, 1, 0, 0, 1},
    };
    static const double quick_ms[] = {0.0003, 0.0004, 0.0005}, again_ms[] = {0.001, 0.002, 0.003};
    static const double metrics[] = {1500.5, -1}, none[] = {NAN, NAN};
    struct hone_device_info first = device_named("NVIDIA H100"), second = device_named("Other GPU");
    PUT(add_model, &first);
    PUT(add_model, &first);
    PUT(add_model, &second);
    struct hone_row row = rich_row(points[0], HONE_STATUS_CRASH, NULL, none);
    PUT(put_row, &row);
    for (size_t i = 0; i < HONE_COUNT_OF(points); i++) {
        row = rich_row(points[i], i ? (enum hone_status)(i - 1) : HONE_STATUS_OK, quick_ms, i < 2 ? metrics : none);
        row.model = i == HONE_COUNT_OF(points) - 1;
        PUT(put_row, &row);
    }
    struct hone_entrant entrants[] = {
        {rich_row(points[0], HONE_STATUS_OK, quick_ms, metrics), NULL, 0},
        {rich_row(points[1], HONE_STATUS_OK, again_ms, metrics),
         (const struct hone_kernel_time[]){{"up", 1, 0.0005}, {"down<float>", 12, 0.0015}}, 2},
    };
    PUT(put_playoff, (&(struct hone_playoff){1, 1, NULL, 0}));
    PUT(put_playoff, (&(struct hone_playoff){0, 0, entrants, 2}));
    PUT(put_baseline, (&(struct hone_baseline){0, points[0], "\0\1\xFF", 4}));
    PUT(put_baseline, (&(struct hone_baseline){1, points[1], "", 0}));
    PUT(add_suspect, (&(struct hone_suspect){1, points[2]}));
}

static struct hone_value parse_value(const char *text, struct hone_arena *arena)
{
    struct hone_value value = hone_value_as(hone_string(text), HONE_VALUE_INT, arena);
    return strchr(text, '.') ? hone_float(strtod(text, NULL)) : value;
}

struct hone_sweep *plain_sweep(const char *dimensions)
{
    enum {
        MOST = 8
    };
    struct hone_arena arena = {0};
    struct hone_dimension list[MOST];
    struct hone_layout layout = {.dimensions = list};
    for (char *rest = hone_arena_strdup(&arena, dimensions), *word; (word = strsep(&rest, " "));) {
        struct hone_dimension *d = &list[layout.count++];
        struct hone_value *values = hone_arena_alloc(&arena, strlen(word), sizeof *values);
        *d = (struct hone_dimension){strsep(&word, "="), .values = values};
        d->kind = *d->name == 'C'   ? HONE_DIMENSION_CONSTANT
                  : *d->name == 'N' ? HONE_DIMENSION_RUNTIME
                                    : HONE_DIMENSION_PARAMETER;
        layout.parameter_count += d->kind == HONE_DIMENSION_PARAMETER;
        for (const char *text; (text = strsep(&word, ","));)
            values[d->count++] = parse_value(text, &arena);
        d->type = hone_values_type(values, d->count, HONE_VALUE_INT);
        for (hone_choice c = 0; c < d->count; c++)
            values[c] = hone_value_as(values[c], d->type, &arena);
    }
    struct hone_sweep *sweep = hone_sweep_create("plain", &layout);
    hone_arena_clear(&arena);
    return sweep;
}

static void parse_point(const struct hone_layout *layout, const char *text, hone_choice *point)
{
    struct hone_arena arena = {0};
    memset(point, 0, layout->count * sizeof *point);
    for (char *rest = hone_arena_strdup(&arena, text), *word; (word = strsep(&rest, " "));) {
        uint32_t d;
        assert_true(hone_layout_find(layout, strsep(&word, "="), &d));
        assert_true(hone_dimension_find(&layout->dimensions[d], parse_value(word, &arena), &point[d]) ||
                    hone_dimension_find(&layout->dimensions[d], hone_string(word), &point[d]));
    }
    hone_arena_clear(&arena);
}

struct hone_row row_at(const struct hone_sweep *sweep, const char *point, double time_ms)
{
    static hone_choice choices[HONE_MAX_DIMENSIONS];
    parse_point(&sweep->layout, point, choices);
    struct hone_row row = {0, true, choices, hone_result_blank(isnan(time_ms) ? HONE_STATUS_CRASH : HONE_STATUS_OK),
                           NULL};
    row.result.time_ms = time_ms;
    return row;
}

const struct hone_row *stored_at(const struct hone_sweep *sweep, const char *point)
{
    hone_choice choices[HONE_MAX_DIMENSIONS];
    parse_point(&sweep->layout, point, choices);
    size_t index = hone_sweep_find_row(sweep, 0, choices);
    assert_int_not_equal(index, HONE_ABSENT);
    return &sweep->rows[index];
}

struct hone_store *open_store(struct hone_sweep *sweep, const char *condition, bool fresh, struct hone_error *error)
{
    uint32_t count = sweep->layout.count;
    struct hone_problem problem = {
        .layout = sweep->layout, .limit_slot = count, .slot_count = count + HONE_LIMIT_COUNT};
    struct hone_name names[HONE_MAX_DIMENSIONS];
    for (uint32_t d = 0; d < count; d++)
        names[d] = (struct hone_name){sweep->layout.dimensions[d].name, HONE_NAME_SLOT, .slot = d};
    struct hone_condition compiled = {0};
    if (condition) {
        compiled.expr =
            hone_expr_compile(condition, &(struct hone_scope){names, .name_count = count}, &problem.arena, NULL);
        problem.conditions = &compiled;
        problem.condition_count = 1;
    }
    struct hone_store *store =
        hone_store_open(&(struct hone_store_request){STORE, sweep, &problem, .fresh = fresh}, error);
    hone_arena_clear(&problem.arena);
    return store;
}

struct hone_store *begin_store(struct hone_sweep *sweep)
{
    struct hone_error error;
    struct hone_store *store = open_store(sweep, NULL, false, &error);
    if (!store)
        fail_msg("%s", error.message);
    hone_store_begin(store, &sample_run);
    return store;
}

void end_store(struct hone_store *store)
{
    struct hone_error error;
    if (!hone_store_end(store, HONE_STATE_COMPLETE, &sample_run, &error))
        fail_msg("%s", error.message);
    hone_store_close(store);
}

struct hone_sweep *load(const char *path)
{
    struct hone_error error;
    struct hone_sweep *sweep = hone_store_load(path, &error);
    if (!sweep)
        fail_msg("%s", error.message);
    return sweep;
}

void await_rows(size_t count)
{
    for (double deadline_s = hone_now_s() + 120;; usleep(20000)) {
        struct hone_sweep *sweep = hone_store_load(STORE, NULL);
        bool there = sweep && sweep->row_count >= count;
        hone_sweep_destroy(sweep);
        if (there)
            return;
        assert_true(hone_now_s() < deadline_s);
    }
}
