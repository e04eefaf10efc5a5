#include "engine/measure/loaded_point.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/base/clock.h"

void hone_loaded_announce(const struct hone_loaded_point *loaded, uint32_t runs)
{
    const struct hone_watcher *watcher = &loaded->measurer->watcher;
    if (watcher->running)
        watcher->running(watcher->context, loaded->index, runs, 1e-3 * loaded->outcome->result.check_ms);
}

void hone_loaded_rest(const struct hone_loaded_point *loaded)
{
    const struct hone_watcher *watcher = &loaded->measurer->watcher;
    if (watcher->resting)
        watcher->resting(watcher->context);
}

void hone_loaded_fail(struct hone_loaded_point *loaded, enum hone_status status, const char *format, ...)
{
    char message[sizeof(struct hone_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    struct hone_result *result = &loaded->outcome->result;
    result->status = status;
    result->message = hone_arena_strdup(loaded->arena, message);
    result->time_ms = result->spread_ms = result->energy_j = result->power_w = NAN;
    result->sample_count = 0;
    loaded->outcome->kernel_count = 0;
}

static bool take_refusal(struct hone_loaded_point *loaded, const struct hone_error *error)
{
    if (error->fault == HONE_FAULT_REFUSED)
        hone_loaded_fail(loaded, HONE_STATUS_UNSUPPORTED, "%s", error->message);
    return error->fault == HONE_FAULT_REFUSED;
}

bool hone_loaded_absorb(struct hone_loaded_point *loaded, struct hone_error *error)
{
    const struct hone_device_handle *handle = &loaded->measurer->builtins.handle;
    if (!take_refusal(loaded, error))
        return false;
    /* Launches before the refused one have run, and nobody looks at what they did. */
    hone_buffers_distrust(loaded->buffers);
    return handle->ops->finish(handle->device, error);
}

static bool open_host(struct hone_loaded_point *loaded, const struct hone_backend *backend, struct hone_error *error)
{
    struct hone_device_handle *host = &loaded->host;
    host->ops = hone_backend_device(backend, error);
    host->device = host->ops ? host->ops->open(0, error) : NULL;
    if (!host->device)
        return false;
    for (uint32_t a = 0; a < loaded->measurer->problem->argument_count; a++) {
        struct hone_array array = loaded->buffers->arrays[a];
        array.elements = loaded->plan.extents[a].elements;
        if (array.live && !(loaded->passed[a] = host->ops->allocate(host->device, hone_array_span(&array), error)))
            return false;
    }
    return true;
}

static bool load(struct hone_loaded_point *loaded, struct hone_error *error)
{
    struct hone_measurer *measurer = loaded->measurer;
    const struct hone_backend *backend = hone_backend_for_program(measurer->backend, loaded->program->language);
    loaded->passed = hone_arena_alloc(loaded->arena, measurer->problem->argument_count, sizeof(struct hone_buffer *));
    if (backend != measurer->backend && !open_host(loaded, backend, error))
        return false;
    for (uint32_t a = 0; backend == measurer->backend && a < measurer->problem->argument_count; a++)
        loaded->passed[a] = loaded->buffers->arrays[a].live;
    loaded->launcher = (struct hone_launcher){loaded->host.device ? &loaded->host : &measurer->builtins.handle,
                                              loaded->buffers,
                                              loaded->program,
                                              &loaded->plan,
                                              loaded->entry->point,
                                              .passed = loaded->passed};
    hone_loaded_announce(loaded, 1); /* a host library runs its constructors */
    bool opened = hone_launcher_open(&loaded->launcher, loaded->entry->binary, loaded->arena, error);
    struct hone_result *result = &loaded->outcome->result;
    result->registers = loaded->launcher.registers;
    result->shared_bytes = loaded->launcher.shared_bytes;
    result->local_bytes = loaded->launcher.local_bytes;
    loaded->outcome->bad_input = !opened && error->fault == HONE_FAULT_INPUT;
    if (loaded->outcome->bad_input)
        hone_loaded_fail(loaded, HONE_STATUS_COMPILE_ERROR, "%s", error->message);
    return opened || loaded->outcome->bad_input;
}

bool hone_loaded_open(struct hone_loaded_point *loaded, struct hone_error *error)
{
    struct hone_measurer *measurer = loaded->measurer;
    const struct hone_entry *entry = loaded->entry;
    *loaded->outcome = (struct hone_outcome){.result = hone_result_blank(HONE_STATUS_OK)};
    loaded->buffers = hone_measurer_use_buffers(measurer, entry->point, error);
    if (!loaded->buffers)
        return false;
    if (!entry->binary->compiled) {
        hone_loaded_fail(loaded, HONE_STATUS_COMPILE_ERROR, "%s", hone_bytes_text(&entry->binary->log));
        return true;
    }
    return (hone_plan_create(measurer->problem, loaded->program, entry->point, &measurer->builtins.handle.info,
                             loaded->arena, &loaded->plan, error) &&
            load(loaded, error)) ||
           take_refusal(loaded, error);
}

void hone_loaded_close(struct hone_loaded_point *loaded, bool healthy)
{
    if (healthy && loaded->launcher.module)
        hone_loaded_announce(loaded, 1);
    hone_launcher_close(&loaded->launcher);
    if (loaded->host.device) {
        for (uint32_t a = 0; a < loaded->measurer->problem->argument_count; a++)
            if (loaded->passed[a])
                loaded->host.ops->release(loaded->host.device, loaded->passed[a]);
        loaded->host.ops->close(loaded->host.device);
    }
    if (healthy)
        hone_loaded_rest(loaded);
}

bool hone_loaded_expect(struct hone_loaded_point *loaded, struct hone_error *error)
{
    const struct hone_measurer *measurer = loaded->measurer;
    if (!measurer->settings.verify)
        return true;
    loaded->expected = hone_measurer_find_expected(loaded->buffers, loaded->entry->point);
    if (!loaded->expected)
        return hone_fail(error, HONE_FAULT_SYSTEM,
                         "%s: the device has no room to keep the expected outputs that are needed together; make the "
                         "arguments smaller",
                         measurer->problem->path);
    loaded->poisoned = loaded->expected->poisoned;
    return true;
}

static bool flush(const struct hone_loaded_point *loaded, struct hone_error *error)
{
    struct hone_measurer *measurer = loaded->measurer;
    if (measurer->zeros)
        return hone_builtins_displace(&measurer->builtins, measurer->zeros, measurer->zero_bytes, error);
    for (uint32_t a = 0; measurer->builtins.can_evict && a < measurer->problem->argument_count; a++) {
        const struct hone_array *array = &loaded->buffers->arrays[a];
        if (array->live &&
            !hone_builtins_evict(&measurer->builtins, (struct hone_address){array->live, HONE_BAND_BYTES},
                                 array->elements * hone_type_bytes(array->type), error))
            return false;
    }
    return true;
}

/* Copies every argument with its bands to the host's buffers, or back. */
static bool copy_arguments(const struct hone_loaded_point *loaded, bool to_host, struct hone_error *error)
{
    const struct hone_device_handle *from = to_host ? &loaded->measurer->builtins.handle : &loaded->host;
    const struct hone_device_handle *to = to_host ? &loaded->host : &loaded->measurer->builtins.handle;
    bool done = true;
    for (uint32_t a = 0; done && a < loaded->measurer->problem->argument_count; a++) {
        const struct hone_array *array = &loaded->buffers->arrays[a];
        if (!array->live)
            continue;
        struct hone_address here = {array->live, 0}, there = {loaded->passed[a], 0};
        uint64_t bytes = hone_array_span(array);
        void *staged = hone_alloc(bytes, 1);
        done = from->ops->download(from->device, staged, to_host ? here : there, bytes, error) &&
               to->ops->upload(to->device, to_host ? there : here, staged, bytes, error);
        free(staged);
    }
    return done;
}

bool hone_loaded_prepare(struct hone_loaded_point *loaded, bool cold, struct hone_error *error)
{
    return hone_buffers_reset(loaded->buffers, loaded->plan.extents, loaded->poisoned, error) &&
           (!loaded->host.device || copy_arguments(loaded, true, error)) &&
           hone_launcher_fill_symbols(&loaded->launcher, error) &&
           (!cold || loaded->measurer->settings.warm_cache || flush(loaded, error));
}

bool hone_loaded_launch_all(const struct hone_loaded_point *loaded, struct hone_error *error)
{
    for (uint32_t launch = 0; launch < loaded->plan.launch_count; launch++)
        if (!hone_launcher_launch(&loaded->launcher, launch, error))
            return false;
    return true;
}

bool hone_loaded_run(struct hone_loaded_point *loaded, struct hone_error *error)
{
    if (!hone_loaded_is_ok(loaded))
        return true;
    const struct hone_device_handle *handle = loaded->launcher.handle;
    hone_loaded_announce(loaded, 1);
    if (!hone_loaded_prepare(loaded, true, error))
        return hone_loaded_absorb(loaded, error);
    double began_s = hone_now_s();
    bool queued = handle->ops->mark(handle->device, 0, error) && hone_loaded_launch_all(loaded, error) &&
                  handle->ops->mark(handle->device, 1, error);
    loaded->queued_ms = 1e3 * (hone_now_s() - began_s);
    return queued || hone_loaded_absorb(loaded, error);
}

static bool grade_outputs(struct hone_loaded_point *loaded, struct hone_bytes *message, struct hone_error *error)
{
    const struct hone_expected *expected = loaded->expected;
    struct hone_result *result = &loaded->outcome->result;
    for (uint32_t a = 0; expected && !message->size && a < loaded->measurer->problem->argument_count; a++) {
        struct hone_grade grade;
        if (!expected->values[a].series.address.buffer)
            continue;
        if (!hone_expected_grade(expected, a, loaded->plan.extents, &grade, message, error))
            return false;
        result->max_error = fmax(result->max_error, grade.max_error);
        if (!grade.passed && expected->poisoned[a])
            hone_bytes_printf(message, " (%s is WriteOnly and does not start as its fill, which would pass for output)",
                              loaded->measurer->problem->arguments[a].name);
    }
    return true;
}

/* A kernel that has gone wrong may have written anywhere, and the next one must not be judged by spoiled values. */
static bool reject(struct hone_loaded_point *loaded, bool did_damage, const char *when, const char *message,
                   struct hone_error *error)
{
    bool intact;
    hone_loaded_fail(loaded, HONE_STATUS_WRONG_OUTPUT, "%s%s", when, message);
    return hone_measurer_audit(loaded->measurer, did_damage ? NULL : loaded->buffers, &intact, error) &&
           (intact || hone_fail(error, HONE_FAULT_DEVICE, "it wrote far outside its arguments: %s", message));
}

bool hone_loaded_inspect(struct hone_loaded_point *loaded, const char *when, struct hone_error *error)
{
    struct hone_builtins *builtins = &loaded->measurer->builtins;
    if (!hone_loaded_is_ok(loaded))
        return true;
    if (!hone_launcher_fetch_symbols(&loaded->launcher, error) ||
        (loaded->host.device && !copy_arguments(loaded, false, error)))
        return false;
    if (!loaded->measurer->settings.verify)
        return builtins->handle.ops->finish(builtins->handle.device, error);
    if (!hone_builtins_clear(builtins, 0, builtins->slot_count, error) || !hone_buffers_watch(loaded->buffers, error) ||
        (loaded->expected && !hone_expected_compare(loaded->expected, loaded->plan.extents, error)) ||
        !hone_builtins_read(builtins, error))
        return false;
    hone_loaded_rest(loaded);
    struct hone_bytes message = {0};
    bool done = hone_buffers_explain_damage(loaded->buffers, &message, error), did_damage = message.size > 0;
    done = done && grade_outputs(loaded, &message, error) &&
           (!message.size || reject(loaded, did_damage, when, hone_bytes_text(&message), error));
    hone_bytes_free(&message);
    return done;
}

bool hone_loaded_check(struct hone_loaded_point *loaded, struct hone_error *error)
{
    const struct hone_device_handle *handle = loaded->launcher.handle;
    return hone_loaded_run(loaded, error) && hone_loaded_inspect(loaded, "", error) &&
           (!hone_loaded_is_ok(loaded) || (handle->ops->finish(handle->device, error) &&
                                           handle->ops->elapsed(handle->device, 0, 1, &loaded->checked_ms, error)));
}
