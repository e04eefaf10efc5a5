/* What a sweep adds to its problem: devices, rows, winners, playoffs, baselines, suspects, dependencies and runs. */
#include "io/store/hdf/parts.h"

#include <stdlib.h>
#include <string.h>

#include "core/sweep/ranking.h"

struct best_record {
    int64_t row;
    double time_ms;
    bool provisional;
};

struct front_record {
    int64_t row;
    bool confirmed;
    double figures[HONE_MAX_OBJECTIVES];
};

struct search_record {
    const char *device;
    uint32_t variant, entrant_count;
};

struct kernel_record {
    uint32_t row;
    struct hone_kernel_time time;
};

struct baseline_record {
    const char *device;
    uint64_t sample_bytes;
};

static const struct hone_field device_fields[] = {HONE_FIELD(struct hone_device_info, model, CHARS),
                                                  HONE_FIELD(struct hone_device_info, backend, CHARS),
                                                  HONE_FIELD(struct hone_device_info, arch, CHARS),
                                                  HONE_FIELD(struct hone_device_info, uuid, CHARS),
                                                  HONE_FIELD(struct hone_device_info, driver, CHARS),
                                                  HONE_FIELD(struct hone_device_info, compiler, CHARS),
                                                  HONE_FIELD(struct hone_device_info, is_cpu, BOOL),
                                                  HONE_FIELD_AS("ordinal", struct hone_device_info, index, U32),
#define X(constant, name, meaning) \
    {name, HONE_FIELD_I64, offsetof(struct hone_device_info, limits[HONE_LIMIT_##constant]), .optional = true},
                                                  HONE_LIMITS(X)
#undef X
};

static const struct hone_field run_fields[] = {
    HONE_FIELD(struct hone_run, command, TEXT),
    HONE_FIELD(struct hone_run, version, TEXT),
    HONE_FIELD(struct hone_run, host, TEXT),
    HONE_FIELD(struct hone_run, strategy, TEXT),
    HONE_FIELD(struct hone_run, seed, U64),
    HONE_FIELD(struct hone_run, started, REAL),
    HONE_FIELD(struct hone_run, seconds, REAL),
    HONE_FIELD(struct hone_run, ranks, U32),
    HONE_FIELD(struct hone_run, devices, U32),
    HONE_FIELD(struct hone_run, compilers, U32),
    HONE_FIELD(struct hone_run, evaluated, U64),
    {"abandoned_s", HONE_FIELD_REAL, offsetof(struct hone_run, abandoned_s), .optional = true},
};

static const struct hone_field best_fields[] = {
    HONE_FIELD(struct best_record, row, I64),
    HONE_FIELD(struct best_record, time_ms, REAL),
    HONE_FIELD(struct best_record, provisional, BOOL),
};

static const struct hone_field search_fields[] = {
    HONE_FIELD(struct search_record, device, TEXT),
    HONE_FIELD(struct search_record, variant, U32),
    HONE_FIELD(struct search_record, entrant_count, U32),
};

static const struct hone_field kernel_fields[] = {
    HONE_FIELD(struct kernel_record, row, U32),
    HONE_FIELD_AS("kernel", struct kernel_record, time.kernel, TEXT),
    HONE_FIELD_AS("launch_count", struct kernel_record, time.launch_count, U32),
    HONE_FIELD_AS("time_ms", struct kernel_record, time.time_ms, REAL),
};

static const struct hone_field baseline_fields[] = {
    HONE_FIELD(struct baseline_record, device, TEXT),
    HONE_FIELD(struct baseline_record, sample_bytes, U64),
};

static const struct hone_field dependency_fields[] = {
    HONE_FIELD_AS("device", struct hone_dependency, model, TEXT),
    HONE_FIELD(struct hone_dependency, name, TEXT),
    HONE_FIELD(struct hone_dependency, value, TEXT),
    HONE_FIELD(struct hone_dependency, digest, U64),
    HONE_FIELD(struct hone_dependency, is_file, BOOL),
    HONE_FIELD(struct hone_dependency, is_source, BOOL),
};

static const struct hone_field byte_fields[] = {{"byte", HONE_FIELD_U8, .offset = 0}};
static const struct hone_field suspect_fields[] = {{"device", HONE_FIELD_TEXT, .offset = 0}};

static const struct hone_table device_table = HONE_TABLE("/devices", struct hone_device_info, device_fields);
static const struct hone_table run_table = HONE_TABLE("/runs", struct hone_run, run_fields);
static const struct hone_table best_table = HONE_TABLE("/best", struct best_record, best_fields);
static const struct hone_table search_table = HONE_TABLE("/playoffs/searches", struct search_record, search_fields);
static const struct hone_table kernel_table = HONE_TABLE("/playoffs/kernels", struct kernel_record, kernel_fields);
static const struct hone_table baseline_table =
    HONE_TABLE("/baselines/devices", struct baseline_record, baseline_fields);
static const struct hone_table byte_table = HONE_TABLE("/baselines/samples", uint8_t, byte_fields);
static const struct hone_table suspect_table = HONE_TABLE("/suspects/devices", const char *, suspect_fields);
static const struct hone_table dependency_table =
    HONE_TABLE("/problem/dependencies", struct hone_dependency, dependency_fields);
static const char playoff_group[] = "/playoffs/", baseline_points[] = "/baselines/configurations",
                  suspect_points[] = "/suspects/configurations";

/* A figure has its objective's name, after a word for its kind if there are several cases. */
static struct hone_table front_table(struct hone_hdf *hdf, const struct hone_sweep *sweep)
{
    static const char *const prefixes[] = {
        [HONE_FIGURE_VALUE] = "", [HONE_FIGURE_MEAN_GAIN] = "mean_gain_", [HONE_FIGURE_WORST] = "worst_"};
    struct hone_field *fields = hone_arena_alloc(&hdf->scratch, 2 + HONE_MAX_OBJECTIVES, sizeof *fields);
    fields[0] = (struct hone_field)HONE_FIELD(struct front_record, row, I64);
    fields[1] = (struct hone_field)HONE_FIELD(struct front_record, confirmed, BOOL);
    struct hone_table table = {"/front", fields, 2, sizeof(struct front_record)};
    for (uint32_t o = 0; o < sweep->objectives.count; o++, table.field_count++) {
        const char *name = hone_arena_format(&hdf->scratch, "%s%s", prefixes[hone_figure_kind(sweep, o)],
                                             sweep->objectives.items[o].name);
        fields[table.field_count] =
            (struct hone_field){hone_table_field_name(hdf, &table, name, "metric_"), HONE_FIELD_REAL,
                                .offset = offsetof(struct front_record, figures) + o * sizeof(double)};
    }
    return table;
}

static void write_fronts(struct hone_hdf *hdf, const struct hone_sweep *sweep, const struct hone_ranking *rankings,
                         size_t ranking_count)
{
    struct front_record *records = NULL;
    size_t count = 0, capacity = 0;
    for (const struct hone_ranking *ranking = rankings; ranking < rankings + ranking_count; ranking++)
        for (size_t i = 0; i < ranking->front_count; i++) {
            const struct hone_place *member = &ranking->front[i];
            struct front_record *record = HONE_APPEND(records, count, capacity);
            record->row = (int64_t)member->main->row;
            record->confirmed = hone_place_is_confirmed(ranking, member);
            for (uint32_t o = 0; o < sweep->objectives.count; o++)
                record->figures[o] = hone_figure_of_cost(sweep, o, member->costs.of[o]);
        }
    struct hone_table table = front_table(hdf, sweep);
    hone_table_write(hdf, &table, records, count);
    free(records);
}

static void write_winners(struct hone_hdf *hdf, const struct hone_sweep *sweep)
{
    size_t ranking_count, count = 0;
    const struct hone_ranking *rankings = hone_rankings(sweep, 1, &hdf->scratch, &ranking_count);
    struct best_record *records = hone_arena_alloc(&hdf->scratch, ranking_count, sizeof *records);
    for (const struct hone_ranking *ranking = rankings; ranking < rankings + ranking_count; ranking++)
        if (ranking->place_count) {
            const struct hone_ranked_case *winner = ranking->places[0].main;
            records[count++] =
                (struct best_record){(int64_t)winner->row, winner->measured->result.time_ms, ranking->provisional};
        }
    hone_table_write(hdf, &best_table, records, count);
    write_fronts(hdf, sweep, rankings, ranking_count);
}

static void write_playoffs(struct hone_hdf *hdf, const struct hone_sweep *sweep)
{
    struct search_record *searches = hone_arena_alloc(&hdf->scratch, sweep->playoff_count, sizeof *searches);
    struct hone_row *rows = NULL;
    struct kernel_record *kernels = NULL;
    size_t row_count = 0, row_capacity = 0, kernel_count = 0, kernel_capacity = 0;
    for (size_t p = 0; p < sweep->playoff_count; p++) {
        const struct hone_playoff *playoff = &sweep->playoffs[p];
        searches[p] =
            (struct search_record){sweep->models[playoff->model].model, playoff->variant, playoff->entrant_count};
        for (uint32_t e = 0; e < playoff->entrant_count; e++) {
            const struct hone_entrant *entrant = &playoff->entrants[e];
            for (uint32_t k = 0; k < entrant->kernel_count; k++)
                *HONE_APPEND(kernels, kernel_count, kernel_capacity) =
                    (struct kernel_record){(uint32_t)row_count, entrant->kernel_times[k]};
            *HONE_APPEND(rows, row_count, row_capacity) = entrant->row;
        }
    }
    hone_table_write(hdf, &search_table, searches, sweep->playoff_count);
    hone_table_write(hdf, &kernel_table, kernels, kernel_count);
    hone_rows_write(hdf, playoff_group, sweep, rows, row_count);
    free(kernels);
    free(rows);
}

static void write_baselines(struct hone_hdf *hdf, const struct hone_sweep *sweep)
{
    struct baseline_record *records = hone_arena_alloc(&hdf->scratch, sweep->baseline_count, sizeof *records);
    struct hone_bytes samples = {0};
    for (size_t i = 0; i < sweep->baseline_count; i++) {
        const struct hone_baseline *baseline = &sweep->baselines[i];
        records[i] = (struct baseline_record){sweep->models[baseline->model].model, baseline->sample_bytes};
        hone_bytes_append(&samples, baseline->sample, baseline->sample_bytes);
    }
    hone_table_write(hdf, &baseline_table, records, sweep->baseline_count);
    hone_table_write(hdf, &byte_table, samples.data, samples.size);
    hone_points_write(hdf, baseline_points, &sweep->layout,
                      HONE_POINTS_OF(struct hone_baseline, sweep->baselines, sweep->baseline_count));
    hone_bytes_free(&samples);
}

static void write_suspects(struct hone_hdf *hdf, const struct hone_sweep *sweep)
{
    const char **devices = hone_arena_alloc(&hdf->scratch, sweep->suspect_count, sizeof *devices);
    for (size_t i = 0; i < sweep->suspect_count; i++)
        devices[i] = sweep->models[sweep->suspects[i].model].model;
    hone_table_write(hdf, &suspect_table, devices, sweep->suspect_count);
    hone_points_write(hdf, suspect_points, &sweep->layout,
                      HONE_POINTS_OF(struct hone_suspect, sweep->suspects, sweep->suspect_count));
}

static void write_devices(struct hone_hdf *hdf, const struct hone_sweep *sweep)
{
    struct hone_device_info *devices =
        hone_arena_duplicate(&hdf->scratch, sweep->models, sweep->model_count, sizeof *devices);
    for (struct hone_device_info *device = devices; device < devices + sweep->model_count; device++)
        hone_copy_text(device->compiler, sizeof device->compiler,
                       hone_compilers_of(&sweep->dependencies, device, &hdf->scratch));
    hone_table_write(hdf, &device_table, devices, sweep->model_count);
}

void hone_history_write(struct hone_hdf *hdf, const struct hone_sweep *sweep)
{
    write_devices(hdf, sweep);
    hone_table_write(hdf, &run_table, sweep->runs, sweep->run_count);
    hone_rows_write(hdf, "/", sweep, sweep->rows, sweep->row_count);
    write_winners(hdf, sweep);
    write_playoffs(hdf, sweep);
    write_baselines(hdf, sweep);
    write_suspects(hdf, sweep);
    hone_table_write(hdf, &dependency_table, sweep->dependencies.items, sweep->dependencies.count);
}

static const struct hone_entrant *read_entrants(struct hone_hdf *hdf, struct hone_sweep *sweep, size_t *count)
{
    size_t kernel_count, k = 0;
    struct hone_row *rows = hone_rows_read(hdf, playoff_group, sweep, count);
    const struct kernel_record *kernels = hone_table_read(hdf, &kernel_table, &hdf->scratch, &kernel_count);
    struct hone_entrant *entrants = hone_arena_alloc(&hdf->scratch, *count, sizeof *entrants);
    struct hone_kernel_time *times = hone_arena_alloc(&hdf->scratch, kernel_count, sizeof *times);
    for (size_t i = 0; i < *count; i++) {
        entrants[i] = (struct hone_entrant){rows[i], times + k, 0};
        for (; k < kernel_count && kernels[k].row == i; k++, entrants[i].kernel_count++)
            times[k] = kernels[k].time;
    }
    free(rows);
    return entrants;
}

static void read_playoffs(struct hone_hdf *hdf, struct hone_sweep *sweep)
{
    size_t count, entrants_left;
    const struct hone_entrant *entrants = read_entrants(hdf, sweep, &entrants_left);
    const struct search_record *searches = hone_table_read(hdf, &search_table, &hdf->scratch, &count);
    for (size_t p = 0; p < count; p++) {
        struct hone_playoff playoff = {0, searches[p].variant, entrants, searches[p].entrant_count};
        bool valid = hone_sweep_find_model(sweep, searches[p].device, &playoff.model) &&
                     playoff.entrant_count <= entrants_left && hone_playoff_fits(sweep, &playoff);
        if (!hone_hdf_require(hdf, valid, search_table.name))
            return;
        hone_sweep_put_playoff(sweep, &playoff);
        entrants += playoff.entrant_count;
        entrants_left -= playoff.entrant_count;
    }
}

static void read_baselines(struct hone_hdf *hdf, struct hone_sweep *sweep)
{
    size_t count, bytes_left;
    const struct baseline_record *records = hone_table_read(hdf, &baseline_table, &hdf->scratch, &count);
    const uint8_t *samples = hone_table_read(hdf, &byte_table, &hdf->scratch, &bytes_left);
    const hone_choice *points = hone_points_read(hdf, baseline_points, &sweep->layout, count, &hdf->scratch);
    for (size_t i = 0; i < count; i++) {
        struct hone_baseline baseline = {0, points + i * sweep->layout.count, samples, records[i].sample_bytes};
        bool valid =
            hone_sweep_find_model(sweep, records[i].device, &baseline.model) && baseline.sample_bytes <= bytes_left;
        if (!hone_hdf_require(hdf, valid, baseline_table.name))
            return;
        hone_sweep_put_baseline(sweep, &baseline);
        samples += baseline.sample_bytes;
        bytes_left -= baseline.sample_bytes;
    }
}

static void read_suspects(struct hone_hdf *hdf, struct hone_sweep *sweep)
{
    size_t count;
    const char *const *devices = hone_table_read(hdf, &suspect_table, &hdf->scratch, &count);
    const hone_choice *points = hone_points_read(hdf, suspect_points, &sweep->layout, count, &hdf->scratch);
    for (size_t i = 0; i < count; i++) {
        struct hone_suspect suspect = {.point = points + i * sweep->layout.count};
        if (hone_hdf_require(hdf, hone_sweep_find_model(sweep, devices[i], &suspect.model), suspect_table.name))
            hone_sweep_add_suspect(sweep, &suspect);
    }
}

/* A store of hone 0.1.0 lacks the table. */
static void read_dependencies(struct hone_hdf *hdf, struct hone_sweep *sweep)
{
    if (H5Lexists(hdf->file, dependency_table.name, H5P_DEFAULT) <= 0)
        return;
    size_t count;
    const struct hone_dependency *dependencies = hone_table_read(hdf, &dependency_table, &hdf->scratch, &count);
    for (size_t i = 0; i < count; i++)
        hone_dependencies_add(&sweep->dependencies, &dependencies[i]);
}

void hone_history_read(struct hone_hdf *hdf, struct hone_sweep *sweep)
{
    size_t count;
    const struct hone_device_info *models = hone_table_read(hdf, &device_table, &hdf->scratch, &count);
    for (size_t i = 0; i < count; i++) {
        struct hone_device_info model = models[i];
        const char *first = strstr(models[i].compiler, HONE_IN_PLACE_OF);
        if (first)
            hone_copy_text(model.compiler, sizeof model.compiler, first + strlen(HONE_IN_PLACE_OF));
        hone_sweep_add_model(sweep, &model);
    }
    const struct hone_run *runs = hone_table_read(hdf, &run_table, &hdf->scratch, &count);
    for (size_t i = 0; i < count; i++)
        hone_sweep_add_run(sweep, &runs[i]);
    struct hone_row *rows = hone_rows_read(hdf, "/", sweep, &count);
    hone_hdf_require(hdf, hone_sweep_adopt_rows(sweep, rows, count), "/configurations");
    read_playoffs(hdf, sweep);
    read_baselines(hdf, sweep);
    read_suspects(hdf, sweep);
    read_dependencies(hdf, sweep);
}
