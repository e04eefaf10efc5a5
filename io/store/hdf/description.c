/* The group /problem: what was tuned, and how. */
#include "io/store/hdf/parts.h"

#include <math.h>
#include <string.h>

#include "io/values.h"

static const char *const dimension_kinds[] = {
    [HONE_DIMENSION_PARAMETER] = "parameter", [HONE_DIMENSION_TYPE] = "type",
    [HONE_DIMENSION_OPERATION] = "operation", [HONE_DIMENSION_CONSTANT] = "constant",
    [HONE_DIMENSION_RUNTIME] = "runtime",
};

static const char *const value_types[] = {
    [HONE_VALUE_BOOL] = "bool",     [HONE_VALUE_INT] = "int",    [HONE_VALUE_FLOAT] = "float",
    [HONE_VALUE_STRING] = "string", [HONE_VALUE_LIST] = "shape",
};

struct dimension_record {
    struct hone_dimension dimension;
    const char *kind, *type;
};

struct value_record {
    const char *dimension, *value, *type, *kind, *spelling;
    bool retired, has_spelling;
    double weight;
    uint32_t bytes;
};

struct file_record {
    struct hone_file file;
    bool has_text;
};

static const struct hone_field settings_fields[] = {
    HONE_FIELD(struct hone_sweep, name, TEXT),
    HONE_FIELD_AS("path", struct hone_sweep, problem_path, TEXT),
    HONE_FIELD_AS("verify", struct hone_sweep, settings.verify, BOOL),
    HONE_FIELD_AS("warm_cache", struct hone_sweep, settings.warm_cache, BOOL),
    HONE_FIELD_AS("shard", struct hone_sweep, shard.index, U32),
    HONE_FIELD_AS("shard_count", struct hone_sweep, shard.count, U32),
    HONE_FIELD_AS("objective", struct hone_sweep, objectives.items[0].name, TEXT),
    HONE_FIELD_AS("maximize", struct hone_sweep, objectives.items[0].maximize, BOOL),
};

static const struct hone_field dimension_fields[] = {
    HONE_FIELD_AS("name", struct dimension_record, dimension.name, TEXT),
    HONE_FIELD(struct dimension_record, kind, TEXT),
    HONE_FIELD(struct dimension_record, type, TEXT),
    HONE_FIELD_AS("value_count", struct dimension_record, dimension.count, U32),
    HONE_FIELD_AS("retired_count", struct dimension_record, dimension.retired_count, U32),
    HONE_FIELD_AS("preferred", struct dimension_record, dimension.preferred, U32),
    HONE_FIELD_AS("changes_output", struct dimension_record, dimension.changes_output, BOOL),
    {"selects", HONE_FIELD_BOOL, offsetof(struct dimension_record, dimension.selects), .optional = true},
};

static const struct hone_field value_fields[] = {
    HONE_FIELD(struct value_record, dimension, TEXT), HONE_FIELD(struct value_record, value, TEXT),
    HONE_FIELD(struct value_record, type, TEXT),      HONE_FIELD(struct value_record, retired, BOOL),
    HONE_FIELD(struct value_record, weight, REAL),    HONE_FIELD(struct value_record, kind, TEXT),
    HONE_FIELD(struct value_record, bytes, U32),      HONE_FIELD(struct value_record, has_spelling, BOOL),
    HONE_FIELD(struct value_record, spelling, TEXT),
};

static const struct hone_field file_fields[] = {
    HONE_FIELD_AS("name", struct file_record, file.name, TEXT),
    HONE_FIELD_AS("path", struct file_record, file.path, TEXT),
    HONE_FIELD_AS("bytes", struct file_record, file.size, U64),
    HONE_FIELD_AS("digest", struct file_record, file.digest, U64),
    {"disk_state", HONE_FIELD_U64, offsetof(struct file_record, file.disk_state), .optional = true},
    HONE_FIELD(struct file_record, has_text, BOOL),
};

static const struct hone_field fingerprint_fields[] = {
    HONE_FIELD(struct hone_fingerprint, name, TEXT),
    HONE_FIELD(struct hone_fingerprint, digest, U64),
    HONE_FIELD(struct hone_fingerprint, optional, BOOL),
};

static const struct hone_field objective_fields[] = {
    HONE_FIELD(struct hone_objective, name, TEXT),
    HONE_FIELD(struct hone_objective, maximize, BOOL),
    HONE_FIELD(struct hone_objective, is_timed, BOOL),
};

