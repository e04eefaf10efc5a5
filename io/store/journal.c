#include "io/store/journal.h"

#include <string.h>
#include <xxhash.h>

enum {
    JOURNAL_VERSION = 3, /* earlier versions have fewer result columns, and the first has no dependencies */
};

/* The numbers are part of the format. */
enum record_kind {
    RECORD_MODEL = 1,
    RECORD_ROW = 2,
    RECORD_PLAYOFF = 3,
    RECORD_BASELINE = 4,
    RECORD_SUSPECT = 5,
    RECORD_RUN = 6,
    RECORD_DEPENDENCY = 7,
};

struct header {
    char magic[12];
    uint32_t version;
    uint64_t identity;
    uint64_t checksum; /* of all before it */
};

/* It stands before each record's content. */
struct frame {
    uint64_t checksum; /* of all after it and the content, seeded with the store's identity */
    char mark[4];      /* lets a reader find the next record after damage */
    uint32_t kind;
    uint64_t sequence, content_bytes;
};

_Static_assert(sizeof(struct header) == 32 && sizeof(struct frame) == 32, "the format has no padding");

static const struct header blank_header = {{'h', 'o', 'n', 'e', ' ', 'j', 'o', 'u', 'r', 'n', 'a', 'l'},
                                           .version = JOURNAL_VERSION};
static const struct frame blank_frame = {.mark = {'\xF7', 'R', 'E', 'C'}};

static uint64_t header_checksum(const struct header *header)
{
    return XXH3_64bits(header, offsetof(struct header, checksum));
}

void hone_journal_header(uint64_t identity, struct hone_bytes *bytes)
{
    struct header header = blank_header;
    header.identity = identity;
    header.checksum = header_checksum(&header);
    hone_bytes_append(bytes, &header, sizeof header);
}

enum hone_journal_kind hone_journal_recognise(const void *data, size_t size)
{
    struct header header = blank_header;
    if (size)
        memcpy(&header, data, HONE_MIN(size, sizeof header));
    if (memcmp(header.magic, blank_header.magic, sizeof header.magic) != 0)
        return HONE_JOURNAL_FOREIGN;
    bool newer = header.version > JOURNAL_VERSION && header.checksum == header_checksum(&header);
    return newer ? HONE_JOURNAL_NEWER : HONE_JOURNAL_KNOWN;
}

static size_t open_record(enum record_kind kind, struct hone_bytes *records)
{
    struct frame frame = blank_frame;
    frame.kind = kind;
    hone_bytes_append(records, &frame, sizeof frame);
    return records->size;
}

static void close_record(size_t content, struct hone_bytes *records)
{
    uint64_t content_bytes = records->size - content;
    memcpy(records->data + content - sizeof content_bytes, &content_bytes, sizeof content_bytes);
}

static uint64_t record_checksum(const char *record, const struct frame *frame, uint64_t identity)
{
    size_t skipped = sizeof frame->checksum;
    return XXH3_64bits_withSeed(record + skipped, sizeof *frame - skipped + frame->content_bytes, identity);
}

void hone_journal_seal(struct hone_bytes *records, struct hone_stamp *stamp)
{
    struct frame frame;
    for (size_t at = 0; at < records->size; at += sizeof frame + frame.content_bytes) {
        char *record = records->data + at;
        memcpy(&frame, record, sizeof frame);
        frame.sequence = ++stamp->sequence;
        memcpy(record, &frame, sizeof frame);
        frame.checksum = record_checksum(record, &frame, stamp->identity);
        memcpy(record, &frame, sizeof frame);
    }
}

/* One record that is being read. What is decoded lives in `arena` until the sweep has copied it. */
struct decoding {
    struct hone_reader reader;
    struct hone_sweep *sweep;
    struct hone_arena arena;
};

static const struct {
    size_t offset, bytes;
} device_texts[] = {
#define TEXT(member)                                                                            \
    {                                                                                           \
        offsetof(struct hone_device_info, member), sizeof((struct hone_device_info *)0)->member \
    }
    TEXT(backend), TEXT(model), TEXT(uuid), TEXT(arch), TEXT(driver), TEXT(compiler),
#undef TEXT
};

