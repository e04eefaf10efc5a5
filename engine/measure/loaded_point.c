#include "engine/measure/loaded_point.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/measure/data/inputs.h"

/* Loading an OpenCL kernel gets the time of so many runs of this length. */
enum {
    OPENCL_LOADING_RUNS = 60,
};
static const double opencl_loading_run_s = 5;

void hone_loaded_announce(const struct hone_loaded_point *loaded, uint32_t runs)
{
    const struct hone_watcher *watcher = &loaded->measurer->watcher;
    const struct hone_expected *expected = loaded->expected;
    struct hone_running running = {loaded->index, runs, loaded->experiment, expected && expected->timed,
                                   fmax(loaded->usual_s, 1e-3 * loaded->checked_ms)};
    if (watcher->running)
        watcher->running(watcher->context, &running);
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
        const struct hone_array *array = &loaded->buffers->arrays[a];
        if (array->live && !(loaded->passed[a] = host->ops->allocate(host->device, array->span_bytes, error)))
            return false;
    }
    return true;
}

static void pass_live_buffers(struct hone_loaded_point *loaded)
{
    for (uint32_t a = 0; !loaded->host.device && a < loaded->measurer->problem->argument_count; a++)
        loaded->passed[a] = loaded->buffers->arrays[a].live;
}

bool hone_loaded_rebind(struct hone_loaded_point *loaded, const struct hone_content *inputs, struct hone_error *error)
{
    if (!hone_loaded_is_ok(loaded))
        return true;
    pass_live_buffers(loaded);
    return hone_operands_bind(&loaded->launches.operands, inputs, loaded->arena, error);
}

/* A host library runs its constructors. NVIDIA's OpenCL compiles the binary once more, which can take minutes. */
static void announce_loading(const struct hone_loaded_point *loaded)
{
    const struct hone_watcher *watcher = &loaded->measurer->watcher;
    if (loaded->program->language != HONE_LANGUAGE_OPENCL)
        hone_loaded_announce(loaded, 1);
    else if (watcher->running)
        watcher->running(watcher->context, &(struct hone_running){loaded->index, OPENCL_LOADING_RUNS,
                                                                  loaded->experiment, .usual_s = opencl_loading_run_s});
}

static bool load(struct hone_loaded_point *loaded, struct hone_error *error)
{
    struct hone_measurer *measurer = loaded->measurer;
    const struct hone_backend *backend = hone_backend_for_program(measurer->backend, loaded->program->language);
    loaded->passed = hone_arena_alloc(loaded->arena, measurer->problem->argument_count, sizeof(struct hone_buffer *));
    if (backend != measurer->backend && !open_host(loaded, backend, error))
        return false;
    pass_live_buffers(loaded);
    const struct hone_device_handle *handle = loaded->host.device ? &loaded->host : &measurer->builtins.handle;
    loaded->launches =
        (struct hone_launches){handle, loaded->buffers, loaded->program, &loaded->plan,
                               .operands = {handle, measurer->problem, &loaded->plan, .passed = loaded->passed}};
    /* The sensors' first reading loads libraries while it holds a lock of the driver. A launcher's constructors take
     * those two locks in the other order, so that reading must be over. */
    if (loaded->program->has_launchers)
        hone_sensor_thread_read(measurer->sensor_thread, &(struct hone_sensors){0}, &(struct hone_error){0});
    announce_loading(loaded);
    bool opened = hone_launches_open(&loaded->launches, loaded->entry->binary, loaded->arena, error);
    struct hone_result *result = &loaded->outcome->result;
    result->registers = loaded->launches.registers;
    result->shared_bytes = loaded->launches.shared_bytes;
    result->local_bytes = loaded->launches.local_bytes;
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
    loaded->start.inputs = loaded->buffers->timed;
    loaded->new_inputs = hone_arena_alloc(loaded->arena, measurer->problem->argument_count, sizeof *loaded->new_inputs);
    if (!entry->binary->compiled) {
        hone_loaded_fail(loaded, HONE_STATUS_COMPILE_ERROR, "%s", hone_bytes_text(&entry->binary->log));
        return true;
    }
    return (hone_plan_create(measurer->problem, loaded->program, entry->point, &measurer->builtins.handle.info,
                             loaded->arena, &loaded->plan, error) &&
            load(loaded, error)) ||
           take_refusal(loaded, error);
}

bool hone_loaded_reload(struct hone_loaded_point *loaded, struct hone_error *error)
{
    if (!hone_loaded_is_ok(loaded))
        return true;
    hone_loaded_close(loaded, true);
    return load(loaded, error) || take_refusal(loaded, error);
}

