#include "tests/measure/fake_gpu.h"

#include <math.h>
#include <string.h>

#include "backends/host/host.h"
#include "core/base/clock.h"
#include "engine/measure/kernels/finding.h"

struct fake_gpu fake_gpu;

static struct {
    const struct hone_device_ops *host;
    struct hone_device_ops ops;
    struct hone_kernel *gate, *displace, *own[64];
    uint32_t own_count;
    struct hone_buffer *newest, *mapped[16];
    uint32_t mapped_count;
    uint32_t *words, ticket, behind_gate;
    bool gate_expired;
    double clock_ms, events_ms[HONE_EVENT_COUNT];
} state;

static bool is_shut(void)
{
    return state.ticket && state.words[HONE_GATE_OPENED] != state.ticket;
}

static struct hone_buffer *allocate(struct hone_device *device, uint64_t bytes, struct hone_error *error)
{
    if (fake_gpu.most_bytes && fake_gpu.bytes + bytes > fake_gpu.most_bytes) {
        hone_fail(error, HONE_FAULT_REFUSED, "out of memory");
        return NULL;
    }
    fake_gpu.allocations++;
    fake_gpu.bytes += bytes;
    return state.newest = state.host->allocate(device, bytes, error);
}

static struct hone_buffer *allocate_mapped(struct hone_device *device, uint64_t bytes, void **host,
                                           struct hone_error *error)
{
    struct hone_buffer *buffer = state.host->allocate(device, bytes, error);
    *host = buffer->pages.data;
    state.words = state.words ? state.words : *host;
    fake_gpu.mapped_bytes += bytes;
    state.mapped[state.mapped_count++] = buffer;
    return buffer;
}

static void release(struct hone_device *device, struct hone_buffer *buffer)
{
    uint32_t at = 0;
    while (at < state.mapped_count && state.mapped[at] != buffer)
        at++;
    if (at < state.mapped_count) {
        state.mapped[at] = state.mapped[--state.mapped_count];
        fake_gpu.mapped_bytes -= buffer->pages.bytes;
    } else {
        fake_gpu.bytes -= buffer->pages.bytes;
    }
    state.host->release(device, buffer);
}

static bool finish(struct hone_device *device, struct hone_error *error)
{
    fake_gpu.waited_at_shut_gate |= is_shut();
    return state.host->finish(device, error);
}

static bool download(struct hone_device *device, void *to, struct hone_address from, uint64_t bytes,
                     struct hone_error *error)
{
    fake_gpu.waits++;
    return finish(device, error) && state.host->download(device, to, from, bytes, error);
}

static struct hone_kernel *find_kernel(struct hone_device *device, struct hone_module *module, const char *name,
                                       struct hone_kernel_info *info, struct hone_error *error)
{
    struct hone_kernel *kernel = state.host->kernel(device, module, name, info, error);
    if (strncmp(name, "hone_", strlen("hone_")) == 0)
        state.own[state.own_count++] = kernel;
    state.gate = strcmp(name, "hone_gate") == 0 ? kernel : state.gate;
    state.displace = strcmp(name, "hone_displace") == 0 ? kernel : state.displace;
    info->registers = 96;
    info->block_threads = fake_gpu.block_threads;
    info->shared_bytes = fake_gpu.static_shared_bytes;
    return kernel;
}

static bool prepare(struct hone_device *device, struct hone_kernel *kernel, const struct hone_shape *shape,
                    struct hone_residency *residency, struct hone_error *error)
{
    (void)device, (void)kernel, (void)shape, (void)error;
    *residency = fake_gpu.residency;
    return true;
}

static uint64_t number(const struct hone_operand *operand)
{
    return *(const uint64_t *)operand->value;
}

static void shut_gate(uint32_t ticket)
{
    state.ticket = ticket;
    state.behind_gate = 0;
    state.gate_expired = fake_gpu.gates_to_expire > 0;
    fake_gpu.gates_to_expire -= state.gate_expired;
    if (state.gate_expired)
        state.words[HONE_GATE_EXPIRED] = ticket;
}

