/* Feeds the journal's reader raw bytes, and then the same bytes as records with right checksums, which a fuzzer would
 * never find by itself. Whatever it accepts must be a sweep that can be ranked. */
#include <stdlib.h>
#include <string.h>

#include "core/sweep/ranking.h"
#include "io/store/journal.h"

enum {
    KINDS = 8,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct hone_sweep *make_sweep(void)
{
    static const char *const metrics[] = {"speed"};
    const struct hone_value values[] = {hone_int(1), hone_int(2), hone_int(3)};
    const struct hone_dimension dimensions[] = {
        {"A", HONE_DIMENSION_PARAMETER, HONE_VALUE_INT, values, .count = 2, .retired_count = 1},
        {"C", HONE_DIMENSION_CONSTANT, HONE_VALUE_INT, values, .count = 2, .retired_count = 1},
        {"N", HONE_DIMENSION_RUNTIME, HONE_VALUE_INT, values, .count = 2},
    };
    struct hone_sweep *sweep = hone_sweep_create("fuzz", &(struct hone_layout){dimensions, 3, 1});
    sweep->metric_names = metrics;
    sweep->metric_count = 1;
    hone_sweep_add_model(sweep, &(struct hone_device_info){.model = "GPU"});
    return sweep;
}

/* The input as records: a byte for the kind, two for the size, then the content. */
static void frame_records(const uint8_t *data, size_t size, struct hone_bytes *records)
{
    while (size >= 3) {
        size_t content = HONE_MIN((size_t)data[1] << 8 | data[2], size - 3);
        hone_put_u64(records, 0);
        hone_bytes_puts(records, "\xF7REC");
        hone_put_u32(records, data[0] % KINDS);
        hone_put_u64(records, 0);
        hone_put_blob(records, data + 3, content);
        data += 3 + content;
        size -= 3 + content;
    }
    hone_journal_seal(records, &(struct hone_stamp){0});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct hone_sweep *sweep = make_sweep();
    struct hone_bytes records = {0}, applied = {0};
    hone_journal_recognise(data, size);
    hone_journal_replay(data, size, sweep, &(struct hone_stamp){0}, NULL);
    frame_records(data, size, &records);
    hone_journal_replay(records.data, records.size, sweep, &(struct hone_stamp){0}, &applied);
    if (applied.size != records.size)
        abort();

    size_t count;
    hone_rankings(sweep, 3, &sweep->arena, &count);
    hone_bytes_free(&records);
    hone_bytes_free(&applied);
    hone_sweep_destroy(sweep);
    return 0;
}
