#include "engine/measure/loaded_point.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/base/clock.h"

void hone_trial_announce(const struct hone_trial *trial, uint32_t runs)
{
    const struct hone_watcher *watcher = &trial->rig->watcher;
    if (watcher->running)
        watcher->running(watcher->context, trial->index, runs, 1e-3 * trial->outcome->result.check_ms);
}

void hone_trial_rest(const struct hone_trial *trial)
{
    const struct hone_watcher *watcher = &trial->rig->watcher;
    if (watcher->resting)
        watcher->resting(watcher->context);
}

void hone_trial_fail(struct hone_trial *trial, enum hone_status status, const char *format, ...)
{
    char message[sizeof(struct hone_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    struct hone_result *result = &trial->outcome->result;
    result->status = status;
    result->message = hone_arena_strdup(trial->arena, message);
    result->time_ms = result->spread_ms = result->energy_j = result->power_w = NAN;
    result->sample_count = 0;
    trial->outcome->kernel_count = 0;
}

static bool take_refusal(struct hone_trial *trial, const struct hone_error *error)
{
    if (error->fault == HONE_FAULT_REFUSED)
        hone_trial_fail(trial, HONE_STATUS_UNSUPPORTED, "%s", error->message);
    return error->fault == HONE_FAULT_REFUSED;
}

bool hone_trial_absorb(struct hone_trial *trial, struct hone_error *error)
{
    const struct hone_bench *bench = &trial->rig->tools.bench;
    if (!take_refusal(trial, error))
        return false;
    /* Launches before the refused one have run, and nobody looks at what they did. */
    hone_stock_distrust(trial->stock);
    return bench->ops->finish(bench->device, error);
}

static bool open_host(struct hone_trial *trial, const struct hone_backend *backend, struct hone_error *error)
{
    struct hone_bench *host = &trial->host;
    host->ops = hone_backend_device(backend, error);
    host->device = host->ops ? host->ops->open(0, error) : NULL;
    if (!host->device)
        return false;
    for (uint32_t a = 0; a < trial->rig->problem->argument_count; a++) {
        struct hone_array array = trial->stock->arrays[a];
        array.elements = trial->plan.extents[a].elements;
        if (array.live && !(trial->buffers[a] = host->ops->allocate(host->device, hone_array_span(&array), error)))
            return false;
    }
    return true;
}

static bool load(struct hone_trial *trial, struct hone_error *error)
{
    struct hone_rig *rig = trial->rig;
    const struct hone_backend *backend = trial->program == rig->problem->reference
                                             ? hone_rig_reference_backend(rig->problem, rig->backend)
                                             : rig->backend;
    trial->buffers = hone_arena_alloc(trial->arena, rig->problem->argument_count, sizeof(struct hone_buffer *));
    if (backend != rig->backend && !open_host(trial, backend, error))
        return false;
    for (uint32_t a = 0; backend == rig->backend && a < rig->problem->argument_count; a++)
        trial->buffers[a] = trial->stock->arrays[a].live;
    trial->launcher = (struct hone_launcher){trial->host.device ? &trial->host : &rig->tools.bench,
                                             trial->stock,
                                             trial->program,
                                             &trial->plan,
                                             trial->entry->point,
                                             .buffers = trial->buffers};
    hone_trial_announce(trial, 1); /* a host library runs its constructors */
    bool loaded = hone_launcher_open(&trial->launcher, trial->entry->binary, trial->arena, error);
    struct hone_result *result = &trial->outcome->result;
    result->registers = trial->launcher.registers;
    result->shared_bytes = trial->launcher.shared_bytes;
    result->local_bytes = trial->launcher.local_bytes;
    trial->outcome->misfit = !loaded && error->fault == HONE_FAULT_INPUT;
    if (trial->outcome->misfit)
        hone_trial_fail(trial, HONE_STATUS_COMPILE_ERROR, "%s", error->message);
    return loaded || trial->outcome->misfit;
}

bool hone_trial_open(struct hone_trial *trial, struct hone_error *error)
{
    struct hone_rig *rig = trial->rig;
    const struct hone_entry *entry = trial->entry;
    *trial->outcome = (struct hone_outcome){.result = hone_result_blank(HONE_STATUS_OK)};
    trial->stock = hone_rig_use_stock(rig, entry->point, error);
    if (!trial->stock)
        return false;
    if (!entry->binary->compiled) {
        hone_trial_fail(trial, HONE_STATUS_COMPILE_ERROR, "%s", hone_bytes_text(&entry->binary->log));
        return true;
    }
    return (hone_plan_create(rig->problem, trial->program, entry->point, &rig->tools.bench.info, trial->arena,
                             &trial->plan, error) &&
            load(trial, error)) ||
           take_refusal(trial, error);
}

void hone_trial_close(struct hone_trial *trial, bool healthy)
{
    if (healthy && trial->launcher.module)
        hone_trial_announce(trial, 1);
    hone_launcher_close(&trial->launcher);
    if (trial->host.device) {
        for (uint32_t a = 0; a < trial->rig->problem->argument_count; a++)
            if (trial->buffers[a])
                trial->host.ops->release(trial->host.device, trial->buffers[a]);
        trial->host.ops->close(trial->host.device);
    }
    if (healthy)
        hone_trial_rest(trial);
}

bool hone_trial_expect(struct hone_trial *trial, struct hone_error *error)
{
    const struct hone_rig *rig = trial->rig;
    if (!rig->settings.verify)
        return true;
    trial->expected = hone_rig_find_expected(trial->stock, trial->entry->point);
    if (!trial->expected)
        return hone_fail(error, HONE_FAULT_SYSTEM,
                         "%s: the device has no room to keep the expected outputs that are needed together; make the "
                         "arguments smaller",
                         rig->problem->path);
    trial->poisoned = trial->expected->poisoned;
    return true;
}

static bool flush(const struct hone_trial *trial, struct hone_error *error)
{
    struct hone_rig *rig = trial->rig;
    if (rig->zeros)
        return hone_tools_displace(&rig->tools, rig->zeros, rig->zero_bytes, error);
    for (uint32_t a = 0; rig->tools.can_evict && a < rig->problem->argument_count; a++) {
        const struct hone_array *array = &trial->stock->arrays[a];
        if (array->live && !hone_tools_evict(&rig->tools, (struct hone_address){array->live, HONE_BAND_BYTES},
                                             array->elements * hone_type_bytes(array->type), error))
            return false;
    }
    return true;
}

/* Copies every argument with its bands to the host's buffers, or back. */
static bool ferry(const struct hone_trial *trial, bool to_host, struct hone_error *error)
{
    const struct hone_bench *from = to_host ? &trial->rig->tools.bench : &trial->host;
    const struct hone_bench *to = to_host ? &trial->host : &trial->rig->tools.bench;
    bool done = true;
    for (uint32_t a = 0; done && a < trial->rig->problem->argument_count; a++) {
        const struct hone_array *array = &trial->stock->arrays[a];
        if (!array->live)
            continue;
        struct hone_address here = {array->live, 0}, there = {trial->buffers[a], 0};
        uint64_t bytes = hone_array_span(array);
        void *staged = hone_alloc(bytes, 1);
        done = from->ops->download(from->device, staged, to_host ? here : there, bytes, error) &&
               to->ops->upload(to->device, to_host ? there : here, staged, bytes, error);
        free(staged);
    }
    return done;
}

bool hone_trial_prepare(struct hone_trial *trial, bool cold, struct hone_error *error)
{
    return hone_stock_reset(trial->stock, trial->plan.extents, trial->poisoned, error) &&
           (!trial->host.device || ferry(trial, true, error)) && hone_launcher_fill_symbols(&trial->launcher, error) &&
           (!cold || trial->rig->settings.warm_cache || flush(trial, error));
}

bool hone_trial_launch_all(const struct hone_trial *trial, struct hone_error *error)
{
    for (uint32_t launch = 0; launch < trial->plan.launch_count; launch++)
        if (!hone_launcher_launch(&trial->launcher, launch, error))
            return false;
    return true;
}

bool hone_trial_run(struct hone_trial *trial, struct hone_error *error)
{
    if (!hone_trial_is_ok(trial))
        return true;
    const struct hone_bench *bench = trial->launcher.bench;
    hone_trial_announce(trial, 1);
    if (!hone_trial_prepare(trial, true, error))
        return hone_trial_absorb(trial, error);
    double began_s = hone_now_s();
    bool queued = bench->ops->mark(bench->device, 0, error) && hone_trial_launch_all(trial, error) &&
                  bench->ops->mark(bench->device, 1, error);
    trial->queued_ms = 1e3 * (hone_now_s() - began_s);
    return queued || hone_trial_absorb(trial, error);
}

static bool grade_outputs(struct hone_trial *trial, struct hone_bytes *message, struct hone_error *error)
{
    const struct hone_expected *expected = trial->expected;
    struct hone_result *result = &trial->outcome->result;
    for (uint32_t a = 0; expected && !message->size && a < trial->rig->problem->argument_count; a++) {
        struct hone_grade grade;
        if (!expected->sheets[a].series.address.buffer)
            continue;
        if (!hone_expected_grade(expected, a, trial->plan.extents, &grade, message, error))
            return false;
        result->max_error = fmax(result->max_error, grade.max_error);
        if (!grade.passed && expected->poisoned[a])
            hone_bytes_printf(message, " (%s is WriteOnly and does not start as its fill, which would pass for output)",
                              trial->rig->problem->arguments[a].name);
    }
    return true;
}

/* A kernel that has gone wrong may have written anywhere, and the next one must not be judged by spoiled values. */
static bool condemn(struct hone_trial *trial, bool did_damage, const char *when, const char *message,
                    struct hone_error *error)
{
    bool intact;
    hone_trial_fail(trial, HONE_STATUS_WRONG_OUTPUT, "%s%s", when, message);
    return hone_rig_audit(trial->rig, did_damage ? NULL : trial->stock, &intact, error) &&
           (intact || hone_fail(error, HONE_FAULT_DEVICE, "it wrote far outside its arguments: %s", message));
}

bool hone_trial_inspect(struct hone_trial *trial, const char *when, struct hone_error *error)
{
    struct hone_tools *tools = &trial->rig->tools;
    if (!hone_trial_is_ok(trial))
        return true;
    if (!hone_launcher_fetch_symbols(&trial->launcher, error) || (trial->host.device && !ferry(trial, false, error)))
        return false;
    if (!trial->rig->settings.verify)
        return tools->bench.ops->finish(tools->bench.device, error);
    if (!hone_tools_clear(tools, 0, tools->slot_count, error) || !hone_stock_watch(trial->stock, error) ||
        (trial->expected && !hone_expected_compare(trial->expected, trial->plan.extents, error)) ||
        !hone_tools_read(tools, error))
        return false;
    hone_trial_rest(trial);
    struct hone_bytes message = {0};
    bool done = hone_stock_explain_damage(trial->stock, &message, error), did_damage = message.size > 0;
    done = done && grade_outputs(trial, &message, error) &&
           (!message.size || condemn(trial, did_damage, when, hone_bytes_text(&message), error));
    hone_bytes_free(&message);
    return done;
}

bool hone_trial_check(struct hone_trial *trial, struct hone_error *error)
{
    const struct hone_bench *bench = trial->launcher.bench;
    return hone_trial_run(trial, error) && hone_trial_inspect(trial, "", error) &&
           (!hone_trial_is_ok(trial) || (bench->ops->finish(bench->device, error) &&
                                         bench->ops->elapsed(bench->device, 0, 1, &trial->checked_ms, error)));
}