static bool is_own(const struct hone_kernel *kernel)
{
    for (uint32_t i = 0; i < state.own_count; i++)
        if (state.own[i] == kernel)
            return true;
    return false;
}

static bool launch(struct hone_device *device, struct hone_kernel *kernel, const struct hone_shape *shape,
                   const struct hone_operand *operands, uint32_t count, struct hone_error *error)
{
    if (kernel == state.gate && !fake_gpu.launches_block) {
        shut_gate((uint32_t)number(&operands[1]));
        return true;
    }
    if (kernel == state.displace) {
        fake_gpu.flushes++;
        fake_gpu.flushed_bytes = 16 * number(&operands[1]);
    }
    if (!is_own(kernel)) {
        if (fake_gpu.refused_launch && !--fake_gpu.refused_launch)
            return hone_fail(error, HONE_FAULT_REFUSED, "too many resources requested for launch");
        if (fake_gpu.writes_wildly)
            state.newest->pages.data[3]++;
        fake_gpu.launches++;
        fake_gpu.gated_launches += is_shut();
        state.behind_gate += is_shut();
        fake_gpu.longest_gated = HONE_MAX(fake_gpu.longest_gated, state.behind_gate);
        state.clock_ms += is_shut() && state.gate_expired ? 1000 : fake_gpu.run_ms;
    }
    return state.host->launch(device, kernel, shape, operands, count, error);
}

static bool mark(struct hone_device *device, uint32_t event, struct hone_error *error)
{
    (void)device, (void)error;
    state.events_ms[event] = state.clock_ms;
    return true;
}

static bool elapsed(struct hone_device *device, uint32_t from, uint32_t to, double *time_ms, struct hone_error *error)
{
    (void)device, (void)error;
    *time_ms = state.events_ms[to] - state.events_ms[from];
    return true;
}

/* It has no energy counter, as some GPUs have none; the counter's steps are tested on hone_meter. */
static bool sense(struct hone_device *device, struct hone_sensors *sensors, struct hone_error *error)
{
    (void)device;
    if (!fake_gpu.has_sensors)
        return hone_fail(error, HONE_FAULT_UNAVAILABLE, "there is no sensor library");
    bool throttled = fake_gpu.throttled_readings > 0;
    fake_gpu.throttled_readings -= throttled;
    *sensors = (struct hone_sensors){NAN, FAKE_POWER_W, FAKE_CLOCK_MHZ, 2000, 60, throttled};
    fake_gpu.readings++;
    return true;
}

const struct hone_device_ops *fake_gpu_ops(struct hone_device_info *info)
{
    memset(&state, 0, sizeof state);
    fake_gpu = (struct fake_gpu){.run_ms = 0.125, .residency = {.blocks = 1 << 20, .cluster_blocks = 8}};
    state.host = hone_backend_device(hone_backend_named("host", NULL), NULL);
    state.ops = *state.host;
    state.ops.allocate = allocate;
    state.ops.allocate_mapped = allocate_mapped;
    state.ops.release = release;
    state.ops.download = download;
    state.ops.kernel = find_kernel;
    state.ops.prepare = prepare;
    state.ops.launch = launch;
    state.ops.mark = mark;
    state.ops.elapsed = elapsed;
    state.ops.finish = finish;
    state.ops.sense = sense;

    *info = (struct hone_device_info){.backend = "fake", .model = "Fake GPU"};
    for (enum hone_limit limit = 0; limit < HONE_LIMIT_COUNT; limit++)
        info->limits[limit] = 1024;
    info->limits[HONE_LIMIT_MEMORY_BYTES] = 1 << 30;
    info->limits[HONE_LIMIT_LAST_CACHE_BYTES] = FAKE_LAST_CACHE_BYTES;
    return &state.ops;
}
