#include "engine/messages/placement.h"
#include "engine/process/known_devices.h"
#include "engine/process/main/serve.h"

static void name_compiler(const struct hone_server *server, const struct hone_backend *backend,
                          struct hone_device_info *device)
{
    struct hone_target target = {.arch = device->arch, .device_index = device->index, .scratch = server->scratch};
    struct hone_bytes text = {0};
    struct hone_error error;
    const struct hone_compiler_ops *compiler = hone_backend_compiler(backend, &error);
    if (!compiler || !compiler->version(backend->native, &target, &text, &error)) {
        hone_bytes_truncate(&text, 0);
        hone_bytes_printf(&text, "none: %s", error.message);
    }
    hone_copy_text(device->compiler, sizeof device->compiler, hone_bytes_text(&text));
    hone_bytes_free(&text);
}

bool hone_serve_device_query(struct hone_server *server, struct hone_reader *request, struct hone_bytes *reply,
                             struct hone_error *error)
{
    const struct hone_backend *backend = hone_get_backend(request);
    if (hone_get_u8(request))
        hone_backends_expect_launchers();
    bool all = hone_get_u8(request);
    struct hone_placement placement;
    hone_get_raw(request, &placement, sizeof placement);

    const struct hone_device_ops *ops = hone_backend_device(backend, error);
    uint32_t count;
    if (!ops || !ops->count(&count, error))
        return false;
    hone_put_u32(reply, count);
    for (uint32_t index = 0; index < count; index++) {
        struct hone_device_info device = {0};
        if (!all && index != hone_placement_device(&placement, count))
            continue;
        if (!ops->describe(index, &device, error))
            return false;
        if (backend->arch_prefix && (!all || !index))
            hone_known_device_keep(&device);
        if (all)
            name_compiler(server, backend, &device);
        hone_bytes_append(reply, &device, sizeof device);
    }
    return true;
}
