#include "core/capture/folder.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool hone_capture_put(const char *folder, const char *name, const void *data, size_t size, struct hone_error *error)
{
    char *path = hone_format("%s/%s", folder, name), *draft = hone_format("%s.%d.tmp", path, getpid());
    FILE *file = fopen(draft, "wbe");
    bool written = file && fwrite(data, 1, size, file) == size;
    written &= file && fclose(file) == 0;
    written =
        (written && rename(draft, path) == 0) || hone_fail_errno(error, HONE_FAULT_SYSTEM, "%s: cannot write", path);
    unlink(draft);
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

bool hone_capture_put_request(const char *folder, const struct hone_capture_request *request, struct hone_error *error)
{
    struct hone_bytes bytes = {0};
    hone_put_text(&bytes, request->kernel);
    hone_put_u64(&bytes, request->launch);
    hone_put_u64(&bytes, request->most_bytes);
    hone_put_f64(&bytes, request->wait_s);
    bool written = hone_capture_put(folder, "request", bytes.data, bytes.size, error);
    hone_bytes_free(&bytes);
    return written;
}

bool hone_capture_get_request(const char *folder, struct hone_capture_request *request, struct hone_error *error)
{
    struct hone_reader reader;
    if (!hone_capture_map(folder, "request", &reader, error))
        return false;
    request->kernel = hone_get_text(&reader);
    request->launch = hone_get_u64(&reader);
    request->most_bytes = hone_get_u64(&reader);
    request->wait_s = hone_get_f64(&reader);
    return true;
}

char *hone_capture_record_folder(const char *folder, enum hone_fit fit)
{
    return hone_format("%s/fit-%d", folder, (int)fit);
}

void hone_capture_put_failure(const char *folder, const struct hone_error *failure)
{
    struct hone_bytes bytes = {0};
    hone_put_u8(&bytes, (uint8_t)failure->fault);
    hone_put_text(&bytes, failure->message);
    if (!hone_capture_put(folder, "failure", bytes.data, bytes.size, NULL))
        dprintf(STDERR_FILENO, "hone: %s\n", failure->message);
    hone_bytes_free(&bytes);
}

bool hone_capture_check_failure(const char *folder, struct hone_error *error)
{
    struct hone_reader content;
    if (!hone_capture_map(folder, "failure", &content, NULL))
        return true;
    struct hone_reader reader = content;
    enum hone_fault fault = hone_get_u8(&reader);
    hone_fail(error, fault, "%s", hone_get_text(&reader));
    hone_capture_unmap(content);
    return false;
}