void hone_journal_model(const struct hone_device_info *device, uint32_t model, struct hone_bytes *records)
{
    size_t content = open_record(RECORD_MODEL, records);
    hone_put_u32(records, model);
    for (size_t i = 0; i < HONE_COUNT_OF(device_texts); i++)
        hone_put_text(records, (const char *)device + device_texts[i].offset);
    hone_put_u32(records, device->index);
    hone_put_u8(records, device->is_cpu);
    hone_put_blob(records, device->limits, sizeof device->limits);
    close_record(content, records);
}

/* If a model's record is lost, later models must not take its number. */
static void apply_model(struct decoding *decoding)
{
    struct hone_reader *reader = &decoding->reader;
    struct hone_device_info device = {0};
    uint32_t model = hone_get_u32(reader);
    for (size_t i = 0; i < HONE_COUNT_OF(device_texts); i++)
        hone_copy_text((char *)&device + device_texts[i].offset, device_texts[i].bytes, hone_get_text(reader));
    device.index = hone_get_u32(reader);
    device.is_cpu = hone_get_u8(reader);
    size_t size;
    const void *limits = hone_get_blob(reader, &size);
    memcpy(device.limits, limits, HONE_MIN(size, sizeof device.limits));
    if (!reader->broken && model == decoding->sweep->model_count)
        hone_sweep_add_model(decoding->sweep, &device);
}

static void put_key(const struct hone_sweep *sweep, uint32_t model, const hone_choice *point, struct hone_bytes *bytes)
{
    hone_put_u32(bytes, model);
    hone_bytes_append(bytes, point, sweep->layout.count * sizeof *point);
}

static const hone_choice *get_key(struct decoding *decoding, uint32_t *model)
{
    const struct hone_layout *layout = &decoding->sweep->layout;
    struct hone_reader *reader = &decoding->reader;
    hone_choice *point = hone_arena_alloc(&decoding->arena, layout->count, sizeof *point);
    *model = hone_get_u32(reader);
    hone_get_raw(reader, point, layout->count * sizeof *point);
    reader->broken |= *model >= decoding->sweep->model_count;
    for (uint32_t d = 0; d < layout->count; d++)
        reader->broken |= point[d] >= layout->dimensions[d].count + layout->dimensions[d].retired_count;
    return point;
}

static void put_row(const struct hone_sweep *sweep, const struct hone_row *row, struct hone_bytes *bytes)
{
    put_key(sweep, row->model, row->point, bytes);
    hone_put_u8(bytes, row->in_space);
    hone_bytes_append(bytes, row->metrics, sweep->metric_count * sizeof(double));
    hone_result_encode(&row->result, bytes);
}

static struct hone_row get_row(struct decoding *decoding)
{
    const struct hone_sweep *sweep = decoding->sweep;
    struct hone_row row;
    double *metrics = hone_arena_alloc(&decoding->arena, sweep->metric_count, sizeof *metrics);
    row.point = get_key(decoding, &row.model);
    row.in_space = hone_get_u8(&decoding->reader) && hone_layout_is_current(&sweep->layout, row.point);
    hone_get_raw(&decoding->reader, metrics, sweep->metric_count * sizeof *metrics);
    row.metrics = sweep->metric_count ? metrics : NULL;
    row.result = hone_result_decode(&decoding->reader, &decoding->arena);
    return row;
}

void hone_journal_row(const struct hone_sweep *sweep, const struct hone_row *row, struct hone_bytes *records)
{
    size_t content = open_record(RECORD_ROW, records);
    put_row(sweep, row, records);
    close_record(content, records);
}

/* A warning in the source is in every row's log, and one copy of it is enough. NULL if no recent row has this log. */
static const char *find_equal_log(const struct hone_sweep *sweep, const char *log)
{
    enum {
        RECENT_ROWS = 32
    };
    for (size_t back = 1; *log && back <= HONE_MIN(sweep->row_count, RECENT_ROWS); back++)
        if (strcmp(sweep->rows[sweep->row_count - back].result.log, log) == 0)
            return sweep->rows[sweep->row_count - back].result.log;
    return NULL;
}