void hone_loaded_close(struct hone_loaded_point *loaded, bool healthy)
{
    if (healthy && loaded->launches.module_count)
        hone_loaded_announce(loaded, 1);
    hone_launches_close(&loaded->launches);
    if (loaded->host.device) {
        for (uint32_t a = 0; a < loaded->measurer->problem->argument_count; a++)
            if (loaded->passed[a])
                loaded->host.ops->release(loaded->host.device, loaded->passed[a]);
        loaded->host.ops->close(loaded->host.device);
    }
    if (healthy)
        hone_loaded_rest(loaded);
}

void hone_loaded_use(struct hone_loaded_point *loaded, struct hone_expected *expected, enum hone_bands bands)
{
    loaded->expected = expected;
    loaded->start = (struct hone_start){expected ? expected->inputs : loaded->buffers->timed,
                                        expected ? expected->poisoned : NULL, bands};
}

void hone_loaded_use_unchecked(struct hone_loaded_point *loaded, struct hone_start start)
{
    loaded->expected = NULL;
    loaded->start = start;
}

bool hone_loaded_use_new_inputs(struct hone_loaded_point *loaded, const struct hone_expected *expected, uint64_t draw,
                                enum hone_bands bands)
{
    if (!expected || !hone_inputs_redraw(loaded->buffers, draw, loaded->new_inputs))
        return false;
    hone_loaded_use_unchecked(loaded, (struct hone_start){loaded->new_inputs, expected->poisoned, bands});
    return true;
}

static bool flush(const struct hone_loaded_point *loaded, struct hone_error *error)
{
    struct hone_measurer *measurer = loaded->measurer;
    for (uint32_t a = 0; measurer->builtins.can_evict && a < measurer->problem->argument_count; a++) {
        struct hone_series body = hone_buffers_series(loaded->buffers, a, loaded->buffers->arrays[a].elements);
        if (body.address.buffer &&
            !hone_builtins_evict(&measurer->builtins, body.address, hone_series_bytes(body), error))
            return false;
    }
    return !measurer->zeros ||
           hone_builtins_displace(&measurer->builtins, measurer->zeros, measurer->zero_bytes, error);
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
        uint64_t bytes = array->span_bytes;
        void *staged = hone_alloc(bytes, 1);
        done = from->ops->download(from->device, staged, to_host ? here : there, bytes, error) &&
               to->ops->upload(to->device, to_host ? there : here, staged, bytes, error);
        free(staged);
    }
    return done;
}

bool hone_loaded_prepare(struct hone_loaded_point *loaded, bool cold, struct hone_error *error)
{
    return hone_buffers_reset(loaded->buffers, loaded->plan.extents, &loaded->start, error) &&
           (!loaded->host.device || copy_arguments(loaded, true, error)) &&
           hone_operands_store(&loaded->launches.operands, error) &&
           hone_launches_fill_symbols(&loaded->launches, error) &&
           (!cold || loaded->measurer->settings.warm_cache || flush(loaded, error));
}

bool hone_loaded_launch_all(const struct hone_loaded_point *loaded, struct hone_error *error)
{
    for (uint32_t launch = 0; launch < loaded->plan.launch_count; launch++)
        if (!hone_launches_queue(&loaded->launches, launch, error))
            return false;
    return true;
}

bool hone_loaded_run(struct hone_loaded_point *loaded, struct hone_error *error)
{
    if (!hone_loaded_is_ok(loaded))
        return true;
    const struct hone_device_handle *handle = loaded->launches.handle;
    hone_loaded_announce(loaded, 1);
    if (!hone_loaded_prepare(loaded, true, error))
        return hone_loaded_absorb(loaded, error);
    return (handle->ops->mark(handle->device, 0, error) && hone_loaded_launch_all(loaded, error) &&
            handle->ops->mark(handle->device, 1, error)) ||
           hone_loaded_absorb(loaded, error);
}

bool hone_loaded_fetch(const struct hone_loaded_point *loaded, struct hone_error *error)
{
    return !hone_loaded_is_ok(loaded) || (hone_launches_fetch_symbols(&loaded->launches, error) &&
                                          hone_operands_fetch(&loaded->launches.operands, error) &&
                                          (!loaded->host.device || copy_arguments(loaded, false, error)) &&
                                          hone_buffers_collect(loaded->buffers, loaded->start.inputs, error));
}
