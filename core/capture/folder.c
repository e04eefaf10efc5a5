#include "core/capture/folder.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool hone_capture_put(const char *folder, const char *name, const void *data, size_t size, struct hone_error *error)
{
    char *path = hone_format("%s/%s", folder, name), *draft = hone_format("%s.tmp", path);
    FILE *file = fopen(draft, "wbe");
    bool written = file && fwrite(data, 1, size, file) == size;
    written &= file && fclose(file) == 0;
    written =
        (written && rename(draft, path) == 0) || hone_fail_errno(error, HONE_FAULT_SYSTEM, "%s: cannot write", path);
    free(draft);
    free(path);
    return written;
}

bool hone_capture_map(const char *folder, const char *name, struct hone_reader *content, struct hone_error *error)
{
    char *path = hone_format("%s/%s", folder, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    const void *data = MAP_FAILED;
    *content = (struct hone_reader){0};
    if (file >= 0 && fstat(file, &status) == 0)
        data = status.st_size ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0) : "";
    if (data == MAP_FAILED)
        hone_fail_errno(error, HONE_FAULT_SYSTEM, "%s: cannot read", path);
    else
        *content = (struct hone_reader){data, (size_t)status.st_size, false};
    if (file >= 0)
        close(file);
    free(path);
    return data != MAP_FAILED;
}

void hone_capture_unmap(struct hone_reader content)
{
    if (content.data && content.left)
        munmap((void *)content.data, content.left);
}