/* A run's figures follow its rows, so that one that is killed still counts against a time limit. */
static void apply_row(struct decoding *decoding)
{
    struct hone_sweep *sweep = decoding->sweep;
    struct hone_row row = get_row(decoding);
    if (decoding->reader.broken)
        return;
    const char *kept_log = find_equal_log(sweep, row.result.log);
    if (kept_log)
        row.result.log = "";
    hone_sweep_put_row(sweep, &row);
    if (kept_log)
        sweep->rows[hone_sweep_find_row(sweep, row.model, row.point)].result.log = kept_log;
    if (sweep->run_count) {
        struct hone_run *run = &sweep->runs[sweep->run_count - 1];
        double uncounted_s = row.result.finished_s - hone_sweep_seconds(sweep);
        run->seconds += uncounted_s > 0 ? uncounted_s : 0;
        run->evaluated++;
    }
}

void hone_journal_playoff(const struct hone_sweep *sweep, const struct hone_playoff *playoff,
                          struct hone_bytes *records)
{
    size_t content = open_record(RECORD_PLAYOFF, records);
    hone_put_u32(records, playoff->model);
    hone_put_u32(records, playoff->variant);
    hone_put_u32(records, playoff->entrant_count);
    for (uint32_t e = 0; e < playoff->entrant_count; e++) {
        const struct hone_entrant *entrant = &playoff->entrants[e];
        put_row(sweep, &entrant->row, records);
        hone_put_u32(records, entrant->kernel_count);
        for (uint32_t k = 0; k < entrant->kernel_count; k++) {
            hone_put_text(records, entrant->kernel_times[k].kernel);
            hone_put_u32(records, entrant->kernel_times[k].launch_count);
            hone_put_f64(records, entrant->kernel_times[k].time_ms);
        }
    }
    close_record(content, records);
}

static struct hone_entrant get_entrant(struct decoding *decoding)
{
    struct hone_reader *reader = &decoding->reader;
    struct hone_entrant entrant = {.row = get_row(decoding)};
    entrant.kernel_count = hone_get_count(reader, sizeof(double));
    struct hone_kernel_time *times = hone_arena_alloc(&decoding->arena, entrant.kernel_count, sizeof *times);
    for (uint32_t k = 0; k < entrant.kernel_count; k++) {
        times[k].kernel = hone_get_text(reader);
        times[k].launch_count = hone_get_u32(reader);
        times[k].time_ms = hone_get_f64(reader);
    }
    entrant.kernel_times = times;
    return entrant;
}

static void apply_playoff(struct decoding *decoding)
{
    struct hone_reader *reader = &decoding->reader;
    struct hone_playoff playoff;
    playoff.model = hone_get_u32(reader);
    playoff.variant = hone_get_u32(reader);
    playoff.entrant_count = hone_get_count(reader, sizeof(double));
    struct hone_entrant *entrants = hone_arena_alloc(&decoding->arena, playoff.entrant_count, sizeof *entrants);
    for (uint32_t e = 0; e < playoff.entrant_count && !reader->broken; e++)
        entrants[e] = get_entrant(decoding);
    playoff.entrants = entrants;
    if (!reader->broken && hone_playoff_fits(decoding->sweep, &playoff))
        hone_sweep_put_playoff(decoding->sweep, &playoff);
}

void hone_journal_baseline(const struct hone_sweep *sweep, const struct hone_baseline *baseline,
                           struct hone_bytes *records)
{
    size_t content = open_record(RECORD_BASELINE, records);
    put_key(sweep, baseline->model, baseline->point, records);
    hone_put_blob(records, baseline->sample, baseline->sample_bytes);
    close_record(content, records);
}

static void apply_baseline(struct decoding *decoding)
{
    struct hone_baseline baseline;
    baseline.point = get_key(decoding, &baseline.model);
    baseline.sample = hone_get_blob(&decoding->reader, &baseline.sample_bytes);
    if (!decoding->reader.broken)
        hone_sweep_put_baseline(decoding->sweep, &baseline);
}

void hone_journal_suspect(const struct hone_sweep *sweep, const struct hone_suspect *suspect,
                          struct hone_bytes *records)
{
    size_t content = open_record(RECORD_SUSPECT, records);
    put_key(sweep, suspect->model, suspect->point, records);
    close_record(content, records);
}

static void apply_suspect(struct decoding *decoding)
{
    struct hone_suspect suspect;
    suspect.point = get_key(decoding, &suspect.model);
    if (!decoding->reader.broken)
        hone_sweep_add_suspect(decoding->sweep, &suspect);
}

