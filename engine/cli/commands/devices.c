#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "engine/cli/commands.h"
#include "engine/mpi/job.h"
#include "engine/worker/device_query.h"
#include "io/json.h"
#include "io/output.h"

/* What one rank finds. It has no pointers, so it travels as it is. */
struct findings {
    char host[256];
    uint32_t cores;
    struct {
        bool asked;
        uint32_t visible; /* 0 if the backend is unavailable */
        struct hone_device_info device;
        struct hone_error failure;
    } backends[HONE_BACKEND_COUNT];
};

static void look_around(const struct hone_job *job, const struct hone_backend *chosen, struct findings *findings)
{
    hone_copy_text(findings->host, sizeof findings->host, job->host);
    findings->cores = job->placement.cores;
    for (size_t i = 0; i < HONE_BACKEND_COUNT; i++) {
        struct hone_device_info *devices = NULL;
        uint32_t *visible = &findings->backends[i].visible;
        findings->backends[i].asked = !chosen || chosen == &hone_backends[i];
        if (findings->backends[i].asked &&
            hone_describe_devices(&hone_backends[i], &devices, visible, &findings->backends[i].failure))
            findings->backends[i].device = devices[hone_placement_device(&job->placement, *visible)];
        free(devices);
    }
}

static json_t *device_json(const struct hone_device_info *device)
{
    json_t *limits = json_object();
    for (size_t i = 0; i < HONE_LIMIT_COUNT; i++)
        json_object_set_new(limits, hone_limit_traits[i].name, json_integer(device->limits[i]));
    return json_pack("{sI so so so so so sb so}", "index", (json_int_t)device->index, "model",
                     hone_json_text(device->model), "uuid", hone_json_text(device->uuid), "arch",
                     hone_json_text(device->arch), "driver", hone_json_text(device->driver), "compiler",
                     hone_json_text(device->compiler), "is_cpu", device->is_cpu, "limits", limits);
}

static json_t *rank_json(uint32_t rank, const struct findings *findings)
{
    json_t *backends = json_object();
    for (size_t i = 0; i < HONE_BACKEND_COUNT; i++) {
        json_int_t visible = findings->backends[i].visible;
        if (!findings->backends[i].asked)
            continue;
        json_t *entry = json_pack("{sb sI}", "available", visible > 0, "visible", visible);
        if (visible)
            json_object_set_new(entry, "device", device_json(&findings->backends[i].device));
        else
            json_object_set_new(entry, "reason", hone_json_text(findings->backends[i].failure.message));
        json_object_set_new(backends, hone_backends[i].name, entry);
    }
    return json_pack("{sI so sI so}", "rank", (json_int_t)rank, "host", hone_json_text(findings->host), "cores",
                     (json_int_t)findings->cores, "backends", backends);
}

static void describe_rank(uint32_t rank, const struct findings *findings, struct hone_bytes *text)
{
    hone_bytes_printf(text, "rank %" PRIu32 " on %s, %" PRIu32 " core%s\n", rank, findings->host, findings->cores,
                      findings->cores == 1 ? "" : "s");
    for (size_t i = 0; i < HONE_BACKEND_COUNT; i++) {
        const struct hone_device_info *device = &findings->backends[i].device;
        if (findings->backends[i].visible)
            hone_bytes_printf(text, "  %-8s%s (device %" PRIu32 " of %" PRIu32 " visible, %s)\n", hone_backends[i].name,
                              device->model, device->index, findings->backends[i].visible, device->uuid);
        else if (findings->backends[i].asked)
            hone_bytes_printf(text, "  %-8sunavailable: %s\n", hone_backends[i].name,
                              findings->backends[i].failure.message);
    }
}

static void describe_model(const struct hone_device_info *device, struct hone_bytes *text)
{
    hone_bytes_printf(text, "\n%s: %s\n  %-22s%s\n  %-22s%s\n  %-22s%s\n", device->backend, device->model, "arch",
                      device->arch, "driver", device->driver, "compiler", device->compiler);
    for (size_t i = 0; i < HONE_LIMIT_COUNT; i++)
        if (device->limits[i])
            hone_bytes_printf(text, "  %-22s%-19" PRId64 "  %s\n", hone_limit_traits[i].name, device->limits[i],
                              hone_limit_traits[i].meaning);
}

/* Capabilities stand once for each model, however many ranks have it. */
static void describe_job(const struct findings *ranks, uint32_t count, struct hone_bytes *text)
{
    for (uint32_t rank = 0; rank < count; rank++)
        describe_rank(rank, &ranks[rank], text);
    for (size_t i = 0; i < HONE_BACKEND_COUNT; i++) {
        for (uint32_t rank = 0; rank < count; rank++) {
            uint32_t first = 0;
            while (strcmp(ranks[first].backends[i].device.model, ranks[rank].backends[i].device.model) != 0)
                first++;
            if (first == rank && ranks[rank].backends[i].visible)
                describe_model(&ranks[rank].backends[i].device, text);
        }
    }
}

static bool print_job(const struct findings *ranks, uint32_t count, bool as_json, struct hone_error *error)
{
    struct hone_bytes text = {0};
    if (as_json) {
        json_t *list = json_array();
        for (uint32_t rank = 0; rank < count; rank++)
            json_array_append_new(list, rank_json(rank, &ranks[rank]));
        hone_json_append(json_pack("{so}", "ranks", list), &text);
    } else {
        describe_job(ranks, count, &text);
    }
    bool done = hone_output_print(&text, error);
    hone_bytes_free(&text);
    return done;
}

static bool survey_job(const struct hone_job *job, const struct hone_backend *chosen, bool as_json,
                       struct hone_error *error)
{
    struct findings *ranks = hone_alloc(job->rank ? 1 : job->size, sizeof *ranks);
    look_around(job, chosen, ranks);
    struct hone_bytes *parts = hone_job_gather(job, &(struct hone_bytes){.data = (char *)ranks, .size = sizeof *ranks});
    for (uint32_t rank = 0; parts && rank < job->size; rank++) {
        hone_get_raw(&(struct hone_reader){parts[rank].data, parts[rank].size, false}, &ranks[rank], sizeof *ranks);
        hone_bytes_free(&parts[rank]);
    }
    bool done = !parts || print_job(ranks, job->size, as_json, error);
    free(parts);
    free(ranks);
    return done;
}

static bool run_devices(const struct hone_options *options, struct hone_error *error)
{
    struct hone_job job;
    hone_job_start(&job);
    return survey_job(&job, options->backend, options->json, error);
}

const struct hone_command hone_devices_command = {
    .name = "devices",
    .operands = "",
    .summary = "list each rank's device and its capabilities, and why a backend is unavailable",
    .options = (const char *const[]){"backend", "json", NULL},
    .starts_mpi = true,
    .run = run_devices,
};