static const struct hone_field metric_fields[] = {{"name", HONE_FIELD_TEXT, .offset = 0}};
static const struct hone_field space_fields[] = {{"valid", HONE_FIELD_REAL, .offset = 0}};

static const struct hone_table settings_table = HONE_TABLE("/problem/settings", struct hone_sweep, settings_fields);
static const struct hone_table dimension_table =
    HONE_TABLE("/problem/dimensions", struct dimension_record, dimension_fields);
static const struct hone_table value_table = HONE_TABLE("/problem/values", struct value_record, value_fields);
static const struct hone_table file_table = HONE_TABLE("/problem/files", struct file_record, file_fields);
static const struct hone_table fingerprint_table =
    HONE_TABLE("/problem/facts", struct hone_fingerprint, fingerprint_fields);
static const struct hone_table objective_table =
    HONE_TABLE("/problem/objectives", struct hone_objective, objective_fields);
static const struct hone_table metric_table = HONE_TABLE("/problem/metrics", const char *, metric_fields);
static const struct hone_table space_table = HONE_TABLE("/problem/spaces", double, space_fields);
static const char sources_name[] = "/problem/sources", defaults_name[] = "/problem/defaults",
                  baseline_name[] = "/problem/baseline";

static struct hone_layout parameters_of(const struct hone_layout *layout)
{
    return (struct hone_layout){layout->dimensions, layout->parameter_count, layout->parameter_count};
}

static const char *classify(const struct hone_dimension *dimension, const char *value)
{
    struct hone_type type;
    if (dimension->kind == HONE_DIMENSION_OPERATION)
        return hone_operation_names[hone_operation_parse(value)];
    if (dimension->kind != HONE_DIMENSION_TYPE && !hone_is_type_parameter(dimension))
        return "";
    bool is_number = hone_type_parse(value, &type) && (type.lanes == 1 || type.roles == HONE_LANES_COMPLEX);
    return is_number ? hone_type_name(type) : hone_type_traits[HONE_TYPE_OTHER].name;
}

static struct value_record describe_value(const struct hone_dimension *dimension, hone_choice c,
                                          struct hone_arena *arena)
{
    struct value_record record = {.dimension = dimension->name,
                                  .value = hone_value_text(dimension->values[c], arena),
                                  .type = value_types[dimension->values[c].kind],
                                  .retired = c >= dimension->count};
    record.kind = classify(dimension, record.value);
    record.weight = dimension->weights && !record.retired ? dimension->weights[c] : NAN;
    record.bytes = dimension->type_bytes ? dimension->type_bytes[c] : 0;
    record.spelling = dimension->spellings ? dimension->spellings[c] : NULL;
    record.has_spelling = record.spelling != NULL;
    return record;
}

static void write_layout(struct hone_hdf *hdf, const struct hone_layout *layout)
{
    struct dimension_record dimensions[HONE_MAX_DIMENSIONS];
    size_t value_count = 0;
    for (uint32_t d = 0; d < layout->count; d++) {
        const struct hone_dimension *from = &layout->dimensions[d];
        dimensions[d] = (struct dimension_record){*from, dimension_kinds[from->kind], value_types[from->type]};
        value_count += from->count + from->retired_count;
    }
    struct value_record *values = hone_arena_alloc(&hdf->scratch, value_count, sizeof *values), *next = values;
    for (uint32_t d = 0; d < layout->count; d++)
        for (hone_choice c = 0; c < layout->dimensions[d].count + layout->dimensions[d].retired_count; c++)
            *next++ = describe_value(&layout->dimensions[d], c, &hdf->scratch);
    hone_table_write(hdf, &dimension_table, dimensions, layout->count);
    hone_table_write(hdf, &value_table, values, value_count);
}

static void write_configurations(struct hone_hdf *hdf, const char *name, const struct hone_layout *layout,
                                 const hone_choice *configurations, size_t count)
{
    struct hone_layout parameters = parameters_of(layout);
    const hone_choice **starts = hone_arena_alloc(&hdf->scratch, count, sizeof *starts);
    for (size_t i = 0; configurations && i < count; i++)
        starts[i] = configurations + i * parameters.count;
    hone_points_write(hdf, name, &parameters,
                      (struct hone_point_list){starts, configurations ? count : 0, sizeof *starts, 0});
}

