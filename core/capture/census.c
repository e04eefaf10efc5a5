#include "core/capture/census.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/digest.h"
#include "core/base/keyset.h"
#include "core/capture/folder.h"

static const char log_prefix[] = "kernels.";

char *hone_census_start(const char *folder, struct hone_error *error)
{
    char *log = hone_format("%s/%sXXXXXX", folder, log_prefix);
    int file = mkostemp(log, O_CLOEXEC);
    if (file >= 0) {
        close(file);
        return log;
    }
    hone_fail_errno(error, HONE_FAULT_SYSTEM, "%s: cannot write", folder);
    free(log);
    return NULL;
}

bool hone_census_log(const char *log, const struct hone_kernel_count *count, struct hone_error *error)
{
    struct hone_bytes entry = {0};
    hone_put_text(&entry, count->mangled);
    hone_put_text(&entry, count->name);
    hone_put_u64(&entry, count->launches);
    hone_put_u64(&entry, count->time_ns);
    hone_put_u64(&entry, count->later_launch);
    hone_put_u8(&entry, count->in_graph);
    int file = open(log, O_WRONLY | O_APPEND | O_CLOEXEC);
    bool written = (file >= 0 && write(file, entry.data, entry.size) == (ssize_t)entry.size) ||
                   hone_fail_errno(error, HONE_FAULT_SYSTEM, "%s: cannot write", log);
    if (file >= 0)
        close(file);
    hone_bytes_free(&entry);
    return written;
}

/* False at the end, and at an entry that a kill has cut short. */
static bool get_entry(struct hone_reader *log, struct hone_kernel_count *entry)
{
    entry->mangled = hone_get_text(log);
    entry->name = hone_get_text(log);
    entry->launches = hone_get_u64(log);
    entry->time_ns = hone_get_u64(log);
    entry->later_launch = hone_get_u64(log);
    entry->in_graph = hone_get_u8(log);
    return !log->broken;
}

static size_t number_of(const struct hone_kernel_count *entry, struct hone_keyset *names, struct hone_census *census)
{
    struct hone_digest key = {0};
    bool is_new;
    hone_digest_add_text(&key, entry->mangled);
    size_t number = hone_keyset_add(names, &key, &is_new);
    if (is_new)
        *HONE_APPEND(census->kernels, census->count, census->capacity) = (struct hone_kernel_count){
            .mangled = hone_arena_strdup(&census->arena, entry->mangled),
            .name = hone_arena_strdup(&census->arena, entry->name),
        };
    return number;
}

static void add_log(struct hone_reader log, bool add_up, struct hone_keyset *names, struct hone_census *census)
{
    uint64_t *own_launches = NULL;
    size_t capacity = 0;
    for (struct hone_kernel_count entry; get_entry(&log, &entry);) {
        size_t number = number_of(&entry, names, census);
        struct hone_kernel_count *kernel = &census->kernels[number];
        own_launches = hone_reserve(own_launches, &capacity, number + 1, sizeof *own_launches);
        own_launches[number] += entry.launches;
        kernel->launches =
            add_up ? kernel->launches + entry.launches : HONE_MAX(kernel->launches, own_launches[number]);
        kernel->time_ns += entry.time_ns;
        kernel->later_launch = HONE_MAX(kernel->later_launch, entry.later_launch);
        kernel->in_graph |= entry.in_graph;
    }
    census->processes += own_launches != NULL;
    free(own_launches);
}

static int by_time(const void *first, const void *second)
{
    const struct hone_kernel_count *a = first, *b = second;
    return a->time_ns == b->time_ns ? strcmp(a->name, b->name) : a->time_ns > b->time_ns ? -1 : 1;
}

void hone_census_read(const char *folder, bool add_up, struct hone_census *census)
{
    *census = (struct hone_census){0};
    struct hone_keyset names = {.key_bytes = sizeof(struct hone_digest)};
    DIR *files = opendir(folder);
    struct hone_reader log;
    for (const struct dirent *file; files && (file = readdir(files));)
        if (hone_starts_with(file->d_name, log_prefix) && hone_capture_map(folder, file->d_name, &log, NULL)) {
            add_log(log, add_up, &names, census);
            hone_capture_unmap(log);
        }
    if (files)
        closedir(files);
    hone_keyset_clear(&names);
    if (census->count)
        qsort(census->kernels, census->count, sizeof *census->kernels, by_time);
}

void hone_census_free(struct hone_census *census)
{
    free(census->kernels);
    hone_arena_clear(&census->arena);
}