void hone_journal_dependency(const struct hone_dependency *dependency, struct hone_bytes *records)
{
    size_t content = open_record(RECORD_DEPENDENCY, records);
    hone_dependency_encode(dependency, records);
    close_record(content, records);
}

static void apply_dependency(struct decoding *decoding)
{
    struct hone_dependency dependency = hone_dependency_decode(&decoding->reader);
    if (!decoding->reader.broken)
        hone_dependencies_add(&decoding->sweep->dependencies, &dependency);
}

void hone_journal_run(const struct hone_run *run, uint32_t number, enum hone_state state, struct hone_bytes *records)
{
    size_t content = open_record(RECORD_RUN, records);
    hone_put_u8(records, (uint8_t)state);
    hone_put_u32(records, number);
    hone_put_text(records, run->command);
    hone_put_text(records, run->version);
    hone_put_text(records, run->host);
    hone_put_text(records, run->strategy);
    hone_put_u64(records, run->seed);
    hone_put_f64(records, run->started);
    hone_put_f64(records, run->seconds);
    hone_put_u32(records, run->ranks);
    hone_put_u32(records, run->devices);
    hone_put_u32(records, run->compilers);
    hone_put_u64(records, run->evaluated);
    hone_put_f64(records, run->abandoned_s);
    close_record(content, records);
}

static void apply_run(struct decoding *decoding)
{
    struct hone_reader *reader = &decoding->reader;
    struct hone_sweep *sweep = decoding->sweep;
    uint8_t state = hone_get_u8(reader);
    uint32_t number = hone_get_u32(reader);
    struct hone_run run;
    run.command = hone_get_text(reader);
    run.version = hone_get_text(reader);
    run.host = hone_get_text(reader);
    run.strategy = hone_get_text(reader);
    run.seed = hone_get_u64(reader);
    run.started = hone_get_f64(reader);
    run.seconds = hone_get_f64(reader);
    run.ranks = hone_get_u32(reader);
    run.devices = hone_get_u32(reader);
    run.compilers = hone_get_u32(reader);
    run.evaluated = hone_get_u64(reader);
    run.abandoned_s = reader->left ? hone_get_f64(reader) : 0; /* optional, as in the HDF5 file */
    if (reader->broken || state >= HONE_STATE_COUNT)
        return;
    sweep->state = state;
    sweep->run_count -= (size_t)number + 1 == sweep->run_count;
    hone_sweep_add_run(sweep, &run);
}

static void apply(const struct frame *frame, const char *content, struct hone_sweep *sweep)
{
    static void (*const appliers[])(struct decoding *) = {
        [RECORD_MODEL] = apply_model,           [RECORD_ROW] = apply_row,         [RECORD_PLAYOFF] = apply_playoff,
        [RECORD_BASELINE] = apply_baseline,     [RECORD_SUSPECT] = apply_suspect, [RECORD_RUN] = apply_run,
        [RECORD_DEPENDENCY] = apply_dependency,
    };
    struct decoding decoding = {{content, frame->content_bytes, false}, .sweep = sweep};
    if (frame->kind < HONE_COUNT_OF(appliers) && appliers[frame->kind])
        appliers[frame->kind](&decoding);
    hone_arena_clear(&decoding.arena);
}

static bool is_intact_record(const char *record, size_t left, uint64_t identity, struct frame *frame)
{
    memcpy(frame, record, sizeof *frame);
    return memcmp(frame->mark, blank_frame.mark, sizeof frame->mark) == 0 &&
           frame->content_bytes <= left - sizeof *frame && frame->checksum == record_checksum(record, frame, identity);
}

void hone_journal_replay(const void *data, size_t size, struct hone_sweep *sweep, struct hone_stamp *stamp,
                         struct hone_bytes *applied)
{
    struct frame frame;
    for (size_t at = 0; size - at >= sizeof frame;) {
        const char *record = (const char *)data + at;
        if (!is_intact_record(record, size - at, stamp->identity, &frame)) {
            at++;
            continue;
        }
        at += sizeof frame + frame.content_bytes;
        if (frame.sequence <= stamp->sequence)
            continue;
        stamp->sequence = frame.sequence;
        apply(&frame, record + sizeof frame, sweep);
        if (applied)
            hone_bytes_append(applied, record, sizeof frame + frame.content_bytes);
    }
}