static void write_snapshot(struct hone_hdf *hdf, const struct hone_snapshot *snapshot)
{
    struct file_record *files = hone_arena_alloc(&hdf->scratch, snapshot->count, sizeof *files);
    const char **texts = hone_arena_alloc(&hdf->scratch, snapshot->count, sizeof *texts);
    for (size_t i = 0; i < snapshot->count; i++) {
        texts[i] = snapshot->files[i].text;
        files[i] = (struct file_record){snapshot->files[i], texts[i] != NULL};
    }
    hone_table_write(hdf, &file_table, files, snapshot->count);
    hone_lines_write(hdf, sources_name, "file", texts, snapshot->count);
}

void hone_description_write(struct hone_hdf *hdf, const struct hone_sweep *sweep)
{
    uint32_t variant_count = hone_layout_variant_count(&sweep->layout);
    hone_table_write(hdf, &settings_table, sweep, 1);
    write_layout(hdf, &sweep->layout);
    hone_table_write(hdf, &objective_table, sweep->objectives.items, sweep->objectives.count);
    hone_table_write(hdf, &metric_table, sweep->metric_names, sweep->metric_count);
    hone_table_write(hdf, &space_table, sweep->valid_counts, variant_count);
    write_configurations(hdf, defaults_name, &sweep->layout, sweep->defaults, variant_count);
    write_configurations(hdf, baseline_name, &sweep->layout, sweep->named_baseline, 1);
    hone_table_write(hdf, &fingerprint_table, sweep->fingerprints, sweep->fingerprint_count);
    write_snapshot(hdf, &sweep->snapshot);
}

uint32_t hone_hdf_choose(struct hone_hdf *hdf, const char *name, const char *const *names, size_t count,
                         const char *place)
{
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(name, names[i]) == 0)
            return i;
    return hone_hdf_require(hdf, false, place);
}

static enum hone_value_kind read_type(struct hone_hdf *hdf, const char *name)
{
    return hone_hdf_choose(hdf, name, value_types, HONE_COUNT_OF(value_types), value_table.name);
}

static void read_values(struct hone_hdf *hdf, const struct value_record *records, struct hone_dimension *dimension)
{
    size_t total = (size_t)dimension->count + dimension->retired_count;
    struct hone_value *values = hone_arena_alloc(&hdf->scratch, total, sizeof *values);
    double *weights = hone_arena_alloc(&hdf->scratch, total, sizeof *weights);
    uint32_t *bytes = hone_arena_alloc(&hdf->scratch, total, sizeof *bytes);
    const char **spellings = hone_arena_alloc(&hdf->scratch, total, sizeof *spellings);
    for (size_t c = 0; c < total; c++) {
        values[c] = hone_value_as(hone_string(records[c].value), read_type(hdf, records[c].type), &hdf->scratch);
        bool is_shape = values[c].kind == HONE_VALUE_LIST && values[c].count == values->count;
        hone_hdf_require(hdf, dimension->type != HONE_VALUE_LIST || c >= dimension->count || is_shape,
                         value_table.name);
        weights[c] = records[c].weight;
        bytes[c] = records[c].bytes;
        spellings[c] = records[c].has_spelling ? records[c].spelling : NULL;
        if (spellings[c])
            dimension->spellings = spellings;
        if (bytes[c])
            dimension->type_bytes = bytes;
    }
    dimension->values = values;
    dimension->weights = isnan(weights[0]) ? NULL : weights;
}

/* The dimensions are in order, and the workloads can be numbered. */
static bool is_valid(const struct hone_layout *layout)
{
    double workloads = 1;
    bool valid = true;
    enum hone_dimension_group last = HONE_GROUP_COMPILE_TIME;
    for (uint32_t d = layout->parameter_count; d < layout->count; d++) {
        const struct hone_dimension *axis = &layout->dimensions[d];
        enum hone_dimension_group group = hone_dimension_group_of(axis->kind, axis->selects);
        valid &= group >= last && axis->selects == (group == HONE_GROUP_SELECT);
        last = group;
        workloads *= layout->dimensions[d].count;
    }
    return valid && workloads <= UINT32_MAX;
}

