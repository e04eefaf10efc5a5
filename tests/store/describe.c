/* A sweep as text, written without any of the store's code, so that equal texts show that nothing was lost. */
#include "tests/store/sample.h"

#include <stdlib.h>
#include <string.h>

static void describe_choices(const char *label, const hone_choice *choices, size_t count, struct hone_bytes *text)
{
    hone_bytes_printf(text, " %s%s", label, choices ? "" : " none");
    for (size_t i = 0; choices && i < count; i++)
        hone_bytes_printf(text, " %u", choices[i]);
}

static void describe_dimension(const struct hone_dimension *d, struct hone_bytes *text)
{
    hone_bytes_printf(text, "\ndimension %s %d %d %u %u %u %d", d->name, d->kind, d->type, d->count, d->retired_count,
                      d->preferred, d->changes_output);
    for (hone_choice c = 0; c < d->count + d->retired_count; c++) {
        hone_bytes_printf(text, " [%d ", d->values[c].kind);
        hone_value_format(d->values[c], text);
        if (c < d->count)
            hone_bytes_printf(text, " %a %u %s", d->weights ? d->weights[c] : -1, d->type_bytes ? d->type_bytes[c] : 0,
                              d->spellings && d->spellings[c] ? d->spellings[c] : "(none)");
    }
}

static void describe_problem(const struct hone_sweep *s, struct hone_bytes *text)
{
    uint32_t variants = hone_layout_variant_count(&s->layout), parameters = s->layout.parameter_count;
    hone_bytes_printf(text, "%s %s %d %d %d %u/%u %s %d %u", s->name, s->problem_path, s->state, s->settings.verify,
                      s->settings.warm_cache, s->shard.index, s->shard.count, s->objectives.items[0].name,
                      s->objectives.items[0].maximize, parameters);
    describe_choices("defaults", s->defaults, (size_t)variants * parameters, text);
    describe_choices("baseline", s->named_baseline, parameters, text);
    for (uint32_t d = 0; d < s->layout.count; d++)
        describe_dimension(&s->layout.dimensions[d], text);
    for (uint32_t v = 0; v < variants; v++)
        hone_bytes_printf(text, "\nvalid %a", s->valid_counts[v]);
    for (uint32_t m = 0; m < s->metric_count; m++)
        hone_bytes_printf(text, "\nmetric %s", s->metric_names[m]);
    for (uint32_t f = 0; f < s->fingerprint_count; f++)
        hone_bytes_printf(text, "\nfact %s %lx %d", s->fingerprints[f].name, s->fingerprints[f].digest,
                          s->fingerprints[f].optional);
    for (size_t i = 0; i < s->snapshot.count; i++) {
        const struct hone_file *f = &s->snapshot.files[i];
        hone_bytes_printf(text, "\nfile %s %s %lu %lx %s", f->name, f->path, f->size, f->digest,
                          f->text ? f->text : "(data)");
    }
}

static void describe_row(const struct hone_sweep *s, const struct hone_row *row, struct hone_bytes *text)
{
    hone_bytes_printf(text, "\nrow %u %d %d '%s' '%s'", row->model, row->in_space, row->result.status,
                      row->result.message, row->result.log);
    describe_choices("at", row->point, s->layout.count, text);
    for (size_t c = 0; c < hone_column_count; c++)
        hone_bytes_printf(text, " %a", hone_column_value(&hone_columns[c], &row->result));
    for (size_t i = 0; i < row->result.sample_count; i++)
        hone_bytes_printf(text, " %a", row->result.samples_ms[i]);
    for (uint32_t m = 0; m < s->metric_count; m++)
        hone_bytes_printf(text, " %a", row->metrics[m]);
}

static void describe_playoff(const struct hone_sweep *s, const struct hone_playoff *playoff, struct hone_bytes *text)
{
    hone_bytes_printf(text, "\nplayoff %u %u", playoff->model, playoff->variant);
    for (uint32_t e = 0; e < playoff->entrant_count; e++) {
        describe_row(s, &playoff->entrants[e].row, text);
        for (uint32_t k = 0; k < playoff->entrants[e].kernel_count; k++) {
            const struct hone_kernel_time *time = &playoff->entrants[e].kernel_times[k];
            hone_bytes_printf(text, " %s %u %a", time->kernel, time->launch_count, time->time_ms);
        }
    }
}

char *describe(const struct hone_sweep *s)
{
    struct hone_bytes text = {0};
    describe_problem(s, &text);
    for (size_t i = 0; i < s->model_count; i++) {
        const struct hone_device_info *m = &s->models[i];
        hone_bytes_printf(&text, "\nmodel %s %s %s %s %s %s %u %d", m->backend, m->model, m->uuid, m->arch, m->driver,
                          m->compiler, m->index, m->is_cpu);
        for (size_t l = 0; l < HONE_LIMIT_COUNT; l++)
            hone_bytes_printf(&text, " %ld", m->limits[l]);
    }
    for (size_t i = 0; i < s->row_count; i++) {
        describe_row(s, &s->rows[i], &text);
        assert_int_equal(hone_sweep_find_row(s, s->rows[i].model, s->rows[i].point), i);
    }
    for (size_t i = 0; i < s->playoff_count; i++)
        describe_playoff(s, &s->playoffs[i], &text);
    for (size_t i = 0; i < s->baseline_count; i++) {
        hone_bytes_printf(&text, "\nbaseline %u", s->baselines[i].model);
        describe_choices("at", s->baselines[i].point, s->layout.count, &text);
        for (size_t b = 0; b < s->baselines[i].sample_bytes; b++)
            hone_bytes_printf(&text, " %02x", ((const unsigned char *)s->baselines[i].sample)[b]);
    }
    for (size_t i = 0; i < s->suspect_count; i++) {
        hone_bytes_printf(&text, "\nsuspect %u", s->suspects[i].model);
        describe_choices("at", s->suspects[i].point, s->layout.count, &text);
    }
    for (size_t i = 0; i < s->run_count; i++) {
        const struct hone_run *r = &s->runs[i];
        hone_bytes_printf(&text, "\nrun %s %s %s %s %lu %a %a %u %u %u %lu", r->command, r->version, r->host,
                          r->strategy, r->seed, r->started, r->seconds, r->ranks, r->devices, r->compilers,
                          r->evaluated);
    }
    return text.data;
}

void assert_same_sweep(const struct hone_sweep *actual, const struct hone_sweep *expected)
{
    char *a = describe(actual), *b = describe(expected);
    size_t same = 0;
    while (a[same] && a[same] == b[same])
        same++;
    const char *line = memrchr(a, '\n', same);
    size_t start = line ? (size_t)(line - a) : 0;
    if (a[same] != b[same])
        fail_msg("the sweeps differ:%.300s\nis not%.300s", a + start, b + start);
    free(a);
    free(b);
}
