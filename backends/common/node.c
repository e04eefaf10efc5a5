#include "backends/common/node.h"

#include <hwloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "backends/common/compiling.h"

/* Copies what follows `key` and its colon, on the first line of a file that starts with it. */
static bool read_field(const char *path, const char *key, char *value, size_t size)
{
    FILE *file = fopen(path, "re");
    bool found = false;
    for (char line[512]; file && !found && fgets(line, sizeof line, file);) {
        found = hone_starts_with(line, key);
        if (found) {
            line[strcspn(line, "\n")] = '\0';
            const char *rest = line + strlen(key);
            hone_copy_text(value, size, rest + strspn(rest, " \t:"));
        }
    }
    if (file)
        fclose(file);
    return found;
}

/* The model is part of each stored result's key, so it is not left to hwloc, whose name for a processor depends on how
 * it was discovered. Arm processors have a part number in place of a name. */
static void name_model(struct hone_device_info *info)
{
    char part[32] = "CPU";
    if (read_field("/proc/cpuinfo", "model name", info->model, sizeof info->model))
        return;
    read_field("/proc/cpuinfo", "CPU part", part, sizeof part);
    snprintf(info->model, sizeof info->model, "%s %s", info->arch, part);
}

/* hwloc's plug-ins would load every GPU vendor's libraries. This runs as the module loads, because setenv is unsafe
 * once a driver has started its threads. */
__attribute__((constructor)) static void hide_hwloc_plugins(void)
{
    setenv("HWLOC_PLUGINS_PATH", "", 0);
}

/* The caches of the first core. Their sizes stay 0 if hwloc cannot tell. */
static void read_caches(int64_t *limits)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        return;
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    if (hwloc_topology_load(topology) == 0)
        for (hwloc_obj_t part = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, 0); part; part = part->parent) {
            int64_t bytes = hwloc_obj_type_is_dcache(part->type) ? (int64_t)part->attr->cache.size : 0;
            if (part->type == HWLOC_OBJ_L2CACHE)
                limits[HONE_LIMIT_L2_BYTES] = bytes;
            limits[HONE_LIMIT_LAST_CACHE_BYTES] = HONE_MAX(limits[HONE_LIMIT_LAST_CACHE_BYTES], bytes);
        }
    hwloc_topology_destroy(topology);
}

bool hone_node_describe(struct hone_device_info *info, struct hone_error *error)
{
    static const char boot_id[] = "/proc/sys/kernel/random/boot_id";
    struct utsname system;
    if (uname(&system) != 0 || !read_field(boot_id, "", info->uuid, sizeof info->uuid))
        return hone_fail_errno(error, HONE_FAULT_UNAVAILABLE, "cannot identify this node by %s", boot_id);
    hone_copy_text(info->arch, sizeof info->arch, system.machine);
    hone_copy_text(info->driver, sizeof info->driver, system.release);
    name_model(info);
    info->is_cpu = true;
    info->limits[HONE_LIMIT_COMPUTE_UNITS] = sysconf(_SC_NPROCESSORS_ONLN);
    info->limits[HONE_LIMIT_MEMORY_BYTES] = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    read_caches(info->limits);
    return true;
}