static struct hone_layout read_layout(struct hone_hdf *hdf)
{
    size_t count, values_left;
    const struct dimension_record *records = hone_table_read(hdf, &dimension_table, &hdf->scratch, &count);
    const struct value_record *values = hone_table_read(hdf, &value_table, &hdf->scratch, &values_left);
    struct hone_dimension *dimensions = hone_arena_alloc(&hdf->scratch, count, sizeof *dimensions);
    struct hone_layout layout = {.dimensions = dimensions};
    for (const struct dimension_record *record = records; record < records + count; record++) {
        struct hone_dimension *dimension = &dimensions[layout.count];
        *dimension = record->dimension;
        size_t total = (size_t)dimension->count + dimension->retired_count;
        bool fits = count <= HONE_MAX_DIMENSIONS && dimension->preferred < dimension->count && total <= values_left;
        if (!hone_hdf_require(hdf, fits, dimension_table.name))
            break;
        dimension->kind =
            hone_hdf_choose(hdf, record->kind, dimension_kinds, HONE_COUNT_OF(dimension_kinds), dimension_table.name);
        dimension->type = read_type(hdf, record->type);
        read_values(hdf, values, dimension);
        values += total;
        values_left -= total;
        layout.count++;
        layout.parameter_count += dimension->kind == HONE_DIMENSION_PARAMETER;
    }
    hone_hdf_require(hdf, is_valid(&layout), dimension_table.name);
    return layout;
}

static const hone_choice *read_configurations(struct hone_hdf *hdf, const char *name, struct hone_sweep *sweep,
                                              size_t count)
{
    struct hone_layout parameters = parameters_of(&sweep->layout);
    return hone_table_length(hdf, name) ? hone_points_read(hdf, name, &parameters, count, &sweep->arena) : NULL;
}

static void read_snapshot(struct hone_hdf *hdf, struct hone_snapshot *snapshot)
{
    size_t count;
    struct file_record *files = hone_table_read(hdf, &file_table, &hdf->scratch, &count);
    const char **texts = hone_lines_read(hdf, sources_name, "file", count, &hdf->scratch);
    for (size_t i = 0; i < count; i++) {
        files[i].file.text = files[i].has_text ? texts[i] : NULL;
        hone_snapshot_add(snapshot, &files[i].file);
    }
}

/* A store of hone 0.1.0 has only the objective in its settings. */
static void read_objectives(struct hone_hdf *hdf, struct hone_sweep *sweep)
{
    if (hdf->failed || H5Lexists(hdf->file, objective_table.name, H5P_DEFAULT) <= 0)
        return;
    size_t count;
    const struct hone_objective *objectives = hone_table_read(hdf, &objective_table, &sweep->arena, &count);
    if (!hone_hdf_require(hdf, count >= 1 && count <= HONE_MAX_OBJECTIVES, objective_table.name))
        return;
    memcpy(sweep->objectives.items, objectives, count * sizeof *objectives);
    sweep->objectives.count = (uint32_t)count;
}

struct hone_sweep *hone_description_read(struct hone_hdf *hdf)
{
    size_t count;
    const struct hone_sweep *settings = hone_table_read(hdf, &settings_table, &hdf->scratch, &count);
    struct hone_layout layout = read_layout(hdf);
    uint32_t variant_count = hone_layout_variant_count(&layout);
    hone_hdf_require(hdf, count == 1, settings_table.name);
    if (!hone_hdf_require(hdf, hone_table_length(hdf, space_table.name) == variant_count, space_table.name))
        return NULL;

    struct hone_sweep *sweep = hone_sweep_create(settings->name, &layout);
    sweep->problem_path = hone_arena_strdup(&sweep->arena, settings->problem_path);
    sweep->settings = settings->settings;
    sweep->shard = settings->shard;
    sweep->objectives.items[0].name = hone_arena_strdup(&sweep->arena, settings->objectives.items[0].name);
    sweep->objectives.items[0].maximize = settings->objectives.items[0].maximize;
    read_objectives(hdf, sweep);
    sweep->defaults = read_configurations(hdf, defaults_name, sweep, variant_count);
    sweep->named_baseline = read_configurations(hdf, baseline_name, sweep, 1);
    sweep->valid_counts = hone_table_read(hdf, &space_table, &sweep->arena, &count);
    sweep->metric_names = hone_table_read(hdf, &metric_table, &sweep->arena, &count);
    sweep->metric_count = (uint32_t)count;
    sweep->fingerprints = hone_table_read(hdf, &fingerprint_table, &sweep->arena, &count);
    sweep->fingerprint_count = (uint32_t)count;
    read_snapshot(hdf, &sweep->snapshot);
    return sweep;
}
