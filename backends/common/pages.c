#include "backends/common/pages.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/base/memory.h"

/* The first 32 buffers get 64 GiB, which no 32-bit index of 16-byte elements can pass. After them, buffer number n gets
 * 32/n of that, so the margins of 30,000 buffers add up to 16 times `shared_bytes`. That is a quarter of a 47-bit
 * address space, or a sixteenth of what `ulimit -v` allows. */
uint64_t hone_margin_bytes(uint64_t buffer_count, uint64_t page_bytes)
{
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &limit);
    uint64_t shared_bytes = HONE_MIN(UINT64_C(1) << 41, limit.rlim_cur / 256);
    return HONE_MAX(shared_bytes / HONE_MAX(buffer_count + 1, 32) / page_bytes, 1) * page_bytes;
}

static bool map_between(struct hone_pages *pages, uint64_t bytes, uint64_t margin_bytes)
{
    char *range = mmap(NULL, bytes + 2 * margin_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (range == MAP_FAILED)
        return false;
    if (mprotect(range + margin_bytes, bytes, PROT_READ | PROT_WRITE) != 0) {
        munmap(range, bytes + 2 * margin_bytes);
        return false;
    }
    *pages = (struct hone_pages){range + margin_bytes, bytes, margin_bytes};
    return true;
}

/* Where addresses are scarce, as under Valgrind or with 39 bits of them, a margin is one page. */
bool hone_pages_map(struct hone_pages *pages, uint64_t bytes, uint64_t buffer_count, struct hone_error *error)
{
    uint64_t page_bytes = (uint64_t)sysconf(_SC_PAGESIZE);
    return (bytes / page_bytes < (uint64_t)sysconf(_SC_PHYS_PAGES) &&
            (map_between(pages, bytes, hone_margin_bytes(buffer_count, page_bytes)) ||
             map_between(pages, bytes, page_bytes))) ||
           hone_fail(error, HONE_FAULT_REFUSED, "the host has no room for a buffer of %" PRIu64 " bytes", bytes);
}

void hone_pages_unmap(const struct hone_pages *pages)
{
    if (pages->data)
        munmap(pages->data - pages->margin_bytes, pages->bytes + 2 * pages->margin_bytes);
}
